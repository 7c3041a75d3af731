package clicklog

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"hoplink/internal/base/problem"
	"hoplink/internal/store/stream"
	"hoplink/internal/store/table"
)

const concurrentDeletes = 48

// Trim removes the clicks up to a position that were logged under a longer setting, and are too old for today's.
// All others it leaves to the table's time to live, which costs nothing.
func (l *Log) Trim(ctx context.Context, teamID, shard string, through stream.Position) error {
	var deletes errgroup.Group
	deletes.SetLimit(concurrentDeletes)
	for _, in := range tiers {
		for chunk, err := range l.readTier(ctx, teamID, shard, in, stream.Position{}) {
			if err != nil {
				return errors.Join(err, deletes.Wait())
			}
			isKeptTooLong := chunk.item.Expires.After(chunk.end(l.days))
			if !isKeptTooLong || !l.isOver(chunk.retention) || chunk.Last().After(through) {
				break
			}
			key := chunk.item.Key
			deletes.Go(func() error { return l.table.Write(ctx, table.Delete(key, table.AnyVersion)) })
		}
	}
	return problem.Wrap(deletes.Wait(), "trim the log of team %s", teamID)
}
