package contract

import (
	"time"

	"hoplink/internal/link"
)

// NewBan asks to block a domain with its subdomains, or every URL that starts with a prefix.
type NewBan struct {
	Domain  string `json:"domain,omitempty"`
	Prefix  string `json:"prefix,omitempty"`
	Reason  string `json:"reason,omitempty" doc:"Without one, an entry that is there already keeps its own."`
	Confirm bool   `json:"confirm,omitempty" doc:"Needed for a name such as com or co.uk, which covers everyone's sites."`
}

// Ban is an entry of the blocklist.
type Ban struct {
	ID        string    `json:"id"`
	Domain    string    `json:"domain,omitempty"`
	Prefix    string    `json:"prefix,omitempty"`
	Reason    string    `json:"reason,omitempty"`
	CreatedBy string    `json:"createdBy"`
	CreatedAt time.Time `json:"createdAt"`
}

// Blocklist is every ban, newest first.
type Blocklist struct {
	Entries []Ban `json:"entries"`
}

// Block asks to stop one link.
type Block struct {
	Reason string `json:"reason,omitempty"`
	Report string `json:"report,omitempty" doc:"The id of a report. Only the link that it is about is then blocked."`
}

// BlockedLink is a link that an admin or a rescan has stopped.
type BlockedLink struct {
	Code string `json:"code"`
	LinkDomain
	Team    string `json:"team"`
	Reason  string `json:"reason"`
	Deleted bool   `json:"deleted"`
}

// Name returns what the link is found by.
func (l BlockedLink) Name() link.Name { return l.nameOf(l.Code) }

// BlockedLinks is a page of blocked links, in the order of their codes.
type BlockedLinks struct {
	Links []BlockedLink `json:"links"`
	Next  string        `json:"next,omitempty"`
}

// Twin is a link that works, and can take visitors to where a blocked link of its team led.
type Twin struct {
	Code string `json:"code"`
	LinkDomain
	URL string `json:"url"`
}

// Name returns what the link is found by.
func (l Twin) Name() link.Name { return l.nameOf(l.Code) }

// Twins is a page of the links that lead where a blocked one does, newest first.
type Twins struct {
	Links []Twin `json:"links"`
	Next  string `json:"next,omitempty" doc:"The cursor of the next page. Absent on the last; a page before it may be empty."`
}

// Report is a visitor's complaint about a link.
type Report struct {
	ID   string `json:"id"`
	Code string `json:"code"`
	LinkDomain
	URL       string    `json:"url" doc:"Where the link led when it was reported."`
	URLs      []string  `json:"urls" doc:"Every address that it could lead to then, or when the visitor previewed it."`
	Team      string    `json:"team"`
	Reason    string    `json:"reason"`
	Blocked   bool      `json:"blocked" doc:"Whether the link has been blocked since."`
	Deleted   bool      `json:"deleted" doc:"Whether the link has been deleted since."`
	Replaced  bool      `json:"replaced" doc:"Whether another link has its code by now."`
	CreatedAt time.Time `json:"createdAt"`
}

// Name returns what the reported link was found by.
func (r Report) Name() link.Name { return r.nameOf(r.Code) }

// Reports is a page of reports, newest first.
type Reports struct {
	Reports []Report `json:"reports"`
	Next    string   `json:"next,omitempty"`
}

// Health says that Hop can read and write its links.
type Health struct {
	Status  string `json:"status"`
	Version string `json:"version"`
}
