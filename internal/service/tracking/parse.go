package tracking

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"hoplink/internal/analytics/conversion"
	"hoplink/internal/base/money"
	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/store/table"
)

// clockSkew is how far the sender's clock may be from Hop's.
const clockSkew = 5 * time.Second

// report is a request whose fields have been checked, each by itself.
type report struct {
	conversion.Conversion
	hopID string
	// fingerprint is the same for requests that say the same.
	fingerprint string
}

func parse(request contract.NewConversion, now time.Time) (r report, err error) {
	r.hopID = strings.TrimSpace(request.HopID)
	var eventErr, idErr, customerErr, moneyErr, timeErr error
	r.Event, eventErr = required("event", request.Event, contract.MaxEvent, `Say what has happened, such as "signup" or "purchase".`)
	r.EventID, idErr = required("eventId", request.EventID, contract.MaxConversionID,
		"Give your own id of the event, such as an order's number, so that it counts once.")
	r.CustomerID, customerErr = parseCustomerID(request.CustomerID)
	r.Money, moneyErr = parseMoney(request)
	r.At, timeErr = parseTime(request.At, now)
	if err := cmp.Or(eventErr, idErr, customerErr, moneyErr, timeErr); err != nil {
		return r, err
	}
	if r.hopID == "" && r.CustomerID == "" {
		return r, problem.Invalid("hopId", "missing_field",
			`Give "hopId", which is the hop_id that the visitor arrived with, or the "customerId" of an earlier conversion.`)
	}
	var at string
	if request.At != "" {
		at = table.SortTime(r.At)
	}
	r.fingerprint = table.Hash(r.hopID, r.CustomerID, r.Event, r.EventID, strconv.FormatInt(r.Amount, 10), r.Currency, at)[:22]
	return r, nil
}

func required(field, text string, maxCharacters int, advice string) (string, error) {
	text, err := link.ParseText(field, text, maxCharacters)
	if err == nil && text == "" {
		err = problem.Invalid(field, "missing_field", "%q is required. %s", field, advice)
	}
	return text, err
}

// parseCustomerID does not quote the id, since refusals are stored.
func parseCustomerID(text string) (string, error) {
	text, err := link.ParseText("customerId", text, contract.MaxConversionID)
	if err != nil {
		return "", problem.Invalid("customerId", problem.Code(err),
			`"customerId" is one line of up to %d characters, with no control character.`, contract.MaxConversionID)
	}
	if text != "" && strings.Trim(text, "./") == "" { // The route that erases a customer could not name it.
		return "", problem.Invalid("customerId", "invalid_id", `"customerId" needs more than dots and slashes.`)
	}
	return text, nil
}

func parseMoney(request contract.NewConversion) (paid contract.Money, err error) {
	paid.Currency = strings.ToUpper(strings.TrimSpace(request.Currency))
	switch {
	case request.Amount == nil && paid.Currency == "":
		return paid, nil
	case paid.Currency == "":
		return paid, problem.Invalid("currency", "missing_field", `An amount needs its "currency", such as EUR.`)
	case !money.IsCurrency(paid.Currency):
		return paid, problem.Invalid("currency", "unknown_currency",
			"%s is not a currency. Give its three letters by ISO 4217, such as EUR.", problem.Quote(request.Currency))
	case request.Amount == nil:
		return paid, problem.Invalid("amount", "missing_field", `A currency needs its "amount", in the minor unit: 1999 for 19.99 EUR.`)
	case *request.Amount > contract.MaxAmount || *request.Amount < -contract.MaxAmount:
		return paid, problem.Invalid("amount", "invalid_amount", "An amount can be %d minor units at most.", int64(contract.MaxAmount))
	}
	paid.Amount = *request.Amount
	return paid, nil
}

func parseTime(text string, now time.Time) (time.Time, error) {
	if text == "" {
		return now.Truncate(time.Millisecond), nil
	}
	at, err := link.ParseTime("at", text)
	if err == nil && at.After(now.Add(clockSkew)) {
		err = problem.Invalid("at", "time_in_future",
			"%s is in the future: it is %s now.", at.Format(time.RFC3339), now.UTC().Format(time.RFC3339))
	}
	return at.Truncate(time.Millisecond), err
}
