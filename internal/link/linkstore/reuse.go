package linkstore

import (
	"context"
	"fmt"

	"hoplink/internal/link"
	"hoplink/internal/store/table"
)

var reuseKind = table.RecordKind[pointer]{Name: "reuse pointer", Newest: 1, IsDisposable: true}

// ReuseSlot is the place of the pointer from a team and address to a link, as it was read.
type ReuseSlot struct {
	// Link is what the pointer leads to now, which may no longer be fit for reuse. It is nil when there is no pointer.
	Link *link.Link
	// Imported means that an import filled the slot.
	Imported bool

	key     table.Key
	version string
}

// ReuseSlot reads the slot for the team and the domain of a wanted link, and an address.
func (s *Store) ReuseSlot(ctx context.Context, wanted *link.Link, address string) (ReuseSlot, error) {
	parts := []string{wanted.Team.ID, address}
	if wanted.Domain != "" {
		parts = append(parts, wanted.Domain)
	}
	key := table.Alone("reuse#" + table.Hash(parts...))
	target, version, err := reuseKind.Load(ctx, s.table, key)
	slot := ReuseSlot{Imported: target.Imported, key: key, version: version}
	if err != nil || target.LinkKey == "" {
		return slot, err
	}
	found, err := s.Get(ctx, target.name())
	if table.Skip(ctx, err) {
		return slot, nil
	}
	if err != nil {
		return slot, fmt.Errorf("read link %s for reuse: %w", target.name(), err)
	}
	slot.Link = &found
	return slot, nil
}

// Fill returns the write that points the slot at a link, unless another request has changed it.
func (slot ReuseSlot) Fill(name link.Name, imported bool) table.Write {
	return table.Put(reuseKind.Encode(slot.key, pointer{LinkKey: name.Key(), Imported: imported}), slot.version)
}
