package stats

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"hoplink/internal/analytics/archive"
	"hoplink/internal/analytics/clicklog"
	"hoplink/internal/analytics/rollup"
	"hoplink/internal/analytics/tally"
	"hoplink/internal/store/table"
)

// request is what the plans for one question share.
type request struct {
	*Store
	Question
	// span is the period's time, and before that of the period which it is compared with.
	span, before tally.Span
	coverage     func() (clicklog.Coverage, error)
	restored     func() (tally.Span, error)
	// scanned counts the rows that have been granted, for the period and for the one before.
	scanned [2]atomic.Int64
}

// plan is one attempt at one subject. It first takes what the shortcuts have, and chooses the days to scan as it goes.
type plan struct {
	*request
	Subject
	// record loads it once, since many questions about links need none of it.
	record func() (*record, error)
	search *archive.Search
	found  *findings
	// owed has the clicks that a shortcut counts, and whose figures must come from the scan. owedLinks has them by link.
	// The timeline of the findings has only those that the scan does not look for.
	owed      tally.Timeline
	owedLinks map[string]tally.Counts

	// chosen holds the dates that scanDays has given to the scan.
	chosen []tally.Date
	// short holds the dates on which an earlier attempt has found the record to lack clicks. The shortcuts take those.
	short map[tally.Date]bool

	// granted counts this plan's part of the request's scanned rows, and isFull marks a limit that it has met.
	granted [2]int64
	isFull  [2]bool
	// mu is for the links, whose days are read side by side.
	mu sync.Mutex
}

// record is what the teams of a subject have.
type record struct {
	// views begins with that of the subject's own team.
	views []*rollup.View
	// clicks has all that their summaries count, in both periods.
	clicks tally.Timeline
	// start is the time from which they have every single click that was logged.
	start time.Time
}

// errShort has a plan made again, without the dates that it has added to short.
var errShort = errors.New("the archive lacks clicks")

func (r *request) findOut(ctx context.Context, subject Subject) (found *findings, err error) {
	short := map[tally.Date]bool{}
	err = table.Retry(func() error {
		for found, err = r.attempt(ctx, subject, short); errors.Is(err, errShort); {
			found, err = r.attempt(ctx, subject, short)
		}
		return err
	})
	return found, err
}

func (r *request) attempt(ctx context.Context, subject Subject, short map[tally.Date]bool) (_ *findings, err error) {
	p := &plan{request: r, Subject: subject, short: short, found: r.newFindings()}
	p.owed, p.owedLinks = tally.Timeline{}, map[string]tally.Counts{}
	p.search = &archive.Search{
		Span: r.span, Dates: map[tally.Date]map[string]bool{}, Filter: r.Filter,
		Seen: tally.Timeline{}, Timeline: tally.Timeline{}, Figures: r.newFigures(),
	}
	if subject.Links != nil || !r.Filter.IsEmpty() {
		p.search.Before = r.before
	}
	p.record = sync.OnceValues(func() (*record, error) { return p.loadRecord(ctx) })
	defer func() {
		for i := range p.granted {
			if err != nil { // The next attempt asks again.
				r.scanned[i].Add(-p.granted[i])
			}
		}
	}()

	var tail func(*tally.Click)
	if subject.Links == nil {
		tail, err = p.addFromTail, p.takeSummaries(ctx)
	} else {
		err = p.takeLinks(ctx)
	}
	if err == nil {
		err = p.scan(ctx, tail)
	}
	if err == nil {
		err = p.findShortDays()
	}
	if err != nil {
		return nil, err
	}
	if r.Filter.IsEmpty() {
		return p.found, p.settle(ctx)
	}
	p.settleFiltered()
	return p.found, nil
}

func (p *plan) loadRecord(ctx context.Context) (_ *record, err error) {
	if p.Links == nil || len(p.Links) > fewLinks { // Only then is the scan held against the team's figures.
		if p.search.Hidden, err = p.Erased(ctx, p.Team.ID); err != nil {
			return nil, err
		}
	}
	found := &record{clicks: tally.Timeline{}}
	first, last := p.Period.withPrevious().Dates()
	for _, teamID := range append([]string{p.Team.ID}, p.FormerTeamIDs...) {
		view, err := p.Summaries.Open(ctx, teamID, p.search.Hidden)
		if err != nil {
			return nil, err
		}
		timeline, err := view.Timeline(ctx, first, last)
		if err != nil {
			return nil, err
		}
		clicks, err := view.Archive(ctx)
		if err != nil {
			return nil, err
		}
		found.views, found.start = append(found.views, view), latest(found.start, clicks.Start())
		found.clicks.Merge(timeline)
	}
	if !p.Log.IsOn() {
		found.start = p.span.End
	}
	kept := tally.Span{Start: found.start, End: p.span.End}
	p.search.Span, p.search.Before = p.search.Span.Within(kept), p.search.Before.Within(kept)
	return found, nil
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

// isScanned reports whether the scan takes all of the subject's clicks of a date.
func (p *plan) isScanned(date tally.Date) bool {
	only, isRead := p.search.Dates[date]
	return isRead && only == nil
}

// addToScan has the scan read what the archive has of a date, for one link or with no id for all.
// It reports false if the archive has none of it, or if the rows would be too many.
func (p *plan) addToScan(from *record, date tally.Date, linkID string) bool {
	only, isRead := p.search.Dates[date]
	if !isRead && !p.grant(from, date) {
		return false
	}
	switch {
	case linkID == "":
		p.search.Dates[date] = nil
	case !isRead:
		p.search.Dates[date] = map[string]bool{linkID: true}
	case only != nil:
		only[linkID] = true
	}
	return true
}

// grant counts a date's rows against the request's limit. Once one has been too many, it grants no earlier one either.
func (p *plan) grant(from *record, date tally.Date) bool {
	within, before := date.Span().Within(p.search.Span), date.Span().Within(p.search.Before)
	if within.IsEmpty() && before.IsEmpty() {
		return false
	}
	day := from.clicks.Only(date)
	period, rows := 1, day.Sum(before).All()
	if !within.IsEmpty() {
		period, rows = 0, day.Sum(within).All()
		p.found.rows[date] = rows
	}
	if p.isFull[period] {
		return false
	}
	if p.isFull[period] = p.scanned[period].Add(rows) > p.maxRows; p.isFull[period] {
		p.scanned[period].Add(-rows)
		return false
	}
	p.granted[period] += rows
	return true
}

// scanDays adds to the scan the days of a span, newest first, as far back as a date.
func (p *plan) scanDays(from *record, span tally.Span, earliest tally.Date) {
	first, last := span.Dates()
	last = min(last, slices.Max(append(slices.Collect(maps.Keys(from.clicks)), tally.DateOf(p.Period.now)+1)))
	for date := last; date >= max(first, earliest); date-- {
		if !p.short[date] && p.addToScan(from, date, "") {
			p.chosen = append(p.chosen, date)
		}
	}
}

// findShortDays looks whether the scan has found all clicks on the days that it was given in place of the shortcuts.
func (p *plan) findShortDays() (err error) {
	if len(p.chosen) == 0 || p.found.isTooLarge || !p.Filter.IsEmpty() && p.search.OfAllLinks == nil {
		return nil
	}
	counted, scanned := p.owed, p.search.Seen
	if p.search.OfAllLinks != nil {
		from, _ := p.record() // The scan has had it.
		counted, scanned = from.clicks, p.search.OfAllLinks
	}
	for _, date := range p.chosen {
		for _, span := range []tally.Span{p.search.Span, p.search.Before} {
			if counted.Only(date).Sum(span).Past(scanned.Only(date).Sum(span)).All() > 0 {
				p.short[date], err = true, errShort
			}
		}
	}
	return err
}

// firstWholeDay returns the date from which the record has whole days.
func (r *record) firstWholeDay() tally.Date { return tally.DateOf(r.start.Add(-time.Second)) + 1 }

func (p *plan) scan(ctx context.Context, tail func(*tally.Click)) error {
	search := p.search
	if p.found.isTooLarge = !p.Filter.IsEmpty() && p.isFull[0]; p.found.isTooLarge {
		return nil
	}
	if len(search.Dates) == 0 {
		if search = nil; tail == nil {
			return nil
		}
	}
	from, err := p.record()
	if err != nil {
		return err
	}
	for _, view := range from.views {
		through, err := view.Read(ctx, search, tail)
		if err != nil {
			return err
		}
		p.found.stopAt(through)
	}
	return nil
}

// settle gives each bucket and each link what was owed, or what the scan has found if that is more. The scan can be a moment ahead.
func (p *plan) settle(ctx context.Context) error {
	if p.Links == nil {
		if err := p.addNearbyVisitors(ctx); err != nil {
			return err
		}
	}
	p.owed.Raise(p.search.Timeline)
	p.found.timeline.Merge(p.owed)
	scanned := p.search.Figures
	for id, owed := range p.owedLinks {
		counts := scanned.Link(id, "")
		counts.Merge(owed.Past(counts.Counts))
	}
	return p.found.addFigures(scanned)
}

// settleFiltered holds the scan against the shortcuts, since nothing can tell whether a click that it lacks would have matched.
func (p *plan) settleFiltered() {
	p.found.timeline, p.found.figures = p.search.Timeline, p.search.Figures
	hasSaidSo := p.search.IsDamaged || !p.found.through.IsZero()
	for start, owed := range p.owed.Within(p.Period.withPrevious()) {
		isRead := p.isScanned(tally.DateOf(start)) && p.search.Reads(start)
		switch {
		case owed.Past(p.search.Seen.At(start)).All() == 0 || isRead && hasSaidSo:
		case p.before.Has(start):
			p.found.lacksPrevious = true
		case !p.span.Has(start):
		case !p.search.Span.Has(start):
			p.found.expired = latest(p.found.expired, start.Add(tally.Bucket))
		case !p.found.isTooLarge:
			p.found.lacking = latest(p.found.lacking, start.Add(tally.Bucket))
		}
	}
}
