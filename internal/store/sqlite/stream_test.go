package sqlite

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestClicksWaitForABusyWriterPastTheirDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db, err := Open(t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		checkpoint := func(*connection) error {
			time.Sleep(time.Second)
			return nil
		}
		var busy sync.WaitGroup
		busy.Go(func() { _ = db.writer.doAlone(t.Context(), checkpoint) })
		synctest.Wait()

		attempt, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		publishErr := db.Clicks.Publish(attempt, "producer", []byte("clicks"))
		busy.Wait()
		records, readErr := db.Clicks.oldest(maxBatchRecords)
		if err := errors.Join(publishErr, readErr, db.Close()); err != nil || len(records) != 1 {
			t.Errorf("the stream has %d records: %v", len(records), err)
		}
	})
}
