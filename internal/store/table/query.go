package table

import (
	"context"
	"iter"
)

// All yields every item of the query, reading query.Limit at a time.
func All(ctx context.Context, t Table, query Query) iter.Seq2[Item, error] {
	if query.Limit == 0 {
		query.Limit = 1000
	}
	return func(yield func(Item, error) bool) {
		for {
			items, err := t.Query(ctx, query)
			if err != nil {
				yield(Item{}, err)
				return
			}
			for _, item := range items {
				if !yield(item, nil) {
					return
				}
			}
			if len(items) < query.Limit {
				return
			}
			query.After = items[len(items)-1].SortKey(query.Index)
		}
	}
}

// Everything yields every item of the table, in no particular order.
func Everything(ctx context.Context, t Table) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		for after := (Key{}); ; {
			items, next, err := t.Scan(ctx, after, 1000)
			if err != nil {
				yield(Item{}, err)
				return
			}
			for _, item := range items {
				if !yield(item, nil) {
					return
				}
			}
			if after = next; after == (Key{}) {
				return
			}
		}
	}
}

// DeleteAll empties a partition.
func DeleteAll(ctx context.Context, t Table, partition string) error {
	for item, err := range All(ctx, t, Query{Partition: partition, Limit: 100}) {
		if err != nil {
			return err
		}
		if err := t.Write(ctx, Delete(item.Key, AnyVersion)); err != nil {
			return err
		}
	}
	return nil
}

// Each yields items that have been read already, for code that takes those of All.
func Each(items []Item) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		for _, item := range items {
			if !yield(item, nil) {
				return
			}
		}
	}
}
