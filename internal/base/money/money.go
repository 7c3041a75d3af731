// Package money knows the currencies of ISO 4217, and spells amounts that are given in a currency's minor unit.
package money

import (
	"github.com/bojanz/currency"
)

// IsCurrency takes a code in capitals.
func IsCurrency(code string) bool { return code != "" && currency.IsValid(code) }

// Plain spells an amount as a number with the currency's own digits, such as -1234.50.
func Plain(minor int64, code string) string { return amountOf(minor, code).Number() }

// Spell is for people, as in 1,234.50 EUR.
func Spell(minor int64, code string) string {
	formatter := currency.NewFormatter(currency.NewLocale("en"))
	formatter.CurrencyDisplay = currency.DisplayNone
	return formatter.Format(amountOf(minor, code)) + " " + code
}

// amountOf takes a currency that has been withdrawn since to have had cents, as nearly all do.
func amountOf(minor int64, code string) currency.Amount {
	if !IsCurrency(code) {
		code = "EUR"
	}
	amount, _ := currency.NewAmountFromInt64(minor, code) // It fails only for an unknown currency.
	return amount
}
