package sqlite

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	// With the waits in SQLite, the attempts to empty the log last about five seconds.
	emptyAttempts = 25
	emptyPause    = 100 * time.Millisecond
)

// Scrub implements table.Table, for the whole file. It writes the file anew, because secure_delete would miss the copies
// that earlier releases have left in free pages, and those that stay behind when a page is split.
func (t *Table) Scrub(ctx context.Context) error {
	err := t.db.writer.doAlone(ctx, func(tx *connection) error { return tx.exec("VACUUM") })
	if err == nil {
		// The VACUUM may have outlasted the context, and is of no use without this step.
		err = t.db.emptyLog(context.WithoutCancel(ctx))
	}
	if err != nil {
		return fmt.Errorf("scrub the database: %w", err)
	}
	return nil
}

// emptyLog lets other writes through between its attempts. Clicks would otherwise pile up in memory behind a long read.
func (db *Database) emptyLog(ctx context.Context) error {
	for range emptyAttempts {
		var isEmpty bool
		err := db.writer.doAlone(ctx, func(*connection) (err error) {
			isEmpty, err = db.writer.log.empty()
			return err
		})
		if isEmpty || err != nil {
			return err
		}
		time.Sleep(emptyPause)
	}
	return errors.New("a reader, such as a backup, is keeping the write-ahead log in use")
}
