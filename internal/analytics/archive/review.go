package archive

import (
	"cmp"
	"context"
	"errors"
	"math"

	"hoplink/internal/analytics/clicklog"
	"hoplink/internal/analytics/tally"
	"hoplink/internal/store/table"
)

// Begin goes before a writer's first step. If the team has no floor yet, or files are missing, the archive begins with what the log
// still has. hasOlderLog says whether clicks may have left that.
func (t *Team) Begin(ctx context.Context, hasOlderLog func() (bool, error)) error {
	isLacking, err := t.lacksFiles(ctx)
	if err != nil || !isLacking && t.version != table.Absent {
		return err
	}
	shelves, err := t.allShelves(ctx)
	isOlder, logErr := hasOlderLog()
	if err := cmp.Or(err, logErr); err != nil {
		return err
	}
	if logStart := t.archive.log.Horizon().Truncate(tally.Bucket); isOlder && len(shelves) == 0 && logStart.After(t.Since) {
		t.Since = logStart
	}
	t.Through, t.witness = clicklog.Positions{}, ""
	return t.saveFloor(ctx)
}

// Ahead returns how far the files reach past the floor, and the months of those that do.
func (t *Team) Ahead(ctx context.Context) (ahead clicklog.Positions, during []tally.Span, err error) {
	shelves, err := t.allShelves(ctx)
	if err != nil {
		return nil, nil, err
	}
	ahead = clicklog.Positions{}
	for _, s := range shelves {
		if t.Through.Covers(s.reached()) {
			continue
		}
		for shard, position := range s.reached() {
			if !t.Through.Reaches(shard, position) {
				ahead.Raise(clicklog.Positions{shard: position})
			}
		}
		during = append(during, s.span)
	}
	return ahead, during, nil
}

func (t *Team) lacksFiles(ctx context.Context) (bool, error) {
	if t.archive.days == 0 || !t.witness.span().End.After(t.Start()) {
		return false, nil
	}
	s, err := t.shelf(ctx, t.witness)
	return err == nil && !s.endsInDamage() && !s.reached().Covers(t.witnessReached), err
}

// Check reads every part whole, and reports those that are damaged. With repair, it gives their rows up.
func (a *Archive) Check(ctx context.Context, repair bool, report func(*table.Damage)) (parts int, err error) {
	return parts, a.eachShelf(ctx, math.MaxInt, func(s *shelf) error {
		for place, file := range s.files {
			parts++
			p, err := a.open(ctx, file)
			if err == nil {
				err = p.eachRow(ctx, a.objects, func(*Row) {})
			}
			if damage := table.DamageIn(err); damage != nil {
				report(damage)
				if err = nil; repair {
					err = a.giveUp(ctx, s, place, p)
				}
			}
			if err != nil && !errors.Is(err, table.ErrConflict) { // One that has just been written is whole.
				return err
			}
		}
		return nil
	})
}
