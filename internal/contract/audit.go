package contract

import (
	"time"
)

// AuditEvent is one change, or one sign-in. It holds names, and never a destination or a secret.
type AuditEvent struct {
	ID      string    `json:"id" doc:"The same whenever the event is read."`
	At      time.Time `json:"at"`
	By      string    `json:"by"`
	Action  string    `json:"action" doc:"Such as link.deleted or member.added."`
	Subject string    `json:"subject" doc:"The name of what was changed."`
	Team    string    `json:"team,omitempty" doc:"The team whose owners can read the event."`
	Detail  string    `json:"detail,omitempty" doc:"For people: the fields that changed, for example."`
	Name    string    `json:"name,omitempty" doc:"The name of a shared report or of a sign-in's key, or the site that a webhook posts to."`

	LinkID      string `json:"linkId,omitempty" doc:"For link.edited."`
	HostChanged *bool  `json:"hostChanged,omitempty" doc:"For link.edited: whether the link leads to other hosts than before."`
	Disabled    *bool  `json:"disabled,omitempty" doc:"For a link.edited that has disabled the link, true, or enabled it, false."`
	History     string `json:"history,omitempty" doc:"For link.edited: the dashboard's page with the old and the new values."`
}

// HostChangedText returns yes, no, or nothing for an event that does not say.
func (e AuditEvent) HostChangedText() string { return yesOrNo(e.HostChanged) }

// DisabledText does the same for Disabled.
func (e AuditEvent) DisabledText() string { return yesOrNo(e.Disabled) }

func yesOrNo(answer *bool) string {
	switch {
	case answer == nil:
		return ""
	case *answer:
		return "yes"
	}
	return "no"
}

// AuditStart is the cursor before the feed's first event.
const AuditStart = "start"

// AuditPage is a page of events: newest first, or in the feed oldest first.
type AuditPage struct {
	Events []AuditEvent `json:"events"`
	Next   string       `json:"next,omitempty" doc:"The next page's cursor. Absent on the last, but never in the feed. Pages may be short."`
	More   bool         `json:"more,omitempty" doc:"In the feed: there are further events already."`
}

// AuditQuery selects events. From and To are dates in Zone, both included.
type AuditQuery struct {
	Team    string `query:"team" doc:"By default an owner's default team, and for an admin all."`
	User    string `query:"user" doc:"Only what this user has done."`
	Action  string `query:"action" doc:"An action such as link.deleted, or its first part."`
	Subject string `query:"subject" doc:"Text that must be in the subject."`
	From    string `query:"from" doc:"The first date, in tz."`
	To      string `query:"to" doc:"The last date, in tz."`
	Zone    string `query:"tz" doc:"A time zone such as Europe/Berlin. By default UTC."`
	Paged
	After Optional[string] `query:"after" doc:"Read the feed, oldest first: from start, or from a value of next. It trails by two minutes."`
	// IsUserPartial lets User be a part of a name, for someone who types it.
	IsUserPartial bool
}
