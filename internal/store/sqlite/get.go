package sqlite

import (
	"context"
	"database/sql/driver"
	"fmt"
	"slices"

	"hoplink/internal/store/table"
)

// Get implements table.Table.
func (t *Table) Get(ctx context.Context, key table.Key, _ table.Consistency) (table.Item, error) {
	if err := ctx.Err(); err != nil {
		return table.Item{}, err
	}
	item, err := t.gets.get(key)
	if err != nil {
		return table.Item{}, fmt.Errorf("read item %.80q of table %s: %w", key, t.name, err)
	}
	if item.Key == (table.Key{}) {
		return table.Item{}, table.ErrNotFound
	}
	return item, nil
}

// BatchGet implements table.Table.
func (t *Table) BatchGet(ctx context.Context, keys ...table.Key) (map[table.Key]table.Item, error) {
	return t.readInto(ctx, make(map[table.Key]table.Item, len(keys)), keys)
}

// readInto adds the keys' items to those that have been found.
func (t *Table) readInto(ctx context.Context, found map[table.Key]table.Item, keys []table.Key) (map[table.Key]table.Item, error) {
	for some := range slices.Chunk(keys, keysPerRead) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		items, err := t.readKeys(some)
		if err != nil {
			return nil, fmt.Errorf("read item %.80q and %d more of table %s: %w", some[0], len(some)-1, t.name, err)
		}
		for _, item := range items {
			if item.Key != (table.Key{}) {
				found[item.Key] = item
			}
		}
	}
	return found, nil
}

// readKeys returns an item for each key, which is zero if there is none. One statement reads up to keysPerRead,
// since beginning a read costs more than finding an item.
func (t *Table) readKeys(keys []table.Key) ([]table.Item, error) {
	args := make([]driver.Value, 0, 2*len(keys))
	for _, key := range keys {
		args = append(args, key.Partition, key.Sort)
	}
	items := make([]table.Item, len(keys))
	err := t.db.readers.query(t.selectKeys[len(keys)-1], args, func(found row) {
		place := found.number(afterValues)
		items[place] = found.item(keys[place])
	})
	if err != nil {
		return nil, err
	}
	return items, nil
}
