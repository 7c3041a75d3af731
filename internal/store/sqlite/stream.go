package sqlite

import (
	"context"
	"database/sql/driver"
	"fmt"
	"strconv"
	"time"

	"hoplink/internal/store/stream"
)

// AUTOINCREMENT keeps sequence numbers rising after the table has been emptied.
const streamSchema = `CREATE TABLE clicks (sequence INTEGER PRIMARY KEY AUTOINCREMENT, ` +
	`arrived INTEGER NOT NULL, data BLOB NOT NULL) STRICT;`

const recordColumns = "sequence, arrived, data"

// maxBatchRecords bounds the memory that working off a backlog takes.
const maxBatchRecords = 64

// Stream is a stream of one shard.
type Stream struct{ db *Database }

// Publish implements stream.Publisher. It waits for its turn past the context's end, as it may have to behind a checkpoint.
// The producer would take a timeout for an outage, and hold its clicks back for seconds.
func (s *Stream) Publish(ctx context.Context, _ string, data []byte) error {
	err := s.db.writer.do(context.WithoutCancel(ctx), func(tx *connection) error {
		return tx.exec("INSERT INTO clicks (arrived, data) VALUES (?, ?)", time.Now().UnixMilli(), data)
	})
	if err != nil {
		return fmt.Errorf("add a record to the click stream: %w", err)
	}
	return nil
}

// Deliver hands the waiting records to the handler, and forgets each batch once it has been handled.
func (s *Stream) Deliver(ctx context.Context, handle stream.Handler) error {
	for {
		records, err := s.oldest()
		if err != nil {
			return fmt.Errorf("read the click stream: %w", err)
		}
		if len(records) == 0 {
			return nil
		}
		if err := handle(ctx, stream.Batch{Shard: "local", Records: records}); err != nil {
			return err
		}

		last := string(records[len(records)-1].Sequence)
		err = s.db.writer.do(ctx, func(tx *connection) error {
			return tx.exec("DELETE FROM clicks WHERE sequence <= CAST(? AS INTEGER)", last)
		})
		if err != nil {
			return fmt.Errorf("remove the click stream's records up to %s: %w", last, err)
		}
		if len(records) < maxBatchRecords {
			return nil
		}
	}
}

func (s *Stream) oldest() (records []stream.Record, err error) {
	const oldest = "SELECT " + recordColumns + " FROM clicks ORDER BY sequence LIMIT ?"
	err = s.db.readers.query(oldest, []driver.Value{int64(maxBatchRecords)}, func(found row) {
		records = append(records, stream.Record{
			Sequence: stream.Sequence(strconv.FormatInt(found.number(0), 10)),
			Arrived:  time.UnixMilli(found.number(1)),
			Data:     found.bytes(2),
		})
	})
	return records, err
}
