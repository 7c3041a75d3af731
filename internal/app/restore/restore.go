// Package restore makes a copy of the links table safe to use. A copy has an old id counter, and would issue
// the codes of the links that it lacks a second time: people would reach someone else's destination.
package restore

import (
	"context"
	"fmt"
	"time"

	"hoplink/internal/link/linkstore"
	"hoplink/internal/link/shortcode"
	"hoplink/internal/store/table"
)

const (
	// DefaultIDsPerSecond is five times the design load, which leaves room for the unused ends of leases.
	DefaultIDsPerSecond = 1000
	// burstIDs covers a large import, and clocks that disagree.
	burstIDs = 5_000_000
)

var stampKey = table.Alone("backup")

// Origin says when and where a copy was taken. What is not known is zero.
type Origin struct {
	Taken time.Time `json:"taken"`
	// From is the directory or the table that was copied.
	From string `json:"from,omitzero"`
}

var stampKind = table.RecordKind[Origin]{Name: "backup stamp", Newest: 1}

// Inspector is for hop admin check.
func Inspector() table.Inspector { return stampKind.Under(stampKey.Partition) }

// Stamp marks a copy with when and where it was taken.
func Stamp(ctx context.Context, copied table.Table, origin Origin) error {
	return copied.Write(ctx, table.Put(stampKind.Encode(stampKey, origin), table.AnyVersion))
}

// Stamped returns what a copy's stamp says.
func Stamped(ctx context.Context, copied table.Table) (Origin, error) {
	found, _, err := stampKind.Load(ctx, copied, stampKey)
	return found, err
}

// RefuseUnrestored keeps a stamped copy from being served before its counter has been moved.
func RefuseUnrestored(ctx context.Context, links table.Table, dir string) error {
	origin, err := Stamped(ctx, links)
	if err != nil {
		return err
	}
	if origin.Taken.IsZero() {
		return nil
	}
	return fmt.Errorf("%s is a backup from %s: run \"hop admin restored --data %[1]s\" first, so that no code is issued twice",
		dir, origin.Taken.Format(time.RFC3339))
}

// Advance moves the counter past every id that can have been issued since the copy was taken,
// and returns by how many. Running it again only skips more.
func Advance(ctx context.Context, links table.Table, taken, now time.Time, idsPerSecond int) (skipped int64, err error) {
	secondsSince := int64(max(now.Sub(taken), 0) / time.Second)
	skipped = burstIDs + secondsSince*int64(idsPerSecond)
	if _, err := shortcode.Skip(ctx, links, skipped); err != nil {
		return 0, err
	}
	return skipped, links.Write(ctx, table.Delete(stampKey, table.AnyVersion), linkstore.RestartPointers())
}
