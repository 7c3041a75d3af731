package rollup

import (
	"context"
	"errors"
	"maps"
	"slices"

	"hoplink/internal/analytics/tally"
	"hoplink/internal/store/stream"
	"hoplink/internal/store/table"
)

// MaxClicks is how many clicks of the log one View reads at most.
const MaxClicks = 1_500_000

// ErrTooMany means that a View has read as many clicks as it may.
var ErrTooMany = errors.New("too many clicks to read")

// View is a team's summaries as they were at one moment, and the log beside them. Its methods fail with
// table.ErrConflict if a fold has replaced a summary meanwhile, and the reader then starts again.
type View struct {
	store *Store
	head  *head
	// erased holds the ids of the links whose clicks are left out. Without any, there is no filter.
	erased   map[string]bool
	cleanser *erasureFilter
	// clicksLeft is how many more clicks it may read.
	clicksLeft int
}

// Open returns a view of a team, without the clicks of some erased links.
func (s *Store) Open(ctx context.Context, teamID string, erased map[string]bool) (*View, error) {
	h, err := s.loadHead(ctx, teamID)
	view := &View{store: s, head: h, erased: erased, clicksLeft: MaxClicks}
	if len(erased) > 0 {
		view.cleanser = s.newErasureFilter(h, erased)
	}
	return view, err
}

// eachWithoutErased visits the summaries of some days, without the erased clicks.
func (v *View) eachWithoutErased(ctx context.Context, first, last tally.Date, visit func(*summary) error) error {
	for _, place := range v.head.covering(first, last) {
		sum, _, err := v.cleanser.load(ctx, place)
		if err == nil {
			err = visit(sum)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// CanRead reports whether Scan can read days with so many clicks. It leaves room for the late clicks of other days among them.
func (v *View) CanRead(clicks int64) bool { return clicks <= int64(v.clicksLeft)*9/10 }

// ClicksRead returns how many clicks of the log the view has read.
func (v *View) ClicksRead() int { return MaxClicks - v.clicksLeft }

// Timeline returns the times of the clicks that the summaries of some days have.
func (v *View) Timeline(ctx context.Context, first, last tally.Date) (tally.Timeline, error) {
	sum := newOutline()
	if v.cleanser != nil {
		return sum.timeline, v.eachWithoutErased(ctx, first, last, func(part *summary) error {
			sum.timeline.Merge(part.timeline)
			return nil
		})
	}
	err := v.store.readOutlines(ctx, v.head.teamID, v.head.covering(first, last), sum.merge)
	return sum.timeline, err
}

// AddFigures adds the summaries of some days to a sum.
func (v *View) AddFigures(ctx context.Context, first, last tally.Date, sum *tally.Figures) error {
	if v.cleanser != nil {
		return v.eachWithoutErased(ctx, first, last, func(part *summary) error { return sum.Merge(part.figures) })
	}
	return v.store.addFigures(ctx, v.head.teamID, v.head.covering(first, last), sum)
}

// Tail visits the clicks that are in no summary yet. A click is valid only during its visit.
func (v *View) Tail(ctx context.Context, visit func(*tally.Click)) error {
	shards, err := v.store.log.Shards(ctx, v.head.teamID)
	if err != nil {
		return err
	}
	for _, shard := range shards {
		if err := v.read(ctx, shard, logRange{after: v.head.through[shard]}, visit); err != nil {
			return err
		}
	}
	return nil
}

// Scan visits those clicks of some days' summaries that the log still has.
func (v *View) Scan(ctx context.Context, dates map[tally.Date]bool, visit func(*tally.Click)) error {
	var days []stored
	for _, date := range slices.Sorted(maps.Keys(dates)) {
		days = append(days, v.head.covering(date, date)...)
	}
	byShard := map[string][]logRange{}
	err := v.store.readOutlines(ctx, v.head.teamID, days, func(item table.Item) error {
		day := newOutline()
		err := day.merge(item)
		for shard, found := range day.stretches {
			byShard[shard] = append(byShard[shard], found)
		}
		return err
	})
	if err != nil {
		return err
	}

	visitIfWanted := func(seen *tally.Click) {
		if dates[tally.DateOf(seen.At)] {
			visit(seen)
		}
	}
	for _, shard := range slices.Sorted(maps.Keys(byShard)) {
		for _, part := range join(byShard[shard]) {
			if err := v.read(ctx, shard, part, visitIfWanted); err != nil {
				return err
			}
		}
	}
	return nil
}

// join returns ranges that cover the same clicks, and do not overlap.
func join(stretches []logRange) (joined []logRange) {
	slices.SortFunc(stretches, func(a, b logRange) int { return a.after.Compare(b.after) })
	for _, next := range stretches {
		last := len(joined) - 1
		switch {
		case last < 0 || next.after.After(joined[last].last):
			joined = append(joined, next)
		case next.last.After(joined[last].last):
			joined[last].last = next.last
		}
	}
	return joined
}

// read visits the clicks of a range. One with no last position goes to the end of the log.
func (v *View) read(ctx context.Context, shard string, part logRange, visit func(*tally.Click)) error {
	isBounded := part.last != stream.Position{}
	for chunk, err := range v.store.log.Read(ctx, v.head.teamID, shard, part.after) {
		if err != nil {
			return err
		}
		for _, entry := range chunk.Entries {
			if isBounded && entry.Position.After(part.last) {
				return nil
			}
			if v.clicksLeft == 0 {
				return ErrTooMany
			}
			v.clicksLeft--
			if !v.erased[entry.LinkID] {
				visit(entry.Click)
			}
		}
	}
	return nil
}
