package archive

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"hoplink/internal/analytics/clicklog"
	"hoplink/internal/analytics/tally"
	"hoplink/internal/store/object"
	"hoplink/internal/store/table"
)

// Team is one team's archive. It lists a month's parts once, when it first needs them, and reads them at those versions.
// Its methods fail with table.ErrConflict if one has been replaced since, and the caller then opens the archive again.
type Team struct {
	Floor
	archive *Archive
	id      string
	shelves map[month]*shelf
}

// shelf is the parts of one month.
type shelf struct {
	month month
	span  tally.Span
	files []object.Info
	// last is the latest of them whose footer can be read, or nil. The rows of any after it are lost.
	last *part
}

func (s *shelf) reached() clicklog.Positions {
	if s.last == nil {
		return nil
	}
	return s.last.reached
}

// endsInDamage reports whether it is not known how far the month reaches.
func (s *shelf) endsInDamage() bool {
	return len(s.files) > 0 && (s.last == nil || s.last.isLost || s.last.Info != s.files[len(s.files)-1])
}

// Open loads a team's floor.
func (a *Archive) Open(ctx context.Context, teamID string) (*Team, error) {
	floor, err := a.loadFloor(ctx, teamID)
	return &Team{Floor: floor, archive: a, id: teamID, shelves: map[month]*shelf{}}, err
}

// Start returns the time from which the archive and the log's tail have every click that was logged.
func (t *Team) Start() time.Time {
	return slices.MaxFunc([]time.Time{t.Since, t.archive.horizon()}, time.Time.Compare)
}

func (t *Team) shelf(ctx context.Context, of month) (s *shelf, err error) {
	if s = t.shelves[of]; s == nil {
		if s, err = t.archive.loadShelf(ctx, of, t.id); err == nil {
			t.shelves[of] = s
		}
	}
	return s, err
}

func (a *Archive) listParts(ctx context.Context, prefix string) ([]object.Info, error) {
	files, err := a.objects.List(ctx, prefix)
	return slices.DeleteFunc(files, func(file object.Info) bool { _, _, isPart := parseKey(file.Key); return !isPart }), err
}

func (a *Archive) loadShelf(ctx context.Context, of month, teamID string) (*shelf, error) {
	files, err := a.listParts(ctx, of.folder()+teamID+"-")
	if err != nil {
		return nil, err
	}
	return a.shelve(ctx, of, files)
}

func (a *Archive) shelve(ctx context.Context, of month, files []object.Info) (s *shelf, err error) {
	s = &shelf{month: of, span: of.span(), files: files}
	for _, file := range slices.Backward(files) {
		if s.last, err = a.open(ctx, file); table.DamageIn(err) == nil {
			return s, err
		}
	}
	return s, nil
}

// months returns those in which any team may have parts, in order.
func (a *Archive) months(ctx context.Context) (months []month, err error) {
	folders, err := a.objects.Folders(ctx, Folder)
	for _, folder := range folders {
		if name, isMonth := strings.CutPrefix(folder, monthPrefix); isMonth && !month(name).span().IsEmpty() {
			months = append(months, month(name))
		}
	}
	return months, err
}

// allShelves returns those of the team that have parts, in order.
func (t *Team) allShelves(ctx context.Context) (all []*shelf, err error) {
	months, err := t.archive.months(ctx)
	if err != nil {
		return nil, err
	}
	for _, of := range months {
		s, err := t.shelf(ctx, of)
		if err != nil {
			return nil, err
		}
		if len(s.files) > 0 {
			all = append(all, s)
		}
	}
	return all, nil
}

// Has reports whether a click of the log is in a part. It knows only the months that Scan has read.
func (t *Team) Has(shard string, entry clicklog.Entry) bool {
	for _, s := range t.shelves {
		if s.span.Has(entry.At) {
			return s.reached().Reaches(shard, entry.Position)
		}
	}
	return false
}

// Reached returns the latest position on each shard that any team has in its last so many months.
func (a *Archive) Reached(ctx context.Context, lastMonths int) (clicklog.Positions, error) {
	reached := clicklog.Positions{}
	err := a.eachShelf(ctx, lastMonths, func(s *shelf) error {
		reached.Raise(s.reached())
		return nil
	})
	return reached, err
}

func (a *Archive) eachShelf(ctx context.Context, lastMonths int, visit func(*shelf) error) error {
	months, err := a.months(ctx)
	if err != nil {
		return err
	}
	for _, of := range months[max(len(months)-lastMonths, 0):] {
		files, err := a.listParts(ctx, of.folder())
		if err != nil {
			return err
		}
		byTeam := map[string][]object.Info{}
		for _, file := range files {
			teamID, _, _ := parseKey(file.Key)
			byTeam[teamID] = append(byTeam[teamID], file)
		}
		for _, teamID := range slices.Sorted(maps.Keys(byTeam)) {
			s, err := a.shelve(ctx, of, byTeam[teamID])
			if err == nil {
				err = visit(s)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
