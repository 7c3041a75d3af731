package tally

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"hoplink/internal/store/table"
)

// ReadTotals adds up some links' totals on every shard, by their ids.
func ReadTotals(ctx context.Context, t table.Table, linkIDs ...string) (map[string]Total, error) {
	totals := map[string]Total{}
	return totals, readLedgers(ctx, t, linkIDs, func(key table.Key, ledger Ledger) {
		sum := totals[key.Partition]
		sum.Merge(ledger.Counts)
		sum.LastClick = max(sum.LastClick, ledger.LastClick)
		totals[key.Partition] = sum
	})
}

func readLedgers(ctx context.Context, t table.Table, linkIDs []string, visit func(table.Key, Ledger)) error {
	items, err := t.QueryEach(ctx, linkIDs, totalPrefix, totalPrefix+"~")
	if err != nil {
		return err
	}
	for _, item := range items {
		ledger, err := DecodeLedger(item)
		if table.Skip(ctx, err) {
			continue
		}
		if err != nil {
			return err
		}
		visit(item.Key, ledger)
	}
	return nil
}

// waitingPart is a part in a ledger, and the key of the day that it will go to.
type waitingPart struct {
	Part
	day table.Key
}

// ReadDays visits each day on which a link has clicks, from the first date to the last. A day comes in pieces, from
// each shard and from the ledgers. Those are read first, so a part that moves to its day meanwhile is seen there, and once.
func ReadDays(ctx context.Context, t table.Table, linkID string, first, last Date, visit func(pieces []*Day) error) error {
	days := dayReader{visit: visit}
	err := readLedgers(ctx, t, []string{linkID}, func(key table.Key, ledger Ledger) {
		shard := strings.TrimPrefix(key.Sort, totalPrefix)
		for _, part := range []Part{ledger.Closed, ledger.Open} {
			if !part.IsEmpty() && first <= part.Date && part.Date <= last {
				days.waiting = append(days.waiting, waitingPart{part, DayKey(linkID, part.Date, shard)})
			}
		}
	})
	if err != nil {
		return err
	}
	slices.SortFunc(days.waiting, func(a, b waitingPart) int { return cmp.Compare(a.Date, b.Date) })

	query := table.Query{Partition: linkID, From: dayPrefix + first.String(), To: dayPrefix + last.String() + "#~", Limit: 100}
	for item, err := range table.All(ctx, t, query) {
		if err != nil {
			return err
		}
		if err := days.addItem(ctx, item); err != nil {
			return err
		}
	}
	if err := days.addPartsBefore(ctx, last+1); err != nil {
		return err
	}
	return days.finishDay()
}

// dayReader merges stored days and waiting parts, which are both in the order of their dates.
type dayReader struct {
	visit   func(pieces []*Day) error
	waiting []waitingPart
	pieces  []*Day
}

func (r *dayReader) addItem(ctx context.Context, item table.Item) error {
	day := NewDay(0)
	through, err := day.Decode(item)
	if err != nil {
		return table.UnlessDamaged(ctx, err)
	}
	r.waiting = slices.DeleteFunc(r.waiting, func(part waitingPart) bool { return part.day == item.Key && !part.Through.After(through) })
	if err := r.addPartsBefore(ctx, day.Date); err != nil {
		return err
	}
	return r.add(day)
}

func (r *dayReader) addPartsBefore(ctx context.Context, date Date) error {
	for ; len(r.waiting) > 0 && r.waiting[0].Date < date; r.waiting = r.waiting[1:] {
		day := NewDay(r.waiting[0].Date)
		if err := day.AddPart(r.waiting[0].Part); table.Skip(ctx, err) {
			continue
		} else if err != nil {
			return err
		}
		if err := r.add(day); err != nil {
			return err
		}
	}
	return nil
}

func (r *dayReader) add(piece *Day) error {
	if len(r.pieces) > 0 && r.pieces[0].Date != piece.Date {
		if err := r.finishDay(); err != nil {
			return err
		}
	}
	r.pieces = append(r.pieces, piece)
	return nil
}

func (r *dayReader) finishDay() error {
	if len(r.pieces) == 0 {
		return nil
	}
	pieces := r.pieces
	r.pieces = nil
	return r.visit(pieces)
}
