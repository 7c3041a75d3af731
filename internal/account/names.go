package account

import (
	"context"
	"fmt"
	"strings"

	"hoplink/internal/base/named"
	"hoplink/internal/contract"
	"hoplink/internal/store/table"
)

// pageOfNames returns the users or the teams that a query asks for. Its cursor is the name of the last one seen.
// size gives the bytes that a record takes in an answer.
func pageOfNames[Record any](
	ctx context.Context, t table.Table, kind table.RecordKind[Record], partition string, asked contract.AccountQuery, size func(Record) int,
) (records []Record, hasMore bool, err error) {
	const maxPageBytes = 2 << 20
	query := table.Query{Partition: partition}
	if asked.Cursor != "" {
		query.After = nameKey(partition, asked.Cursor).Sort
	}
	wanted := named.Fold(strings.TrimSpace(asked.Text))
	if wanted == "" && asked.Limit > 0 {
		query.Limit = asked.Limit + 1
	}
	bytes := 0
	for item, err := range table.All(ctx, t, query) {
		if err != nil {
			return nil, false, fmt.Errorf("list each %s: %w", kind.Name, err)
		}
		if !strings.Contains(strings.TrimPrefix(item.Sort, namePrefix), wanted) {
			continue
		}
		if bytes > maxPageBytes || asked.Limit > 0 && len(records) == asked.Limit {
			return records, true, nil
		}
		if record, err := kind.Decode(item); err == nil {
			records = append(records, record)
			bytes += size(record)
		} else if !table.Skip(ctx, err) {
			return nil, false, err
		}
	}
	return records, false, nil
}
