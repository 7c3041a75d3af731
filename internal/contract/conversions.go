package contract

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"hoplink/internal/base/lists"
	"hoplink/internal/base/money"
	"hoplink/internal/base/text"
)

// The limits of a conversion's fields. Texts are counted in characters.
const (
	MaxEvent        = 64
	MaxConversionID = 255
	MaxAmount       = 1_000_000_000_000
)

// UnknownCustomer is the code of the problem with a customer who has come by no tracked link.
const UnknownCustomer = "unknown_customer"

// NewConversion reports what a visitor has done after a click.
type NewConversion struct {
	HopID      string `json:"hopId,omitempty" doc:"The hop_id that the visitor arrived with. Either this or customerId is required."`
	CustomerID string `json:"customerId,omitempty" doc:"Your own id of the customer. The first hopId that comes with it stands for it later."`
	Event      string `json:"event" doc:"What has happened, such as signup or purchase."`
	EventID    string `json:"eventId" doc:"Your own id of this event, such as an order's number. It counts once, however often it is sent."`
	Amount     *int64 `json:"amount,omitempty" doc:"In the currency's minor unit, such as cents. Negative for a refund."`
	Currency   string `json:"currency,omitempty" doc:"By ISO 4217, such as EUR. It goes with amount."`
	At         string `json:"at,omitempty" doc:"RFC 3339, with a zone. By default now."`
}

// RecordedConversion is a conversion, and the link that it counts for.
type RecordedConversion struct {
	ID         string    `json:"id" doc:"The same whenever and however the conversion is delivered."`
	At         time.Time `json:"at"`
	Event      string    `json:"event"`
	EventID    string    `json:"eventId"`
	Amount     int64     `json:"amount,omitempty"`
	Currency   string    `json:"currency,omitempty"`
	CustomerID string    `json:"customerId,omitempty" doc:"Absent once the customer has been erased."`
	HopID      string    `json:"hopId,omitempty"`
	LinkID     string    `json:"linkId"`
	Code       string    `json:"code"`
	Domain     string    `json:"domain"`
	ShortURL   string    `json:"shortUrl"`
	Variant    string    `json:"variant,omitempty"`
}

// Conversion is one in the feed, with what is known of its click.
type Conversion struct {
	RecordedConversion
	ClickID    string    `json:"clickId,omitempty" doc:"The click's id in its feed. Absent if the click was lost, and its names are unknown."`
	ClickedAt  time.Time `json:"clickedAt"`
	ExternalID string    `json:"externalId,omitempty"`
	ClickNames
}

// ConversionQuery asks for the conversions that follow a cursor.
type ConversionQuery struct {
	After string `query:"after" doc:"The value of next on the page before. Without it, the start of the log."`
	Limit int    `query:"limit" range:"1-1000" default:"1000" doc:"1 to 1,000; by default 1,000."`
	InTeam
}

// ConversionPage is a page of the feed.
type ConversionPage struct {
	Conversions []Conversion `json:"conversions"`
	Next        string       `json:"next" doc:"Always present. Pass it as after."`
	More        bool         `json:"more" doc:"False once the feed has caught up. A page before that can be short or empty."`
	Note        string       `json:"note,omitempty" doc:"Present when a damaged item is left out."`
}

// LatestConversions shows whether a team's reporting works.
type LatestConversions struct {
	Conversions []Conversion        `json:"conversions" doc:"Newest first, with those that still wait for their click."`
	Refused     []RefusedConversion `json:"refused" doc:"Newest first."`
}

// RefusedConversion is a request that has stored nothing, and why.
type RefusedConversion struct {
	At      time.Time `json:"at"`
	Event   string    `json:"event,omitempty"`
	EventID string    `json:"eventId,omitempty"`
	Code    string    `json:"code"`
	Field   string    `json:"field,omitempty"`
	Reason  string    `json:"reason"`
}

// Money is an amount in a currency's minor unit.
type Money struct {
	Currency string `json:"currency"`
	Amount   int64  `json:"amount"`
}

// Outcome is what some conversions add up to. A document has none unless its team tracks conversions.
type Outcome struct {
	Conversions int64   `json:"conversions" required:"false" doc:"Present if conversions are tracked. A refund is none."`
	Revenue     []Money `json:"revenue" required:"false" doc:"Less refunds, for each currency."`
}

// NewOutcome returns that of no conversions.
func NewOutcome() *Outcome { return &Outcome{Revenue: []Money{}} }

// Add counts one conversion or refund. One with no currency has no amount.
func (o *Outcome) Add(paid Money) {
	if paid.Amount >= 0 {
		o.Conversions++
	}
	if paid.Currency != "" {
		o.addRevenue(paid)
	}
}

// Merge adds another outcome, which may be nil.
func (o *Outcome) Merge(other *Outcome) {
	if other == nil {
		return
	}
	o.Conversions += other.Conversions
	for _, paid := range other.Revenue {
		o.addRevenue(paid)
	}
}

func (o *Outcome) addRevenue(paid Money) {
	for i := range o.Revenue {
		if o.Revenue[i].Currency == paid.Currency {
			o.Revenue[i].Amount += paid.Amount
			return
		}
	}
	o.Revenue = append(o.Revenue, Money{Currency: strings.Clone(paid.Currency), Amount: paid.Amount})
	slices.SortFunc(o.Revenue, func(a, b Money) int { return cmp.Compare(a.Currency, b.Currency) })
}

// IsEmpty reports whether the outcome, which may be nil, has neither a conversion nor a refund.
func (o *Outcome) IsEmpty() bool { return o == nil || o.Conversions == 0 && len(o.Revenue) == 0 }

// In returns the revenue in a currency.
func (o *Outcome) In(currency string) Money {
	if i := slices.IndexFunc(o.Revenue, func(paid Money) bool { return paid.Currency == currency }); i >= 0 {
		return o.Revenue[i]
	}
	return Money{Currency: currency}
}

// SpellRevenue is for people. It is empty if there is none.
func (o *Outcome) SpellRevenue() string {
	return strings.Join(lists.Convert(o.Revenue, func(paid Money) string { return money.Spell(paid.Amount, paid.Currency) }), " and ")
}

// Spell says what so many clicks have brought, as in "3 conversions · 4.2% · 120.00 EUR". It is empty if nothing.
func (o *Outcome) Spell(clicks int64) string {
	if o.IsEmpty() {
		return ""
	}
	parts := []string{text.Counted(int(o.Conversions), "conversion"), text.Percent(o.Conversions, clicks), o.SpellRevenue()}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · ")
}

// EventTotal is one line of the breakdown of conversions by their event.
type EventTotal struct {
	Name string `json:"name"`
	*Outcome
}

// Variant is how one side of an A/B test has done since the test began.
type Variant struct {
	Name     string `json:"name"`
	URL      string `json:"url"`
	Clicks   int64  `json:"clicks"`
	Visitors int64  `json:"visitors" doc:"An estimate of the distinct people."`
	*Outcome
	Converted int64   `json:"converted" doc:"The visitors who have converted, each counted once."`
	Rate      float64 `json:"rate" doc:"converted for each visitor, from 0 to 1."`
}

// The states of a Verdict.
const (
	TooEarly  = "too-early"
	HasWinner = "winner"
)

// Verdict says whether a variant has won.
type Verdict struct {
	State    string    `json:"state" enum:"too-early,winner"`
	Winner   string    `json:"winner,omitempty" doc:"The variant's name."`
	Sentence string    `json:"sentence"`
	Since    time.Time `json:"since" doc:"When the test began. The variants and the verdict cover all of it, whatever the range."`
}
