// Package stats answers questions about clicks. It adds up links' days, teams' summaries and the click log,
// and takes each figure from the cheapest of them that has it exactly.
package stats

import (
	"cmp"
	"context"
	"slices"
	"time"

	"hoplink/internal/analytics/clicklog"
	"hoplink/internal/analytics/intake"
	"hoplink/internal/analytics/rollup"
	"hoplink/internal/analytics/tally"
	"hoplink/internal/base/problem"
	"hoplink/internal/store/table"
)

// Store is the statistics table, for all but the aggregator and the feed.
type Store struct {
	table     table.Table
	log       *clicklog.Log
	summaries *rollup.Store
	now       func() time.Time
}

// New returns the store that lives in a table, and keeps each click for so many days.
func New(statistics table.Table, clickLogDays int, now func() time.Time) *Store {
	log := clicklog.New(statistics, clickLogDays, now)
	return &Store{table: statistics, log: log, summaries: rollup.New(statistics, log, now), now: now}
}

// Question is what is asked about some links.
type Question struct {
	TeamID string
	Period Period
	Filter Filter
	// Erased holds the ids of links whose clicks a team's figures leave out.
	Erased map[string]bool
	// AllNames has the breakdowns list every name that is known.
	AllNames bool
	// Charge, if it is set, counts clicks of the log that the answer needs against a limit, and can refuse.
	Charge func(clicks int) error
	// MayRefine, if it is set, does the same for clicks that only make the ends of the period exact.
	MayRefine func(clicks int) bool
}

// Total is all the clicks that a link has had.
type Total = tally.Total

// Total returns one link's.
func (s *Store) Total(ctx context.Context, linkID string) (Total, error) {
	totals, err := s.Totals(ctx, linkID)
	return totals[linkID], err
}

// Totals returns those of some links, by their ids.
func (s *Store) Totals(ctx context.Context, linkIDs ...string) (map[string]Total, error) {
	totals, err := tally.ReadTotals(ctx, s.table, linkIDs...)
	return totals, problem.Wrap(err, "read the totals of %d links", len(linkIDs))
}

// Fold sums up what the teams' logs have gained, once an hour.
func (s *Store) Fold(ctx context.Context) error { return s.summaries.Fold(ctx) }

// IsFoldLate reports whether Fold has not finished for hours.
func (s *Store) IsFoldLate(ctx context.Context) bool { return s.summaries.IsLate(ctx) }

// Purge removes all the statistics of a link. Its clicks stay in its team's figures.
func (s *Store) Purge(ctx context.Context, linkID string) error {
	return problem.Wrap(table.DeleteAll(ctx, s.table, linkID), "purge the statistics of link %s", linkID)
}

// Erase removes the clicks of some links from a team's log, and then from its summaries, which no fold can then give them back.
// The links' own days must still be there. It notes in reached how far it has got, and can go on from there.
func (s *Store) Erase(ctx context.Context, teamID string, linkIDs map[string]bool, reached map[string]string) error {
	if err := s.log.Erase(ctx, teamID, linkIDs, reached); err != nil {
		return err
	}
	return s.summaries.Erase(ctx, teamID, linkIDs)
}

// PurgeTeam removes a team's log and its summaries.
func (s *Store) PurgeTeam(ctx context.Context, teamID string) error {
	if err := s.log.Purge(ctx, teamID); err != nil {
		return err
	}
	return s.summaries.Purge(ctx, teamID)
}

// withView runs a reading of a team, and again if a fold gets in between.
func (s *Store) withView(ctx context.Context, q Question, read func(*rollup.View) error) error {
	return table.Retry(func() error {
		view, err := s.summaries.Open(ctx, q.TeamID, q.Erased)
		if err != nil {
			return err
		}
		return read(view)
	})
}

func (q Question) charge(clicks int) error {
	if q.Charge == nil {
		return nil
	}
	return q.Charge(clicks)
}

// readTail charges afterwards, since nothing tells how long the tail is.
func (q Question) readTail(ctx context.Context, view *rollup.View, visit func(*tally.Click)) error {
	before := view.ClicksRead()
	err := view.Tail(ctx, visit)
	return cmp.Or(q.charge(view.ClicksRead()-before), err)
}

// refining returns the question for reading that is optional. Past its limit, that fails with rollup.ErrTooMany.
func (q Question) refining() Question {
	mayRefine := q.MayRefine
	q.Charge = func(clicks int) error {
		if mayRefine != nil && !mayRefine(clicks) {
			return rollup.ErrTooMany
		}
		return nil
	}
	return q
}

// scan visits the clicks of some days in a team's summaries. logged is the timeline of those summaries.
func (q Question) scan(ctx context.Context, view *rollup.View, logged tally.Timeline, dates dateSet, visit func(*tally.Click)) error {
	clicks := dates.clicksIn(logged)
	if !view.CanRead(clicks) {
		return rollup.ErrTooMany
	}
	if err := q.charge(int(clicks)); err != nil {
		return err
	}
	return view.Scan(ctx, dates, visit)
}

type dateSet map[tally.Date]bool

// datesWithClicks returns the UTC days on which a timeline has clicks within a span.
func datesWithClicks(timeline tally.Timeline, span tally.Span) dateSet {
	dates := dateSet{}
	for start := range timeline.Within(span) {
		dates[tally.DateOf(start)] = true
	}
	return dates
}

func (d dateSet) clicksIn(timeline tally.Timeline) (clicks int64) {
	for date := range d {
		clicks += timeline.OnDate(date).All()
	}
	return clicks
}

// lastExpired returns the end of the last bucket in a span whose clicks are too old for the log, or zero if there is none.
func (s *Store) lastExpired(timeline tally.Timeline, span tally.Span) time.Time {
	if horizon := s.log.Horizon(); horizon.Before(span.End) {
		span.End = horizon
	}
	return tally.Timeline{}.LastLack(timeline, span)
}

// Inspectors are those of the whole statistics table, for hop admin check.
func Inspectors() []table.Inspector {
	return slices.Concat(clicklog.Inspectors(), rollup.Inspectors(), []table.Inspector{intake.Inspector(), tally.Inspector()})
}
