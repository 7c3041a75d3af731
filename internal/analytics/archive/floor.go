package archive

import (
	"context"
	"errors"
	"fmt"
	"time"

	"hoplink/internal/analytics/clicklog"
	"hoplink/internal/analytics/packed"
	"hoplink/internal/store/table"
)

// FloorsPartition has an item for each team that has an archive.
const FloorsPartition = "archive-floors"

var floorKind = table.Kind{Name: "floor of the archive", Newest: 1}

// Floor is how far a team's archive has come. Starting again from the zero Floor is always safe.
type Floor struct {
	// Through holds a position for each shard, up to which every month has the log's clicks.
	Through clicklog.Positions
	// Since is the time before which clicks may have left the archive, or never came into it.
	Since time.Time
	// Taken is when the team's archive was last brought up to date.
	Taken time.Time

	// witness is a month, and how far it reached when it was last written. If it now falls short, files have been lost.
	witness        month
	witnessReached clicklog.Positions
	version        string
}

func floorKey(teamID string) table.Key { return table.Key{Partition: FloorsPartition, Sort: teamID} }

func (f *Floor) encode(teamID string) table.Item {
	data := packed.AppendChange(packed.AppendChange(nil, f.Since.Unix()), f.Taken.Unix())
	data = f.witnessReached.Append(packed.AppendText(f.Through.Append(data), string(f.witness)))
	return floorKind.NewItem(floorKey(teamID), data)
}

func decodeFloor(item table.Item) (Floor, error) {
	reader := packed.NewReader(item.Data)
	f := Floor{version: item.Version, Since: time.Unix(reader.Change(), 0), Taken: time.Unix(reader.Change(), 0)}
	f.Through, f.witness, f.witnessReached = clicklog.ReadPositions(reader), month(reader.Text()), clicklog.ReadPositions(reader)
	if err := floorKind.DecodeError(item, reader.Err()); err != nil {
		return Floor{Through: clicklog.Positions{}, version: item.Version}, err
	}
	return f, nil
}

// Inspector is for hop admin check.
func Inspector() table.Inspector {
	return table.Inspector{Prefix: FloorsPartition, Decode: func(_ context.Context, _ table.Table, item table.Item) error {
		_, err := decodeFloor(item)
		return err
	}}
}

func (a *Archive) loadFloor(ctx context.Context, teamID string) (Floor, error) {
	item, err := a.table.Get(ctx, floorKey(teamID), table.Consistent)
	if errors.Is(err, table.ErrNotFound) {
		return Floor{Through: clicklog.Positions{}}, nil
	} else if err != nil {
		return Floor{}, fmt.Errorf("read the floor of the archive of team %s: %w", teamID, err)
	}
	floor, err := decodeFloor(item)
	if table.DamageIn(err) != nil {
		err = nil
	}
	return floor, err
}

// saveFloor fails with table.ErrConflict if another writer has got in between.
func (t *Team) saveFloor(ctx context.Context) error {
	item := t.encode(t.id)
	if err := t.archive.table.Write(ctx, table.Put(item, t.version)); err != nil {
		return fmt.Errorf("write the floor of the archive of team %s: %w", t.id, err)
	}
	t.version = item.Version
	return nil
}

// Teams returns the ids of the teams that have an archive.
func (a *Archive) Teams(ctx context.Context) (ids []string, err error) {
	for item, err := range table.All(ctx, a.table, table.Query{Partition: FloorsPartition}) {
		if err != nil {
			return nil, fmt.Errorf("list the teams that have an archive: %w", err)
		}
		ids = append(ids, item.Sort)
	}
	return ids, nil
}
