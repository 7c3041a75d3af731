package storetest

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"hoplink/internal/store/table"
)

// Memory is a table in memory, for tests that need millions of calls. Every read is consistent.
type Memory struct {
	// OnChange, if it is set, is told of each item that is stored or removed.
	OnChange func(item table.Item, exists bool)

	mu    sync.Mutex
	items map[table.Key]table.Item
	// orders holds the entries of each partition of the table and its indexes, by their sort keys.
	orders map[partition][]entry
}

type partition struct {
	index table.Index
	name  string
}

type entry struct {
	sort string
	key  table.Key
}

func compareEntries(a, b entry) int {
	return cmp.Or(strings.Compare(a.sort, b.sort), compareKeys(a.key, b.key))
}

func compareKeys(a, b table.Key) int {
	return cmp.Or(strings.Compare(a.Partition, b.Partition), strings.Compare(a.Sort, b.Sort))
}

// NewMemory returns an empty table.
func NewMemory() *Memory {
	return &Memory{items: map[table.Key]table.Item{}, orders: map[partition][]entry{}}
}

// Get implements table.Table.
func (m *Memory) Get(_ context.Context, key table.Key, _ table.Consistency) (table.Item, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	item, exists := m.items[key]
	if !exists {
		return item, table.ErrNotFound
	}
	return item, nil
}

// BatchGet implements table.Table.
func (m *Memory) BatchGet(ctx context.Context, keys ...table.Key) (map[table.Key]table.Item, error) {
	found := make(map[table.Key]table.Item, len(keys))
	for _, key := range keys {
		if item, err := m.Get(ctx, key, table.Consistent); err == nil {
			found[key] = item
		}
	}
	return found, nil
}

// Write implements table.Table.
func (m *Memory) Write(_ context.Context, writes ...table.Write) error {
	if err := table.CheckLimits(writes); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, write := range writes {
		if stored, exists := m.items[write.Item.Key]; !write.IsAllowedOn(stored.Version, exists) {
			return table.ErrConflict
		}
	}
	for _, write := range writes {
		if write.Action != table.ActionCheck {
			m.set(write.Item, write.Action == table.ActionPut)
		}
	}
	return nil
}

// Add implements table.Table.
func (m *Memory) Add(_ context.Context, add table.Addition) (int64, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	item, exists := m.items[add.Key]
	if !exists {
		item = table.Item{Key: add.Key, Format: table.FirstFormat}
	}
	item.Count += add.Delta
	if add.Limit > 0 && item.Count > add.Limit {
		return 0, table.ErrLimit
	}
	item.Expires = cmp.Or(add.Expires, item.Expires)
	m.set(item, true)
	return item.Count, nil
}

// Set stores or removes an item on no condition. It can be another table's OnChange.
func (m *Memory) Set(item table.Item, exists bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.set(item, exists)
}

func (m *Memory) set(item table.Item, exists bool) {
	if old, existed := m.items[item.Key]; existed {
		m.reorder(old, func(entries []entry, at int, _ entry) []entry { return slices.Delete(entries, at, at+1) })
		delete(m.items, item.Key)
	}
	if exists {
		m.reorder(item, func(entries []entry, at int, own entry) []entry { return slices.Insert(entries, at, own) })
		m.items[item.Key] = item
	}
	if m.OnChange != nil {
		m.OnChange(item, exists)
	}
}

// reorder changes each list of entries in which an item has a place.
func (m *Memory) reorder(item table.Item, change func(entries []entry, at int, own entry) []entry) {
	in := func(index table.Index, place table.Key) {
		if place.Partition == "" {
			return
		}
		list := partition{index, place.Partition}
		own := entry{place.Sort, item.Key}
		at, _ := slices.BinarySearchFunc(m.orders[list], own, compareEntries)
		m.orders[list] = change(m.orders[list], at, own)
	}
	in(table.Primary, item.Key)
	in(table.ListingIndex, item.Listing)
	in(table.DueIndex, item.Due)
}

// Query implements table.Table.
func (m *Memory) Query(_ context.Context, query table.Query) (items []table.Item, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	from, to := query.Bounds()
	entries := m.orders[partition{query.Index, query.Partition}]
	bySort := func(e entry, sort string) int { return strings.Compare(e.sort, sort) }
	start, _ := slices.BinarySearchFunc(entries, from, bySort)
	end, _ := slices.BinarySearchFunc(entries, to+"\x00", bySort)
	inOrder := slices.All[[]entry]
	if query.Descending {
		inOrder = slices.Backward
	}
	for _, next := range inOrder(entries[start:max(start, end)]) {
		if len(items) == query.Limit {
			break
		}
		if next.sort != query.After {
			items = append(items, project(m.items[next.key], query.Index))
		}
	}
	return items, nil
}

func project(item table.Item, index table.Index) table.Item {
	switch index {
	case table.ListingIndex:
		return table.Item{Key: item.Key, Listing: item.Listing, Search: item.Search}
	case table.DueIndex:
		return table.Item{Key: item.Key, Due: item.Due}
	default:
		return item
	}
}

// Scan implements table.Table.
func (m *Memory) Scan(_ context.Context, after table.Key, limit int) (items []table.Item, next table.Key, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, key := range slices.SortedFunc(maps.Keys(m.items), compareKeys) {
		if compareKeys(key, after) <= 0 {
			continue
		}
		items = append(items, m.items[key])
		if len(items) == limit {
			return items, key, nil
		}
	}
	return items, table.Key{}, nil
}

// Scrub implements table.Table. Nothing stays behind in memory.
func (*Memory) Scrub(context.Context) error { return nil }

// QueryEach implements table.Table.
func (m *Memory) QueryEach(ctx context.Context, partitions []string, from, to string) ([]table.Item, error) {
	return table.QueryOneByOne(ctx, m, 1, partitions, from, to)
}
