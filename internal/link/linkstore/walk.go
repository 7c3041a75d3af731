package linkstore

import (
	"context"
	"errors"
	"strings"
	"time"

	"hoplink/internal/link"
	"hoplink/internal/store/table"
)

// Walk visits every link and tombstone, over as many runs as it takes, from a saved position.
type Walk struct {
	Progress

	table   table.Table
	key     table.Key
	version string
}

// Progress is what a walk saves.
type Progress struct {
	// Began is when the current pass began, or the last one if none is Running.
	Began   time.Time `json:"began"`
	Running bool      `json:"running"`
	// Partition and Sort are the key of the last item visited.
	Partition string `json:"pk,omitzero"`
	Sort      string `json:"sk,omitzero"`
	// Spent is how much of a monthly budget the walk's owner has used in Month.
	Month string `json:"month,omitzero"`
	Spent int    `json:"spent,omitzero"`
}

var progressKind = table.RecordKind[Progress]{Name: "walk", Newest: 1, IsDisposable: true}

// OpenWalk reads the progress of the walk with this name.
func (s *Store) OpenWalk(ctx context.Context, name string) (walk *Walk, err error) {
	walk = &Walk{table: s.table, key: table.Alone("walk#" + name)}
	walk.Progress, walk.version, err = progressKind.Load(ctx, s.table, walk.key)
	return walk, err
}

// Continue goes on with the pass, or begins one if the last began long enough ago. It stops at the first error,
// and comes back to that link next time.
func (w *Walk) Continue(ctx context.Context, now time.Time, every time.Duration, visit func(link.Link) error) error {
	if !w.Running && now.Sub(w.Began) >= every {
		w.Began = now
		w.Running = true
	}
	for w.Running {
		stepErr := w.step(ctx, visit)
		item := progressKind.Encode(w.key, w.Progress)
		// The position is saved even when the time is up.
		saveErr := w.table.Write(context.WithoutCancel(ctx), table.Put(item, w.version))
		if err := errors.Join(stepErr, saveErr); err != nil {
			return err
		}
		w.version = item.Version
	}
	return nil
}

func (w *Walk) step(ctx context.Context, visit func(link.Link) error) error {
	items, next, err := w.table.Scan(ctx, table.Key{Partition: w.Partition, Sort: w.Sort}, 500)
	if err != nil {
		return err
	}
	for _, item := range items {
		if err := ctx.Err(); err != nil {
			return err
		}
		if strings.HasPrefix(item.Partition, linkPrefix) {
			found, err := decode(item)
			if err == nil {
				err = visit(found)
			}
			if err != nil && !table.Skip(ctx, err) {
				return err
			}
		}
		w.Partition, w.Sort = item.Partition, item.Sort
	}
	w.Partition, w.Sort = next.Partition, next.Sort
	w.Running = next != table.Key{}
	return nil
}
