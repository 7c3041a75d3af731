package sqlite

import (
	"context"
	"slices"
	"strings"

	"hoplink/internal/store/table"
)

// Each read looks at the held items before the file. An item is let go only once the file has it, so none can be missed.

// Get implements table.Table.
func (t *HoldingTable) Get(ctx context.Context, key table.Key, read table.Consistency) (table.Item, error) {
	if item, isHeld := t.held.get(key); isHeld {
		return item, nil
	}
	return t.file.Get(ctx, key, read)
}

// BatchGet implements table.Table.
func (t *HoldingTable) BatchGet(ctx context.Context, keys ...table.Key) (map[table.Key]table.Item, error) {
	found := make(map[table.Key]table.Item, len(keys))
	others := make([]table.Key, 0, len(keys))
	for _, key := range keys {
		if item, isHeld := t.held.get(key); isHeld {
			found[key] = item
		} else {
			others = append(others, key)
		}
	}
	return t.file.readInto(ctx, found, others)
}

// Query implements table.Table. No held item is in an index.
func (t *HoldingTable) Query(ctx context.Context, query table.Query) ([]table.Item, error) {
	if query.Index != table.Primary {
		return t.file.Query(ctx, query)
	}
	newer := t.held.query(query)
	stored, err := t.file.Query(ctx, query)
	if err != nil || len(newer) == 0 {
		return stored, err
	}

	// Of two items with one key, the held one stays first and is kept.
	items := slices.Concat(newer, stored)
	slices.SortStableFunc(items, func(a, b table.Item) int { return strings.Compare(a.Sort, b.Sort) })
	items = slices.CompactFunc(items, func(a, b table.Item) bool { return a.Sort == b.Sort })
	if query.Descending {
		slices.Reverse(items)
	}
	return items[:min(len(items), query.Limit)], nil
}

// Scan implements table.Table. It is rare, so it has the held items stored first.
func (t *HoldingTable) Scan(ctx context.Context, after table.Key, limit int) ([]table.Item, table.Key, error) {
	if err := t.store(ctx); err != nil {
		return nil, table.Key{}, err
	}
	return t.file.Scan(ctx, after, limit)
}
