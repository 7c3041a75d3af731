package sweep

import (
	"context"
	"errors"
	"time"

	"hoplink/internal/base/settings"
	"hoplink/internal/link"
	"hoplink/internal/store/table"
)

const idleWalk = "idle"

// isIdleWalkLate reports whether a pass, of which there should be one a day, began over two days ago.
func (s *Sweeper) isIdleWalkLate(ctx context.Context) bool {
	walk, err := s.links.OpenWalk(ctx, idleWalk)
	return err != nil || s.now().Sub(walk.Began) > 2*settings.Day
}

// expireIdle ends the links that nobody has clicked or edited for the set time. They get the usual grace period.
// It walks the table once a day, because links made before the setting was turned on are in no queue for it.
func (s *Sweeper) expireIdle(ctx context.Context) error {
	if s.settings.IdleDays == 0 {
		return nil
	}
	walk, err := s.links.OpenWalk(ctx, idleWalk)
	if err != nil {
		return err
	}
	return walk.Continue(ctx, s.now(), settings.Day, func(l link.Link) error {
		now := s.now().UTC()
		idleSince := now.AddDate(0, 0, -s.settings.IdleDays)
		isRecent := l.CreatedAt.After(idleSince) || l.UpdatedAt.After(idleSince) || l.ActiveFrom.After(idleSince)
		if isRecent || l.OwnState(now) != link.Active {
			return nil
		}
		if isClicked, err := s.mayBeClickedSince(ctx, l, idleSince); isClicked || err != nil {
			return err
		}
		expired := l
		expired.SetExpiry(now.Truncate(time.Second), link.ChosenExpiry)
		if _, err := s.journal.Update(ctx, bySweep, l, expired); !errors.Is(err, table.ErrConflict) {
			return err
		}
		return nil
	})
}

// mayBeClickedSince also reports true where damage has taken the time of the last click.
func (s *Sweeper) mayBeClickedSince(ctx context.Context, l link.Link, since time.Time) (bool, error) {
	ctx = table.WatchDamage(ctx)
	total, err := s.statistics.Total(ctx, l.ID)
	return total.LastClick > since.Unix() || len(table.Skipped(ctx)) > 0, err
}
