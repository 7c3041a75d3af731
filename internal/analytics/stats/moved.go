package stats

import (
	"context"
	"slices"
	"time"

	"hoplink/internal/analytics/tally"
	"hoplink/internal/base/named"
	"hoplink/internal/link/linkstore"
)

// moveTime is how long after a move a cache can still count a click for the former team.
const moveTime = 70 * time.Second

// keepTeamsPart takes out of a link's day the clicks that were made while it was another team's.
func (p *plan) keepTeamsPart(ctx context.Context, day *linkDay, movesOfLink func() ([]linkstore.Move, error)) error {
	moves, err := movesOfLink()
	if err != nil || len(moves) == 0 {
		return err
	}

	// isOwnAt goes by the next move after a time, which names the team that the link left.
	isOwnAt := func(at time.Time) bool {
		next := slices.IndexFunc(moves, func(move linkstore.Move) bool { return move.At.After(at) })
		if next < 0 {
			return !p.HaveLeft
		}
		left := moves[next].From
		return left.ID == p.Team.ID || left.ID == "" && named.Fold(left.Name) == named.Fold(p.Team.Name)
	}
	var sure, unsure tally.Buckets
	for i, counts := range day.buckets {
		start := day.date.Start().Add(time.Duration(i) * tally.Bucket)
		around := tally.Span{Start: start.Add(-moveTime), End: start.Add(tally.Bucket)}
		isInOrOut := func(move linkstore.Move) bool {
			return around.Has(move.At) && (isOwnAt(move.At) || isOwnAt(move.At.Add(-1)))
		}
		if slices.ContainsFunc(moves, isInOrOut) {
			unsure[i] = counts
		} else if isOwnAt(start) {
			sure[i] = counts
		}
	}
	if sure == day.buckets {
		return nil
	}
	day.buckets, day.isPartial = sure, true
	if unsure == (tally.Buckets{}) && sure == (tally.Buckets{}) {
		return nil
	}
	return p.settleMove(ctx, day, &unsure)
}

// settleMove finds out which of the clicks just around a move were the team's: from the scan, or else from the team's count of the link.
func (p *plan) settleMove(ctx context.Context, day *linkDay, unsure *tally.Buckets) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	from, gap, err := p.recordAndGap()
	if err != nil {
		return err
	}
	if day.date == gap || day.date < gap && from.clicks[day.date] == nil { // The team has no figures to go by.
		day.buckets.Merge(unsure)
		return nil
	}
	if day.date >= from.firstWholeDay() && !p.short[day.date] && p.addToScan(from, day.date, day.linkID) {
		day.buckets = tally.Buckets{}
		return nil
	}
	figures := tally.NewFigures()
	if err := from.views[0].AddFigures(ctx, day.date, day.date, figures); err != nil {
		return err
	}
	_, sure := day.buckets.Split(day.date, tally.Span{})
	left := figures.Link(day.linkID, "").Past(sure)
	for i, counts := range unsure {
		inTeam := from.clicks.On(day.date)[i]
		day.buckets[i].Merge(tally.Counts{Clicks: min(counts.Clicks, inTeam.Clicks, left.Clicks), Bots: min(counts.Bots, inTeam.Bots, left.Bots)})
		if counts.All() > 0 {
			left = left.Past(day.buckets[i])
		}
	}
	return nil
}
