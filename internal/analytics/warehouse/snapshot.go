package warehouse

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"hoplink/internal/account"
	"hoplink/internal/analytics/archive"
	"hoplink/internal/base/age"
	"hoplink/internal/base/named"
	"hoplink/internal/base/settings"
	"hoplink/internal/link"
	"hoplink/internal/link/linkstore"
	"hoplink/internal/store/object"
	"hoplink/internal/store/table"
)

// PassPartition has the one item that says how far the snapshot has come.
const PassPartition = "snapshot-pass"

// usualFileRows is few enough for one run to write a file.
const usualFileRows = 50_000

// pass is one round over all teams, in the order of their ids.
type pass struct {
	Began  time.Time `json:"began"`
	IsOver bool      `json:"isOver,omitzero"`
	// HasLinks is false until the pass has found one. A new deployment then does not wait a day for its first snapshot.
	HasLinks bool `json:"hasLinks,omitzero"`
	// TeamID and After name the next file.
	TeamID string `json:"team,omitzero"`
	After  string `json:"after,omitzero"`
}

var (
	passKey  = table.Alone(PassPartition)
	passKind = table.RecordKind[pass]{Name: "progress of the snapshot", Newest: 1, IsDisposable: true}
)

// Inspectors are for hop admin check.
func Inspectors() []table.Inspector {
	return []table.Inspector{passKind.Under(PassPartition), copiedKind.Under(CopiedPartition)}
}

// Snapshot copies the links into files.
type Snapshot struct {
	archive.Storage
	links  table.Table
	finder *linkstore.Finder
}

// NewSnapshot returns the snapshot of a links table.
func NewSnapshot(links table.Table, in archive.Storage) *Snapshot {
	return &Snapshot{Storage: in, links: links, finder: linkstore.NewFinder(links)}
}

// Refresh goes on with today's snapshot. If the setting is off, it removes the last one.
func (s *Snapshot) Refresh(ctx context.Context) error {
	progress, version, err := passKind.Load(ctx, s.Statistics, passKey)
	switch {
	case err != nil || !s.Settings.Warehouse && version == table.Absent:
		return err
	case !s.Settings.Warehouse:
		if err := deleteAll(ctx, s.Objects, Folder); err != nil {
			return err
		}
		return s.Statistics.Write(ctx, table.Delete(passKey, table.AnyVersion))
	case progress.IsOver && progress.HasLinks && age.IsUnder(settings.Day, progress.Began, s.Now()):
		return nil
	case progress.IsOver || progress.Began.IsZero():
		progress = pass{Began: s.Now()}
	}
	if err := s.goOn(ctx, progress, version); !errors.Is(err, table.ErrConflict) { // Another run is at work, or an erasure.
		return err
	}
	return nil
}

func (s *Snapshot) goOn(ctx context.Context, progress pass, version string) error {
	save := func() error {
		item := passKind.Encode(passKey, progress)
		err := s.Statistics.Write(ctx, table.Put(item, version))
		version = item.Version
		return err
	}
	teams, err := account.EveryTeam(ctx, s.links)
	if err != nil {
		return err
	}
	slices.SortFunc(teams, func(a, b named.Ref) int { return cmp.Compare(a.ID, b.ID) })
	for _, team := range teams {
		if team.ID < progress.TeamID {
			continue
		}
		if team.ID > progress.TeamID {
			progress.TeamID, progress.After = team.ID, ""
		}
		for hasMore := true; hasMore; hasMore = progress.After != "" {
			if err := save(); err != nil {
				return err
			}
			if err := s.writeFile(ctx, team, &progress); err != nil {
				return err
			}
		}
	}
	progress.IsOver = true
	return save()
}

// writeFile writes the file that the pass has come to, and moves it on to the team's next one, if there is one.
func (s *Snapshot) writeFile(ctx context.Context, team named.Ref, progress *pass) error {
	files, err := s.Objects.List(ctx, prefixOf(team.ID))
	if err != nil {
		return err
	}
	after, next := progress.After, ""
	key, version := keyOf(team.ID, after), object.Absent
	for _, file := range slices.Backward(files) {
		if file.Key > key {
			next = placeIn(file.Key)
		} else if file.Key == key {
			version = file.Version
		}
	}

	var file bytes.Buffer
	writer := archive.NewWriter[Row](&file)
	domains, now, rows := link.DomainsOf(s.Settings), s.Now(), 0
	for l, err := range s.finder.After(ctx, team, after) {
		if err != nil {
			return err
		}
		if next != "" && linkstore.PlaceOf(l) > next {
			break
		}
		if _, err := writer.Write([]Row{rowOf(l, domains, now)}); err != nil {
			return err
		}
		if rows++; rows == cmp.Or(s.PartRows, usualFileRows) {
			next = linkstore.PlaceOf(l)
			break
		}
	}
	switch err = writer.Close(); {
	case err == nil && rows > 0:
		_, err = s.Objects.Put(ctx, key, file.Bytes(), version)
	case err == nil && version != object.Absent:
		err = s.Objects.Delete(ctx, key)
	}
	progress.After, progress.HasLinks = next, progress.HasLinks || rows > 0
	return err
}
