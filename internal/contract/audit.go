package contract

import (
	"time"
)

// AuditEvent is one change, or one sign-in. It holds names, and never a destination or a secret.
type AuditEvent struct {
	At      time.Time `json:"at"`
	By      string    `json:"by"`
	Action  string    `json:"action" doc:"Such as link.deleted or member.added."`
	Subject string    `json:"subject" doc:"The name of what was changed."`
	Team    string    `json:"team,omitempty" doc:"The team whose owners can read the event."`
	Detail  string    `json:"detail,omitempty" doc:"For people: the fields that changed, for example."`
}

// AuditPage is a page of events, newest first.
type AuditPage struct {
	Events []AuditEvent `json:"events"`
	Next   string       `json:"next,omitempty" doc:"The cursor of the next page. Absent on the last; a page before it may be short."`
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
}
