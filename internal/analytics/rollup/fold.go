package rollup

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"hoplink/internal/analytics/clicklog"
	"hoplink/internal/analytics/tally"
	"hoplink/internal/store/stream"
	"hoplink/internal/store/table"
)

// One step of a fold takes so much of the log at most, so that a run which runs out of time has got somewhere.
const (
	stepClicks = 500_000
	stepItems  = 100_000
	// stepDays bounds the summaries that are in memory at once.
	stepDays = 8
)

// Reached returns how far a team's summaries have the log's clicks.
func (s *Store) Reached(ctx context.Context, teamID string) (clicklog.Positions, error) {
	h, err := s.loadHead(ctx, teamID)
	if err != nil {
		return nil, err
	}
	return h.through, nil
}

// Fold takes one step towards the end of a team's log. It returns how far the summaries then reach, and whether there is more.
func (s *Store) Fold(ctx context.Context, teamID string) (reached clicklog.Positions, hasMore bool, err error) {
	h, err := s.loadHead(ctx, teamID)
	if err != nil {
		return nil, false, err
	}
	shards, err := s.log.Shards(ctx, teamID)
	if err != nil {
		return nil, false, err
	}
	if err := s.forgetEmptyShards(ctx, h, shards); err != nil {
		return nil, false, err
	}
	hasMore, err = s.foldStep(ctx, h, shards)
	return h.through, hasMore, err
}

// Finish follows the last step of a fold. It sums up the months that are over, and trims the log as far as it has been archived.
func (s *Store) Finish(ctx context.Context, teamID string, archived clicklog.Positions) error {
	h, err := s.loadHead(ctx, teamID)
	if err != nil {
		return err
	}
	if err := s.closeMonths(ctx, h); err != nil {
		return err
	}
	for _, shard := range slices.Sorted(maps.Keys(archived)) {
		if err := s.log.Trim(ctx, teamID, shard, archived[shard]); err != nil {
			return err
		}
	}
	return nil
}

// forgetEmptyShards keeps the head small when the stream is resharded again and again. The table can hold expired
// clicks for days after their shard's listing has gone, and without a position they would be summed up a second time.
func (s *Store) forgetEmptyShards(ctx context.Context, h *head, listed []string) error {
	for _, shard := range slices.Sorted(maps.Keys(h.through)) {
		if slices.Contains(listed, shard) {
			continue
		}
		end, err := s.log.End(ctx, h.teamID, shard)
		if err != nil {
			return err
		}
		if end == (stream.Position{}) {
			delete(h.through, shard)
		}
	}
	return nil
}

// step is the clicks that one step of a fold has read.
type step struct {
	days          map[period]*summary
	through       clicklog.Positions
	clicks, items int
}

func (t *step) isFull() bool {
	return t.clicks >= stepClicks || t.items >= stepItems || len(t.days) >= stepDays
}

func (s *Store) foldStep(ctx context.Context, h *head, shards []string) (hasMore bool, err error) {
	began := s.now()
	next := &step{days: map[period]*summary{}, through: clicklog.Positions{}}
	for _, shard := range shards {
		if err := s.readShard(ctx, h, shard, next); err != nil {
			return false, err
		}
		if next.isFull() {
			break
		}
	}
	if next.clicks == 0 {
		return false, nil
	}

	for _, day := range inOrder(next.days) {
		if err := s.addSummaries(ctx, h.teamID, h.covering(day.first, day.first), next.days[day]); err != nil {
			return false, err
		}
	}
	return next.isFull(), s.switchTo(ctx, h, next.days, func() {
		maps.Copy(h.through, next.through)
		if !next.isFull() {
			h.caughtUp = began
		}
	})
}

// readShard adds the clicks past the head's position to a step, and copies them into the log's packed tier.
func (s *Store) readShard(ctx context.Context, h *head, shard string, into *step) error {
	packer := clicklog.NewPacker(s.log, h.teamID, shard)
	reached := h.through[shard]
	for chunk, err := range s.log.Read(ctx, h.teamID, shard, reached) {
		if err != nil {
			return err
		}
		for _, entry := range chunk.Entries {
			day := period{first: tally.DateOf(entry.At)}
			sum := into.days[day]
			if sum == nil {
				sum = newSummary()
				into.days[day] = sum
			}
			sum.timeline.Add(entry.Click)
			sum.figures.Add(entry.Click)
			sum.extend(shard, logRange{after: reached, last: entry.Position})
			reached = entry.Position
		}
		into.through[shard] = reached
		into.clicks += len(chunk.Entries)
		into.items++
		if err := packer.Add(ctx, chunk); err != nil {
			return err
		}
		if into.isFull() {
			break
		}
	}
	return packer.Flush(ctx)
}

// closeMonths sums up each month that is over and has no summary. While a month lasts, its days serve instead.
func (s *Store) closeMonths(ctx context.Context, h *head) error {
	open := map[period]bool{}
	for known := range h.summaries {
		month := monthOf(known.first)
		if _, isClosed := h.summaries[month]; !isClosed && month.last() < s.log.Today() {
			open[month] = true
		}
	}

	for _, month := range inOrder(open) {
		sum := newSummary()
		if err := s.addSummaries(ctx, h.teamID, h.covering(month.first, month.last()), sum); err != nil {
			return err
		}
		clear(sum.stretches)
		if err := s.switchTo(ctx, h, map[period]*summary{month: sum}, func() {}); err != nil {
			return err
		}
	}
	return nil
}

// inOrder returns periods of one length by date, so that a fold makes the same calls each time that it is simulated.
func inOrder[Value any](byPeriod map[period]Value) []period {
	return slices.SortedFunc(maps.Keys(byPeriod), func(a, b period) int { return cmp.Compare(a.first, b.first) })
}

// switchTo stores summaries, and puts them in the place of their predecessors. moveOn changes the head for that last write.
//
// The head first lists the new summaries as garbage. Whatever a fold leaves when it is interrupted, the next one
// therefore removes, and a fold that is overtaken by another fails at its last write.
func (s *Store) switchTo(ctx context.Context, h *head, summaries map[period]*summary, moveOn func()) error {
	h.generation++
	var fresh []stored
	var items []table.Item
	for _, of := range inOrder(summaries) {
		contents := summaries[of].contents()
		place := stored{period: of, generation: h.generation, parts: len(contents) - 1}
		fresh = append(fresh, place)
		for part, key := range place.keys(h.teamID) {
			items = append(items, table.NewItem(key, contents[part]))
		}
	}

	leftOver := h.garbage
	h.garbage = slices.Concat(leftOver, fresh)
	if err := s.saveHead(ctx, h); err != nil {
		return err
	}
	if err := s.remove(ctx, h.teamID, leftOver); err != nil {
		return err
	}
	for _, item := range items {
		if err := s.table.Write(ctx, table.Put(item, table.AnyVersion)); err != nil {
			return fmt.Errorf("write a summary of team %s: %w", h.teamID, err)
		}
	}

	h.garbage = nil
	for _, place := range fresh {
		h.retire(place.period)
		h.retire(monthOf(place.first)) // A late click opens its month again.
		h.summaries[place.period] = place
	}
	moveOn()
	if err := s.saveHead(ctx, h); err != nil {
		return err
	}
	return s.remove(ctx, h.teamID, h.garbage)
}

func (h *head) retire(of period) {
	if old, isKnown := h.summaries[of]; isKnown {
		h.garbage = append(h.garbage, old)
		delete(h.summaries, of)
	}
}

func (s *Store) remove(ctx context.Context, teamID string, summaries []stored) error {
	for _, summary := range summaries {
		for _, key := range summary.keys(teamID) {
			if err := s.table.Write(ctx, table.Delete(key, table.AnyVersion)); err != nil {
				return fmt.Errorf("remove a summary of team %s: %w", teamID, err)
			}
		}
	}
	return nil
}
