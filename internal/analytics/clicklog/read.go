package clicklog

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"hoplink/internal/store/stream"
	"hoplink/internal/store/table"
)

// Items hold from one click to a thousand, so a reader starts with a short page and fits the next to what it has found.
const (
	firstPageItems = 4
	maxPageItems   = 256
	pageBytes      = 1 << 20
)

// Read yields a team's clicks on a shard that are past a position, in order and each once.
// It includes those that have expired and are still in the table.
func (l *Log) Read(ctx context.Context, teamID, shard string, after stream.Position) iter.Seq2[*Chunk, error] {
	return func(yield func(*Chunk, error) bool) {
		for _, in := range tiers {
			for chunk, err := range l.readTier(ctx, teamID, shard, in, after) {
				if !yield(chunk, err) || err != nil {
					return
				}
				after = chunk.Last()
			}
		}
	}
}

func (l *Log) readTier(ctx context.Context, teamID, shard string, in tier, after stream.Position) iter.Seq2[*Chunk, error] {
	return func(yield func(*Chunk, error) bool) {
		chunk := Chunk{tier: in}
		query := table.Query{Partition: partition(teamID, shard, in), From: past(sortKey(after)), Limit: firstPageItems}
		for {
			items, err := l.table.Query(ctx, query)
			if err != nil {
				yield(nil, fmt.Errorf("read the log of team %s: %w", teamID, err))
				return
			}
			bytes := 0
			for _, item := range items {
				bytes += item.Size()
				if err := chunk.decode(item, after); table.Skip(ctx, err) {
					continue
				} else if err != nil {
					yield(nil, err)
					return
				}
				if len(chunk.Entries) == 0 {
					continue
				}
				after = chunk.Last()
				if !yield(&chunk, nil) {
					return
				}
			}
			if len(items) < query.Limit {
				return
			}
			query.From = past(items[len(items)-1].Sort)
			query.Limit = min(4*query.Limit, maxPageItems, 1+pageBytes*len(items)/bytes)
		}
	}
}

// past returns a key between this one and the next. Query.After would do too, but DynamoDB would read and bill that item again.
func past(sortKey string) string { return sortKey + "+" }

// End returns the position of a team's latest click on a shard. It is zero if the table has none, not even an expired one.
func (l *Log) End(ctx context.Context, teamID, shard string) (end stream.Position, err error) {
	for _, in := range tiers {
		items, err := l.table.Query(ctx, table.Query{Partition: partition(teamID, shard, in), Descending: true, Limit: 1})
		if err != nil {
			return end, fmt.Errorf("find the end of the log of team %s: %w", teamID, err)
		}
		for _, item := range items {
			var chunk Chunk
			if err := chunk.decode(item, end); table.DamageIn(err) != nil {
				chunk.Entries = []Entry{{Position: slices.MaxFunc([]stream.Position{end, positionOf(item.Sort)}, stream.Position.Compare)}}
			} else if err != nil {
				return end, err
			}
			if len(chunk.Entries) > 0 {
				end = chunk.Last()
			}
		}
	}
	return end, nil
}
