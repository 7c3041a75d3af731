package stats

import (
	"context"
	"slices"

	"hoplink/internal/analytics/tally"
	"hoplink/internal/link/linkstore"
)

// takeUnscanned gives many links the dates that the scan does not take. It reads the days of only those that can have clicks then.
func (p *plan) takeUnscanned(ctx context.Context) error {
	from, gap, err := p.recordAndGap()
	if err != nil || p.isFull[0] && !p.Filter.IsEmpty() {
		return err
	}
	first, last := p.Period.withPrevious().Dates()
	last = min(last, tally.DateOf(p.Period.now)+1)
	isAskedFor := func(date tally.Date) bool {
		return !date.Span().Within(p.span).IsEmpty() || !date.Span().Within(p.before).IsEmpty()
	}
	for last >= first && (p.isScanned(last) || !isAskedFor(last)) {
		last--
	}

	if end := min(last, gap); first <= end { // The team's figures cannot say which links had clicks.
		links := p.Links
		if len(links) > MaxLinksRead {
			links = slices.DeleteFunc(slices.Clone(links), func(m linkstore.Member) bool { return tally.DateOf(m.CreatedAt) > end })
		}
		if err := p.readLinks(ctx, links, first, end); err != nil {
			return err
		}
	}
	if first = max(first, gap+1); first > last {
		return nil
	}

	team := p.newFigures()
	if err := from.views[0].AddFigures(ctx, first, last, team); err != nil {
		return err
	}
	_, err = from.views[0].Read(ctx, nil, func(seen *tally.Click) {
		if date := tally.DateOf(seen.At); first <= date && date <= last {
			team.Link(seen.LinkID, "")
		}
	})
	if err != nil {
		return err
	}
	clicked := slices.DeleteFunc(slices.Clone(p.Links), func(m linkstore.Member) bool {
		return team.Links[m.ID] == nil && (!team.LacksLinks || tally.DateOf(m.CreatedAt) > last)
	})
	if len(clicked) <= MaxLinksRead {
		return p.readLinks(ctx, clicked, first, last)
	}
	oldest := slices.MinFunc(clicked, func(a, b linkstore.Member) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return p.takeTeamsCounts(ctx, from, max(first, tally.DateOf(oldest.CreatedAt)-1), last)
}

// takeTeamsCounts has only what the team's summaries say of each link: its clicks on a UTC day.
// It spreads them over the day as the team's are.
func (p *plan) takeTeamsCounts(ctx context.Context, from *record, first, last tally.Date) error {
	for date := first; date <= last; date++ {
		if from.clicks[date] == nil || p.isScanned(date) {
			continue
		}
		team := tally.NewFigures()
		if err := from.views[0].AddFigures(ctx, date, date, team); err != nil {
			return err
		}
		within, all := from.clicks[date].Split(date, p.span)
		var own tally.Counts
		for id, counts := range team.Links {
			if p.search.Links[id] {
				if own.Merge(counts.Counts); within == all {
					p.found.figures.Link(id, "").Merge(counts.Counts)
				}
			}
		}
		p.found.figures.LacksLinks = p.found.figures.LacksLinks || team.LacksLinks
		if within.All() > 0 && own.Clicks > 0 {
			if err := p.found.nearby.Merge(team.Visitors); err != nil {
				return err
			}
		}
		var passed, given tally.Counts
		for i, counts := range from.clicks[date] {
			passed.Merge(counts)
			due := tally.Counts{Clicks: own.Clicks * passed.Clicks / max(all.Clicks, 1), Bots: own.Bots * passed.Bots / max(all.Bots, 1)}
			p.owed.On(date)[i].Merge(due.Past(given))
			given = due
		}
		if within.All() > 0 && own != all && p.Filter.IsEmpty() {
			p.found.note("So many of these links were clicked before the time that can be scanned that those clicks are known " +
				"only by their UTC day. The chart spreads them over the day as the team's clicks were.")
		}
	}
	return nil
}
