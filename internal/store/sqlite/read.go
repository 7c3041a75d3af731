package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"hoplink/internal/store/table"
)

// Get implements table.Table.
func (t *Table) Get(ctx context.Context, key table.Key, _ table.Consistency) (table.Item, error) {
	if err := ctx.Err(); err != nil {
		return table.Item{}, err
	}
	item, err := scanItem(t.get.QueryRow(key.Partition, key.Sort).Scan)
	if errors.Is(err, sql.ErrNoRows) {
		return table.Item{}, table.ErrNotFound
	}
	if err != nil {
		return table.Item{}, fmt.Errorf("read item %.80q of table %s: %w", key, t.name, err)
	}
	return item, nil
}

// BatchGet implements table.Table. One statement reads many keys, since beginning a read costs more than finding an item.
func (t *Table) BatchGet(ctx context.Context, keys ...table.Key) (map[table.Key]table.Item, error) {
	found := make(map[table.Key]table.Item, len(keys))
	for some := range slices.Chunk(keys, keysPerRead) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		args := make([]any, 2*keysPerRead) // Those that stay nil match nothing.
		for i, key := range some {
			args[2*i] = key.Partition
			args[2*i+1] = key.Sort
		}
		items, err := scanItems(t.getMany.Query(args...))
		if err != nil {
			return nil, fmt.Errorf("read item %.80q and %d more of table %s: %w", some[0], len(some)-1, t.name, err)
		}
		for _, item := range items {
			found[item.Key] = item
		}
	}
	return found, nil
}

// Query implements table.Table. An index gives only the columns that DynamoDB projects into it.
func (t *Table) Query(ctx context.Context, query table.Query) ([]table.Item, error) {
	selected := columns
	partition, sort := "pk", "sk"
	switch query.Index {
	case table.ListingIndex:
		selected = listingColumns
		partition, sort = "listing_pk", "listing_sk"
	case table.DueIndex:
		selected = dueColumns
		partition, sort = "due_pk", "due_sk"
	case table.Primary:
	}
	order := "ASC"
	if query.Descending {
		order = "DESC"
	}
	statement := fmt.Sprintf(
		"SELECT %s FROM %s WHERE %[3]s = ? AND %[3]s != '' AND %[4]s BETWEEN ? AND ? AND %[4]s != ? ORDER BY %[4]s %[5]s LIMIT ?",
		selected, t.name, partition, sort, order)

	from, to := query.Bounds()
	items, err := t.selectItems(ctx, statement, query.Partition, from, to, query.After, query.Limit)
	if err != nil {
		return nil, fmt.Errorf("query partition %.80q of table %s: %w", query.Partition, t.name, err)
	}
	return items, nil
}

// Scan implements table.Table.
func (t *Table) Scan(ctx context.Context, after table.Key, limit int) ([]table.Item, table.Key, error) {
	statement := "SELECT " + columns + " FROM " + t.name + " WHERE (pk, sk) > (?, ?) ORDER BY pk, sk LIMIT ?"
	items, err := t.selectItems(ctx, statement, after.Partition, after.Sort, limit)
	if err != nil {
		return nil, table.Key{}, fmt.Errorf("scan table %s after item %.80q: %w", t.name, after, err)
	}
	if len(items) < limit {
		return items, table.Key{}, nil
	}
	return items, items[len(items)-1].Key, nil
}

func (t *Table) selectItems(ctx context.Context, query string, args ...any) ([]table.Item, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return scanItems(t.db.reader.Query(query, args...))
}

// scanItems takes the results of a query.
func scanItems(rows *sql.Rows, queryErr error) (items []table.Item, _ error) {
	if queryErr != nil {
		return nil, queryErr
	}
	defer rows.Close()
	for rows.Next() {
		item, err := scanItem(rows.Scan)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, rows.Err()
}

func scanItem(scan func(...any) error) (item table.Item, err error) {
	var expires int64
	err = scan(&item.Partition, &item.Sort, &item.Version, &item.Format, &item.Data, &item.Count,
		&item.Listing.Partition, &item.Listing.Sort, &item.Search, &item.Due.Partition, &item.Due.Sort, &expires)
	if expires != 0 {
		item.Expires = time.Unix(expires, 0).UTC()
	}
	return item, err
}
