package conversion

import (
	"context"
	"errors"
	"slices"
	"time"

	"hoplink/internal/base/lists"
	"hoplink/internal/base/problem"
	"hoplink/internal/store/table"
)

// CarryErasures erases in a restored table the customers whom the old one has erased since the copy was taken, and counts them.
func (s *Store) CarryErasures(ctx context.Context, old table.Table, taken time.Time) (erased int, err error) {
	settled, err := s.teamsIn(ctx, countsPartition)
	unsettled, waitingErr := s.teamsIn(ctx, waitingPartition)
	if err := errors.Join(err, waitingErr); err != nil {
		return 0, err
	}
	for _, teamID := range lists.Distinct(slices.Concat(settled, unsettled)) {
		for item, err := range table.All(ctx, s.table, table.Query{Partition: tiesPrefix + teamID}) {
			var isErased bool
			if err == nil {
				isErased, err = s.carryErasure(ctx, old, teamID, item, taken)
			}
			if err != nil {
				return erased, problem.Wrap(err, "carry over the erased customers of team %s", teamID)
			}
			if isErased {
				erased++
			}
		}
	}
	return erased, nil
}

// carryErasure leaves a tie that was made in the copy, which may have been served already.
func (s *Store) carryErasure(ctx context.Context, old table.Table, teamID string, item table.Item, taken time.Time) (bool, error) {
	tie, err := decodeTie(item)
	if err != nil || tie.made.After(taken) {
		return false, err
	}
	later, err := old.Get(ctx, item.Key, table.Consistent)
	if err != nil && !errors.Is(err, table.ErrNotFound) || later.Count == tie.Number {
		return false, err
	}
	return true, s.endTie(ctx, teamID, tie)
}
