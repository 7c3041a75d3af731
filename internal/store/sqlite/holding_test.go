package sqlite

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"hoplink/internal/store/stream"
	"hoplink/internal/store/table"
)

const (
	busy  = "a large record"
	quiet = "small"
)

var (
	testHolding = Holding{
		IsSum:      func(key table.Key) bool { return strings.HasPrefix(key.Sort, "sum") },
		IsProgress: func(partition string) bool { return partition == progressKey.Partition },
		BusyBytes:  len(busy),
		MaxBytes:   1 << 20,
		MaxAge:     time.Hour,
	}
	// progressKey sorts before every sum's.
	progressKey = table.Alone("#progress")
	sumKey      = table.Key{Partition: "link", Sort: "sum"}
)

// counting is a database whose handler adds a byte to items for each batch.
type counting struct {
	*Database
	t   *testing.T
	dir string
}

// openCounting delivers the records that are in the file already, as a server does at its start.
func openCounting(t *testing.T, dir string) *counting {
	db, err := Open(dir)
	must(t, err)
	db.Statistics.Allow(testHolding)
	c := &counting{Database: db, t: t, dir: dir}
	must(t, db.Clicks.Deliver(t.Context(), func(context.Context, stream.Batch) error { return c.addOne() }))
	return c
}

func newCounting(t *testing.T) *counting {
	c := openCounting(t, t.TempDir())
	t.Cleanup(func() { must(t, c.Close()) })
	return c
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// batch publishes a record, and has work handle it.
func (c *counting) batch(record string, work func() error) error {
	must(c.t, c.Clicks.Publish(c.t.Context(), "", []byte(record)))
	return c.Clicks.Deliver(c.t.Context(), func(context.Context, stream.Batch) error { return work() })
}

func (c *counting) count(record string) { must(c.t, c.batch(record, c.addOne)) }

func (c *counting) addOne() error { return errors.Join(c.add(sumKey, 1), c.add(progressKey, 1)) }

// add makes an item longer.
func (c *counting) add(key table.Key, bytes int) error {
	stored, err := c.Statistics.Get(c.t.Context(), key, table.Consistent)
	if err != nil && !errors.Is(err, table.ErrNotFound) {
		return err
	}
	return c.Statistics.Write(c.t.Context(), table.Put(table.NewItem(key, make([]byte, len(stored.Data)+bytes)), stored.Version))
}

// wantInFile checks what a crash would leave.
func (c *counting) wantInFile(sum, progress, records int) {
	c.t.Helper()
	found, err := c.Statistics.file.BatchGet(c.t.Context(), sumKey, progressKey)
	must(c.t, err)
	got := [3]int{len(found[sumKey].Data), len(found[progressKey].Data)}
	must(c.t, c.readers.query("SELECT 1 FROM clicks", nil, func(row) { got[2]++ }))
	if want := [3]int{sum, progress, records}; got != want {
		c.t.Errorf("the file's sum, progress and records are %v, want %v", got, want)
	}
}

func TestRecordsStayUntilTheirSumsAreInTheFile(t *testing.T) {
	endings := map[string]func(c *counting){
		"a small batch": func(c *counting) { c.count(quiet) },
		"an empty stream": func(c *counting) {
			c.count(busy)
			must(c.t, c.Clicks.Deliver(c.t.Context(), nil))
		},
		"a batch that fails": func(c *counting) {
			c.count(busy)
			failure := errors.New("cannot count")
			if err := c.batch(busy, func() error { return failure }); !errors.Is(err, failure) {
				c.t.Errorf("the batch gave %v", err)
			}
			c.wantInFile(4, 4, 1)
			must(c.t, c.Clicks.Deliver(c.t.Context(), func(context.Context, stream.Batch) error { return nil }))
			must(c.t, c.Clicks.Deliver(c.t.Context(), nil))
		},
		"age": func(c *counting) {
			time.Sleep(testHolding.MaxAge)
			c.count(busy)
		},
		"size": func(c *counting) {
			c.Statistics.rules.MaxBytes = c.Statistics.held.size()
			c.count(busy)
			c.Statistics.rules.MaxBytes = testHolding.MaxBytes
		},
		"a stop": func(c *counting) {
			c.count(busy)
			must(c.t, c.Close())
			*c = *openCounting(c.t, c.dir)
		},
	}
	for name, end := range endings {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c := newCounting(t)
				c.count(quiet)
				c.wantInFile(1, 1, 0)
				c.count(busy)
				c.count(busy)
				c.wantInFile(1, 1, 2)
				end(c)
				c.wantInFile(4, 4, 0)
				c.count(busy)
				c.wantInFile(4, 4, 1)
			})
		})
	}
}

func TestWhatACrashHasLeftIsStoredAsSoonAsItIsCounted(t *testing.T) {
	c := newCounting(t)
	c.count(busy)
	left := t.TempDir()
	must(t, Copy(c.dir, left))

	restarted := openCounting(t, left)
	restarted.wantInFile(1, 1, 0)
	must(t, restarted.Close())
}

func TestOneBatchCannotHoldMuchMoreThanTwiceTheLimit(t *testing.T) {
	c := newCounting(t)
	const itemBytes = 100 << 10
	must(t, c.batch(busy, func() error {
		for i := range 40 {
			must(t, c.add(table.Key{Partition: fmt.Sprint(i), Sort: "sum"}, itemBytes))
			if size := c.Statistics.held.size(); size > 2*testHolding.MaxBytes+2*itemBytes {
				t.Fatalf("%d bytes are held", size)
			}
		}
		return nil
	}))
	if items, _, err := c.Statistics.file.Scan(t.Context(), table.Key{}, 100); err != nil || len(items) != 40 {
		t.Errorf("the file has %d items: %v", len(items), err)
	}
}

func TestAPutThatADeleteHasOvertakenIsRefused(t *testing.T) {
	for _, earlier := range []string{quiet, busy} {
		c := newCounting(t)
		c.count(earlier)
		err := c.batch(busy, func() error {
			read, err := c.Statistics.Get(t.Context(), sumKey, table.Consistent)
			must(t, errors.Join(err, c.Statistics.Write(t.Context(), table.Delete(sumKey, table.AnyVersion))))
			return c.Statistics.Write(t.Context(), table.Put(table.NewItem(sumKey, nil), read.Version))
		})
		_, readErr := c.Statistics.Get(t.Context(), sumKey, table.Consistent)
		if !errors.Is(err, table.ErrConflict) || !errors.Is(readErr, table.ErrNotFound) {
			t.Errorf("after %s, the put gave %v and a read %v", earlier, err, readErr)
		}
	}
}

func TestProgressWaitsForEverySumAndAFailedPassIsTakenUpAgain(t *testing.T) {
	c := newCounting(t)
	alter := func(statement string) {
		must(t, c.writer.do(t.Context(), func(tx *connection) error { return tx.exec(statement) }))
	}
	alter("CREATE TRIGGER refuse BEFORE INSERT ON statistics WHEN new.pk = 'link' BEGIN SELECT raise(ABORT, 'no room'); END")
	c.count(busy)
	must(t, c.batch(busy, func() (err error) {
		for i := range groupItems {
			err = errors.Join(err, c.add(table.Key{Partition: fmt.Sprint(i), Sort: "sum"}, 1))
		}
		return err
	}))
	if err := c.Clicks.Deliver(t.Context(), nil); err == nil || !strings.Contains(err.Error(), "no room") {
		t.Errorf("the pass gave %v", err)
	}
	c.wantInFile(0, 0, 2)

	alter("DROP TRIGGER refuse")
	c.count(quiet)
	c.wantInFile(2, 2, 0)
	if items, _, err := c.Statistics.file.Scan(t.Context(), table.Key{}, 2*groupItems); err != nil || len(items) != groupItems+2 {
		t.Errorf("the file has %d items: %v", len(items), err)
	}
}

func TestASumNeverSeemsToFallWhileItMovesToTheFile(t *testing.T) {
	c := newCounting(t)
	c.count(quiet)
	counted := make(chan struct{})
	var reader sync.WaitGroup
	reader.Go(func() {
		for highest := 0; ; {
			queried, queryErr := c.Statistics.Query(t.Context(), table.Query{Partition: sumKey.Partition, Limit: 9})
			got, getErr := c.Statistics.Get(t.Context(), sumKey, table.Consistent)
			if err := errors.Join(queryErr, getErr); err != nil || len(queried[0].Data) < highest || len(got.Data) < len(queried[0].Data) {
				t.Errorf("after %d, a query gave %v and then a get %v: %v", highest, queried, got, err)
				return
			}
			highest = len(got.Data)
			select {
			case <-counted:
				return
			default:
			}
		}
	})
	for range 50 {
		c.count(busy)
		c.count(quiet)
	}
	close(counted)
	reader.Wait()
}

// The links table, which holds nothing, gets the same calls.
func TestHeldItemsReadLikeStoredOnes(t *testing.T) {
	must(t, flag.Set("rapid.seed", "1"))
	c := newCounting(t)
	ctx := t.Context()
	partitions := rapid.SampledFrom([]string{"A", "B"})
	sorts := rapid.SampledFrom([]string{"other", "sum1", "sum2", "sum3", "sum4", "sum5", "tail"})
	bounds := rapid.OneOf(rapid.Just(""), sorts)
	keys := rapid.Custom(func(r *rapid.T) table.Key {
		return table.Key{Partition: partitions.Draw(r, "pk"), Sort: sorts.Draw(r, "sk")}
	})

	write := func(r *rapid.T) {
		key := keys.Draw(r, "key")
		stored, _ := c.Links.Get(ctx, key, table.Consistent)
		item := table.NewItem(key, rapid.SliceOfN(rapid.Byte(), 1, 9).Draw(r, "data"))
		next := table.Put(item, stored.Version)
		switch rapid.IntRange(0, 20).Draw(r, "kind") {
		case 18:
			next = table.Delete(key, stored.Version)
		case 19:
			next.Item.Count = 7
		case 20:
			if _, isHeld := c.Statistics.held.get(key); isHeld {
				next.Expect = "STALE"
			}
		}
		if got, want := c.Statistics.Write(ctx, next), c.Links.Write(ctx, next); !errors.Is(got, want) {
			r.Fatalf("the write gave %v, want %v", got, want)
		}
		clear(item.Data)
	}
	compare := func(r *rapid.T) {
		query := table.Query{
			Partition: partitions.Draw(r, "partition"),
			From:      bounds.Draw(r, "from"), To: bounds.Draw(r, "to"), After: bounds.Draw(r, "after"),
			Descending: rapid.Bool().Draw(r, "descending"),
			Limit:      rapid.IntRange(1, 8).Draw(r, "limit"),
		}
		some := rapid.SliceOfNDistinct(keys, 1, 5, rapid.ID).Draw(r, "keys")
		scans := rapid.IntRange(0, 20).Draw(r, "scans") == 20
		type reads struct {
			queried, scanned []table.Item
			found            map[table.Key]table.Item
			one              table.Item
			errs             [4]error
		}
		read := func(from table.Table) (got reads) {
			got.queried, got.errs[0] = from.Query(ctx, query)
			got.found, got.errs[1] = from.BatchGet(ctx, some...)
			got.one, got.errs[2] = from.Get(ctx, some[0], table.Consistent)
			if scans {
				got.scanned, _, got.errs[3] = from.Scan(ctx, table.Key{}, 100)
			}
			return got
		}
		got := read(c.Statistics)
		if want := read(c.Links); !reflect.DeepEqual(got, want) {
			r.Fatalf("got  %+v\nwant %+v", got, want)
		}
		clear(got.one.Data)
	}

	rapid.Check(t, func(r *rapid.T) {
		must(t, c.batch(rapid.SampledFrom([]string{busy, busy, busy, quiet}).Draw(r, "record"), func() error {
			for range 8 {
				write(r)
				compare(r)
			}
			return nil
		}))
		compare(r)
	})
}
