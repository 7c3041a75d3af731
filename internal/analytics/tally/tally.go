// Package tally says how clicks add up, and how a link's sums are stored. A link has one Ledger for each shard of the
// stream, and one Day for each shard and UTC day, all in one partition. Its latest clicks may be only in the ledger.
package tally

import (
	"cmp"
	"fmt"
	"strings"

	"hoplink/internal/store/table"
)

const (
	totalPrefix = "total#"
	dayPrefix   = "day#"
)

// LedgerKey is where a shard keeps a link's Ledger.
func LedgerKey(linkID, shard string) table.Key {
	return table.Key{Partition: linkID, Sort: totalPrefix + shard}
}

// DayKey is where a shard keeps a link's Day.
func DayKey(linkID string, date Date, shard string) table.Key {
	return table.Key{Partition: linkID, Sort: dayPrefix + date.String() + "#" + shard}
}

// IsOfALink reports whether a key is that of a Ledger or a Day.
func IsOfALink(key table.Key) bool {
	return strings.HasPrefix(key.Sort, totalPrefix) || strings.HasPrefix(key.Sort, dayPrefix)
}

// DecodeError returns why an item of the statistics table could not be read, or nil. A later format explains any other fault.
func DecodeError(kind table.Kind, item table.Item, readErr error) error {
	if err := cmp.Or(kind.Check(item), readErr); err != nil {
		return fmt.Errorf("decode %s %s %s: %w", kind.Name, item.Partition, item.Sort, err)
	}
	return nil
}
