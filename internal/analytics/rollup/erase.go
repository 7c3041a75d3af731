package rollup

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"hoplink/internal/analytics/tally"
	"hoplink/internal/contract"
	"hoplink/internal/store/table"
)

// erasureFilter gives summaries as they are without the clicks of erased links. It sums a day up again from the log where it can.
// Otherwise the day keeps counting those clicks, and loses only what names the links and their destinations.
type erasureFilter struct {
	// reader has a budget of its own, and leaves the erased clicks out.
	reader *View
	// rebuilt makes every question about a day get one answer. It holds nil for a day that the log cannot give.
	rebuilt map[period]*summary
}

func (s *Store) newErasureFilter(h *head, erased map[string]bool) *erasureFilter {
	return &erasureFilter{reader: &View{store: s, head: h, erased: erased, clicksLeft: MaxClicks}, rebuilt: map[period]*summary{}}
}

// load returns a summary without the erased clicks, and whether it had any. The caller must not change it.
func (c *erasureFilter) load(ctx context.Context, place stored) (sum *summary, hadAny bool, err error) {
	if known := c.rebuilt[place.period]; known != nil {
		return known, true, nil
	}
	sum = newSummary()
	if err := c.reader.store.addSummaries(ctx, c.reader.head.teamID, []stored{place}, sum); err != nil {
		return nil, false, err
	}
	var erased []*tally.LinkCounts
	for id := range c.reader.erased {
		if counts := sum.figures.Links[id]; counts != nil {
			erased = append(erased, counts)
		}
	}
	switch {
	case erased == nil:
		return sum, false, nil
	case place.isMonth:
		sum, err = c.addUpDays(ctx, place.period)
		return sum, true, err
	}
	if _, hasTried := c.rebuilt[place.period]; !hasTried {
		if c.rebuilt[place.period], err = c.rebuild(ctx, place.first, sum, erased); err != nil {
			return nil, false, err
		}
	}
	if rebuilt := c.rebuilt[place.period]; rebuilt != nil {
		return rebuilt, true, nil
	}
	return sum, true, c.strip(ctx, place.first, sum, erased)
}

func (c *erasureFilter) addUpDays(ctx context.Context, month period) (*summary, error) {
	sum := newSummary()
	for date := month.first; date <= month.last(); date++ {
		for _, place := range c.reader.head.covering(date, date) {
			day, _, err := c.load(ctx, place)
			if err != nil {
				return nil, err
			}
			sum.timeline.Merge(day.timeline)
			if err := sum.figures.Merge(day.figures); err != nil {
				return nil, err
			}
		}
	}
	return sum, nil
}

// rebuild returns nil if the log lacks any other click of the day, or has too many to read.
func (c *erasureFilter) rebuild(ctx context.Context, date tally.Date, old *summary, erased []*tally.LinkCounts) (*summary, error) {
	wanted := old.timeline.OnDate(date).All()
	if !c.reader.CanRead(wanted) {
		return nil, nil
	}
	for _, counts := range erased {
		wanted -= counts.All()
	}
	sum := newSummary()
	sum.stretches = old.stretches
	err := c.reader.Scan(ctx, map[tally.Date]bool{date: true}, func(seen *tally.Click) {
		sum.timeline.Add(seen)
		sum.figures.Add(seen)
	})
	if errors.Is(err, ErrTooMany) {
		return nil, nil
	}
	if err != nil || sum.timeline.OnDate(date).All() != wanted {
		return nil, err
	}
	return sum, nil
}

// strip learns the links' destinations from their own days. If those cannot name them all, the day keeps no destination.
func (c *erasureFilter) strip(ctx context.Context, date tally.Date, sum *summary, erased []*tally.LinkCounts) error {
	destinations := sum.figures.Names[contract.Destinations]
	for _, counts := range erased {
		delete(sum.figures.Links, counts.ID)
		unnamed := counts.Clicks
		err := tally.ReadDays(ctx, c.reader.store.table, counts.ID, date, date, func(parts []*tally.Day) error {
			for _, part := range parts {
				unnamed -= subtract(destinations, part.Breakdowns[contract.Destinations].Entries)
			}
			return nil
		})
		if err != nil {
			return fmt.Errorf("read a day of erased link %s: %w", counts.ID, err)
		}
		if unnamed > 0 {
			clear(destinations)
		}
	}
	return nil
}

// subtract takes one link's entries from a team's destinations, and returns how many clicks they had.
func subtract(destinations map[string]*int64, entries []tally.Entry) (clicks int64) {
	for _, entry := range entries {
		clicks += entry.Clicks
		if left := destinations[entry.Name]; left != nil && *left > entry.Clicks {
			*left -= entry.Clicks // Another link leads there too.
		} else {
			delete(destinations, entry.Name)
		}
	}
	return clicks
}

// Erase replaces each of a team's summaries that has clicks of some links with one that has not.
func (s *Store) Erase(ctx context.Context, teamID string, linkIDs map[string]bool) error {
	return table.Retry(func() error {
		h, err := s.loadHead(ctx, teamID)
		if err != nil {
			return err
		}
		for _, place := range slices.Collect(maps.Values(h.summaries)) {
			if place.isMonth { // Replacing one of its days opens a month again.
				continue
			}
			sum, hadAny, err := s.newErasureFilter(h, linkIDs).load(ctx, place)
			if err == nil && hadAny {
				err = s.switchTo(ctx, h, map[period]*summary{place.period: sum}, func() {})
			}
			if err != nil {
				return err
			}
		}
		return s.closeMonths(ctx, h)
	})
}
