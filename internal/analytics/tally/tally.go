// Package tally says how clicks add up, and how a link's sums are stored. A link has one Ledger for each shard of the
// stream, and one Day for each shard and UTC day, all in one partition. Its latest clicks may be only in the ledger.
package tally

import (
	"context"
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

// AsideKey is where a damaged ledger or day goes to make room for a new one. Readers meet it there too, and so go on saying
// that the link's figures lack something.
func AsideKey(damaged table.Item) table.Key {
	return table.Key{Partition: damaged.Partition, Sort: damaged.Sort + "#" + table.Hash(string(damaged.Data))[:12]}
}

// Inspector is for hop admin check. A link's items are under its id, so it takes all that no other inspector does.
func Inspector() table.Inspector {
	return table.Inspector{Decode: func(_ context.Context, _ table.Table, item table.Item) (err error) {
		switch {
		case strings.HasPrefix(item.Sort, dayPrefix):
			_, err = NewDay(0).Decode(item)
		case strings.HasPrefix(item.Sort, totalPrefix):
			var ledger Ledger
			ledger, err = DecodeLedger(item)
			for _, part := range []Part{ledger.Open, ledger.Closed} {
				if err == nil && !part.IsEmpty() {
					err = NewDay(part.Date).AddPart(part)
				}
			}
		}
		return err
	}}
}
