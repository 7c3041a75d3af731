package storetest

import (
	"context"
	"sync"

	"hoplink/internal/store/table"
)

// Usage is what some work cost a table, with units by DynamoDB's billing rules.
type Usage struct {
	Calls, Writes         int
	ReadUnits, WriteUnits float64
}

// Watched is a table whose calls are counted, and can be made to fail.
type Watched struct {
	table.Table

	mu        sync.Mutex
	usage     Usage
	intercept func(isWrite bool, call func() error) error
}

// Watch replaces a table with a watched one.
func Watch(t *table.Table) *Watched {
	watched := &Watched{Table: *t}
	*t = watched
	return watched
}

// Intercept has a function decide whether each call is made and what it returns. Nil ends that.
func (w *Watched) Intercept(intercept func(isWrite bool, call func() error) error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.intercept = intercept
}

// Take returns the usage since it was last taken.
func (w *Watched) Take() (usage Usage) {
	w.mu.Lock()
	defer w.mu.Unlock()
	usage = w.usage
	w.usage = Usage{}
	return usage
}

func (w *Watched) run(isWrite bool, call func() (units float64, err error)) error {
	w.mu.Lock()
	intercept := w.intercept
	w.mu.Unlock()
	counted := func() error {
		units, err := call()
		w.mu.Lock()
		defer w.mu.Unlock()
		w.usage.Calls++
		if isWrite {
			w.usage.Writes++
			w.usage.WriteUnits += units
		} else {
			w.usage.ReadUnits += units
		}
		return err
	}
	if intercept == nil {
		return counted()
	}
	return intercept(isWrite, counted)
}

func units(bytes, unit int) float64 { return float64(max(1, (bytes+unit-1)/unit)) }

func readUnits(read table.Consistency, items ...table.Item) float64 {
	bytes := 0
	for _, item := range items {
		bytes += item.Size()
	}
	if read == table.Eventual {
		return units(bytes, 4096) / 2
	}
	return units(bytes, 4096)
}

// Get implements table.Table.
func (w *Watched) Get(ctx context.Context, key table.Key, read table.Consistency) (item table.Item, err error) {
	err = w.run(false, func() (_ float64, err error) {
		item, err = w.Table.Get(ctx, key, read)
		return readUnits(read, item), err
	})
	return item, err
}

// BatchGet implements table.Table.
func (w *Watched) BatchGet(ctx context.Context, keys ...table.Key) (items map[table.Key]table.Item, err error) {
	err = w.run(false, func() (total float64, err error) {
		items, err = w.Table.BatchGet(ctx, keys...)
		for _, key := range keys {
			total += readUnits(table.Consistent, items[key])
		}
		return total, err
	})
	return items, err
}

// Query implements table.Table.
func (w *Watched) Query(ctx context.Context, query table.Query) (items []table.Item, err error) {
	err = w.run(false, func() (_ float64, err error) {
		items, err = w.Table.Query(ctx, query)
		return readUnits(query.Index == table.Primary, items...), err
	})
	return items, err
}

// QueryEach implements table.Table as DynamoDB serves and bills it.
func (w *Watched) QueryEach(ctx context.Context, partitions []string, from, to string) ([]table.Item, error) {
	return table.QueryOneByOne(ctx, w, 25, partitions, from, to)
}

// Scan implements table.Table.
func (w *Watched) Scan(ctx context.Context, after table.Key, limit int) (items []table.Item, next table.Key, err error) {
	err = w.run(false, func() (_ float64, err error) {
		items, next, err = w.Table.Scan(ctx, after, limit)
		return readUnits(table.Eventual, items...), err
	})
	return items, next, err
}

// Add implements table.Table.
func (w *Watched) Add(ctx context.Context, add table.Addition) (count int64, err error) {
	err = w.run(true, func() (_ float64, err error) {
		count, err = w.Table.Add(ctx, add)
		return 1, err
	})
	return count, err
}

// Write implements table.Table. A write is billed by the larger of the old and the new item, twice in a
// transaction, and once more for each index entry that it removes, adds or changes.
func (w *Watched) Write(ctx context.Context, writes ...table.Write) error {
	return w.run(true, func() (total float64, err error) {
		for _, write := range writes {
			old, _ := w.Table.Get(ctx, write.Item.Key, table.Consistent) // An absent item is the zero Item.
			itemUnits := units(max(old.Size(), write.Item.Size()), 1024)
			if len(writes) > 1 {
				itemUnits *= 2
			}
			total += itemUnits
			if write.Action != table.ActionCheck {
				total += indexUnits(old.Listing, write.Item.Listing, old.Search != write.Item.Search)
				total += indexUnits(old.Due, write.Item.Due, false)
			}
		}
		return total, w.Table.Write(ctx, writes...)
	})
}

// indexUnits is what a write costs in one index. An entry that moves to another key is removed and added, which costs two.
func indexUnits(before, after table.Key, projectionChanged bool) float64 {
	var none table.Key
	switch {
	case before == after && !projectionChanged:
		return 0
	case before == after || before == none || after == none:
		return 1
	}
	return 2
}
