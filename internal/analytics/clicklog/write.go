package clicklog

import (
	"context"
	"fmt"
	"sync"
	"time"

	"hoplink/internal/base/age"
	"hoplink/internal/base/settings"
	"hoplink/internal/store/table"
)

const (
	// relistAfter is how often a writer lists a team and its shard again, which keeps the listing from expiring.
	relistAfter = settings.Day
	maxListed   = 100_000
)

// Writer appends to the logs. Several goroutines can use it, each for a different team.
type Writer struct {
	log *Log

	mu sync.Mutex
	// listed holds when each partition was last listed.
	listed map[string]time.Time
}

// NewWriter returns a writer.
func NewWriter(log *Log) *Writer { return &Writer{log: log, listed: map[string]time.Time{}} }

// Append adds clicks, which are in stream order, to a team's log. It stops at the first error.
func (w *Writer) Append(ctx context.Context, teamID, shard string, entries []Entry) error {
	now := w.log.now()
	if err := w.ensureListed(ctx, teamID, shard, now); err != nil {
		return fmt.Errorf("list the log of team %s: %w", teamID, err)
	}

	packer := &itemWriter{}
	for i, entry := range entries {
		packer.add(entry)
		if !packer.isFull() && i < len(entries)-1 {
			continue
		}
		item := packer.item(partition(teamID, shard, freshTier), retention{logged: now, days: w.log.days}, freshDays)
		if err := w.log.put(ctx, item); err != nil {
			return err
		}
		packer.reset()
	}
	return w.log.indexTokens(ctx, teamID, shard, entries)
}

// ensureListed lists the shard for the team's readers, and the team for the sweep, since partitions cannot be listed.
// The listings outlast every item that is written before they are renewed.
func (w *Writer) ensureListed(ctx context.Context, teamID, shard string, now time.Time) error {
	name := partition(teamID, shard, freshTier)
	w.mu.Lock()
	listedAt := w.listed[name]
	w.mu.Unlock()
	if age.IsUnder(relistAfter, listedAt, now) {
		return nil
	}

	for _, key := range []table.Key{{Partition: shardsPartition(teamID), Sort: shard}, {Partition: TeamsPartition, Sort: teamID}} {
		listing := table.NewItem(key, nil)
		listing.Expires = now.Add(w.log.lifetime() + 2*relistAfter)
		if err := w.log.table.Write(ctx, table.Put(listing, table.AnyVersion)); err != nil {
			return err
		}
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.listed) == maxListed {
		clear(w.listed)
	}
	w.listed[name] = now
	return nil
}
