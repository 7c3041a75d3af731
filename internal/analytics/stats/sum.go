package stats

import (
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
)

const concurrentTeams = 8

// Sum adds up the answers that several teams give to one question.
func Sum(ctx context.Context, q Question, teamIDs []string, ask func(context.Context, Question) (Answer, error)) (Answer, error) {
	if len(teamIDs) == 1 {
		q.TeamID = teamIDs[0]
		return ask(ctx, q)
	}
	var mu sync.Mutex
	sum := newFindings()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrentTeams)
	for _, teamID := range teamIDs {
		ofTeam := q
		ofTeam.TeamID = teamID
		group.Go(func() error {
			part, err := ask(ctx, ofTeam)
			if err != nil {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			return sum.merge(part.found)
		})
	}
	err := group.Wait()
	return sum.answer(q), err
}

func (f *findings) merge(other *findings) error {
	f.timeline.Merge(other.timeline)
	f.lacksPrevious = f.lacksPrevious || other.lacksPrevious
	for _, note := range other.notes {
		if !slices.Contains(f.notes, note) {
			f.notes = append(f.notes, note)
		}
	}
	return f.figures.Merge(other.figures)
}
