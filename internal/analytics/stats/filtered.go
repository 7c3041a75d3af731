package stats

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"hoplink/internal/analytics/clicklog"
	"hoplink/internal/analytics/rollup"
	"hoplink/internal/analytics/tally"
)

// subject is the links that a question is about, where they are not the whole team.
type subject struct {
	has func(*tally.Click) bool
	// clicks holds all that the links' own days have. The log must have them too.
	clicks tally.Timeline
}

// filter answers a question from the log, or refuses it if the log cannot give every click. A nil subject is the team.
func (s *Store) filter(ctx context.Context, q Question, of *subject) (found *findings, err error) {
	if !s.log.IsOn() {
		return nil, clicklog.ErrOff
	}
	err = s.withView(ctx, q, func(view *rollup.View) error {
		first, last := q.Period.withPrevious().Dates()
		logged, err := view.Timeline(ctx, first, last)
		if err != nil {
			return err
		}
		search := filtering{
			Store:    s,
			Question: q,
			view:     view,
			span:     q.Period.span(),
			logged:   logged,
			read:     tally.Timeline{},
			found:    newFindings(),
		}
		search.subject = *cmp.Or(of, &subject{has: func(*tally.Click) bool { return true }, clicks: logged})
		found = search.found
		return search.run(ctx)
	})
	return found, err
}

// filtering is one attempt at a question with a filter.
type filtering struct {
	*Store
	Question
	subject
	view *rollup.View
	// span is the period's, which every click is held against.
	span tally.Span
	// logged holds the clicks in the team's summaries, and read those of the subject that have been visited.
	logged, read tally.Timeline
	found        *findings
}

func (f *filtering) run(ctx context.Context) error {
	if err := f.readTail(ctx, f.view, f.visit); err != nil {
		return f.explain(err)
	}

	// A period that is out of reach is read as far back as it can be, so that the refusal can name days that do work.
	span := f.Period.span()
	blocked := f.lastObstacle()
	if blocked != nil {
		span.Start = f.Period.startOf(f.Period.firstDateFrom(blocked.end))
	}
	previous := f.Period.previous()
	dates := datesWithClicks(f.clicks, f.Period.withPrevious())
	if blocked != nil || !f.lastExpired(f.clicks, previous).IsZero() || !f.view.CanRead(dates.clicksIn(f.logged)) {
		dates = datesWithClicks(f.clicks, span)
		f.found.lacksPrevious = true
	}
	if err := f.scan(ctx, f.view, f.logged, dates, f.visit); err != nil {
		return f.explain(err)
	}

	if lack := f.read.LastLack(f.clicks, span); !lack.IsZero() {
		blocked = &obstacle{code: rangeBeforeLog, cause: notInLog, end: lack}
	}
	if blocked != nil {
		return f.refuse(*blocked)
	}
	if !f.read.LastLack(f.clicks, previous).IsZero() {
		f.found.lacksPrevious = true
	}
	return nil
}

func (f *filtering) visit(seen *tally.Click) {
	if !f.has(seen) {
		return
	}
	f.read.Add(seen)
	if !f.Filter.matches(seen) {
		return
	}
	f.found.timeline.Add(seen)
	if f.span.Has(seen.At) {
		f.found.figures.Add(seen)
	}
}

// lastObstacle finds clicks in the period that have left the log, or that are more than can be read. It is nil if there are none.
func (f *filtering) lastObstacle() *obstacle {
	span := f.Period.span()
	expired := f.lastExpired(f.clicks, span)
	var clicks int64
	for _, date := range slices.Backward(slices.Sorted(maps.Keys(datesWithClicks(f.clicks, span)))) {
		clicks += f.logged.OnDate(date).All()
		if end := (date + 1).Start(); !f.view.CanRead(clicks) && end.After(expired) {
			return &obstacle{code: tooManyClicks, cause: tooManyToRead, end: end}
		}
	}
	if expired.IsZero() {
		return nil
	}
	cause := fmt.Sprintf("The click log keeps %d days, and this range has older clicks.", f.log.Days())
	return &obstacle{code: rangeBeforeLog, cause: cause, end: expired}
}

func (f *filtering) explain(err error) error {
	if errors.Is(err, rollup.ErrTooMany) {
		return f.refuse(obstacle{code: tooManyClicks, cause: tooManyToRead, end: f.Period.span().End})
	}
	return err
}
