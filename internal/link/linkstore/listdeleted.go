package linkstore

import (
	"context"
	"fmt"
	"slices"
	"time"

	"hoplink/internal/base/lists"
	"hoplink/internal/base/named"
	"hoplink/internal/link"
	"hoplink/internal/store/table"
)

// ListDeleted returns up to limit of a filter's links that can be restored, and the cursor of the next page if there may be one.
// The last deleted is first, unless the filter has an external id.
func (f *Finder) ListDeleted(ctx context.Context, filter Filter, cursor string, limit int, now time.Time) ([]Deleted, string, error) {
	read := f.deletedInIndex
	if filter.ExternalID != "" {
		read = f.deletedByPointers
	}
	candidates, next, err := read(ctx, filter, cursor, limit)
	if err != nil {
		return nil, "", err
	}
	page, err := keepRestorable(ctx, candidates, filter, now)
	return page, next, err
}

// DeletedNamed returns those of a filter's links with some names that can be restored.
func (f *Finder) DeletedNamed(ctx context.Context, filter Filter, names []link.Name, now time.Time) (found []Deleted, err error) {
	for _, typed := range names {
		if name, isPossible := typed.Normalized(); isPossible {
			deleted, err := New(f.table).DeletedAs(ctx, name)
			if err != nil {
				return nil, err
			}
			found = append(found, deleted...)
		}
	}
	return keepRestorable(ctx, found, filter, now)
}

func keepRestorable(ctx context.Context, candidates []Deleted, filter Filter, now time.Time) (kept []Deleted, err error) {
	selects := filter.Judge()
	for _, deleted := range candidates {
		isWanted, err := selects(ctx, &deleted.Link)
		if err != nil {
			return nil, err
		}
		if isWanted && now.Before(deleted.Until) {
			kept = append(kept, deleted)
		}
	}
	return kept, nil
}

// firstEntries returns up to limit entries that may match, within the usual budget.
func firstEntries(ctx context.Context, from *merge, filter Filter, limit int) (found []entry, cursor string, err error) {
	j, reached := newJudge(filter), ""
	for budget := usualBudget; ; {
		next, exists, err := from.next(ctx)
		if !exists {
			return found, "", err
		}
		if (len(found) >= limit || budget <= 0) && next.place != reached {
			return found, formatCursor(reached), nil
		}
		if j.mayMatch(&next) {
			found = append(found, next)
		}
		reached = next.place
		budget -= next.bytes
	}
}

func (f *Finder) deletedInIndex(ctx context.Context, filter Filter, cursor string, limit int) (found []Deleted, next string, err error) {
	after, err := parseCursor(cursor)
	if err != nil {
		return nil, "", err
	}
	choices := lists.Convert(filter.Teams, func(team named.Ref) []*source {
		return []*source{newSource(team.ID, table.ListingIndex, deletedPrefix+team.ID, after, false)}
	})
	all, err := newMerge(ctx, f.table, choices, limit+1)
	if err != nil {
		return nil, "", err
	}
	entries, next, err := firstEntries(ctx, all, filter, limit)
	if err != nil {
		return nil, "", err
	}
	items, err := f.table.BatchGet(ctx, lists.Convert(entries, func(e entry) table.Key { return e.key })...)
	if err != nil {
		return nil, "", fmt.Errorf("read %d deleted links: %w", len(entries), err)
	}
	for _, e := range entries {
		item, exists := items[e.key]
		if !exists { // The index lags behind a restore.
			continue
		}
		if deleted, err := decodeDeleted(item); err == nil {
			found = append(found, deleted)
		} else if !table.Skip(ctx, err) {
			return nil, "", err
		}
	}
	return found, next, nil
}

func (f *Finder) deletedByPointers(ctx context.Context, filter Filter, cursor string, limit int) (found []Deleted, next string, err error) {
	traces, next, err := f.Traces(ctx, filter, cursor, limit)
	if err != nil {
		return nil, "", err
	}
	for _, trace := range traces {
		deleted, err := New(f.table).DeletedAs(ctx, trace.Name)
		if err != nil {
			return nil, "", err
		}
		isOther := func(d Deleted) bool { return d.ID != trace.LinkID || d.Team.ID != trace.Team.ID }
		found = append(found, slices.DeleteFunc(deleted, isOther)...)
	}
	return found, next, nil
}

// Trace is a link that has or once had an external id. It may have been edited, moved, deleted or swept since.
type Trace struct {
	LinkID string
	Name   link.Name
	Team   named.Ref

	key table.Key
}

// Drop returns the write that removes the trace of a link of which nothing else is left.
func (t Trace) Drop() table.Write { return table.Delete(t.key, table.AnyVersion) }

// Traces returns up to limit traces of a filter's external id. Of its other conditions, only the teams and the domains apply.
func (f *Finder) Traces(ctx context.Context, filter Filter, cursor string, limit int) ([]Trace, string, error) {
	after, err := parseCursor(cursor)
	if err != nil {
		return nil, "", err
	}
	all, err := f.entries(ctx, filter, after, limit+1)
	if err != nil {
		return nil, "", err
	}
	entries, next, err := firstEntries(ctx, all, filter, limit)
	return lists.Convert(entries, func(e entry) Trace {
		team := filter.Teams[slices.IndexFunc(filter.Teams, func(team named.Ref) bool { return team.ID == e.teamID })]
		key := table.Key{Partition: externalPartition(team.ID, filter.ExternalID), Sort: e.place + " " + e.name().Key()}
		return Trace{LinkID: e.linkID(), Name: e.name(), Team: team, key: key}
	}), next, err
}
