package clicklog

import (
	"context"
	"fmt"
	"slices"

	"hoplink/internal/store/stream"
	"hoplink/internal/store/table"
)

// Erase removes the clicks of some links from a team's log. It notes in reached how far it has got in each partition,
// and goes on from there when it is called again.
func (l *Log) Erase(ctx context.Context, teamID string, linkIDs map[string]bool, reached map[string]string) error {
	shards, err := l.Shards(ctx, teamID)
	if err != nil {
		return err
	}
	for _, shard := range shards {
		// The fresh tier comes first, or the sweep could copy a click from it into a part of the packed one that is done.
		for _, in := range []tier{freshTier, packedTier} {
			name := partition(teamID, shard, in)
			for item, err := range table.All(ctx, l.table, table.Query{Partition: name, After: reached[name], Limit: maxPageItems}) {
				if err == nil {
					err = l.eraseIn(ctx, item, linkIDs)
				}
				if err != nil {
					return fmt.Errorf("erase clicks in %s: %w", name, err)
				}
				reached[name] = item.Sort
			}
		}
	}
	return nil
}

// eraseIn keeps the item under its key even if its last click goes. Readers only need the key to be no earlier than that.
func (l *Log) eraseIn(ctx context.Context, item table.Item, linkIDs map[string]bool) error {
	var chunk Chunk
	if err := chunk.decode(item, stream.Position{}); table.DamageIn(err) != nil { // Nobody can tell whose clicks it has.
		return l.table.Write(ctx, table.Delete(item.Key, item.Version))
	} else if err != nil {
		return err
	}
	isErased := func(entry Entry) bool { return linkIDs[entry.LinkID] }
	if !slices.ContainsFunc(chunk.Entries, isErased) {
		return nil
	}
	kept := slices.DeleteFunc(chunk.Entries, isErased)
	if len(kept) == 0 {
		return l.table.Write(ctx, table.Delete(item.Key, item.Version))
	}
	var packer itemWriter
	for _, entry := range kept {
		packer.add(entry)
	}
	rewritten := packer.item(item.Partition, chunk.retention, l.days)
	rewritten.Key = item.Key
	rewritten.Expires = item.Expires
	return l.table.Write(ctx, table.Put(rewritten, item.Version))
}
