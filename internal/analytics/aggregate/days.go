package aggregate

import (
	"context"
	"errors"
	"slices"

	"hoplink/internal/analytics/intake"
	"hoplink/internal/analytics/tally"
	"hoplink/internal/store/stream"
	"hoplink/internal/store/table"
)

// fillDays gives the days what a stored ledger sends them: its closed part, and the arrivals in its total unless it has an open one.
func (c *ledgerWriter) fillDays(ctx context.Context, linkID string, ledger *tally.Ledger, arrivals []*intake.Arrival) error {
	if !ledger.Closed.IsEmpty() {
		if err := c.addPart(ctx, linkID, ledger.Closed); err != nil {
			return err
		}
	}
	for ledger.Open.IsEmpty() && len(arrivals) > 0 {
		var onDate []*intake.Arrival
		onDate, arrivals = splitByDate(arrivals)
		if err := c.addClicks(ctx, linkID, onDate); err != nil {
			return err
		}
	}
	return nil
}

// splitByDate takes the arrivals on the date of the first. It allocates nothing in the usual case, in which that is all of them.
func splitByDate(arrivals []*intake.Arrival) (onDate, others []*intake.Arrival) {
	date := tally.DateOf(arrivals[0].At)
	isOther := func(next *intake.Arrival) bool { return tally.DateOf(next.At) != date }
	if !slices.ContainsFunc(arrivals, isOther) {
		return arrivals, nil
	}
	for _, next := range arrivals {
		if isOther(next) {
			others = append(others, next)
		} else {
			onDate = append(onDate, next)
		}
	}
	return onDate, others
}

func (c *ledgerWriter) addPart(ctx context.Context, linkID string, part tally.Part) error {
	stored, err := c.loadDay(ctx, linkID, part.Date)
	if err != nil || !part.Through.After(stored.through) {
		return err
	}
	if err := c.day.AddPart(part); err != nil {
		return err
	}
	return c.saveDay(ctx, stored, part.Through)
}

// addClicks takes arrivals of one date, and adds those that the day does not have yet.
func (c *ledgerWriter) addClicks(ctx context.Context, linkID string, arrivals []*intake.Arrival) error {
	stored, err := c.loadDay(ctx, linkID, tally.DateOf(arrivals[0].At))
	_, fresh := splitAt(arrivals, stored.through)
	if err != nil || len(fresh) == 0 {
		return err
	}
	for _, next := range fresh {
		c.day.Add(&next.Click)
	}
	return c.saveDay(ctx, stored, lastSequence(fresh))
}

// storedDay is the item that the writer's day was read from.
type storedDay struct {
	key     table.Key
	version string
	through stream.Sequence
}

func (c *ledgerWriter) loadDay(ctx context.Context, linkID string, date tally.Date) (storedDay, error) {
	c.day.Reset(date)
	stored := storedDay{key: tally.DayKey(linkID, date, c.shard)}
	item, err := c.table.Get(ctx, stored.key, table.Consistent)
	if errors.Is(err, table.ErrNotFound) {
		return stored, nil
	}
	if err != nil {
		return stored, err
	}
	stored.version = item.Version
	if stored.through, err = c.day.Decode(item); table.DamageIn(err) != nil {
		c.day.Reset(date)
		stored.through = ""
		err = c.setAside(ctx, item)
	}
	return stored, err
}

func (c *ledgerWriter) saveDay(ctx context.Context, stored storedDay, through stream.Sequence) error {
	return c.table.Write(ctx, table.Put(c.day.Encode(stored.key, through), stored.version))
}
