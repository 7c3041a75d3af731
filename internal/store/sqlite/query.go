package sqlite

import (
	"context"
	"database/sql/driver"
	"fmt"

	"hoplink/internal/store/table"
)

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
	items, err := t.selectItems(ctx, statement, query.Partition, from, to, query.After, int64(query.Limit))
	if err != nil {
		return nil, fmt.Errorf("query partition %.80q of table %s: %w", query.Partition, t.name, err)
	}
	return items, nil
}

// Scan implements table.Table.
func (t *Table) Scan(ctx context.Context, after table.Key, limit int) ([]table.Item, table.Key, error) {
	statement := "SELECT " + columns + " FROM " + t.name + " WHERE (pk, sk) > (?, ?) ORDER BY pk, sk LIMIT ?"
	items, err := t.selectItems(ctx, statement, after.Partition, after.Sort, int64(limit))
	if err != nil {
		return nil, table.Key{}, fmt.Errorf("scan table %s after item %.80q: %w", t.name, after, err)
	}
	if len(items) < limit {
		return items, table.Key{}, nil
	}
	return items, items[len(items)-1].Key, nil
}

func (t *Table) selectItems(ctx context.Context, query string, args ...driver.Value) (items []table.Item, err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	err = t.db.readers.query(query, args, func(found row) {
		items = append(items, found.item(found.key(afterValues)))
	})
	return items, err
}
