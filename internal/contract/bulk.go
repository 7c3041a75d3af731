package contract

import (
	"cmp"
	"time"

	"hoplink/internal/base/problem"
)

// BulkEdit changes, deletes, restores or erases all links of a selection, a step at a time.
type BulkEdit struct {
	Select  LinkFilter   `json:"select,omitzero"`
	Replace *Replacement `json:"replace,omitempty"`
	TagEdits
	Disabled *bool  `json:"disabled,omitempty"`
	MoveTo   string `json:"moveTo,omitempty" doc:"The team that the links are to belong to. For admins."`
	Delete   bool   `json:"delete,omitempty" doc:"It cannot go with a change."`
	Restore  bool   `json:"restore,omitempty" doc:"Bring back the deleted links that match. It goes with nothing else."`
	Erase    bool   `json:"erase,omitempty" doc:"Erase the links that match for good, deleted ones too. It goes with nothing else."`
	DryRun   bool   `json:"dryRun,omitempty" doc:"Store nothing, and say what would happen."`
	Cursor   string `json:"cursor,omitempty" doc:"The value of next in the step before."`

	Undoes time.Time `json:"undoes,omitzero" doc:"With restore: only the links that the bulk delete with this unchangedSince has deleted."`
	Previewed
}

// Previewed keeps a change to what its sender was shown.
type Previewed struct {
	UnchangedSince time.Time `json:"unchangedSince,omitzero" doc:"A dry run's checkedAt. A link created or edited since is refused."`
}

// Replacement moves destinations from one host or prefix to another.
type Replacement struct {
	Old string `json:"old" doc:"A host, or a host and whole segments of a path. With a scheme, only that scheme matches."`
	New string `json:"new" doc:"The same. Without a scheme, each destination keeps its own."`
}

// BulkStep is what one step of a BulkEdit has done.
type BulkStep struct {
	Links     []BulkResult `json:"links" doc:"Those that were changed or refused. Links that need no change are left out."`
	More      bool         `json:"more" doc:"Send the request again, with next as its cursor."`
	Next      string       `json:"next"`
	CheckedAt time.Time    `json:"checkedAt,omitzero" doc:"When a dry run's step began."`
}

// BulkResult is what has become of one link.
type BulkResult struct {
	Code string `json:"code"`
	LinkDomain
	ShortURL string           `json:"shortUrl"`
	Changes  []Change         `json:"changes,omitempty"`
	Error    *problem.Problem `json:"error,omitempty"`
}

// LinkUpdate is an entry of a batch that changes links.
type LinkUpdate struct {
	Code   string `json:"code"`
	Domain string `json:"domain,omitempty" doc:"By default the main one."`
	Team   string `json:"team,omitempty" doc:"The team that must have the link. By default your default one."`
	LinkFields
	TagEdits
	ImportedClicks *int64 `json:"importedClicks,omitempty" doc:"The total at another shortener. It is taken if it is higher. For admins."`
	Previewed
}

// UseDomain sets the domain, unless the entry names one.
func (u *LinkUpdate) UseDomain(domain string) { u.Domain = cmp.Or(u.Domain, domain) }

// UseTeam sets the team, unless the entry names one.
func (u *LinkUpdate) UseTeam(team string) { u.Team = cmp.Or(u.Team, team) }
