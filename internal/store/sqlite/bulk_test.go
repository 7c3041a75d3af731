package sqlite

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"hoplink/internal/store/table"
)

// putPages stores an item of about so many pages.
func putPages(name string, pages int64) func(*connection) error {
	return func(tx *connection) error {
		return tx.exec("INSERT INTO statistics (pk, sk, format, data) VALUES (?, '-', 1, zeroblob(4096 * ?))", name, pages)
	}
}

// logState waits for the checkpoint under way.
func (c *counting) logState() (length, copied int64) {
	c.writer.bulk.checkpointing.Lock()
	defer c.writer.bulk.checkpointing.Unlock()
	state, err := c.writer.bulk.copying.queryRow("PRAGMA wal_checkpoint(NOOP)")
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

	must(t, c.writer.bulk.copyLog())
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

func TestABulkTransactionThatFailsChangesNothing(t *testing.T) {
	c := newCounting(t)
	failure := errors.New("cannot go on")
	err := c.writer.doInBulk(t.Context(), func(tx *connection) error { return errors.Join(putPages("undone", 1)(tx), failure) })
	if !errors.Is(err, failure) {
		t.Errorf("the transaction gave %v", err)
	}
	must(t, c.writer.doInBulk(t.Context(), putPages("kept", 1)))
	items, _, err := c.Statistics.Scan(t.Context(), table.Key{}, 9)
	if err != nil || len(items) != 1 || items[0].Partition != "kept" {
		t.Errorf("the file has %d items: %v", len(items), err)
	}
}

func TestEveryOtherWriteStillWaitsForTheDisk(t *testing.T) {
	const full = 2
	c := newCounting(t)
	c.count(busy)
	c.count(quiet)
	var setting row
	must(t, c.writer.do(t.Context(), func(tx *connection) (err error) {
		setting, err = tx.queryRow("PRAGMA synchronous")
		return err
	}))
	if setting.number(0) != full {
		t.Errorf("synchronous is %d", setting.number(0))
	}
}

func TestAWriteWaitsForOneBulkTransactionAtMost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCounting(t)
		for range 20 {
			var order []string
			var callers sync.WaitGroup
			release := make(chan struct{})
			for _, kind := range []string{"bulk", "bulk", "bulk", "write"} {
				run := func(*connection) error {
					<-release
					order = append(order, kind)
					return nil
				}
				do := c.writer.do
				if kind == "bulk" {
					do = c.writer.doInBulk
				}
				callers.Go(func() {
					if err := do(t.Context(), run); err != nil {
						t.Error(err)
					}
				})
				synctest.Wait()
			}
			close(release)
			callers.Wait()
			if got := strings.Join(order, " "); got != "bulk write bulk bulk" {
				t.Fatalf("the order was %s", got)
			}
		}
	})
}

func TestAScrubWaitsForTheCheckpointUnderWay(t *testing.T) {
	c := newCounting(t)
	c.writer.bulk.checkpointing.Lock()
	scrubbed := make(chan error, 1)
	go func() { scrubbed <- c.Statistics.Scrub(t.Context()) }()
	select {
	case err := <-scrubbed:
		c.writer.bulk.checkpointing.Unlock()
		t.Errorf("the scrub went ahead: %v", err)
	case <-time.After(200 * time.Millisecond):
		c.writer.bulk.checkpointing.Unlock()
		must(t, <-scrubbed)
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
