package sqlite

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"hoplink/internal/store/table"
)

// logState waits for the checkpoint under way.
func (c *counting) logState() (length, copied int64) {
	c.writer.log.mu.Lock()
	defer c.writer.log.mu.Unlock()
	state, err := c.writer.log.copying.queryRow("PRAGMA wal_checkpoint(NOOP)")
	must(c.t, err)
	return state.number(1), state.number(2)
}

func TestABulkTransactionIsCopiedIntoTheFileLongBeforeTheLogIsFull(t *testing.T) {
	c := newCounting(t)
	must(t, c.writer.doInBulk(t.Context(), putPages("some", 10)))
	if length, copied := c.logState(); length < 10 || copied != length {
		t.Errorf("%d of %d pages are copied", copied, length)
	}
}

func TestAFullLogIsLeftToTheNextCommitAndThenBeginsAnew(t *testing.T) {
	c := newCounting(t)
	// This is the log after a commit that found another checkpoint under way.
	other, err := connect(filepath.Join(c.dir, FileName), "wal_autocheckpoint(0)")
	must(t, err)
	must(t, errors.Join(putPages("many", logPages)(other), other.close()))

	must(t, c.writer.log.copyUnlessFull())
	if length, copied := c.logState(); length < logPages || copied != 0 {
		t.Fatalf("%d of %d pages are copied", copied, length)
	}
	for _, name := range []string{"ends with a checkpoint", "begins the log"} {
		must(t, c.writer.doInBulk(t.Context(), putPages(name, 1)))
		if length, copied := c.logState(); copied != length {
			t.Errorf("after the commit that %s, %d of %d pages are copied", name, copied, length)
		}
	}
	if length, _ := c.logState(); length > 10 {
		t.Errorf("the log has %d pages", length)
	}
}

func TestAStopDuringACheckpointLeavesEverythingInOneFile(t *testing.T) {
	const transactions = 20
	c := openCounting(t, t.TempDir())
	for i := range transactions {
		must(t, c.writer.doInBulk(t.Context(), putPages(fmt.Sprint(i), 100)))
	}
	must(t, c.Close())
	if _, err := os.Stat(filepath.Join(c.dir, FileName+"-wal")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the log is still there: %v", err)
	}

	c = openCounting(t, c.dir)
	items, _, err := c.Statistics.Scan(t.Context(), table.Key{}, 2*transactions)
	if err := errors.Join(err, c.Close()); err != nil || len(items) != transactions {
		t.Errorf("the file has %d items: %v", len(items), err)
	}
}

// readForLong is a backup that lasts until end is called.
func (c *counting) readForLong() (end func()) {
	reading, err := connect(filepath.Join(c.dir, FileName))
	must(c.t, err)
	must(c.t, reading.exec("BEGIN; SELECT count(*) FROM links"))
	return func() { must(c.t, reading.close()) }
}

func (c *counting) logBytes() int64 {
	file, err := os.Stat(filepath.Join(c.dir, FileName+"-wal"))
	must(c.t, err)
	return file.Size()
}

func TestTheLogShrinksAgainAfterALongRead(t *testing.T) {
	c := newCounting(t)
	for name, do := range map[string]func(context.Context, func(*connection) error) error{"usual": c.writer.do, "bulk": c.writer.doInBulk} {
		endRead := c.readForLong()
		must(t, c.writer.do(t.Context(), putPages(name, 2*logPages+1000)))
		endRead()
		grown := c.logBytes()
		must(t, c.writer.do(t.Context(), putPages(name+" checkpoint", 1)))
		must(t, do(t.Context(), putPages(name+" anew", 1)))
		if c.logState(); grown <= keptLogBytes || c.logBytes() > keptLogBytes {
			t.Errorf("a %s commit took the log from %d bytes to %d", name, grown, c.logBytes())
		}
	}
}

// The clock moves only while nothing is at work, so the writes get in only if the scrub pauses.
func TestClicksArePublishedWhileAScrubWaitsForALongRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCounting(t)
		endRead := c.readForLong()
		scrubbed := make(chan error, 1)
		go func() { scrubbed <- c.scrub(t.Context()) }()
		for range 3 {
			time.Sleep(emptyPause)
			must(t, c.Clicks.Publish(t.Context(), "", []byte(quiet)))
		}
		synctest.Wait()
		endRead()
		must(t, <-scrubbed)
		if bytes := c.logBytes(); bytes != 0 {
			t.Errorf("the log has %d bytes", bytes)
		}
		c.wantInFile(0, 0, 3)
	})
}

func TestAScrubGivesUpOnAReadThatDoesNotEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCounting(t)
		defer c.readForLong()()
		if err := c.scrub(t.Context()); err == nil || !strings.Contains(err.Error(), "such as a backup") {
			t.Errorf("the scrub gave %v", err)
		}
	})
}

func TestClicksThatACrashLeftBesideTheFileAreTakenIn(t *testing.T) {
	c := openCounting(t, t.TempDir())
	must(t, c.Clicks.divert())
	must(t, c.Clicks.Publish(t.Context(), "", []byte(quiet)))
	must(t, c.Clicks.detour.close())
	c.Clicks.detour = nil
	crashed := t.TempDir()
	must(t, os.Rename(c.Clicks.detourPath(), filepath.Join(crashed, detourName)))
	must(t, c.Close())

	db, err := Open(crashed)
	must(t, err)
	arrived, err := db.Clicks.FirstArrival()
	if err := errors.Join(err, db.Close()); err != nil || arrived.IsZero() {
		t.Errorf("no click waits: %v", err)
	}
}

func TestAScrubMakesItsCopyBesideTheData(t *testing.T) {
	c := newCounting(t)
	must(t, c.scrub(t.Context()))
	var copiesGoTo string
	must(t, c.readers.query("PRAGMA temp_store_directory", nil, func(found row) { copiesGoTo = found.text(0) }))
	if copiesGoTo != c.dir {
		t.Errorf("SQLite's temporary files go to %q", copiesGoTo)
	}
}
