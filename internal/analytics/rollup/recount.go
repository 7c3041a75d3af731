package rollup

import (
	"cmp"
	"context"
	"maps"

	"hoplink/internal/analytics/archive"
	"hoplink/internal/analytics/clicklog"
	"hoplink/internal/analytics/tally"
	"hoplink/internal/store/table"
)

// recounted is the days that CatchUp has summed up again, in any team and after any restore.
type recounted struct {
	First tally.Date `json:"first"`
	Last  tally.Date `json:"last"`
}

// RecountedPartition has that one item.
const RecountedPartition = "recounted-days"

var recountedKind = table.RecordKind[recounted]{Name: "list of restored days", Newest: 1, IsDisposable: true}

// Recounted returns the time in which the archive can have clicks that the links' days lack.
func (s *Store) Recounted(ctx context.Context) (tally.Span, error) {
	days, _, err := recountedKind.Load(ctx, s.table, table.Alone(RecountedPartition))
	if days.Last == 0 {
		return tally.Span{}, err
	}
	return tally.Span{Start: days.First.Start(), End: days.Last.Span().End}, err
}

func (s *Store) noteRecounted(ctx context.Context, date tally.Date) error {
	return table.Retry(func() error {
		key := table.Alone(RecountedPartition)
		days, version, err := recountedKind.Load(ctx, s.table, key)
		if err != nil {
			return err
		}
		days = recounted{First: min(cmp.Or(days.First, date), date), Last: max(days.Last, date)}
		return s.table.Write(ctx, table.Put(recountedKind.Encode(key, days), version))
	})
}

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
			if err = s.noteRecounted(ctx, day.first); err == nil {
				err = s.switchTo(ctx, h, map[period]*summary{day: sum}, func() {})
			}
		}
		if err != nil {
			return err
		}
	}
	h.through = level.through
	return s.saveHead(ctx, h)
}
