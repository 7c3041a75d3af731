package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"time"

	"hoplink/internal/base/problem"
	"hoplink/internal/store/stream"
)

// AUTOINCREMENT keeps sequence numbers rising after the table has been emptied.
const streamSchema = `CREATE TABLE clicks (sequence INTEGER PRIMARY KEY AUTOINCREMENT, ` +
	`arrived INTEGER NOT NULL, data BLOB NOT NULL) STRICT;`

// Shard is the name of the stream's one shard.
const Shard = "local"

const recordColumns = "sequence, arrived, data"

// maxBatchRecords bounds the memory that working off a backlog takes. At the highest rates, it is about two seconds of clicks.
const maxBatchRecords = 16

// Stream is a stream of one shard.
type Stream struct {
	db *Database

	// publishing guards detour, which is nil unless the file is being scrubbed.
	publishing sync.Mutex
	detour     *connection

	// delivering keeps two batches from being handled at once.
	delivering sync.Mutex
}

// Publish implements stream.Publisher. It waits for its turn past the context's end, as it may have to behind a checkpoint.
// The producer would take a timeout for an outage, and hold its clicks back for seconds.
func (s *Stream) Publish(ctx context.Context, _ string, data []byte) error {
	s.publishing.Lock()
	defer s.publishing.Unlock()
	insert := func(tx *connection) error { return tx.exec(insertRecord, time.Now().UnixMilli(), data) }
	var err error
	if s.detour != nil {
		err = insert(s.detour)
	} else {
		err = s.db.writer.do(context.WithoutCancel(ctx), insert)
	}
	if err != nil {
		return fmt.Errorf("add a record to the click stream: %w", err)
	}
	return nil
}

// Deliver hands the waiting records to the handler, and forgets those that it has handled.
func (s *Stream) Deliver(ctx context.Context, handle stream.Handler) error {
	s.delivering.Lock()
	defer s.delivering.Unlock()
	for {
		records, err := s.oldest(maxBatchRecords)
		if err != nil || len(records) == 0 {
			return err
		}
		if err := handle(ctx, stream.Batch{Shard: Shard, Records: records}); err != nil {
			return err
		}
		last := string(records[len(records)-1].Sequence)
		err = s.db.writer.do(ctx, func(tx *connection) error {
			return tx.exec("DELETE FROM clicks WHERE sequence <= CAST(? AS INTEGER)", last)
		})
		if err != nil || len(records) < maxBatchRecords {
			return problem.Wrap(err, "remove the click stream's records up to %s", last)
		}
	}
}

// FirstArrival returns when the oldest record in the file arrived, or the zero time if there is none.
func (s *Stream) FirstArrival(context.Context) (time.Time, error) {
	records, err := s.oldest(1)
	if len(records) == 0 {
		return time.Time{}, err
	}
	return records[0].Arrived, err
}

func (s *Stream) oldest(most int) (records []stream.Record, err error) {
	err = s.db.readers.query("SELECT "+recordColumns+" FROM clicks ORDER BY sequence LIMIT ?", []any{most}, func(row *sql.Rows) error {
		var record stream.Record
		var arrived int64
		err := row.Scan((*string)(&record.Sequence), &arrived, &record.Data)
		record.Arrived = time.UnixMilli(arrived)
		records = append(records, record)
		return err
	})
	return records, problem.Wrap(err, "read the click stream")
}

// SkipPast has every record from now on come after a sequence number, which the file may not know of if it has been restored.
func (s *Stream) SkipPast(ctx context.Context, used stream.Sequence) error {
	return s.db.writer.do(ctx, func(tx *connection) error {
		return errors.Join(
			tx.exec("INSERT INTO sqlite_sequence SELECT 'clicks', 0 WHERE NOT EXISTS (SELECT 1 FROM sqlite_sequence WHERE name = 'clicks')"),
			tx.exec("UPDATE sqlite_sequence SET seq = CAST(?1 AS INTEGER) WHERE name = 'clicks' AND seq < CAST(?1 AS INTEGER)", string(used)))
	})
}
