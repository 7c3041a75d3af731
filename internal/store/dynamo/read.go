package dynamo

import (
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"hoplink/internal/store/table"
)

const maxBatchKeys = 100

// Get implements table.Table.
func (t *Table) Get(ctx context.Context, key table.Key, read table.Consistency) (table.Item, error) {
	out, err := t.client.GetItem(ctx, &dynamodb.GetItemInput{
		TableName:      &t.name,
		Key:            keyAttributes(key),
		ConsistentRead: new(bool(read)),
	})
	if err != nil {
		return table.Item{}, fmt.Errorf("read item %.80q of table %s: %w", key, t.name, err)
	}
	if len(out.Item) == 0 {
		return table.Item{}, table.ErrNotFound
	}
	return readItem(out.Item), nil
}

// BatchGet implements table.Table.
func (t *Table) BatchGet(ctx context.Context, keys ...table.Key) (map[table.Key]table.Item, error) {
	var wanted []attributes
	seen := make(map[table.Key]bool, len(keys))
	for _, key := range keys {
		if !seen[key] { // DynamoDB refuses a batch that names a key twice.
			seen[key] = true
			wanted = append(wanted, keyAttributes(key))
		}
	}

	found := make(map[table.Key]table.Item, len(keys))
	for chunk := range slices.Chunk(wanted, maxBatchKeys) {
		if err := t.readChunk(ctx, chunk, found); err != nil {
			return nil, fmt.Errorf("read %d items of table %s, starting with %.80q: %w", len(wanted), t.name, keys[0], err)
		}
	}
	return found, nil
}

// readChunk adds the items to found, and asks again for the keys that DynamoDB leaves unprocessed.
func (t *Table) readChunk(ctx context.Context, pending []attributes, found map[table.Key]table.Item) error {
	for attempt := 0; len(pending) > 0; attempt++ {
		if err := backOff(ctx, attempt); err != nil {
			return fmt.Errorf("read %d unprocessed keys: %w", len(pending), err)
		}
		out, err := t.client.BatchGetItem(ctx, &dynamodb.BatchGetItemInput{
			RequestItems: map[string]types.KeysAndAttributes{t.name: {Keys: pending, ConsistentRead: new(true)}},
		})
		if err != nil {
			return err
		}
		for _, stored := range out.Responses[t.name] {
			item := readItem(stored)
			found[item.Key] = item
		}
		pending = out.UnprocessedKeys[t.name].Keys
	}
	return nil
}

// Query implements table.Table.
func (t *Table) Query(ctx context.Context, query table.Query) ([]table.Item, error) {
	from, to := query.Bounds()
	if from > to {
		return nil, nil
	}
	input := t.queryInput(query, from, to)

	var items []table.Item
	for {
		input.Limit = new(int32(query.Limit - len(items) + 1)) // One more, for the item at After.
		out, err := t.client.Query(ctx, input)
		if err != nil {
			return nil, fmt.Errorf("query partition %.80q of table %s: %w", query.Partition, t.name, err)
		}
		for _, stored := range out.Items {
			if item := readItem(stored); item.SortKey(query.Index) != query.After {
				items = append(items, item)
			}
		}
		if len(items) >= query.Limit {
			return items[:query.Limit], nil
		}
		if len(out.LastEvaluatedKey) == 0 {
			return items, nil
		}
		input.ExclusiveStartKey = out.LastEvaluatedKey
	}
}

func (t *Table) queryInput(query table.Query, from, to string) *dynamodb.QueryInput {
	input := &dynamodb.QueryInput{
		TableName:                 &t.name,
		ScanIndexForward:          new(!query.Descending),
		ExpressionAttributeValues: attributes{":p": text(query.Partition), ":from": text(from), ":to": text(to)},
	}
	partition, sort := AttrPartition, AttrSort
	switch query.Index {
	case table.ListingIndex:
		input.IndexName = new(string(query.Index))
		partition, sort = AttrListingPartition, AttrListingSort
	case table.DueIndex:
		input.IndexName = new(string(query.Index))
		partition, sort = AttrDuePartition, AttrDueSort
	case table.Primary:
		input.ConsistentRead = new(true)
	}
	input.KeyConditionExpression = new(partition + " = :p AND " + sort + " BETWEEN :from AND :to")
	return input
}

// Scan implements table.Table.
func (t *Table) Scan(ctx context.Context, after table.Key, limit int) ([]table.Item, table.Key, error) {
	input := &dynamodb.ScanInput{TableName: &t.name, Limit: new(int32(limit))}
	if after != (table.Key{}) {
		input.ExclusiveStartKey = keyAttributes(after)
	}
	out, err := t.client.Scan(ctx, input)
	if err != nil {
		return nil, table.Key{}, fmt.Errorf("scan table %s after item %.80q: %w", t.name, after, err)
	}
	items := make([]table.Item, len(out.Items))
	for i, stored := range out.Items {
		items[i] = readItem(stored)
	}
	return items, readKey(out.LastEvaluatedKey, AttrPartition, AttrSort), nil
}

// QueryEach implements table.Table.
func (t *Table) QueryEach(ctx context.Context, partitions []string, from, to string) ([]table.Item, error) {
	const atOnce = 25
	return table.QueryOneByOne(ctx, t, atOnce, partitions, from, to)
}
