package sweep

import (
	"context"
	"errors"

	"hoplink/internal/service/eraser"
	"hoplink/internal/store/due"
	"hoplink/internal/store/table"
)

// finishErasures takes one at a time, since those of a team work on the same log. Their chores are done
// only once the storage has been asked to scrub itself.
func (s *Sweeper) finishErasures(ctx context.Context) error {
	traces := eraser.Eraser{Links: s.table, Statistics: s.statistics, Journal: s.journal}
	var finished []table.Key
	var errs []error
	for key, err := range due.Erasures.Until(ctx, s.table, s.now()) {
		if err != nil || ctx.Err() != nil {
			errs = append(errs, err)
			break
		}
		chore, version, err := due.ChoreKind.Load(ctx, s.table, key)
		if err == nil && version != table.Absent {
			err = traces.Finish(ctx, bySweep, chore)
		}
		if err == nil {
			finished = append(finished, key)
		}
		errs = append(errs, table.UnlessDamaged(ctx, err))
	}
	if finished == nil {
		return errors.Join(errs...)
	}
	ctx = context.WithoutCancel(ctx)
	if err := s.table.Scrub(ctx); err != nil {
		return err
	}
	for _, key := range finished {
		errs = append(errs, s.table.Write(ctx, table.Delete(key, table.AnyVersion)))
	}
	return errors.Join(errs...)
}
