package table

import (
	"context"
	"iter"
	"slices"

	"golang.org/x/sync/errgroup"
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

// QueryOneByOne is QueryEach for a table that has no better way than a query for each partition. So many are under way at once.
func QueryOneByOne(ctx context.Context, t Table, atOnce int, partitions []string, from, to string) ([]Item, error) {
	found := make([][]Item, len(partitions))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for i, partition := range partitions {
		group.Go(func() error {
			for item, err := range All(ctx, t, Query{Partition: partition, From: from, To: to}) {
				if err != nil {
					return err
				}
				found[i] = append(found[i], item)
			}
			return nil
		})
	}
	err := group.Wait()
	return slices.Concat(found...), err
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
	return DeleteFound(ctx, t, Query{Partition: partition, Limit: 100})
}

// DeleteFound removes every item that a query finds.
func DeleteFound(ctx context.Context, t Table, query Query) error {
	for item, err := range All(ctx, t, query) {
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
