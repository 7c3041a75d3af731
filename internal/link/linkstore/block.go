package linkstore

import (
	"context"
	"fmt"

	"hoplink/internal/base/text"
	"hoplink/internal/link"
	"hoplink/internal/store/table"
)

// A blocked link has an item in the list of blocks, and those of its bars.
const (
	BlocksPartition = "blocks"
	BarPartition    = "bar#"
)

// UsualReason is that of a block for which no other is known.
const UsualReason = "Blocked by an admin."

// Block is an entry of the list of blocked links.
type Block struct {
	// LinkKey is the Key of the link's name.
	LinkKey string `json:"code"`
	Team    string `json:"team"`
	Reason  string `json:"reason"`
	// Deleted means that only the link's tombstone is left.
	Deleted bool `json:"deleted,omitzero"`
}

var blockKind = table.RecordKind[Block]{Name: "block", Newest: 1}

func blockKey(l link.Link) table.Key {
	return table.Key{Partition: BlocksPartition, Sort: l.Key() + "#" + l.ID}
}

func isLifted(before, after link.Link) bool {
	return before.Blocked != "" && (after.Blocked == "" || after.ID != before.ID)
}

// firstReleasesBars returns the deletions of what that release stored for a block: one item for a bar, however many links had it.
func firstReleasesBars(before, after link.Link) (writes []table.Write) {
	if !isLifted(before, after) {
		return nil
	}
	for _, stored := range before.Bars {
		if bar(stored).isHashOnly() {
			writes = append(writes, table.Delete(table.Alone(BarPartition+stored), table.AnyVersion))
		}
	}
	return writes
}

// blockWrites returns the writes that keep the list and the bars true when one link is stored in place of another.
// Every write of a link goes with them.
func blockWrites(before, after link.Link) (writes []table.Write) {
	if isLifted(before, after) {
		writes = append(writes, table.Delete(blockKey(before), table.AnyVersion))
		for _, item := range barItems(before) {
			writes = append(writes, table.Delete(item.Key, table.AnyVersion))
		}
	}
	if after.Blocked != "" {
		listed := Block{LinkKey: after.Key(), Team: after.Team.Name, Reason: after.Blocked, Deleted: after.IsTombstone()}
		writes = append(writes, table.Put(blockKind.Encode(blockKey(after), listed), table.AnyVersion))
		for _, item := range barItems(after) {
			writes = append(writes, table.Put(item, table.AnyVersion))
		}
	}
	return writes
}

// WithBlock returns a link as it is to be stored once it is blocked for a reason, or unblocked for none.
// A block also bars the link's team from its destinations, so that it cannot be created again under another code.
func WithBlock(l link.Link, reason string) link.Link {
	after := l
	after.Blocked = reason
	if l.IsSweptWithFallback() && reason != "" {
		after.Bars = blockedDestinationHashes(l)
		after.ExpiredURL = ""
		after.Lapsed = false
	}
	return after
}

// Blocks returns a page of the blocked links in the order of their codes, and the cursor of the next page if there is one.
func (s *Store) Blocks(ctx context.Context, cursor string, limit int) (blocks []Block, next string, err error) {
	const longestCursor = 1000
	items, err := s.table.Query(ctx, table.Query{Partition: BlocksPartition, After: text.Cut(cursor, longestCursor), Limit: limit + 1})
	if err != nil {
		return nil, "", fmt.Errorf("list the blocked links: %w", err)
	}
	if len(items) > limit {
		items = items[:limit]
		next = items[limit-1].Sort
	}
	blocks, err = blockKind.DecodeAll(ctx, table.Each(items))
	return blocks, next, err
}
