package sqlite

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"hoplink/internal/store/table"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openNew(t *testing.T) *Database {
	db, err := Open(t.TempDir())
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	return db
}

func putPages(name string, pages int) func(*connection) error {
	return func(tx *connection) error {
		return tx.exec("INSERT INTO statistics (pk, sk, format, data) VALUES (?, '-', 1, zeroblob(?))", name, pages*4096)
	}
}

// readForLong is a backup that lasts until end is called.
func readForLong(t *testing.T, db *Database) (end func()) {
	reading, err := connect(filepath.Join(db.dir, FileName))
	must(t, err)
	must(t, reading.exec("BEGIN; SELECT count(*) FROM links"))
	return func() { must(t, reading.close()) }
}

func logBytes(t *testing.T, db *Database) int64 {
	file, err := os.Stat(filepath.Join(db.dir, FileName+"-wal"))
	must(t, err)
	return file.Size()
}

func TestAStopLeavesEverythingInOneFile(t *testing.T) {
	db, err := Open(t.TempDir())
	must(t, err)
	must(t, db.writer.do(t.Context(), putPages("item", 100)))
	items, _, err := db.Statistics.Scan(t.Context(), table.Key{}, 10)
	must(t, errors.Join(err, db.Close()))
	if _, err := os.Stat(filepath.Join(db.dir, FileName+"-wal")); !errors.Is(err, os.ErrNotExist) || len(items) != 1 {
		t.Errorf("%d items, and the log is still there: %v", len(items), err)
	}
}

func TestTheLogShrinksAgainAfterALongRead(t *testing.T) {
	db := openNew(t)
	endRead := readForLong(t, db)
	must(t, db.writer.do(t.Context(), putPages("many", 2*logPages+1000)))
	endRead()
	grown := logBytes(t, db)
	must(t, db.writer.do(t.Context(), putPages("checkpoint", 1)))
	must(t, db.writer.do(t.Context(), putPages("anew", 1)))
	if grown <= keptLogBytes || logBytes(t, db) > keptLogBytes {
		t.Errorf("a commit took the log from %d bytes to %d", grown, logBytes(t, db))
	}
}

// The clock moves only while nothing is at work, so the writes get in only if the scrub pauses.
func TestClicksArePublishedWhileAScrubWaitsForALongRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := openNew(t)
		endRead := readForLong(t, db)
		scrubbed := make(chan error, 1)
		go func() { scrubbed <- db.scrub(t.Context()) }()
		for range 3 {
			time.Sleep(emptyPause)
			must(t, db.Clicks.Publish(t.Context(), "", []byte("clicks")))
		}
		synctest.Wait()
		endRead()
		must(t, <-scrubbed)
		records, err := db.Clicks.oldest(maxBatchRecords)
		if bytes := logBytes(t, db); bytes != 0 || len(records) != 3 {
			t.Errorf("the log has %d bytes, and the stream %d records: %v", bytes, len(records), err)
		}
	})
}

func TestAScrubGivesUpOnAReadThatDoesNotEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := openNew(t)
		defer readForLong(t, db)()
		if err := db.scrub(t.Context()); err == nil || !strings.Contains(err.Error(), "such as a backup") {
			t.Errorf("the scrub gave %v", err)
		}
	})
}

func TestAScrubMakesItsCopyBesideTheData(t *testing.T) {
	db := openNew(t)
	must(t, db.scrub(t.Context()))
	var copiesGoTo string
	if _, err := db.readers.queryRow("PRAGMA temp_store_directory", nil, &copiesGoTo); copiesGoTo != db.dir {
		t.Errorf("SQLite's temporary files go to %q: %v", copiesGoTo, err)
	}
}

func TestClicksThatACrashLeftBesideTheFileAreTakenIn(t *testing.T) {
	db := openNew(t)
	must(t, db.Clicks.divert())
	must(t, db.Clicks.Publish(t.Context(), "", []byte("clicks")))
	must(t, db.Clicks.detour.close())
	db.Clicks.detour = nil
	crashed := t.TempDir()
	must(t, os.Rename(db.Clicks.detourPath(), filepath.Join(crashed, detourName)))

	reopened, err := Open(crashed)
	must(t, err)
	arrived, err := reopened.Clicks.FirstArrival(t.Context())
	if err := errors.Join(err, reopened.Close()); err != nil || arrived.IsZero() {
		t.Errorf("no click waits: %v", err)
	}
}
