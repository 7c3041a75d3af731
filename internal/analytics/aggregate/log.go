package aggregate

import (
	"context"

	"golang.org/x/sync/errgroup"

	"hoplink/internal/analytics/clicklog"
	"hoplink/internal/analytics/intake"
	"hoplink/internal/analytics/tally"
)

// appendToLogs gives each team its clicks. Those of format 1 name no team, and count only for their links.
func (c *counter) appendToLogs(ctx context.Context, batch intake.Batch) error {
	if !c.log.IsOn() {
		return nil
	}
	byTeam := map[string][]clicklog.Entry{}
	for i := range batch.Arrivals {
		next := &batch.Arrivals[i]
		if next.TeamID != "" {
			if len(byTeam) == 0 { // Often one team has them all.
				byTeam[next.TeamID] = make([]clicklog.Entry, 0, len(batch.Arrivals))
			}
			byTeam[next.TeamID] = append(byTeam[next.TeamID], clicklog.Entry{Click: &next.Click, Position: next.Position})
		}
	}

	var teams errgroup.Group
	teams.SetLimit(concurrentWrites)
	for teamID, entries := range byTeam {
		teams.Go(func() error { return c.writer.Append(ctx, teamID, batch.Shard, entries) })
	}
	return teams.Wait()
}

// keepCoverage records that the log has begun, and the last day with a click that it lacks.
func (c *counter) keepCoverage(ctx context.Context, batch intake.Batch) (err error) {
	if !c.coverage.HasBegun {
		if c.coverage, err = c.log.Coverage(ctx); err != nil {
			return err
		}
	}

	var lastGap tally.Date
	for i := range batch.Arrivals {
		if next := &batch.Arrivals[i]; next.TeamID == "" || !c.log.IsOn() {
			lastGap = max(lastGap, tally.DateOf(next.At))
		}
	}
	if c.coverage.HasBegun && lastGap <= c.coverage.LastGap {
		return nil
	}
	c.coverage, err = c.log.Begin(ctx, lastGap)
	return err
}
