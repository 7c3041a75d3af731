package sqlite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"hoplink/internal/base/age"
	"hoplink/internal/store/table"
)

const (
	scrubEvery = time.Hour
	// With the waits in SQLite, the attempts to empty the log last about five seconds.
	emptyAttempts = 25
	emptyPause    = 100 * time.Millisecond
)

// The first is there while a scrub is wanted. The second expires when the next may begin.
var (
	scrubWantedKey = table.Key{Partition: "scrub", Sort: "wanted"}
	scrubDoneKey   = table.Key{Partition: "scrub", Sort: "done"}
)

// Scrub implements table.Table, for the whole file. It only notes the wish, for ScrubIfDue.
func (t *Table) Scrub(ctx context.Context) error {
	return t.db.Links.Write(ctx, table.Put(table.NewItem(scrubWantedKey, nil), table.AnyVersion))
}

// ScrubIfDue scrubs the file once for all who have asked, unless it has tried to within the last hour.
func (db *Database) ScrubIfDue(ctx context.Context, now time.Time) error {
	if err := db.Clicks.rejoin(ctx); err != nil {
		return err
	}
	items, err := db.Links.BatchGet(ctx, scrubWantedKey, scrubDoneKey)
	wanted, isWanted := items[scrubWantedKey]
	if err != nil || !isWanted || age.IsUnder(scrubEvery, items[scrubDoneKey].Expires.Add(-scrubEvery), now) {
		return err
	}
	done := table.NewItem(scrubDoneKey, nil)
	done.Expires = now.Add(scrubEvery)
	if err := db.Links.Write(ctx, table.Put(done, table.AnyVersion)); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	if err := db.scrub(ctx); err != nil {
		return fmt.Errorf("scrub the database: %w", err)
	}
	// A conflict means that someone has asked again meanwhile.
	if err := db.Links.Write(ctx, table.Delete(scrubWantedKey, wanted.Version)); !errors.Is(err, table.ErrConflict) {
		return err
	}
	return nil
}

// scrub writes the file anew, because secure_delete would miss the copies that earlier releases have left in free pages,
// and those that stay behind when a page is split. No other write gets through meanwhile, so clicks go into a file of their own.
func (db *Database) scrub(ctx context.Context) error {
	if err := db.Clicks.divert(); err != nil {
		return err
	}
	err := db.writer.doAlone(ctx, func(tx *connection) error {
		// SQLite would put its copy into the system's temporary directory, which may be small, or in memory.
		beside := "PRAGMA temp_store_directory = '" + strings.ReplaceAll(db.dir, "'", "''") + "'"
		return cmp.Or(tx.exec(beside), tx.exec("VACUUM"))
	})
	if err := errors.Join(err, db.Clicks.rejoin(ctx)); err != nil {
		return err
	}
	return db.emptyLog(ctx)
}

// emptyLog lets other writes through between its attempts, since a long read can keep it waiting.
func (db *Database) emptyLog(ctx context.Context) error {
	for range emptyAttempts {
		var isInUse bool
		err := db.writer.doAlone(ctx, func(tx *connection) error {
			// No write gets through meanwhile, so it waits only for reads that are as short as Hop's own.
			_ = tx.exec("PRAGMA busy_timeout = 100")
			_, err := tx.queryRow("PRAGMA wal_checkpoint(TRUNCATE)", nil, &isInUse, new(int), new(int))
			return errors.Join(err, tx.exec("PRAGMA busy_timeout = 5000"))
		})
		if !isInUse || err != nil {
			return err
		}
		time.Sleep(emptyPause)
	}
	return errors.New("a reader, such as a backup, is keeping the write-ahead log in use")
}
