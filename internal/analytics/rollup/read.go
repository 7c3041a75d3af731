package rollup

import (
	"context"
	"slices"
	"time"

	"hoplink/internal/analytics/archive"
	"hoplink/internal/analytics/tally"
	"hoplink/internal/store/stream"
)

const (
	// MaxTail is how many clicks past the summaries one reading takes from each shard. It is the same for every reading,
	// so a later one always has the clicks of an earlier one.
	MaxTail = 250_000
	// maxUnarchived is how many it takes from all shards that are summed up and not yet archived, as they are just after an upgrade.
	maxUnarchived = 1_500_000
)

// Read gives a search, unless that is nil, its single clicks from the archive and the log. It also visits those that are in no
// summary yet, unless tail is nil. A click is valid only during its visit.
//
// If the log has too many to read, it returns the time that it has come to.
func (v *View) Read(ctx context.Context, search *archive.Search, tail func(*tally.Click)) (through time.Time, err error) {
	read := reading{View: v, search: search, tail: tail}
	err = read.run(ctx)
	return read.through, err
}

type reading struct {
	*View
	search *archive.Search
	tail   func(*tally.Click)
	// skipsTail gives the search nothing from the log that the summaries lack.
	skipsTail bool

	unarchived int
	through    time.Time
}

func (r *reading) run(ctx context.Context) error {
	if r.search != nil {
		clicks, err := r.Archive(ctx)
		if err == nil {
			err = clicks.Scan(ctx, r.search)
		}
		if err != nil {
			return err
		}
	}
	shards, err := r.store.log.Shards(ctx, r.head.teamID)
	if err != nil {
		return err
	}
	for _, shard := range shards {
		if err := r.readShard(ctx, shard); err != nil {
			return err
		}
	}
	return nil
}

func (r *reading) readShard(ctx context.Context, shard string) error {
	summed := r.head.through[shard]
	from := summed
	if r.search != nil {
		from = slices.MinFunc([]stream.Position{from, r.clicks.Through[shard]}, stream.Position.Compare)
	}
	if r.skipsTail && from == summed {
		return nil
	}
	inTail := 0
	for chunk, err := range r.store.log.Read(ctx, r.head.teamID, shard, from) {
		if err != nil {
			return err
		}
		for _, entry := range chunk.Entries {
			isInTail := entry.Position.After(summed)
			switch {
			case isInTail && r.skipsTail:
				return nil
			case isInTail:
				inTail++
			default:
				r.unarchived++
			}
			if inTail > MaxTail || !isInTail && r.unarchived > maxUnarchived {
				if r.through.IsZero() || entry.At.Before(r.through) {
					r.through = entry.At
				}
				return nil
			}
			if isInTail && r.tail != nil && !r.erased[entry.LinkID] {
				r.tail(entry.Click)
			}
			if r.search != nil && !r.clicks.Has(shard, entry) {
				r.search.Add(entry.Click)
			}
		}
	}
	return nil
}
