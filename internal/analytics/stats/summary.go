package stats

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"hoplink/internal/analytics/tally"
	"hoplink/internal/contract"
)

// Answer is statistics, and each link's part of them.
type Answer struct {
	contract.Stats
	// Links holds those that have clicks, most clicked first.
	Links []*tally.LinkCounts

	found *findings
}

// findings is what an Answer is drawn up from.
type findings struct {
	// timeline covers the period and the one before it.
	timeline tally.Timeline
	figures  *tally.Figures
	// lacksPrevious means that the timeline does not have all the clicks of the period before.
	lacksPrevious bool
	notes         []string
}

func newFindings() *findings {
	return &findings{timeline: tally.Timeline{}, figures: tally.NewFigures()}
}

func (f *findings) note(format string, args ...any) {
	f.notes = append(f.notes, fmt.Sprintf(format, args...))
}

func (f *findings) answer(q Question) Answer {
	period := q.Period
	counts := f.timeline.Sum(period.span())
	notes := slices.Clip(f.notes)
	if f.figures.LacksLinks {
		notes = append(notes, "Too many links were clicked to count each one: the list leaves some out, and its counts can be too low.")
	}
	document := contract.Stats{
		From:     period.from.Format(time.DateOnly),
		To:       period.to.Format(time.DateOnly),
		Zone:     period.zone.String(),
		Interval: period.interval,
		Clicks:   counts.Clicks,
		Bots:     counts.Bots,
		Visitors: min(int64(f.figures.Visitors.Estimate()), counts.Clicks),
		Series:   period.series(f.timeline),
		Note:     strings.Join(notes, " "),
	}
	if !f.lacksPrevious {
		document.Previous = new(f.timeline.Sum(period.previous()).Clicks)
	}
	for _, dimension := range contract.Dimensions {
		*dimension.In(&document) = breakdown(f.figures, dimension.Number, q.AllNames)
	}
	return Answer{Stats: document, Links: f.figures.RankedLinks(), found: f}
}

// breakdown returns a dimension's commonest names, and the rest of the clicks as other.
func breakdown(figures *tally.Figures, dimension contract.DimensionNumber, allNames bool) []contract.Share {
	shares := []contract.Share{}
	rest := figures.Clicks
	for _, entry := range figures.Ranked(dimension) {
		if len(shares) == tally.Capacity(dimension) && !allNames {
			break
		}
		if entry.Name != contract.Other { // A campaign may really have that name.
			shares = append(shares, contract.Share{Name: entry.Name, Clicks: entry.Clicks})
			rest -= entry.Clicks
		}
	}
	if rest > 0 {
		shares = append(shares, contract.Share{Name: contract.Other, Clicks: rest})
	}
	return shares
}
