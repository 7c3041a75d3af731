package clicklog

import (
	"context"
	"fmt"
	"slices"
	"time"

	"hoplink/internal/analytics/tally"
	"hoplink/internal/store/table"
)

// Coverage says from when on the logs have had every click.
type Coverage struct {
	// HasBegun is false until an aggregator has counted its first batch with a release that has the log.
	HasBegun bool `json:"hasBegun"`
	// LastGap is the last UTC day with a click that was not logged, or zero if there has been none.
	LastGap tally.Date `json:"lastGap,omitzero"`
}

var (
	coverageKey  = table.Alone("log-coverage")
	coverageKind = table.RecordKind[Coverage]{Name: "coverage of the log", Newest: 1, IsDisposable: true}
)

// CompleteFrom returns the time from which no click is missing.
func (c Coverage) CompleteFrom() time.Time { return (c.LastGap + 1).Start() }

// Coverage reads the coverage.
func (l *Log) Coverage(ctx context.Context) (Coverage, error) {
	coverage, _, err := coverageKind.Load(ctx, l.table, coverageKey)
	return coverage, err
}

// Begin records that the log has begun, and that it lacks a click of a day, unless that is zero.
// If clicks have been counted before the log began, it lacks some of today's too.
func (l *Log) Begin(ctx context.Context, gap tally.Date) (Coverage, error) {
	var coverage Coverage
	err := table.Retry(func() error {
		stored, version, err := coverageKind.Load(ctx, l.table, coverageKey)
		if err != nil {
			return err
		}
		coverage = Coverage{HasBegun: true, LastGap: max(stored.LastGap, gap)}
		if !stored.HasBegun {
			isUpgrade, err := l.hasCountedClicks(ctx)
			if err != nil {
				return err
			}
			if isUpgrade {
				coverage.LastGap = max(gap, l.Today())
			}
		}
		return l.table.Write(ctx, table.Put(coverageKind.Encode(coverageKey, coverage), version))
	})
	if err != nil {
		return Coverage{}, fmt.Errorf("record the coverage of the log: %w", err)
	}
	return coverage, nil
}

// hasCountedClicks looks for any statistics of a link. In a new deployment the table has a few other items at most.
func (l *Log) hasCountedClicks(ctx context.Context) (bool, error) {
	const itemsAtATime = 10
	var after table.Key
	for {
		items, next, err := l.table.Scan(ctx, after, itemsAtATime)
		if err != nil {
			return false, err
		}
		if slices.ContainsFunc(items, func(item table.Item) bool { return tally.IsOfALink(item.Key) }) {
			return true, nil
		}
		if next == (table.Key{}) {
			return false, nil
		}
		after = next
	}
}
