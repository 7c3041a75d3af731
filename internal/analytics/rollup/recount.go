package rollup

import (
	"context"
	"maps"

	"hoplink/internal/analytics/archive"
	"hoplink/internal/analytics/clicklog"
	"hoplink/internal/analytics/tally"
)

// recount sums a day up again from its single clicks, as far as the view's head reaches. It is nil if they cannot all be read.
func (v *View) recount(ctx context.Context, date tally.Date) (*summary, error) {
	sum := newSummary()
	search := &archive.Search{
		Span: date.Span(), Dates: archive.DatesOf(date.Span()), Hidden: v.erased,
		Seen: tally.Timeline{}, Timeline: sum.timeline, Figures: sum.figures,
	}
	read := reading{View: v, search: search, skipsTail: true}
	if err := read.run(ctx); err != nil || !read.through.IsZero() {
		return nil, err
	}
	return sum, nil
}

// CatchUp brings a team's summaries level with an archive that is ahead of them, as it is after a restore. The log then lacks
// those clicks, so each day of some spans that has more in the archive is summed up again from there.
func (s *Store) CatchUp(ctx context.Context, teamID string, ahead clicklog.Positions, during []tally.Span) error {
	h, err := s.loadHead(ctx, teamID)
	if err != nil || h.through.Covers(ahead) {
		return err
	}
	level := *h
	level.through = maps.Clone(h.through)
	level.through.Raise(ahead)
	view := &View{store: s, head: &level}

	dates := map[period]bool{}
	for _, span := range during {
		for date := range archive.DatesOf(span) {
			dates[period{first: date}] = true
		}
	}
	for shard, last := range ahead { // The head is about to pass these, whichever day they are of.
		for chunk, err := range s.log.Read(ctx, teamID, shard, h.through[shard]) {
			if err != nil {
				return err
			}
			if chunk.Entries[0].Position.After(last) {
				break
			}
			for _, entry := range chunk.Entries {
				dates[period{first: tally.DateOf(entry.At)}] = true
			}
		}
	}
	for _, day := range inOrder(dates) {
		old := newOutline()
		if err := s.readOutlines(ctx, teamID, h.covering(day.first, day.first), old.merge); err != nil {
			return err
		}
		sum, err := view.recount(ctx, day.first)
		if err == nil && sum != nil && sum.timeline.OnDate(day.first).All() > old.timeline.OnDate(day.first).All() {
			for shard, last := range level.through {
				sum.extend(shard, logRange{last: last})
			}
			err = s.switchTo(ctx, h, map[period]*summary{day: sum}, func() {})
		}
		if err != nil {
			return err
		}
	}
	h.through = level.through
	return s.saveHead(ctx, h)
}
