package linkstore

import (
	"cmp"
	"context"
	"strings"
	"time"

	"hoplink/internal/link"
	"hoplink/internal/store/table"
)

// Remains returns what the keys of a damaged link still tell: its name, and if it was listed its id and its team's.
// It reports false for any other error.
func Remains(err error) (l link.Link, isDamagedLink bool) {
	damage := table.DamageIn(err)
	if damage == nil || !strings.HasPrefix(damage.Item.Partition, linkPrefix) {
		return l, false
	}
	item := damage.Item
	_, id, _ := strings.Cut(item.Listing.Sort, "#")
	l = link.Link{ID: cmp.Or(id, table.NewID()), Name: nameOf(item), Version: item.Version}
	l.Team.ID = item.Listing.Partition
	return l, true
}

// Inspectors are for hop admin check. A damaged link gives way to a tombstone, so that its code leads nobody elsewhere.
func Inspectors(now func() time.Time) []table.Inspector {
	links := table.Inspector{
		Prefix: linkPrefix,
		Decode: func(_ context.Context, _ table.Table, item table.Item) error {
			_, err := decode(item)
			return err
		},
		Implies: impliedBy,
		Replace: func(ctx context.Context, t table.Table, damaged table.Item) error {
			_, err := decode(damaged)
			remains, _ := Remains(err)
			return t.Write(ctx, table.Put(encode(remains.Tombstone(now().UTC())), damaged.Version))
		},
	}
	return []table.Inspector{
		links, aliasKind.Under("alias#"), segmentKind.Under("segment#"), deletedKind.Under(deletedPrefix), eventKind.Under(historyPartition("")),
		receiptKind.Under("receipt#"), reuseKind.Under("reuse#"), blockKind.Under(BlocksPartition), barKind.Under(BarPartition),
		progressKind.Under("walk#"),
	}
}

// impliedBy returns the items that are stored beside a link.
func impliedBy(item table.Item) (implied []table.Item) {
	l, _ := decode(item) // It is whole.
	writes := append(blockWrites(l, l), segmentWrites(l, l)...)
	if l.IsAlias && l.IsListed() {
		writes = append(writes, Holders{}.claimFor(l))
	}
	for _, write := range writes {
		implied = append(implied, write.Item)
	}
	return implied
}

// IsLink reports whether a key is that of a link or a tombstone.
func IsLink(key table.Key) bool { return strings.HasPrefix(key.Partition, linkPrefix) }
