package stats

import (
	"context"
	"errors"
	"sync"

	"golang.org/x/sync/errgroup"

	"hoplink/internal/analytics/rollup"
	"hoplink/internal/analytics/tally"
	"hoplink/internal/base/problem"
)

const concurrentLinks = 32

// OfLinks answers a question about some links of the team. Without a filter it covers their whole history, in whatever team.
func (s *Store) OfLinks(ctx context.Context, q Question, linkIDs ...string) (Answer, error) {
	days, err := s.readDays(ctx, q, linkIDs)
	if err != nil {
		return Answer{}, err
	}
	if q.Filter.isEmpty() {
		err := s.addSplitDays(ctx, q, days)
		return days.answer(q), err
	}

	isWanted := make(map[string]bool, len(linkIDs))
	for _, id := range linkIDs {
		isWanted[id] = true
	}
	found, err := s.filter(ctx, q, &subject{
		has:    func(seen *tally.Click) bool { return isWanted[seen.LinkID] },
		clicks: days.timeline,
	})
	if err != nil {
		return Answer{}, err
	}
	return found.answer(q), nil
}

// linkDays is the stored days of some links.
type linkDays struct {
	mu sync.Mutex
	// The figures of the findings leave out the breakdowns of the days that are split.
	*findings
	// split holds the days with clicks on both sides of the start or the end of the period, and splitSum their sum.
	split    map[linkDay]bool
	splitSum *findings
}

type linkDay struct {
	linkID string
	date   tally.Date
}

func (s *Store) readDays(ctx context.Context, q Question, linkIDs []string) (*linkDays, error) {
	days := &linkDays{findings: newFindings(), split: map[linkDay]bool{}, splitSum: newFindings()}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrentLinks)
	for _, id := range linkIDs {
		group.Go(func() error {
			return problem.Wrap(s.readLink(ctx, q, id, days), "read the statistics of link %s", id)
		})
	}
	return days, group.Wait()
}

func (s *Store) readLink(ctx context.Context, q Question, linkID string, into *linkDays) error {
	first, last := q.Period.withPrevious().Dates()
	return tally.ReadDays(ctx, s.table, linkID, first, last, func(parts []*tally.Day) error { return into.add(q, linkID, parts) })
}

// add takes all the parts of one day of a link.
func (d *linkDays) add(q Question, linkID string, parts []*tally.Day) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	var within, all tally.Counts
	for _, part := range parts {
		d.timeline.AddDay(part.Date, &part.Buckets)
		partWithin, partAll := part.Buckets.Split(part.Date, q.Period.span())
		within.Merge(partWithin)
		all.Merge(partAll)
	}
	if within.All() == 0 || !q.Filter.isEmpty() {
		return nil
	}

	d.figures.Link(linkID, "").Merge(within)
	for _, part := range parts {
		var err error
		switch within.Clicks {
		case 0:
		case all.Clicks:
			err = d.figures.AddDay(part)
		default:
			d.split[linkDay{linkID, part.Date}] = true
			d.splitSum.timeline.AddDay(part.Date, &part.Buckets)
			err = d.splitSum.figures.AddDay(part)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// addSplitDays takes the breakdowns of the days that are split from the log. If it cannot, it takes the whole days, and says so.
func (s *Store) addSplitDays(ctx context.Context, q Question, days *linkDays) error {
	if len(days.split) == 0 {
		return nil
	}
	exact, err := s.readSplitDays(ctx, q.refining(), days)
	if err != nil && !errors.Is(err, rollup.ErrTooMany) {
		return err
	}
	if err != nil || exact == nil {
		days.note("Visitors and the breakdowns cover whole UTC days here, so they include some clicks just outside this range. " +
			"Clicks, bots and the chart are exact.")
		return days.figures.Merge(days.splitSum.figures)
	}
	clear(exact.Links) // The links' days have given their exact counts already.
	return days.figures.Merge(exact)
}

// readSplitDays returns nil if the log lacks any of the clicks.
func (s *Store) readSplitDays(ctx context.Context, q Question, days *linkDays) (exact *tally.Figures, err error) {
	span := q.Period.span()
	wanted := days.splitSum.timeline
	if !s.log.IsOn() || !s.lastExpired(wanted, span).IsZero() {
		return nil, nil
	}

	var found *findings
	visit := func(seen *tally.Click) {
		if !span.Has(seen.At) || !days.split[linkDay{seen.LinkID, tally.DateOf(seen.At)}] {
			return
		}
		// The log is written before the days, and can be a few clicks ahead. Those must wait, or the breakdowns would pass the total.
		if seen.IsBot || found.timeline.At(seen.At).Clicks < wanted.At(seen.At).Clicks {
			found.timeline.Add(seen)
			found.figures.Add(seen)
		}
	}
	err = s.withView(ctx, q, func(view *rollup.View) error {
		found = newFindings()
		first, last := span.Dates()
		logged, err := view.Timeline(ctx, first, last)
		if err != nil {
			return err
		}
		if err := q.scan(ctx, view, logged, datesWithClicks(wanted, span), visit); err != nil {
			return err
		}
		return q.readTail(ctx, view, visit)
	})
	if err != nil || !found.timeline.LastLack(wanted, span).IsZero() {
		return nil, err
	}
	return found.figures, nil
}
