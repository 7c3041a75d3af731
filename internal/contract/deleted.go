package contract

import (
	"time"

	"hoplink/internal/link"
)

// DeletedLink is a link that can still be restored.
type DeletedLink struct {
	ID   string `json:"id" doc:"Tells it from other links that have had its code."`
	Code string `json:"code"`
	LinkDomain
	ShortURL        string    `json:"shortUrl"`
	URL             string    `json:"url"`
	Title           string    `json:"title,omitempty"`
	ExternalID      string    `json:"externalId,omitempty"`
	Team            string    `json:"team"`
	DeletedBy       string    `json:"deletedBy"`
	DeletedAt       time.Time `json:"deletedAt"`
	RestorableUntil time.Time `json:"restorableUntil"`
}

// Name returns what the link was found by.
func (l DeletedLink) Name() link.Name { return l.nameOf(l.Code) }

// DeletedLinks is a page of deleted links, the last deleted first.
type DeletedLinks struct {
	Links []DeletedLink `json:"links"`
	Next  string        `json:"next,omitempty" doc:"The cursor of the next page. Absent on the last; a page before it may be short."`
}
