package sqlite

import (
	"errors"
	"maps"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"hoplink/internal/store/table"
)

// putPages stores an item of about so many pages.
func putPages(name string, pages int64) func(*connection) error {
	return func(tx *connection) error {
		return tx.exec("INSERT INTO statistics (pk, sk, format, data) VALUES (?, '-', 1, zeroblob(4096 * ?))", name, pages)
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

func TestAWriteWaitsForOneBulkTransactionAtMost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCounting(t)
		for range 20 {
			var order []string
			var callers sync.WaitGroup
			release := make(chan struct{})
			for _, kind := range []string{"bulk", "bulk", "bulk", "write"} {
				run := func(tx *connection) error {
					<-release
					order = append(order, kind)
					return tx.exec("SELECT 1")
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

// With less than NORMAL, a power cut could damage the file. With less than FULL, it could undo the change.
func TestOnlyHeldItemsAreStoredWithoutWaitingForTheDisk(t *testing.T) {
	const normal, full = 1, 2
	c := newCounting(t)
	must(t, c.writer.do(t.Context(), func(tx *connection) error {
		return tx.exec(`CREATE TABLE changes (what, synchronous);
			CREATE TRIGGER item AFTER INSERT ON statistics BEGIN INSERT INTO changes SELECT new.pk, * FROM pragma_synchronous; END;
			CREATE TRIGGER link AFTER INSERT ON links BEGIN INSERT INTO changes SELECT 'created', * FROM pragma_synchronous; END;
			CREATE TRIGGER added AFTER INSERT ON clicks BEGIN INSERT INTO changes SELECT 'published', * FROM pragma_synchronous; END;
			CREATE TRIGGER gone AFTER DELETE ON clicks BEGIN INSERT INTO changes SELECT 'forgotten', * FROM pragma_synchronous; END;`)
	}))
	c.count(busy)
	must(t, c.Clicks.Deliver(t.Context(), nil))
	must(t, c.Links.Write(t.Context(), table.Put(table.NewItem(table.Alone("menu"), nil), table.Absent)))
	must(t, c.add(table.Alone("logged"), 1))

	got := map[string]int64{}
	must(t, c.readers.query("SELECT * FROM changes", nil, func(change row) { got[change.text(0)] = change.number(1) }))
	c.writer.log.mu.Lock()
	defer c.writer.log.mu.Unlock()
	setting, err := c.writer.log.copying.queryRow("PRAGMA synchronous")
	must(t, err)
	got["copied"] = setting.number(0)
	want := map[string]int64{
		sumKey.Partition: normal, progressKey.Partition: normal,
		"published": full, "forgotten": full, "created": full, "logged": full, "copied": full,
	}
	if !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
