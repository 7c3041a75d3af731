package conversion

import (
	"context"
	"errors"
	"slices"

	"hoplink/internal/contract"
	"hoplink/internal/store/table"
)

// A team's latest refusals are one item, so a flood of them fills nothing. Nor does a flood of one kind push the others out.
const refusalsKept, keptOfAKind, refusalDays = 20, 3, 7

var refusalsKind = table.RecordKind[[]contract.RefusedConversion]{Name: "list of refused conversions", Newest: 1, IsDisposable: true}

func refusalsKey(teamID string) table.Key { return table.Alone(refusalsPrefix + teamID) }

// NoteRefusal gives up if another is noted at the same moment.
func (s *Store) NoteRefusal(ctx context.Context, teamID string, refused contract.RefusedConversion) error {
	earlier, version, err := s.refusals(ctx, teamID)
	if err != nil {
		return err
	}
	alike := 1
	earlier = slices.DeleteFunc(earlier, func(r contract.RefusedConversion) bool {
		if r.Code != refused.Code || r.Field != refused.Field {
			return false
		}
		alike++
		return alike > keptOfAKind
	})
	item := refusalsKind.Encode(refusalsKey(teamID), slices.Insert(earlier[:min(len(earlier), refusalsKept-1)], 0, refused))
	item.Expires = refused.At.AddDate(0, 0, refusalDays)
	if err := s.table.Write(ctx, table.Put(item, version)); !errors.Is(err, table.ErrConflict) {
		return err
	}
	return nil
}

// Refusals returns a team's, newest first.
func (s *Store) Refusals(ctx context.Context, teamID string) ([]contract.RefusedConversion, error) {
	refused, _, err := s.refusals(ctx, teamID)
	return append([]contract.RefusedConversion{}, refused...), err
}

func (s *Store) refusals(ctx context.Context, teamID string) (refused []contract.RefusedConversion, version string, err error) {
	refused, version, err = refusalsKind.Load(ctx, s.table, refusalsKey(teamID))
	isOld := func(r contract.RefusedConversion) bool { return r.At.AddDate(0, 0, refusalDays).Before(s.now()) }
	return slices.DeleteFunc(refused, isOld), version, err
}
