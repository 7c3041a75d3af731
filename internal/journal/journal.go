// Package journal gives the writes that make a change to a link known: its event in the audit log, and a notice for each
// webhook that listens. They go into the transaction of the change.
package journal

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"hoplink/internal/account"
	"hoplink/internal/account/audit"
	"hoplink/internal/base/lists"
	"hoplink/internal/base/named"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/link/linkstore"
	"hoplink/internal/store/table"
)

// Journal is for the links in one table.
type Journal struct {
	table     table.Table
	links     *linkstore.Store
	log       *audit.Log
	listeners *account.Listeners
	now       func() time.Time
	// written numbers the instance's notices, which keeps those of one moment in their order.
	written atomic.Uint32
}

// New returns a journal.
func New(t table.Table, log *audit.Log, now func() time.Time) *Journal {
	return &Journal{table: t, links: linkstore.New(t), log: log, listeners: account.NewListeners(t, now), now: now}
}

// Created has no event, since a link records its own creation. A plain create thus stays one write.
// But to take the place of a blocked tombstone is to lift its block. That is nil for a name that nothing has had.
func (j *Journal) Created(ctx context.Context, by account.Caller, l link.Link, replaced *link.Link) ([]table.Write, error) {
	writes, err := j.notify(ctx, by, l.Team, noticeOf(contract.LinkCreated, l))
	if replaced != nil && replaced.Blocked != "" {
		writes = append(writes, j.event(by, *replaced, audit.Event{Action: audit.LinkUnblocked, Detail: "by using its code again"}))
	}
	return writes, err
}

// edited is for any change of a link's fields, a block and a move included. Both teams learn of a move.
func (j *Journal) edited(ctx context.Context, by account.Caller, before, after link.Link) ([]table.Write, error) {
	changed := lists.Convert(before.ChangesTo(after.Fields), func(change link.Change) string { return change.Field })
	event := audit.Event{Action: audit.LinkEdited, Detail: strings.Join(changed, ", ")}
	event.Edit = &audit.Edit{LinkID: after.ID, LinkKey: after.Key(), HostChanged: !slices.Equal(hostsOf(&before), hostsOf(&after))}
	if before.Disabled != after.Disabled {
		event.Edit.Disabled = &after.Disabled
	}
	switch {
	case before.Blocked == "" && after.Blocked != "":
		event = audit.Event{Action: audit.LinkBlocked}
	case before.Blocked != "" && after.Blocked == "":
		event = audit.Event{Action: audit.LinkUnblocked}
	}
	notice := noticeOf(contract.LinkEdited, after)
	notice.Changed = changed
	switch {
	case !before.IsListed(): // To a webhook, the link is deleted already.
		return []table.Write{j.event(by, after, event)}, nil
	case before.Team.ID == after.Team.ID:
		return j.record(ctx, by, after, event, notice)
	}

	leaving := noticeOf(contract.LinkEdited, before)
	leaving.Team = after.Team.Name
	leaving.Changed = []string{"team"}
	left, err := j.record(ctx, by, before, audit.Event{Action: audit.LinkEdited, Detail: "moved to " + after.Team.Name}, leaving)
	if err != nil {
		return nil, err
	}
	event.Detail += "; moved from " + before.Team.Name
	joined, err := j.record(ctx, by, after, event, notice)
	return append(left, joined...), err
}

// hostsOf returns the host of a link's own destination, and then those of its others. For an app or an e-mail address, that is all but
// the query.
func hostsOf(l *link.Link) []string {
	hosts := lists.Convert(l.Destinations(), func(address string) string {
		if strings.HasPrefix(address, "https:") || strings.HasPrefix(address, "http:") {
			return link.Host(address)
		}
		return link.BeforeQuery(address)
	})
	slices.Sort(hosts[1:])
	return lists.Distinct(hosts)
}

// Deleted is for a link that someone deletes.
func (j *Journal) Deleted(ctx context.Context, by account.Caller, l link.Link) ([]table.Write, error) {
	return j.record(ctx, by, l, audit.Event{Action: audit.LinkDeleted}, noticeOf(contract.LinkDeleted, l))
}

// Swept is for a link whose grace period is over. That is nobody's doing, so it has no event.
func (j *Journal) Swept(ctx context.Context, by account.Caller, l link.Link) ([]table.Write, error) {
	return j.notify(ctx, by, l.Team, noticeOf(contract.LinkDeleted, l))
}

// Restored tells webhooks that the link is there again.
func (j *Journal) Restored(ctx context.Context, by account.Caller, l link.Link) ([]table.Write, error) {
	notice := noticeOf(contract.LinkCreated, l)
	notice.Restored = true
	return j.record(ctx, by, l, audit.Event{Action: audit.LinkRestored}, notice)
}

// Erased tells webhooks even of a link that was deleted before, so that their receivers can erase their copies.
func (j *Journal) Erased(ctx context.Context, by account.Caller, l link.Link) ([]table.Write, error) {
	return j.record(ctx, by, l, audit.Event{Action: audit.LinkErased}, noticeOf(contract.LinkDeleted, l).erased())
}

// ErasedElsewhere tells the webhooks of a team that had the link before. It writes by itself, since such teams can be many.
func (j *Journal) ErasedElsewhere(ctx context.Context, by account.Caller, l link.Link, former named.Ref) error {
	l.Team = former
	writes, err := j.notify(ctx, by, former, noticeOf(contract.LinkDeleted, l).erased())
	if err != nil || writes == nil {
		return err
	}
	return j.table.Write(ctx, writes...)
}

func (j *Journal) event(by account.Caller, l link.Link, event audit.Event) table.Write {
	event.By, event.IsBulk = by.User.Name, by.IsInBulk
	event.Subject = l.String()
	event.Team = l.Team
	return j.log.Record(event)
}

func (j *Journal) record(ctx context.Context, by account.Caller, l link.Link, event audit.Event, notice Notice) ([]table.Write, error) {
	writes, err := j.notify(ctx, by, l.Team, notice)
	return append(writes, j.event(by, l, event)), err
}
