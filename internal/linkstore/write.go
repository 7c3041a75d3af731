package linkstore

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"hoplink/internal/due"
	"hoplink/internal/link"
	"hoplink/internal/table"
)

// Insert stores a link under a generated code. If anything has ever had the code, it is table.ErrConflict.
func (s *Store) Insert(ctx context.Context, l link.Link, with ...table.Write) (link.Link, error) {
	return s.insert(ctx, l, table.Absent, with)
}

// Claim stores a link under an alias or an imported code, provided that the code's holders are still as given.
func (s *Store) Claim(ctx context.Context, l link.Link, holders Holders, with ...table.Write) (link.Link, error) {
	claim := table.Check(aliasKey(l.Code), holders.pointerVersion)
	if l.IsAlias {
		claim = table.Put(table.Encode(aliasKey(l.Code), pointer{l.Code}), holders.pointerVersion)
	}
	expect := table.Absent
	if holders.Exact != nil {
		expect = holders.Exact.Version
	}
	return s.insert(ctx, l, expect, append(with, claim))
}

func (s *Store) insert(ctx context.Context, l link.Link, expect string, with []table.Write) (link.Link, error) {
	item := encode(l)
	l.Version = item.Version
	err := s.table.Write(ctx, append(with, table.Put(item, expect))...)
	if err != nil {
		// The write may have happened with its reply lost. The id tells, even if the link has been edited since.
		if stored, readErr := s.Get(ctx, l.Code); readErr == nil && stored.ID == l.ID {
			return stored, nil
		}
	}
	return l, err
}

// Update replaces a link, if it is still at the version of before, and records the change in its history.
func (s *Store) Update(ctx context.Context, before, after link.Link, by string, now time.Time, with ...table.Write) (link.Link, error) {
	changes := diff(before, after)
	if len(changes) == 0 {
		return before, nil
	}
	after.UpdatedAt = now
	return s.replace(ctx, before, after, append(with, historyWrite(after.ID, Event{At: now, By: by, Changes: changes})))
}

// Retire replaces a link with its tombstone, and has its statistics and history removed once purgeDelay has passed.
func (s *Store) Retire(ctx context.Context, l link.Link, now time.Time, purgeDelay time.Duration) error {
	purge := due.Chores.Add(due.Chore{Purge: l.ID}, now.Add(purgeDelay))
	if _, err := s.replace(ctx, l, l.Tombstone(now), []table.Write{purge}); err != nil {
		return err
	}
	if l.InQuota {
		s.ReleaseQuota(ctx, l.CreatedBy, 1)
	}
	return nil
}

func (s *Store) replace(ctx context.Context, before, after link.Link, with []table.Write) (link.Link, error) {
	item := encode(after)
	after.Version = item.Version
	err := s.table.Write(ctx, append(with, table.Put(item, before.Version))...)
	if err != nil && !errors.Is(err, table.ErrConflict) {
		if stored, readErr := s.Get(ctx, after.Code); readErr == nil && stored.Version == after.Version {
			return after, nil
		}
	}
	return after, err
}

// Purge removes what this table holds about a retired link, besides its tombstone.
func (s *Store) Purge(ctx context.Context, linkID string) error {
	if err := table.DeleteAll(ctx, s.table, historyPartition(linkID)); err != nil {
		return err
	}
	return s.table.Write(ctx, table.Delete(usesKey(linkID), table.AnyVersion))
}

func usesKey(linkID string) table.Key  { return table.Alone("uses#" + linkID) }
func quotaKey(user link.Ref) table.Key { return table.Alone("quota#" + user.ID) }

// Use takes one of the link's MaxClicks, or returns table.ErrLimit.
func (s *Store) Use(ctx context.Context, l link.Link) error {
	_, err := s.table.Add(ctx, table.Addition{Key: usesKey(l.ID), Delta: 1, Limit: l.MaxClicks})
	return err
}

// StartUses returns the write that has a new link start with some of its MaxClicks taken.
func StartUses(linkID string, uses int64) table.Write {
	item := table.NewItem(usesKey(linkID), nil)
	item.Count = uses
	return table.Put(item, table.AnyVersion)
}

// IsUsedUp reports whether the link has MaxClicks and they have all been taken.
func (s *Store) IsUsedUp(ctx context.Context, l link.Link) (bool, error) {
	if l.MaxClicks == 0 {
		return false, nil
	}
	item, err := s.table.Get(ctx, usesKey(l.ID), table.Consistent)
	if errors.Is(err, table.ErrNotFound) {
		return false, nil
	}
	return item.Count >= l.MaxClicks, err
}

// TakeQuota counts links towards a user's total, or returns table.ErrLimit. A limit of zero only counts.
func (s *Store) TakeQuota(ctx context.Context, user link.Ref, links, limit int) error {
	_, err := s.table.Add(ctx, table.Addition{Key: quotaKey(user), Delta: int64(links), Limit: int64(limit)})
	return err
}

// ReleaseQuota undoes TakeQuota. A failure only leaves the count too high, so it fails no request.
func (s *Store) ReleaseQuota(ctx context.Context, user link.Ref, links int) {
	if _, err := s.table.Add(context.WithoutCancel(ctx), table.Addition{Key: quotaKey(user), Delta: -int64(links)}); err != nil {
		slog.Warn("release quota", "user", user.Name, "err", err)
	}
}
