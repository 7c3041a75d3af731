package linkstore

import (
	"context"
	"slices"

	"hoplink/internal/base/lists"
	"hoplink/internal/base/problem"
	"hoplink/internal/link"
	"hoplink/internal/store/table"
)

const trackedPrefix = "tracked#"

// Tracked is what a click's token has no room for. It is kept under the id of a link that has tracked conversions,
// until that is erased, since a customer can buy long after the link has gone.
type Tracked struct {
	LinkKey string `json:"code"`
	// Variants are the names in the link's split, and in the one before.
	Variants []string `json:"variants,omitempty"`
}

var trackedKind = table.RecordKind[Tracked]{Name: "note of a tracked link", Newest: 1}

func trackedKey(linkID string) table.Key { return table.Alone(trackedPrefix + linkID) }

func trackingWrites(before, after link.Link) []table.Write {
	if !after.TrackConversions || before.TrackConversions && slices.Equal(before.VariantNames(), after.VariantNames()) {
		return nil
	}
	tracked := Tracked{LinkKey: after.Key(), Variants: lists.Distinct(append(after.VariantNames(), before.VariantNames()...))}
	return []table.Write{table.Put(trackedKind.Encode(trackedKey(after.ID), tracked), table.AnyVersion)}
}

// Tracked reports false for a link that has been erased.
func (s *Store) Tracked(ctx context.Context, linkID string) (tracked Tracked, exists bool, err error) {
	tracked, version, err := trackedKind.Load(ctx, s.table, trackedKey(linkID))
	return tracked, version != table.Absent, table.UnlessDamaged(ctx, err) // The click has all that a damaged one has lost.
}

// ForgetTracked is for an erased link, which then takes no more conversions.
func (s *Store) ForgetTracked(ctx context.Context, linkID string) error {
	return problem.Wrap(s.table.Write(ctx, table.Delete(trackedKey(linkID), table.AnyVersion)), "end the tracking of link %s", linkID)
}
