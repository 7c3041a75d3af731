package linkstore

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"hoplink/internal/link"
	"hoplink/internal/table"
)

// barOf gives one value for all the spellings of an address that lead to one page. The query counts, since on
// many sites it is what chooses the page.
func barOf(team link.Ref, address string) string {
	address, _, _ = strings.Cut(address, "#")
	host, rest := link.SplitHost(address)
	return table.Hash(team.ID, host, strings.TrimRight(link.Plain(rest), "/?&"))
}

func barKey(bar string) table.Key { return table.Alone("bar#" + bar) }

// SetBlocked blocks a link for a reason, or unblocks it for none. A block also bars the link's team from its
// destinations, so that it cannot be made again under another code.
func (s *Store) SetBlocked(ctx context.Context, l link.Link, reason, by string, now time.Time) error {
	after := l
	after.Blocked = reason
	var writes []table.Write
	switch {
	case reason == "":
		writes, after.Bars = link.Convert(l.Bars, func(bar string) table.Write { return table.Delete(barKey(bar), table.AnyVersion) }), nil
	case l.Bars == nil && !l.IsTombstone():
		// A transaction may touch an item only once.
		bars := link.Convert(l.Destinations(), func(address string) string { return barOf(l.Team, address) })
		after.Bars = slices.Compact(slices.Sorted(slices.Values(bars)))
		writes = link.Convert(after.Bars, func(bar string) table.Write {
			return table.Put(table.Encode(barKey(bar), pointer{l.Code}), table.AnyVersion)
		})
	}
	_, err := s.Update(ctx, l, after, by, now, writes...)
	return err
}

// IsBarred reports whether a link of the team to this address has been blocked.
func (s *Store) IsBarred(ctx context.Context, team link.Ref, address string) (bool, error) {
	_, err := s.table.Get(ctx, barKey(barOf(team, address)), table.Consistent)
	if errors.Is(err, table.ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}
