package aggregate

import (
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

// clerk applies one update after another.
type clerk struct {
	table table.Table
	shard string
	// day is large, so its memory serves for every update.
	day *tally.Day
}

// newClerk returns a clerk. With keepsFormat1, it writes only what the first release can read.
func newClerk(t table.Table, shard string, keepsFormat1 bool) *clerk {
	day := tally.NewDay(0)
	day.KeepsFormat1 = keepsFormat1
	return &clerk{table: t, shard: shard, day: day}
}

// apply finishes what the stored ledger has left to do, and then adds the arrivals that it does not have yet.
// stored is the zero Item if the link has no ledger yet.
func (c *clerk) apply(ctx context.Context, u update, stored table.Item) (err error) {
	var ledger tally.Ledger
	if stored.Version != table.Absent {
		if ledger, err = tally.DecodeLedger(stored); err != nil {
			return err
		}
	}
	repeated, fresh := splitAt(u.arrivals, ledger.Through)
	if err := c.fillDays(ctx, u.linkID, &ledger, repeated); err != nil || len(fresh) == 0 {
		return err
	}

	if err := c.enter(&ledger, fresh); err != nil {
		return err
	}
	key := tally.LedgerKey(u.linkID, c.shard)
	if err := c.table.Write(ctx, table.Put(ledger.Encode(key), stored.Version)); err != nil {
		return err
	}
	if ledger.Open.IsEmpty() {
		return c.fillDays(ctx, u.linkID, &ledger, fresh)
	}
	return nil
}

// enter adds arrivals to the total, and to the open part or a new one. If neither can hold them, it leaves none open.
func (c *clerk) enter(ledger *tally.Ledger, arrivals []*intake.Arrival) error {
	for _, next := range arrivals {
		ledger.Add(&next.Click)
	}
	ledger.Through = lastSequence(arrivals)
	earlier := ledger.Open
	ledger.Closed = earlier
	ledger.Open = tally.Part{}
	if !c.suitPart(arrivals) {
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

// suitPart refuses clicks of format 1, which the first release may still be counting and reading.
func (c *clerk) suitPart(arrivals []*intake.Arrival) bool {
	date := tally.DateOf(arrivals[0].At)
	isUnsuited := func(next *intake.Arrival) bool { return next.TeamID == "" || tally.DateOf(next.At) != date }
	return !c.day.KeepsFormat1 && len(arrivals) <= maxClicksInPart && !slices.ContainsFunc(arrivals, isUnsuited)
}

func (c *clerk) packWith(arrivals []*intake.Arrival) tally.Part {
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
