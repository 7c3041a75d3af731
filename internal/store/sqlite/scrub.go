package sqlite

import (
	"context"
	"errors"
	"fmt"
)

// Scrub implements table.Table, for the whole file. It writes the file anew, because secure_delete would miss the copies
// that earlier releases have left in free pages, and those that stay behind when a page is split.
func (t *Table) Scrub(ctx context.Context) error {
	err := t.db.writer.doAlone(ctx, func(tx *connection) error {
		t.db.writer.bulk.checkpointing.Lock()
		defer t.db.writer.bulk.checkpointing.Unlock()
		if err := tx.exec("VACUUM"); err != nil {
			return err
		}
		outcome, err := tx.queryRow("PRAGMA wal_checkpoint(TRUNCATE)")
		if err != nil {
			return err
		}
		if isBusy := outcome.number(0) != 0; isBusy {
			return errors.New("a reader, such as a backup, is keeping the write-ahead log in use")
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("scrub the database: %w", err)
	}
	return nil
}
