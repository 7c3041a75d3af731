package contract

import "time"

// Click is one visit in the click log.
type Click struct {
	ID       string    `json:"id" doc:"The same whenever and however the click is delivered."`
	At       time.Time `json:"at"`
	Code     string    `json:"code"`
	Domain   string    `json:"domain"`
	ShortURL string    `json:"shortUrl"`
	Bot      bool      `json:"bot"`
	ClickNames
	LinkID     string `json:"linkId" doc:"The link's id, which tells it from others that have had its code."`
	ExternalID string `json:"externalId,omitempty" doc:"The link's external id at the time of the click."`
	Variant    string `json:"variant,omitempty" doc:"The name of the visitor's variant, if the link has a split."`
	HopID      string `json:"hopId,omitempty" doc:"The token that the destination was given, if the link tracks conversions."`
}

// MaxPageClicks is the most clicks on a page of the feed.
const MaxPageClicks = 5000

// ClickQuery asks for the clicks that follow a cursor.
type ClickQuery struct {
	After  string `query:"after" doc:"The value of next on the page before. Without it, the start of the log."`
	Limit  int    `query:"limit" range:"1-5000" default:"1000" doc:"1 to 5,000; by default 1,000."`
	Code   string `query:"code" doc:"Only this link."`
	Domain string `query:"domain" doc:"A domain, or * for all. With a code, by default the main one."`
	InTeam
}

// ClickPage is a page of the feed.
type ClickPage struct {
	Clicks []Click `json:"clicks"`
	Next   string  `json:"next" doc:"Always present. Pass it as after."`
	More   bool    `json:"more" doc:"False once the feed has caught up. A page before that can be short or empty."`
	Note   string  `json:"note,omitempty" doc:"Present when a damaged item is left out."`
}
