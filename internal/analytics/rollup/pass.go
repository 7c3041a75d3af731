package rollup

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"hoplink/internal/base/age"
	"hoplink/internal/base/chance"
	"hoplink/internal/store/table"
)

const (
	foldEvery = time.Hour
	// lateAfter is when the tails of busy teams' logs become costly to read.
	lateAfter       = 6 * time.Hour
	concurrentTeams = 4
)

// pass records the latest round over all teams that was finished.
type pass struct {
	Began time.Time `json:"began"`
}

var (
	passKey  = table.Alone("summaries-pass")
	passKind = table.RecordKind[pass]{Name: "pass over the logs", Newest: 1, IsDisposable: true}
)

// Fold brings every team's summaries up to date, once an hour. If it is cut short, the next call carries on.
// It goes on past a team that fails.
func (s *Store) Fold(ctx context.Context) error {
	last, _, err := passKind.Load(ctx, s.table, passKey)
	if err != nil || age.IsUnder(foldEvery, last.Began, s.now()) {
		return err
	}
	this := pass{Began: s.now()}
	teams, err := s.log.Teams(ctx)
	if err != nil {
		return err
	}

	var group errgroup.Group
	group.SetLimit(concurrentTeams)
	for _, i := range chance.Order(len(teams)) { // Passes that are cut short then starve no team.
		group.Go(func() error {
			err := s.foldTeam(ctx, teams[i])
			if errors.Is(err, table.ErrConflict) { // Another sweep is at work on the team.
				return nil
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return s.table.Write(ctx, table.Put(passKind.Encode(passKey, this), table.AnyVersion))
}

// IsLate reports whether no pass has been finished for hours.
func (s *Store) IsLate(ctx context.Context) bool {
	last, _, err := passKind.Load(ctx, s.table, passKey)
	return err != nil || s.now().Sub(last.Began) > lateAfter
}
