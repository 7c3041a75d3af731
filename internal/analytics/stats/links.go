package stats

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"hoplink/internal/analytics/tally"
	"hoplink/internal/base/problem"
	"hoplink/internal/link/linkstore"
)

const (
	concurrentLinks = 32
	// The days of up to fewLinks are always read.
	fewLinks = 20
	// MaxLinksRead is the most whose days are read where anything else has their clicks.
	MaxLinksRead = 25_000
	// Reading a link, and each of its days, takes about as long as scanning so many rows.
	rowsPerLink, rowsPerDay = 1200, 200
)

// takeLinks is the shortcut for some links. For many, the scan costs less, and the shortcut is left what that cannot reach.
func (p *plan) takeLinks(ctx context.Context) error {
	if len(p.Links) == 0 {
		return nil
	}
	p.search.Links = make(map[string]bool, len(p.Links))
	for _, member := range p.Links {
		p.search.Links[member.ID] = true
	}
	first, last := p.Period.withPrevious().Dates()
	var areMany bool
	if len(p.Links) > fewLinks || p.prefersRows() && p.Filter.IsEmpty() {
		from, gap, err := p.recordAndGap()
		if err != nil {
			return err
		}
		rows := from.clicks.Sum(p.search.Span).All() + from.clicks.Sum(p.search.Before).All()
		isScanCheaper := rows < int64(len(p.Links))*(rowsPerLink+rowsPerDay*int64(last-first))
		areMany = len(p.Links) > MaxLinksRead || len(p.Links) > fewLinks && isScanCheaper
		if areMany || p.prefersRows() && p.Filter.IsEmpty() {
			p.scanDays(from, p.span, max(from.firstWholeDay(), gap+1))
		}
		if areMany {
			p.search.OfAllLinks = tally.Timeline{}
			p.scanDays(from, p.before, max(from.firstWholeDay(), gap+1))
		}
	}
	err := p.scanRestoredDays()
	if err != nil {
		return err
	}
	if areMany {
		err = p.takeUnscanned(ctx)
	} else {
		err = p.readLinks(ctx, p.Links, first, last)
	}
	if err != nil || p.Filter.IsEmpty() || len(p.owed) == 0 {
		return err
	}
	from, err := p.record()
	for _, date := range slices.Backward(slices.Sorted(maps.Keys(p.owed))) {
		if err == nil {
			p.addToScan(from, date, "")
		}
	}
	return err
}

// scanRestoredDays has the scan take the days whose clicks a restore has left only in the archive, and not in the links' days.
func (p *plan) scanRestoredDays() error {
	restored, err := p.restored()
	if restored = restored.Within(p.Period.withPrevious()); err != nil || restored.IsEmpty() {
		return err
	}
	from, err := p.record()
	if err == nil {
		p.scanDays(from, restored, from.firstWholeDay())
	}
	return err
}

// recordAndGap returns the record, and the last date on which the teams' figures may lack a click.
func (p *plan) recordAndGap() (*record, tally.Date, error) {
	from, err := p.record()
	coverage, coverageErr := p.coverage()
	gap := coverage.LastGap
	if !p.Log.IsOn() || !coverage.HasBegun {
		gap = math.MaxInt32
	}
	return from, gap, cmp.Or(err, coverageErr)
}

func (p *plan) readLinks(ctx context.Context, links []linkstore.Member, first, last tally.Date) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrentLinks)
	for _, member := range links {
		group.Go(func() error {
			moves := sync.OnceValues(func() ([]linkstore.Move, error) { return p.Moves(ctx, member) })
			err := tally.ReadDays(ctx, p.in.Statistics, member.ID, first, last, func(pieces []*tally.Day) error {
				day := newLinkDay(member.ID, pieces)
				if !p.IsWholeHistory {
					if err := p.keepTeamsPart(ctx, day, moves); err != nil {
						return err
					}
				}
				return p.takeDay(day)
			})
			return problem.Wrap(err, "read the statistics of link %s", member.ID)
		})
	}
	return group.Wait()
}

// linkDay is a link's clicks of one UTC day.
type linkDay struct {
	linkID  string
	date    tally.Date
	buckets tally.Buckets
	// pieces have the breakdowns. isPartial means that those are of another team's clicks too.
	pieces    []*tally.Day
	isPartial bool
}

func newLinkDay(linkID string, pieces []*tally.Day) *linkDay {
	day := &linkDay{linkID: linkID, date: pieces[0].Date, pieces: pieces}
	for _, piece := range pieces {
		day.buckets.Merge(&piece.Buckets)
	}
	return day
}

func (p *plan) takeDay(day *linkDay) error {
	within, all := day.buckets.Split(day.date, p.span)
	if all.All() == 0 {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	isSplit := within.Clicks > 0 && (within.Clicks < all.Clicks || day.isPartial)
	if isSplit && p.Filter.IsEmpty() {
		from, err := p.record()
		if err != nil {
			return err
		}
		p.addToScan(from, day.date, day.linkID)
		for _, piece := range day.pieces {
			if err := p.found.nearby.Merge(piece.Visitors); err != nil {
				return err
			}
		}
	}
	if isSplit || !p.Filter.IsEmpty() || p.isScanned(day.date) {
		p.owed.AddDay(day.date, &day.buckets)
		if within.All() > 0 {
			within.Merge(p.owedLinks[day.linkID])
			p.owedLinks[day.linkID] = within
		}
		return nil
	}

	p.found.timeline.AddDay(day.date, &day.buckets)
	if within.All() > 0 {
		p.found.figures.Link(day.linkID, "").Merge(within)
	}
	for _, piece := range day.pieces {
		if within.Clicks > 0 {
			if err := p.found.figures.AddDay(piece); err != nil {
				return err
			}
		}
	}
	return nil
}
