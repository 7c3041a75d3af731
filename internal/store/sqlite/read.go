package sqlite

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"time"

	"hoplink/internal/base/lists"
	"hoplink/internal/store/table"
)

// columns are those of an item.
const columns = "pk, sk, version, format, data, count, listing_pk, listing_sk, search, due_pk, due_sk, expires"

// keysPerRead is how many keys share a statement, since beginning a read costs more than finding an item.
const keysPerRead = 50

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
	selected, partition, sort, read := columns, "pk", "sk", scanItem
	switch query.Index {
	case table.ListingIndex:
		selected, partition, sort = "pk, sk, listing_sk, search", "listing_pk", "listing_sk"
		read = func(row *sql.Rows, item *table.Item) error {
			item.Listing.Partition = query.Partition
			return row.Scan(&item.Partition, &item.Sort, &item.Listing.Sort, &item.Search)
		}
	case table.DueIndex:
		selected, partition, sort = "pk, sk, due_sk", "due_pk", "due_sk"
		read = func(row *sql.Rows, item *table.Item) error {
			item.Due.Partition = query.Partition
			return row.Scan(&item.Partition, &item.Sort, &item.Due.Sort)
		}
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
	items, err := t.selectWith(ctx, read, statement, query.Partition, from, to, query.After, query.Limit)
	if err != nil {
		return nil, fmt.Errorf("query partition %.80q of table %s: %w", query.Partition, t.name, err)
	}
	return items, nil
}

// QueryEach implements table.Table.
func (t *Table) QueryEach(ctx context.Context, partitions []string, from, to string) (found []table.Item, err error) {
	from, to = table.Query{From: from, To: to}.Bounds()
	for some := range slices.Chunk(partitions, keysPerRead) {
		args := append(lists.Convert(some, func(partition string) any { return partition }), from, to)
		statement := "SELECT " + columns + " FROM (VALUES (?)" + strings.Repeat(", (?)", len(some)-1) + ")" +
			" CROSS JOIN " + t.name + " ON pk = column1 AND sk BETWEEN ? AND ?"
		items, err := t.selectItems(ctx, statement, args...)
		if err != nil {
			return nil, fmt.Errorf("query partition %.80q and %d more of table %s: %w", some[0], len(some)-1, t.name, err)
		}
		found = append(found, items...)
	}
	return found, nil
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
	return t.selectWith(ctx, scanItem, query, args...)
}

func (t *Table) selectWith(
	ctx context.Context, read func(*sql.Rows, *table.Item) error, query string, args ...any,
) (items []table.Item, err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	err = t.db.readers.query(query, args, func(row *sql.Rows) error {
		if len(items) == cap(items) { // Items are large, and append would copy a long list of them many times.
			items = slices.Grow(items, 3*len(items))
		}
		items = append(items, table.Item{})
		return read(row, &items[len(items)-1])
	})
	return items, err
}

func scanItem(row *sql.Rows, item *table.Item) error {
	var format, expires int64
	err := row.Scan(&item.Partition, &item.Sort, &item.Version, &format, &item.Data, &item.Count,
		&item.Listing.Partition, &item.Listing.Sort, &item.Search, &item.Due.Partition, &item.Due.Sort, &expires)
	item.Format = int(format)
	if expires != 0 {
		item.Expires = time.Unix(expires, 0).UTC()
	}
	return err
}
