package linkstore

import (
	"context"
	"errors"
	"slices"
	"time"

	"hoplink/internal/link"
	"hoplink/internal/link/shortcode"
	"hoplink/internal/store/table"
)

// FirstTeams returns the id of the team that each user's first quota is for, by the user's id.
type FirstTeams func(context.Context) (map[string]string, error)

// Upgrade adds what earlier releases did not store beside their links. It walks the table once, over as many runs as that takes.
func (s *Store) Upgrade(ctx context.Context, now time.Time, readFirstTeams FirstTeams) error {
	walk, err := s.OpenWalk(ctx, "upgrade-2")
	if err != nil {
		return err
	}
	if walk.IsOver() {
		return nil
	}
	firstTeams, err := readFirstTeams(ctx)
	if err != nil {
		return err
	}
	return walk.Continue(ctx, now, 0, func(l link.Link) error {
		return errors.Join(
			table.Retry(func() error { return s.upgrade(ctx, &l, firstTeams) }),
			table.Retry(func() error { return s.noteSpelling(ctx, l) }))
	})
}

// noteSpelling notes an imported code under its folded name. Nothing stored says that a code was imported,
// so it passes over the links that look as if Hop had generated them, which are nearly all.
func (s *Store) noteSpelling(ctx context.Context, l link.Link) error {
	if l.IsAlias || shortcode.LooksGenerated(l.Code) && l.ImportedClicks == 0 && l.UpdatedAt.IsZero() {
		return nil
	}
	claims, err := s.holdersOf(ctx, l.Name)
	if err != nil || slices.Contains(claims[0].pointer.Spellings, l.Code) {
		return err
	}
	return s.table.Write(ctx, claims[0].claimFor(l))
}

// upgrade reads the link again after a conflict, for the next attempt.
func (s *Store) upgrade(ctx context.Context, l *link.Link, firstTeams map[string]string) error {
	// That release had one quota for a user, whichever team the user or the link had moved to since.
	firstTeam, creatorExists := firstTeams[l.CreatedBy.ID]
	isInWrongQuota := l.InQuota && l.QuotaTeam == "" && creatorExists && firstTeam != l.Team.ID
	// It also kept no list of blocks, and one item for a bar however many links had it. Any write of the link adds those.
	if !isInWrongQuota && l.Blocked == "" {
		return nil
	}
	upgraded := *l
	upgraded.InQuota = l.InQuota && !isInWrongQuota
	upgraded.Bars = withWholeBars(*l)
	_, err := s.replace(ctx, *l, upgraded, nil)
	if !errors.Is(err, table.ErrConflict) {
		return err
	}
	if *l, err = s.Get(ctx, l.Name); err != nil {
		return err
	}
	return table.ErrConflict
}
