package archive

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"hoplink/internal/analytics/clicklog"
	"hoplink/internal/base/settings"
	"hoplink/internal/store/object"
	"hoplink/internal/store/stream"
	"hoplink/internal/store/table"
)

// Finish removes the rows that are too old, and records that the archive is up to date with some positions.
func (t *Team) Finish(ctx context.Context, until clicklog.Positions, began time.Time) error {
	shelves, err := t.allShelves(ctx)
	if err != nil {
		return err
	}
	inUse := maps.Clone(until)
	for _, s := range shelves {
		inUse.Raise(s.reached())
	}
	maps.DeleteFunc(t.Through, func(shard string, _ stream.Position) bool { _, isInUse := inUse[shard]; return !isInUse })
	t.Since, t.Taken = t.Start(), began // Readers must know before any row goes.
	if err := t.saveFloor(ctx); err != nil {
		return err
	}
	for _, s := range shelves {
		if err := t.trim(ctx, s); err != nil {
			return err
		}
	}
	return nil
}

// trim rewrites a part once a day at most. A month's last part stays, for its positions, until the month is over for good.
func (t *Team) trim(ctx context.Context, s *shelf) error {
	a := t.archive
	horizon := a.horizon()
	isOver := a.days == 0 || !s.span.End.After(horizon)
	if !isOver && !s.span.Start.Before(horizon) {
		return nil
	}
	defer delete(t.shelves, s.month)
	for _, file := range s.files {
		var err error
		if isOver {
			err = a.objects.Delete(ctx, file.Key)
		} else {
			err = a.trimPart(ctx, file, s, horizon)
		}
		if err != nil && table.DamageIn(err) == nil {
			return fmt.Errorf("remove old clicks from %s: %w", file.Key, err)
		}
	}
	return nil
}

func (a *Archive) trimPart(ctx context.Context, file object.Info, in *shelf, horizon time.Time) error {
	p, err := a.open(ctx, file)
	switch {
	case err != nil || p.isLost:
		return err
	case !p.span.End.After(horizon) && file != in.last.Info:
		return a.objects.Delete(ctx, file.Key)
	case p.span.IsEmpty() || !p.span.Start.Before(horizon.Add(-settings.Day)):
		return nil
	}
	return a.keepOnly(ctx, p, func(row *Row) bool { return row.At >= horizon.UnixMilli() })
}

func (a *Archive) keepOnly(ctx context.Context, p *part, keep func(*Row) bool) error {
	d, err := a.rewrite(ctx, p, keep)
	if err == nil {
		err = a.store(ctx, d)
	}
	return err
}

// Erase removes the rows of some links from a team's parts. It notes in reached which parts it is done with,
// and goes on from there when it is called again.
func (a *Archive) Erase(ctx context.Context, teamID string, linkIDs map[string]bool, reached map[string]string) error {
	months, err := a.months(ctx)
	if err != nil {
		return err
	}
	for _, of := range months {
		if of.folder()+"~" <= reached[Folder] {
			continue
		}
		err := table.Retry(func() error {
			s, err := a.loadShelf(ctx, of, teamID)
			if err != nil {
				return err
			}
			for i, file := range s.files {
				if file.Key <= reached[Folder] {
					continue
				}
				if err := a.eraseIn(ctx, s, i, linkIDs); err != nil {
					return fmt.Errorf("erase clicks in %s: %w", file.Key, err)
				}
				reached[Folder] = file.Key
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *Archive) eraseIn(ctx context.Context, s *shelf, place int, linkIDs map[string]bool) error {
	p, err := a.open(ctx, s.files[place])
	var links names
	if err == nil && p.file.NumRows() > 0 {
		columns := &columns{part: p, from: a.objects}
		if err = columns.fetch(ctx, linkColumn); err == nil {
			err = decoding(p.Info, func() error { return columns.readNames(linkColumn, &links) })
		}
	}
	if err == nil && slices.ContainsFunc(links.all, func(id string) bool { return linkIDs[id] }) {
		err = a.keepOnly(ctx, p, func(row *Row) bool { return !linkIDs[row.LinkID] })
	}
	if table.DamageIn(err) != nil { // Nobody can tell whose clicks it has.
		return a.giveUp(ctx, s, place, p)
	}
	return err
}

// giveUp puts a part without rows in the place of a damaged one. Other programs can read that, and Hop goes on saying what it lacks.
// damaged is nil if not even its footer can be read.
func (a *Archive) giveUp(ctx context.Context, s *shelf, place int, damaged *part) error {
	file := s.files[place]
	d := newDraft(file.Key, file.Version, footer{reached: s.reached(), isSealed: true, isLost: true})
	if d.span = s.span; damaged != nil {
		d.span = damaged.span
	}
	return a.store(ctx, d)
}

// Purge removes a team's archive.
func (a *Archive) Purge(ctx context.Context, teamID string) error {
	months, err := a.months(ctx)
	if err != nil {
		return err
	}
	for _, of := range months {
		files, err := a.listParts(ctx, of.folder()+teamID+"-")
		if err := errors.Join(err, object.DeleteAll(ctx, a.objects, files)); err != nil {
			return fmt.Errorf("purge the archive of team %s: %w", teamID, err)
		}
	}
	return a.table.Write(ctx, table.Delete(floorKey(teamID), table.AnyVersion))
}
