// Package audit keeps who has changed what. An event is written in the transaction of its change, so neither is there without the other.
//
// An event is one item. It is in its team's partition for the team's owners, and in the listing index for admins.
package audit

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"hoplink/internal/base/named"
	"hoplink/internal/store/table"
)

// Partition starts the key of every event.
const Partition = "audit#"

// allEvents is the partition of the listing index that has every event.
const allEvents = "audit"

// Action is the subject's kind, a dot, and what was done.
type Action string

// The actions.
const (
	LinkEdited    Action = "link.edited"
	LinkDeleted   Action = "link.deleted"
	LinkRestored  Action = "link.restored"
	LinkErased    Action = "link.erased"
	LinkBlocked   Action = "link.blocked"
	LinkUnblocked Action = "link.unblocked"

	UserCreated  Action = "user.created"
	UserEdited   Action = "user.edited"
	UserDeleted  Action = "user.deleted"
	UserErased   Action = "user.erased"
	UserInvited  Action = "user.invited"
	UserSignedIn Action = "user.signed-in"
	UserRefused  Action = "user.refused"

	TeamCreated Action = "team.created"
	TeamEdited  Action = "team.edited"
	TeamDeleted Action = "team.deleted"

	MemberAdded   Action = "member.added"
	MemberEdited  Action = "member.edited"
	MemberRemoved Action = "member.removed"

	KeyCreated Action = "key.created"
	KeyRevoked Action = "key.revoked"

	DomainEdited Action = "domain.edited"

	WebhookCreated Action = "webhook.created"
	WebhookEdited  Action = "webhook.edited"
	WebhookDeleted Action = "webhook.deleted"

	ShareCreated Action = "share.created"
	ShareRevoked Action = "share.revoked"

	CustomerErased Action = "customer.erased"

	BlocklistAdded   Action = "blocklist.added"
	BlocklistRemoved Action = "blocklist.removed"
	ReportDismissed  Action = "report.dismissed"
)

// Actions lists them all.
var Actions = []Action{
	LinkEdited, LinkDeleted, LinkRestored, LinkErased, LinkBlocked, LinkUnblocked,
	UserCreated, UserEdited, UserDeleted, UserErased, UserInvited, UserSignedIn, UserRefused,
	TeamCreated, TeamEdited, TeamDeleted, MemberAdded, MemberEdited, MemberRemoved, KeyCreated, KeyRevoked,
	DomainEdited, WebhookCreated, WebhookEdited, WebhookDeleted, ShareCreated, ShareRevoked,
	CustomerErased, BlocklistAdded, BlocklistRemoved, ReportDismissed,
}

// Kind returns the part before the dot.
func (a Action) Kind() string {
	kind, _, _ := strings.Cut(string(a), ".")
	return kind
}

// Event is what has been done. No field may hold a destination or a secret.
type Event struct {
	By      string `json:"by"`
	Action  Action `json:"action"`
	Subject string `json:"subject"`
	Detail  string `json:"detail,omitzero"`
	// Name is what people know the event's key, report or webhook by, where the rest has only its id.
	Name string `json:"name,omitzero"`
	// Team is zero for an event that only admins can read.
	Team named.Ref `json:"team,omitzero"`
	// Edit is set for LinkEdited, unless the link has left the team.
	Edit *Edit `json:"edit,omitzero"`
	// IsBulk means that one request has made this change to many things.
	IsBulk bool `json:"-"`
}

// WithKey begins the Detail of a sign-in with a key, before the key's id.
const WithKey = "with the key "

// Edit is what an event says of a link's edit, besides the names of its fields.
type Edit struct {
	LinkID      string `json:"linkId"`
	LinkKey     string `json:"code"`
	HostChanged bool   `json:"hostChanged,omitzero"`
	// Disabled is set if the edit has switched the link off or on.
	Disabled *bool `json:"disabled,omitzero"`
}

// These end an event's search text, for a page that reads only the index. A search is in lower case, so it never matches them.
const (
	bulkMark = "\tB"
	hostMark = "\tH"
	offMark  = "\tD"
	onMark   = "\tE"
)

func (e Event) searchText() string {
	search := named.Fold(e.By + "\t" + string(e.Action) + "\t" + e.Subject)
	if e.Edit != nil && e.Edit.HostChanged {
		search += hostMark
	}
	if e.Edit != nil && e.Edit.Disabled != nil {
		search += map[bool]string{true: offMark, false: onMark}[*e.Edit.Disabled]
	}
	if e.IsBulk {
		search += bulkMark
	}
	return search
}

type record struct {
	Event
	At time.Time `json:"at"`
}

var recordKind = table.RecordKind[record]{Name: "audit event", Newest: 1}

// Log is the events in the links table.
type Log struct {
	table table.Table
	days  int
	now   func() time.Time
	// written numbers the instance's events, which keeps those of one moment in their order.
	written atomic.Uint32
}

// New returns the log that keeps an event for so many days.
func New(t table.Table, days int, now func() time.Time) *Log {
	return &Log{table: t, days: days, now: now}
}

// Record returns the write that goes with a change.
func (l *Log) Record(event Event) table.Write {
	now := l.now().UTC()
	sort := fmt.Sprintf("%s#%08x%s", table.SortTime(now), l.written.Add(1), table.NewID()[:12])
	item := recordKind.Encode(table.Key{Partition: Partition + event.Team.ID, Sort: sort}, record{Event: event, At: now})
	item.Listing = table.Key{Partition: allEvents, Sort: sort}
	item.Search = event.searchText()
	item.Expires = now.AddDate(0, 0, l.days)
	return table.Put(item, table.Absent)
}

// Changed lists the names of the fields that differ, for an event's Detail.
func Changed(differs map[string]bool) string {
	maps.DeleteFunc(differs, func(_ string, isDifferent bool) bool { return !isDifferent })
	return strings.Join(slices.Sorted(maps.Keys(differs)), ", ")
}

// Inspector is for hop admin check.
func Inspector() table.Inspector { return recordKind.Under(Partition) }
