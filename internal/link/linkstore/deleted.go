package linkstore

import (
	"context"
	"errors"
	"fmt"
	"time"

	"hoplink/internal/link"
	"hoplink/internal/store/table"
)

// A deleted link is kept whole beside its tombstone, until it can no longer be restored. It is an item of its own,
// so that redirects and older releases see only the tombstone, and so that it outlasts a new link under the same code.

const deletedPrefix = "deleted#"

// Deleted is a link that can be restored.
type Deleted struct {
	link.Link
	By        string
	At, Until time.Time
	// Previewed is as in Deletion.
	Previewed time.Time

	key     table.Key
	version string
	chore   table.Key
}

type deletedRecord struct {
	Link      link.Link `json:"link"`
	LinkKey   string    `json:"code"`
	By        string    `json:"by"`
	At        time.Time `json:"at"`
	Until     time.Time `json:"until"`
	Previewed time.Time `json:"previewed,omitzero"`
	// Chore is the partition of the chore that will purge the link's statistics and history.
	Chore string `json:"chore"`
}

var deletedKind = table.RecordKind[deletedRecord]{Name: "deleted link", Newest: 4, FormatOf: deletedRecord.format}

// format keeps a release from restoring a link without the fields that it does not know.
func (r deletedRecord) format() int { return formatOf(r.Link) - 1 }

func deletedPartition(name link.Name) string { return deletedPrefix + name.Folded().Key() }

func decodeDeleted(item table.Item) (Deleted, error) {
	stored, err := deletedKind.Decode(item)
	return Deleted{
		Link:      completed(stored.Link, link.NameOfKey(stored.LinkKey), ""),
		By:        stored.By,
		At:        stored.At,
		Until:     stored.Until,
		Previewed: stored.Previewed,
		key:       item.Key,
		version:   item.Version,
		chore:     table.Alone(stored.Chore),
	}, err
}

// Deletion says who deletes a link, and what is kept of it for how long.
type Deletion struct {
	By string
	At time.Time
	// Previewed is when the bulk delete that it is a part of was previewed, which tells that one's links from all others.
	Previewed time.Time
	// UndoFor is how long the link can be restored, and PurgeDelay how long its clicks can still be on their way.
	UndoFor, PurgeDelay time.Duration
}

// Delete is Retire for a link that can be restored for a while.
func (s *Store) Delete(ctx context.Context, l link.Link, how Deletion, with ...table.Write) error {
	const restoreMargin = time.Hour // A restore at the last moment must not race the purge.
	until := how.At.Add(how.UndoFor)
	purge := purgeChore(l, how.At.Add(max(how.UndoFor+restoreMargin, how.PurgeDelay)))
	if how.UndoFor > 0 {
		kept := deletedRecord{
			Link: l, LinkKey: l.Key(), By: how.By, At: how.At, Until: until, Previewed: how.Previewed, Chore: purge.Item.Partition,
		}
		sort := table.SortTime(how.At) + "#" + l.ID
		item := deletedKind.Encode(table.Key{Partition: deletedPartition(l.Name), Sort: sort}, kept)
		item.Listing = table.Key{Partition: deletedPrefix + l.Team.ID, Sort: sort}
		item.Search = searchAttribute(l)
		item.Expires = until
		with = append(with, table.Put(item, table.AnyVersion))
	}
	return s.retire(ctx, l, l.Tombstone(how.At), append(with, purge))
}

// DeletedAs returns the deleted links that a name led to, the last deleted first. It includes those whose time is over.
func (s *Store) DeletedAs(ctx context.Context, name link.Name) (found []Deleted, err error) {
	for item, err := range table.All(ctx, s.table, table.Query{Partition: deletedPartition(name), Descending: true, Limit: 100}) {
		if err != nil {
			return nil, fmt.Errorf("read the deleted links %s: %w", name, err)
		}
		deleted, err := decodeDeleted(item)
		if table.Skip(ctx, err) {
			continue
		}
		if err != nil {
			return nil, err
		}
		if deleted.IsAlias || deleted.Name == name {
			found = append(found, deleted)
		}
	}
	return found, nil
}

// Restore stores a deleted link again, provided that its name's holders are still as given, and calls its purge off.
func (s *Store) Restore(
	ctx context.Context, deleted Deleted, holders Holders, by string, now time.Time, with ...table.Write,
) (link.Link, error) {
	l := deleted.Link
	l.UpdatedAt = now
	l.Blocked = ""
	if !l.ExpiresAt.IsZero() && l.ExpiresAt.Before(now) { // Otherwise the next sweep might take it away again.
		l.GraceFrom = now
	}
	with = append(with,
		deleted.Discard(),
		table.Delete(deleted.chore, table.AnyVersion),
		historyWrite(l.ID, Event{At: deleted.At, By: deleted.By, Action: ActionDeleted}),
		historyWrite(l.ID, Event{At: now, By: by, Action: ActionRestored}))
	tombstone, claim := claimWrites(l, holders)
	restored, err := s.put(context.WithoutCancel(ctx), tombstone, l, append(with, claim...)) // As in Insert.
	if errors.Is(err, table.ErrConflict) {
		return restored, err
	}
	if err != nil && !s.isStored(ctx, restored) {
		return restored, fmt.Errorf("%w; %w", err, ErrMayBeStored)
	}
	return restored, nil
}

// Discard returns the write that ends the chance to restore a link. It conflicts with a restore or an erasure that came first.
func (d Deleted) Discard() table.Write { return table.Take(d.key, d.version) }

// Erase replaces a link or a tombstone with a tombstone that has no trace of any destination.
func (s *Store) Erase(ctx context.Context, l link.Link, now time.Time, with ...table.Write) error {
	tombstone := l.Tombstone(now)
	tombstone.Bars = nil
	tombstone.Erased = true
	if !l.IsListed() {
		tombstone.RetiredAt = l.RetiredAt
	}
	_, err := s.replace(ctx, l, tombstone, with)
	return err
}

// Unchanged returns the write that makes others depend on a link staying as it was read.
func Unchanged(l link.Link) table.Write { return table.Check(linkKey(l.Name), l.Version) }

// PutTombstone stores a tombstone of another table's link, with its block, in place of an older tombstone or of the zero Link.
func (s *Store) PutTombstone(ctx context.Context, older, l link.Link, now time.Time) error {
	tombstone := l
	if l.IsListed() {
		tombstone = l.Tombstone(now)
		tombstone.Lost = true
	}
	holders, err := s.Holders(ctx, l.Name)
	if err != nil {
		return err
	}
	var claim []table.Write
	if holders.Alias == nil || holders.Alias.IsTombstone() || !l.IsAlias {
		claim = append(claim, holders.claimFor(l))
	}
	_, err = s.put(ctx, older, tombstone, claim)
	return err
}
