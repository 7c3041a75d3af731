package aggregate

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"hoplink/internal/analytics/intake"
	"hoplink/internal/analytics/tally"
	"hoplink/internal/store/stream"
	"hoplink/internal/store/table"
)

// maxClicksInPart is about as many visitors as a part holds. More clicks than that go to their day without being tried in one.
const maxClicksInPart = 200

// update is the arrivals of one link, in stream order.
type update struct {
	linkID   string
	arrivals []*intake.Arrival
}

func planUpdates(arrivals []intake.Arrival) (updates []update) {
	places := map[string]int{}
	for i := range arrivals {
		id := arrivals[i].LinkID
		place, isKnown := places[id]
		if !isKnown {
			place = len(updates)
			places[id] = place
			updates = append(updates, update{linkID: id})
		}
		updates[place].arrivals = append(updates[place].arrivals, &arrivals[i])
	}
	// In this order, the writes that share one of SQLite's transactions also share pages.
	slices.SortFunc(updates, func(a, b update) int { return strings.Compare(a.linkID, b.linkID) })
	return updates
}

// ledgerWriter applies one group of updates after another.
type ledgerWriter struct {
	table table.Table
	shard string
	// day is large, so its memory serves for every update.
	day *tally.Day
}

// apply stores the ledgers of a group in one write, and then gives the days what those send them.
// A link that fails before the write is left out of it.
func (c *ledgerWriter) apply(ctx context.Context, group []readUpdate) (failure error) {
	puts := make([]table.Write, 0, len(group))
	var unfinished []updatedLedger
	for _, next := range group {
		ledger, fresh, err := c.advance(ctx, next)
		if table.DamageIn(err) != nil { // The link's figures start again.
			if err = c.setAside(ctx, next.stored); err == nil {
				ledger, fresh, err = c.advance(ctx, readUpdate{update: next.update})
			}
		}
		if err != nil || len(fresh) == 0 {
			failure = cmp.Or(failure, err)
			continue
		}
		puts = append(puts, table.Put(ledger.Encode(tally.LedgerKey(next.linkID, c.shard)), next.stored.Version))
		if ledger.Open.IsEmpty() {
			unfinished = append(unfinished, updatedLedger{linkID: next.linkID, ledger: ledger, arrivals: fresh})
		}
	}
	if len(puts) == 0 {
		return failure
	}

	if err := c.table.Write(ctx, puts...); err != nil {
		return cmp.Or(failure, err)
	}
	for _, next := range unfinished {
		failure = cmp.Or(failure, c.fillDays(ctx, next.linkID, &next.ledger, next.arrivals))
	}
	return failure
}

// updatedLedger is a ledger with the arrivals that have just been added to it.
type updatedLedger struct {
	linkID   string
	ledger   tally.Ledger
	arrivals []*intake.Arrival
}

// advance returns a link's ledger with the arrivals that were new to it.
func (c *ledgerWriter) advance(ctx context.Context, u readUpdate) (ledger tally.Ledger, fresh []*intake.Arrival, err error) {
	if ledger, fresh, err = c.finishPendingDays(ctx, u); err == nil && len(fresh) > 0 {
		err = c.addToLedger(&ledger, fresh)
	}
	return ledger, fresh, err
}

// setAside keeps a damaged item that is about to be overwritten.
func (c *ledgerWriter) setAside(ctx context.Context, damaged table.Item) error {
	damaged.Key = tally.AsideKey(damaged)
	return c.table.Write(ctx, table.Put(damaged, table.AnyVersion))
}

// finishPendingDays finishes what the stored ledger has left to do, and returns it with the arrivals that it does not have yet.
func (c *ledgerWriter) finishPendingDays(ctx context.Context, u readUpdate) (ledger tally.Ledger, fresh []*intake.Arrival, err error) {
	if u.stored.Version != table.Absent {
		if ledger, err = tally.DecodeLedger(u.stored); err != nil {
			return ledger, nil, err
		}
	}
	repeated, fresh := splitAt(u.arrivals, ledger.Through)
	return ledger, fresh, c.fillDays(ctx, u.linkID, &ledger, repeated)
}

// addToLedger adds arrivals to the total, and to the open part or a new one. If neither can hold them, it leaves none open.
func (c *ledgerWriter) addToLedger(ledger *tally.Ledger, arrivals []*intake.Arrival) error {
	for _, next := range arrivals {
		ledger.Add(&next.Click)
	}
	ledger.Through = lastSequence(arrivals)
	earlier := ledger.Open
	ledger.Closed = earlier
	ledger.Open = tally.Part{}
	if !c.fitsInPart(arrivals) {
		return nil
	}

	date := tally.DateOf(arrivals[0].At)
	if !earlier.IsEmpty() && earlier.Date == date {
		c.day.Reset(date)
		if err := c.day.AddPart(earlier); err != nil {
			return err
		}
		if ledger.Open = c.packWith(arrivals); !ledger.Open.IsEmpty() {
			ledger.Closed = tally.Part{}
			return nil
		}
	}
	c.day.Reset(date)
	ledger.Open = c.packWith(arrivals)
	return nil
}

// fitsInPart reports whether clicks can wait in a ledger: they are few, and of one day.
// Those of format 1 cannot, since the first release may have put some into their day already, and a part goes in whole.
func (c *ledgerWriter) fitsInPart(arrivals []*intake.Arrival) bool {
	date := tally.DateOf(arrivals[0].At)
	isUnsuited := func(next *intake.Arrival) bool { return next.TeamID == "" || tally.DateOf(next.At) != date }
	return len(arrivals) <= maxClicksInPart && !slices.ContainsFunc(arrivals, isUnsuited)
}

func (c *ledgerWriter) packWith(arrivals []*intake.Arrival) tally.Part {
	for _, next := range arrivals {
		c.day.Add(&next.Click)
	}
	return c.day.Pack(lastSequence(arrivals))
}

func lastSequence(arrivals []*intake.Arrival) stream.Sequence {
	return arrivals[len(arrivals)-1].Position.Sequence
}

// splitAt returns the arrivals up to a record, and those past it.
func splitAt(arrivals []*intake.Arrival, through stream.Sequence) (upTo, past []*intake.Arrival) {
	first := slices.IndexFunc(arrivals, func(next *intake.Arrival) bool { return next.Position.Sequence.After(through) })
	if first < 0 {
		return arrivals, nil
	}
	return arrivals[:first], arrivals[first:]
}
