package sweep

import (
	"context"
	"errors"
	"slices"

	"hoplink/internal/base/lists"
	"hoplink/internal/service/eraser"
	"hoplink/internal/store/due"
	"hoplink/internal/store/table"
)

// finishErasures takes many together, since those of a team work on the same log. Their chores are done
// only once the storage has been asked to scrub itself.
func (s *Sweeper) finishErasures(ctx context.Context) error {
	const perWrite = 25
	keys, chores, err := s.dueErasures(ctx)
	if err != nil || len(chores) == 0 {
		return err
	}
	traces := eraser.Eraser{Links: s.table, Statistics: s.statistics, Journal: s.journal}
	done, err := traces.Finish(ctx, bySweep, chores)
	if done == 0 {
		return table.UnlessDamaged(ctx, err)
	}
	ctx = context.WithoutCancel(ctx)
	if err := s.table.Scrub(ctx); err != nil {
		return err
	}
	for some := range slices.Chunk(keys[:done], perWrite) {
		deletions := lists.Convert(some, func(key table.Key) table.Write { return table.Delete(key, table.AnyVersion) })
		err = errors.Join(err, s.table.Write(ctx, deletions...))
	}
	return err
}

// dueErasures returns the oldest of the chores that are due, and their keys.
func (s *Sweeper) dueErasures(ctx context.Context) (keys []table.Key, chores []due.Chore, err error) {
	const most = 5000
	var listed []table.Key
	for key, err := range due.Erasures.Until(ctx, s.table, s.now()) {
		if err != nil {
			return nil, nil, err
		}
		if listed = append(listed, key); len(listed) == most {
			break
		}
	}
	items, err := s.table.BatchGet(ctx, listed...)
	if err != nil {
		return nil, nil, err
	}
	for _, key := range listed {
		item, exists := items[key]
		if !exists { // The index lags.
			continue
		}
		if chore, err := due.ChoreKind.Decode(item); err == nil {
			keys, chores = append(keys, key), append(chores, chore)
		} else if !table.Skip(ctx, err) {
			return nil, nil, err
		}
	}
	return keys, chores, nil
}
