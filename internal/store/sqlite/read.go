package sqlite

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"time"

	"hoplink/internal/store/table"
)

// The columns of an item. An index has constants in place of those that DynamoDB does not project into it.
const (
	columns        = "pk, sk, version, format, data, count, listing_pk, listing_sk, search, due_pk, due_sk, expires"
	listingColumns = "pk, sk, '', 0, NULL, 0, listing_pk, listing_sk, search, '', '', 0"
	dueColumns     = "pk, sk, '', 0, NULL, 0, '', '', '', due_pk, due_sk, 0"
)

// keysPerRead is how many keys share a statement, since beginning a read costs more than finding an item.
const keysPerRead = 20

// Get implements table.Table.
func (t *Table) Get(ctx context.Context, key table.Key, _ table.Consistency) (table.Item, error) {
	items, err := t.selectItems(ctx, t.selectOne, key.Partition, key.Sort)
	if err != nil {
		return table.Item{}, fmt.Errorf("read item %.80q of table %s: %w", key, t.name, err)
	}
	if len(items) == 0 {
		return table.Item{}, table.ErrNotFound
	}
	return items[0], nil
}

// BatchGet implements table.Table.
func (t *Table) BatchGet(ctx context.Context, keys ...table.Key) (map[table.Key]table.Item, error) {
	found := make(map[table.Key]table.Item, len(keys))
	for some := range slices.Chunk(keys, keysPerRead) {
		args := make([]any, 0, 2*len(some))
		for _, key := range some {
			args = append(args, key.Partition, key.Sort)
		}
		statement := "SELECT " + columns + " FROM (VALUES (?, ?)" + strings.Repeat(", (?, ?)", len(some)-1) + ")" +
			" CROSS JOIN " + t.name + " ON pk = column1 AND sk = column2"
		items, err := t.selectItems(ctx, statement, args...)
		if err != nil {
			return nil, fmt.Errorf("read item %.80q and %d more of table %s: %w", some[0], len(some)-1, t.name, err)
		}
		for _, item := range items {
			found[item.Key] = item
		}
	}
	return found, nil
}

// Query implements table.Table.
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

func (t *Table) selectItems(ctx context.Context, query string, args ...any) (items []table.Item, err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	err = t.db.readers.query(query, args, func(row *sql.Rows) error {
		items = append(items, table.Item{})
		item := &items[len(items)-1]
		var format, expires int64
		err := row.Scan(&item.Partition, &item.Sort, &item.Version, &format, &item.Data, &item.Count,
			&item.Listing.Partition, &item.Listing.Sort, &item.Search, &item.Due.Partition, &item.Due.Sort, &expires)
		item.Format = int(format)
		if expires != 0 {
			item.Expires = time.Unix(expires, 0).UTC()
		}
		return err
	})
	return items, err
}
