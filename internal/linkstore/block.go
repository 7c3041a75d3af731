package linkstore

import (
	"context"
	"errors"
	"time"

	"hoplink/internal/link"
	"hoplink/internal/table"
)

func barKey(team link.Ref, address string) table.Key {
	return table.Alone("bar#" + table.Hash(team.ID, address))
}

// SetBlocked blocks a link for a reason, or unblocks it for none. A block also bars the link's team from its
// destinations, so that it cannot be made again under another code.
func (s *Store) SetBlocked(ctx context.Context, l link.Link, reason, by string, now time.Time) error {
	var writes []table.Write
	seen := map[string]bool{}
	for _, address := range l.Destinations() {
		key := barKey(l.Team, address)
		switch {
		case seen[address]: // A transaction may touch an item only once.
		case reason != "":
			writes = append(writes, table.Put(table.Encode(key, pointer{l.Code}), table.AnyVersion))
		default:
			writes = append(writes, table.Delete(key, table.AnyVersion))
		}
		seen[address] = true
	}
	after := l
	after.Blocked = reason
	_, err := s.Update(ctx, l, after, by, now, writes...)
	return err
}

// IsBarred reports whether a link of the team to this address has been blocked.
func (s *Store) IsBarred(ctx context.Context, team link.Ref, address string) (bool, error) {
	_, err := s.table.Get(ctx, barKey(team, address), table.Consistent)
	if errors.Is(err, table.ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}
