package storetest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"hoplink/internal/base/lists"
	"hoplink/internal/store/object"
	"hoplink/internal/store/stream"
	"hoplink/internal/store/table"
)

func wantError(t *testing.T, what string, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// eachTable is Each with the table in memory too, which has no stream.
func eachTable(t *testing.T, test func(*testing.T, Backend)) {
	t.Run("memory", func(t *testing.T) { test(t, Backend{Links: NewMemory(), Statistics: NewMemory()}) })
	Each(t, test)
}

func TestItemsComeBackWhole(t *testing.T) {
	eachTable(t, func(t *testing.T, b Backend) {
		item := table.NewItem(table.Key{Partition: "link#メニュー", Sort: "-"}, []byte{0, 255, 'x'})
		item.Listing = table.Key{Partition: "team", Sort: "1"}
		item.Due = table.Key{Partition: "due", Sort: "2"}
		item.Search = "café"
		item.Count = 7
		item.Expires = time.Date(2099, 1, 2, 3, 4, 5, 0, time.UTC)
		Must(t, b.Links.Write(t.Context(), table.Put(item, table.Absent)))
		got, err := b.Links.Get(t.Context(), item.Key, table.Consistent)
		Must(t, err)
		if diff := cmp.Diff(item, got); diff != "" {
			t.Error(diff)
		}
		_, err = b.Links.Get(t.Context(), table.Alone("other"), table.Eventual)
		wantError(t, "another key", err, table.ErrNotFound)
		_, err = b.Statistics.Get(t.Context(), item.Key, table.Consistent)
		wantError(t, "another table", err, table.ErrNotFound)
	})
}

// SQLite lets Gets that come together share a statement.
func TestGetsAtOnceEachHaveTheirOwnItemAsItWasLastWritten(t *testing.T) {
	eachTable(t, func(t *testing.T, b Backend) {
		var readers sync.WaitGroup
		for reader := range 30 {
			readers.Go(func() {
				key := table.Alone(strconv.Itoa(reader))
				for turn := range 3 {
					item := table.NewItem(key, fmt.Append(nil, reader, turn))
					if reader%2 == 0 {
						item.Search = "even"
						item.Expires = time.Date(2099, 1, 2, 3, 4, reader, 0, time.UTC)
					}
					wantError(t, "a write", b.Links.Write(t.Context(), table.Put(item, table.AnyVersion)), nil)
					got, err := b.Links.Get(t.Context(), key, table.Consistent)
					if diff := cmp.Diff(item, got); diff != "" || err != nil {
						t.Error(err, diff)
					}
					_, err = b.Links.Get(t.Context(), table.Alone("none"), table.Consistent)
					wantError(t, "a key with no item", err, table.ErrNotFound)
				}
			})
		}
		readers.Wait()
	})
}

func TestConditions(t *testing.T) {
	eachTable(t, func(t *testing.T, b Backend) {
		key := table.Alone("k")
		first := table.NewItem(key, nil)
		second := table.NewItem(key, nil)
		third := table.NewItem(key, nil)
		for _, step := range []struct {
			name  string
			write table.Write
			want  error
		}{
			{"replace what is absent", table.Put(first, "V"), table.ErrConflict},
			{"create", table.Put(first, table.Absent), nil},
			{"the same create again", table.Put(first, table.Absent), nil},
			{"another create", table.Put(second, table.Absent), table.ErrConflict},
			{"replace", table.Put(second, first.Version), nil},
			{"the same replace again", table.Put(second, first.Version), nil},
			{"replace a stale version", table.Put(third, first.Version), table.ErrConflict},
			{"delete a stale version", table.Delete(key, first.Version), table.ErrConflict},
			{"check for absence", table.Check(key, table.Absent), table.ErrConflict},
			{"check the version", table.Check(key, second.Version), nil},
			{"overwrite", table.Put(third, table.AnyVersion), nil},
			{"delete", table.Delete(key, third.Version), nil},
			{"the same delete again", table.Delete(key, third.Version), nil},
			{"a take of what is gone", table.Take(key, third.Version), table.ErrConflict},
			{"a create after the delete", table.Put(third, table.Absent), nil},
			{"a take of another version", table.Take(key, first.Version), table.ErrConflict},
			{"a take", table.Take(key, third.Version), nil},
			{"check what is gone", table.Check(key, table.Absent), nil},
		} {
			wantError(t, step.name, b.Links.Write(t.Context(), step.write), step.want)
		}
	})
}

func TestWritesAreAllOrNothing(t *testing.T) {
	eachTable(t, func(t *testing.T, b Backend) {
		one := table.NewItem(table.Alone("one"), nil)
		two := table.NewItem(table.Alone("two"), nil)
		Must(t, b.Links.Write(t.Context(), table.Put(one, table.Absent)))
		err := b.Links.Write(t.Context(), table.Put(two, table.Absent), table.Delete(one.Key, "stale"))
		wantError(t, "one failing condition", err, table.ErrConflict)
		_, err = b.Links.Get(t.Context(), two.Key, table.Consistent)
		wantError(t, "the other write", err, table.ErrNotFound)
		for range 2 {
			Must(t, b.Links.Write(t.Context(), table.Put(two, table.Absent), table.Delete(one.Key, one.Version)))
		}
		found, err := b.Links.BatchGet(t.Context(), one.Key, two.Key, two.Key)
		Must(t, err)
		if len(found) != 1 || found[two.Key].Version != two.Version {
			t.Errorf("found %v, want only the second item", found)
		}
	})
}

func TestPutsOfNothingButDataAreAllOrNothingToo(t *testing.T) {
	eachTable(t, func(t *testing.T, b Backend) {
		one := table.NewItem(table.Alone("one"), []byte("1"))
		two := table.NewItem(table.Alone("two"), []byte("2"))
		next := table.NewItem(one.Key, []byte("3"))
		Must(t, b.Links.Write(t.Context(), table.Put(one, table.Absent)))
		wantVersions := func(after string, versions ...string) {
			t.Helper()
			found, err := b.Links.BatchGet(t.Context(), one.Key, two.Key)
			Must(t, err)
			if got := []string{found[one.Key].Version, found[two.Key].Version}; !slices.Equal(got, versions) {
				t.Errorf("after %s, the versions are %q, want %q", after, got, versions)
			}
		}

		wantError(t, "the last fails", b.Links.Write(t.Context(), table.Put(next, one.Version), table.Put(two, "stale")), table.ErrConflict)
		wantError(t, "the first fails", b.Links.Write(t.Context(), table.Put(next, "stale"), table.Put(two, table.Absent)), table.ErrConflict)
		wantVersions("two conflicts", one.Version, table.Absent)
		Must(t, b.Links.Write(t.Context(), table.Put(two, table.Absent), table.Put(one, table.Absent)))
		wantVersions("a new put and a repeated one", one.Version, two.Version)
	})
}

func TestRacingAdditionsStopAtTheLimit(t *testing.T) {
	eachTable(t, func(t *testing.T, b Backend) {
		var group sync.WaitGroup
		var sum atomic.Int64
		for range 40 {
			group.Go(func() {
				count, err := b.Links.Add(t.Context(), table.Addition{Key: table.Alone("n"), Delta: 2, Limit: 21, Expires: time.Now().Add(time.Hour)})
				if err == nil {
					sum.Add(count)
				} else {
					wantError(t, "add", err, table.ErrLimit)
				}
			})
		}
		group.Wait()
		item, err := b.Links.Get(t.Context(), table.Alone("n"), table.Consistent)
		Must(t, err)
		if sum.Load() != 110 || item.Count != 20 || item.Format != table.FirstFormat || item.Expires.IsZero() {
			t.Errorf("results add up to %d, want 2+4+…+20; item %+v", sum.Load(), item)
		}
		_, err = b.Links.Add(t.Context(), table.Addition{Key: table.Alone("new"), Delta: 2, Limit: 1})
		wantError(t, "a first addition past the limit", err, table.ErrLimit)
	})
}

func TestQueryEachGivesARangeOfEveryPartition(t *testing.T) {
	eachTable(t, func(t *testing.T, b Backend) {
		links := b.Links
		var partitions []string
		for i := range 60 {
			partitions = append(partitions, fmt.Sprint("p", i))
		}
		for name := range strings.FieldsSeq("p0:a p0:b1 p0:b2 p0:c p59:b p60:b") {
			partition, sort, _ := strings.Cut(name, ":")
			key := table.Key{Partition: partition, Sort: sort}
			Must(t, links.Write(t.Context(), table.Put(table.NewItem(key, []byte(key.Partition+key.Sort)), table.Absent)))
		}
		for bounds, want := range map[[2]string]string{{"b", "b~"}: "p0b1 p0b2 p59b", {}: "p0a p0b1 p0b2 p0c p59b"} {
			items, err := links.QueryEach(t.Context(), partitions, bounds[0], bounds[1])
			Must(t, err)
			got := lists.Convert(items, func(item table.Item) string { return string(item.Data) })
			if slices.Sort(got); strings.Join(got, " ") != want {
				t.Errorf("%q gives %q, want %q", bounds, got, want)
			}
		}
	})
}

func TestQueriesAndScans(t *testing.T) {
	eachTable(t, func(t *testing.T, b Backend) {
		var keys []table.Key
		for i := range 120 {
			sort := fmt.Sprintf("%03d", i)
			item := table.NewItem(table.Key{Partition: "p", Sort: sort}, nil)
			item.Listing = table.Key{Partition: "p", Sort: sort}
			item.Due = table.Key{Partition: "p", Sort: sort}
			item.Search = "s"
			Must(t, b.Links.Write(t.Context(), table.Put(item, table.Absent)))
			keys = append(keys, item.Key)
		}

		Must(t, b.Links.Write(t.Context(), table.Put(table.NewItem(table.Alone("other"), nil), table.Absent)))
		for _, index := range []table.Index{table.Primary, table.ListingIndex, table.DueIndex} {
			for want, query := range map[string]table.Query{
				"000 001":     {Limit: 2},
				"119 118":     {Limit: 2, Descending: true},
				"010 011 012": {From: "010", To: "012", Limit: 9},
				"012 013":     {From: "010", After: "011", Limit: 2},
				"001 000":     {After: "002", Descending: true, Limit: 5},
				"":            {To: "005", After: "007", Limit: 5},
			} {
				query.Index, query.Partition = index, "p"
				items, err := b.Links.Query(t.Context(), query)
				Must(t, err)
				var got []string
				for _, item := range items {
					got = append(got, item.Sort)
					if index == table.ListingIndex && item.Search != "s" {
						t.Errorf("the listing lacks the search text: %+v", item)
					}
				}
				if strings.Join(got, " ") != want {
					t.Errorf("%+v = %v, want %s", query, got, want)
				}
			}
		}

		found, err := b.Links.BatchGet(t.Context(), keys...)
		Must(t, err)
		scanned := 0
		for after := (table.Key{}); scanned == 0 || after != (table.Key{}); {
			var items []table.Item
			items, after, err = b.Links.Scan(t.Context(), after, 50)
			Must(t, err)
			scanned += len(items)
		}
		if len(found) != 120 || scanned != 121 {
			t.Errorf("batch read %d of 120, scanned %d of 121", len(found), scanned)
		}
	})
}

func TestStreamDeliversInOrderUntilHandled(t *testing.T) {
	Each(t, func(t *testing.T, b Backend) {
		want := strings.Fields("a b c d e f g h i j k l")
		for _, data := range want {
			Must(t, b.Clicks.Publish(t.Context(), "producer", []byte(data)))
		}
		failure := errors.New("not now")
		wantError(t, "a failing handler", b.Deliver(t.Context(), func(context.Context, stream.Batch) error { return failure }), failure)

		var got []string
		var last stream.Sequence
		for range 2 {
			Must(t, b.Deliver(t.Context(), func(_ context.Context, batch stream.Batch) error {
				for _, record := range batch.Records {
					if !record.Sequence.After(last) || batch.Shard == "" || time.Since(record.Arrived).Abs() > time.Hour {
						t.Errorf("record %+v of shard %q follows %s", record, batch.Shard, last)
					}
					got = append(got, string(record.Data))
					last = record.Sequence
				}
				return nil
			}))
		}
		if !slices.Equal(got, want) {
			t.Errorf("delivered %v, want %v", got, want)
		}
	})
}

func TestSQLiteRefusesWhatDynamoDBWould(t *testing.T) {
	put := func(count, bytes int, partition func(int) string) (writes []table.Write) {
		for i := range count {
			writes = append(writes, table.Put(table.NewItem(table.Alone(partition(i)), make([]byte, bytes)), table.AnyVersion))
		}
		return writes
	}
	links := SQLite(t).Links
	Must(t, links.Write(t.Context(), put(100, 1, strconv.Itoa)...))
	for name, writes := range map[string][]table.Write{
		"101 items":      put(101, 1, strconv.Itoa),
		"a large item":   put(1, 400<<10, strconv.Itoa),
		"5 MB":           put(50, 100<<10, strconv.Itoa),
		"one item twice": put(2, 1, func(int) string { return "same" }),
		"a long key":     put(1, 1, func(int) string { return strings.Repeat("k", 2049) }),
	} {
		if links.Write(t.Context(), writes...) == nil {
			t.Errorf("%s went in", name)
		}
	}
}

func TestObjectsKeepTheContract(t *testing.T) {
	t.Run("memory", func(t *testing.T) { checkObjects(t, NewObjects()) })
	Each(t, func(t *testing.T, backend Backend) { checkObjects(t, backend.Objects) })
}

func checkObjects(t *testing.T, store object.Store) {
	ctx := t.Context()
	put := func(key, data, expected string) object.Info {
		t.Helper()
		stored, err := store.Put(ctx, key, []byte(data), expected)
		Must(t, err)
		return stored
	}
	wantConflict := func(what string, err error) {
		t.Helper()
		if !errors.Is(err, table.ErrConflict) {
			t.Errorf("%s: %v", what, err)
		}
	}
	wantListed := func(prefix string, wanted ...object.Info) {
		t.Helper()
		if listed, err := store.List(ctx, prefix); err != nil || !slices.Equal(listed, wanted) {
			t.Errorf("%s has %v, want %v: %v", prefix, listed, wanted, err)
		}
	}
	const key = "clicks/month=2031-05/A-1"
	wantListed("clicks/month=2031-05/")
	second, first := put("clicks/month=2031-05/A-2", "", object.Absent), put(key, "0123456789", object.Absent)
	other, _ := put("clicks/month=2031-05/B-1", "b", object.Absent), put("clicks/month=2031-04/A-1", "c", object.Absent)
	wantListed("clicks/month=2031-05/A-", first, second)
	wantListed("clicks/month=2031-05/", first, second, other)
	wantListed("clicks/")
	if folders, err := store.Folders(ctx, "clicks/"); err != nil || !slices.Equal(folders, []string{"month=2031-04", "month=2031-05"}) {
		t.Errorf("the folders are %v: %v", folders, err)
	}
	for wanted, offset := range map[string]int64{"0123456789": 0, "345": 3, "9": 9, "": 10} {
		data := make([]byte, len(wanted))
		if err := store.Read(ctx, first, offset, data); err != nil || string(data) != wanted {
			t.Errorf("read %q, want %q: %v", data, wanted, err)
		}
	}

	_, err := store.Put(ctx, key, []byte("new"), object.Absent)
	wantConflict("a second create", err)
	replaced := put(key, "9876543210", first.Version) // It is as long, and as good as no later.
	_, err = store.Put(ctx, key, []byte("late"), first.Version)
	wantConflict("a put at an old version", err)
	_, err = object.ReadFrom(ctx, store, first, 0)
	wantConflict("a read of an old version", err)

	var wins atomic.Int64
	var rivals sync.WaitGroup
	for rival := range 8 {
		rivals.Go(func() {
			if _, err := store.Put(ctx, key, []byte{byte(rival)}, replaced.Version); err == nil {
				wins.Add(1)
			}
		})
	}
	if rivals.Wait(); wins.Load() != 1 {
		t.Errorf("%d rivals have won", wins.Load())
	}

	Must(t, errors.Join(store.Delete(ctx, other.Key), store.Delete(ctx, other.Key)))
	wantListed("clicks/month=2031-05/B")
	_, err = object.ReadFrom(ctx, store, other, 0)
	wantConflict("a read of a deleted object", err)
	_, err = store.Put(ctx, other.Key, []byte("back"), other.Version)
	wantConflict("a put over a deleted object", err)
}
