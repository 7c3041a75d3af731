package linkstore

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"golang.org/x/sync/errgroup"

	"hoplink/internal/base/lists"
	"hoplink/internal/link"
	"hoplink/internal/store/table"
)

// pointersWalk gives the links of earlier releases their tags' pointers. Until it is over, tags are found through the listing index.
const pointersWalk = "pointers"

func (f *Finder) tagsHavePointers(ctx context.Context) (bool, error) {
	if f.hasPointers.Load() {
		return true, nil
	}
	walk, err := New(f.table).OpenWalk(ctx, pointersWalk)
	f.hasPointers.Store(err == nil && walk.IsOver())
	return f.hasPointers.Load(), err
}

// AddPointers goes on with the walk. It must not begin while an earlier release can still write links, which would leave
// their pointers as they were. So the first call with a wait only notes from when that is so.
func (s *Store) AddPointers(ctx context.Context, now func() time.Time, wait time.Duration) (isOver bool, err error) {
	const logEvery, concurrency = 20_000, 100
	walk, err := s.OpenWalk(ctx, pointersWalk)
	switch {
	case err != nil || walk.IsOver():
		return err == nil, err
	case walk.NotBefore.IsZero() && !walk.Running && wait > 0:
		walk.NotBefore = now().Add(wait)
		return false, walk.save(ctx)
	case now().Before(walk.NotBefore):
		return false, nil
	}
	err = walk.ContinueInPages(ctx, now(), func(links []link.Link) error {
		var group errgroup.Group
		group.SetLimit(concurrency)
		for _, l := range links {
			if len(l.Tags) > 0 {
				group.Go(func() error { return s.addPointers(ctx, l, now) })
			}
		}
		if err := group.Wait(); err != nil {
			return err
		}
		if done := walk.Visited + len(links); done/logEvery > walk.Visited/logEvery {
			slog.Info("indexing the tags of existing links", "links", done)
		}
		return nil
	})
	if err == nil && walk.Visited > 0 {
		slog.Info("the tags of existing links are indexed", "links", walk.Visited)
	}
	return err == nil, err
}

// addPointers reads the link again if it has changed, since its writer has moved only the pointers that it meant to.
func (s *Store) addPointers(ctx context.Context, l link.Link, now func() time.Time) error {
	return table.UnlessDamaged(ctx, table.Retry(func() (err error) {
		writes := lists.Convert(pointersOf(&l), func(pointer table.Item) table.Write { return table.Put(pointer, table.AnyVersion) })
		if err := s.markTags(ctx, writes, now()); err != nil || writes == nil {
			return err
		}
		if err := s.table.Write(ctx, append(writes, Unchanged(l))...); !errors.Is(err, table.ErrConflict) {
			return err
		}
		if l, err = s.Get(ctx, l.Name); err != nil {
			return err
		}
		return table.ErrConflict
	}))
}

// RestartPointers has the walk begin again. A copy of a DynamoDB table can hold a part of a transaction.
func RestartPointers() table.Write { return table.Delete(walkKey(pointersWalk), table.AnyVersion) }
