package rollup

import (
	"context"

	"hoplink/internal/analytics/archive"
	"hoplink/internal/analytics/tally"
	"hoplink/internal/store/table"
)

// View is a team's summaries as they were at one moment, and the archive and the log beside them. Its methods fail with
// table.ErrConflict if a summary or a part has been replaced meanwhile, and the reader then starts again.
type View struct {
	store *Store
	head  *head
	// erased holds the ids of the links whose clicks are left out. Without any, there is no filter.
	erased   map[string]bool
	cleanser *erasureFilter
	// clicks is nil until it is needed.
	clicks *archive.Team
}

// Open returns a view of a team, without the clicks of some erased links.
func (s *Store) Open(ctx context.Context, teamID string, erased map[string]bool) (*View, error) {
	h, err := s.loadHead(ctx, teamID)
	view := &View{store: s, head: h, erased: erased}
	if len(erased) > 0 {
		view.cleanser = s.newErasureFilter(h, erased)
	}
	return view, err
}

// Archive returns the team's.
func (v *View) Archive(ctx context.Context) (*archive.Team, error) {
	if v.clicks == nil {
		opened, err := v.store.archive.Open(ctx, v.head.teamID)
		if err != nil {
			return nil, err
		}
		v.clicks = opened
	}
	return v.clicks, nil
}

// checkCurrent fails with table.ErrConflict if the summaries have moved on.
func (v *View) checkCurrent(ctx context.Context) error {
	now, err := v.store.loadHead(ctx, v.head.teamID)
	if err == nil && now.version != v.head.version {
		return table.ErrConflict
	}
	return err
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
