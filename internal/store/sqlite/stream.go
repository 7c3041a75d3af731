package sqlite

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	"hoplink/internal/store/stream"
)

// AUTOINCREMENT keeps sequence numbers rising after the table has been emptied.
const streamSchema = `CREATE TABLE clicks (sequence INTEGER PRIMARY KEY AUTOINCREMENT, ` +
	`arrived INTEGER NOT NULL, data BLOB NOT NULL) STRICT;`

const recordColumns = "sequence, arrived, data"

// maxBatchRecords bounds the memory that working off a backlog takes. At the highest rates, it is about two seconds of clicks.
const maxBatchRecords = 16

// Stream is a stream of one shard.
type Stream struct {
	db *Database

	// publishing guards detour, which is nil unless the file is being scrubbed.
	publishing sync.Mutex
	detour     *connection

	// delivering guards the fields below.
	delivering sync.Mutex
	// handled is the last record that has been handled and is still kept, if there is one. keptSince is when the first was.
	handled   stream.Sequence
	keptSince time.Time
	// hasCaughtUp means that the records which were in the file at the start are gone.
	hasCaughtUp bool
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

// Deliver hands the waiting records to the handler. It forgets them once all that the handler has made of them is in the file.
func (s *Stream) Deliver(ctx context.Context, handle stream.Handler) error {
	s.delivering.Lock()
	defer s.delivering.Unlock()
	if err := s.deliverAll(ctx, handle); err != nil || s.hasCaughtUp {
		return err
	}
	// What a crash has left must not wait anew, or a server that keeps crashing would never store it.
	err := s.settle(ctx)
	s.hasCaughtUp = err == nil
	return err
}

func (s *Stream) deliverAll(ctx context.Context, handle stream.Handler) error {
	for {
		records, err := s.oldest()
		if err != nil {
			return fmt.Errorf("read the click stream: %w", err)
		}
		if len(records) == 0 {
			return s.settle(ctx)
		}
		if err := s.deliverBatch(ctx, records, handle); err != nil || len(records) < maxBatchRecords {
			return err
		}
	}
}

func (s *Stream) deliverBatch(ctx context.Context, records []stream.Record, handle stream.Handler) error {
	bytes := 0
	for _, record := range records {
		bytes += len(record.Data)
	}
	isBusy := s.db.Statistics.beginBatch(bytes)
	if err := handle(ctx, stream.Batch{Shard: "local", Records: records}); err != nil {
		return errors.Join(err, s.settle(ctx)) // The handler may go on failing for hours.
	}

	if s.handled == "" {
		s.keptSince = time.Now()
	}
	s.handled = records[len(records)-1].Sequence
	if isBusy && s.db.Statistics.canWait(s.keptSince) {
		return nil
	}
	return s.settle(ctx)
}

// settle stores the held items, and then removes the records that have been handled.
func (s *Stream) settle(ctx context.Context) error {
	if err := s.db.Statistics.store(ctx); err != nil || s.handled == "" {
		return err
	}
	err := s.db.writer.do(ctx, func(tx *connection) error {
		return tx.exec("DELETE FROM clicks WHERE sequence <= CAST(? AS INTEGER)", string(s.handled))
	})
	if err != nil {
		return fmt.Errorf("remove the click stream's records up to %s: %w", s.handled, err)
	}
	s.handled = ""
	return nil
}

func (s *Stream) close() error {
	s.delivering.Lock()
	defer s.delivering.Unlock()
	err := s.settle(context.Background())
	if s.detour != nil {
		err = errors.Join(err, s.detour.close())
	}
	return err
}

// FirstArrival returns when the oldest record in the file arrived, or the zero time if there is none.
func (s *Stream) FirstArrival() (arrived time.Time, err error) {
	err = s.db.readers.query("SELECT arrived FROM clicks ORDER BY sequence LIMIT 1", nil, func(found row) {
		arrived = time.UnixMilli(found.number(0))
	})
	if err != nil {
		return arrived, fmt.Errorf("read the click stream: %w", err)
	}
	return arrived, nil
}

// oldest returns the next batch. An empty text is cast to 0, which is before every record.
func (s *Stream) oldest() (records []stream.Record, err error) {
	const oldest = "SELECT " + recordColumns + " FROM clicks WHERE sequence > CAST(? AS INTEGER) ORDER BY sequence LIMIT ?"
	err = s.db.readers.query(oldest, []driver.Value{string(s.handled), int64(maxBatchRecords)}, func(found row) {
		records = append(records, stream.Record{
			Sequence: stream.Sequence(strconv.FormatInt(found.number(0), 10)),
			Arrived:  time.UnixMilli(found.number(1)),
			Data:     found.bytes(2),
		})
	})
	return records, err
}
