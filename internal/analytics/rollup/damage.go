package rollup

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"hoplink/internal/analytics/tally"
	"hoplink/internal/store/table"
)

// rebuildHead works a damaged head out from the team's summaries of days: the latest of each, and how far they reach in the log.
// The next fold sums the months up again.
func (s *Store) rebuildHead(ctx context.Context, teamID, version string) (*head, error) {
	h := newHead(teamID)
	h.version = version
	found := map[stored]int{}
	for item, err := range table.All(ctx, s.table, table.Query{Partition: partition(teamID), Limit: 20}) {
		if err != nil {
			return nil, fmt.Errorf("list the summaries of team %s: %w", teamID, err)
		}
		if place, part, isSummary := parseKey(item.Sort); isSummary {
			found[place] = max(found[place], part)
		}
	}
	for _, place := range slices.SortedFunc(maps.Keys(found), func(a, b stored) int { return int(a.generation - b.generation) }) {
		h.generation = place.generation
		if place.parts = found[place]; place.isMonth || place.parts == 0 {
			h.garbage = append(h.garbage, place)
			continue
		}
		h.retire(place.period)
		h.summaries[place.period] = place
	}
	all := newOutline()
	err := s.readOutlines(ctx, teamID, slices.Collect(maps.Values(h.summaries)), all.merge)
	for shard, reached := range all.stretches {
		h.through[shard] = reached.last
	}
	return h, err
}

// parseKey is the way back from stored.keys. It leaves the number of parts at zero.
func parseKey(sort string) (place stored, part int, isSummary bool) {
	name, numbers, _ := strings.Cut(sort, "#")
	if place.isMonth = len(name) == len("2006-01"); place.isMonth {
		name += "-01"
	}
	first, dateErr := time.Parse(time.DateOnly, name)
	_, numberErr := fmt.Sscanf(numbers, "%d#%d", &place.generation, &part)
	place.first = tally.DateOf(first)
	return place, part, dateErr == nil && numberErr == nil
}

// Inspectors are for hop admin check. A summary is read by way of its head, since its figures can be spread over several items.
func Inspectors() []table.Inspector {
	teamOf := func(item table.Item) string { return strings.TrimPrefix(item.Partition, partition("")) }
	decode := func(ctx context.Context, t table.Table, item table.Item) error {
		if item.Key != headKey(teamOf(item)) {
			return nil
		}
		h := newHead(teamOf(item))
		if err := h.decode(item); err != nil {
			return err
		}
		for _, place := range h.summaries {
			if err := (&Store{table: t}).addSummaries(ctx, h.teamID, []stored{place}, newSummary()); err != nil {
				return err
			}
		}
		return nil
	}
	replace := func(ctx context.Context, t table.Table, damaged table.Item) error {
		s := &Store{table: t}
		h, err := s.loadHead(ctx, teamOf(damaged))
		if err != nil {
			return err
		}
		if place, _, isSummary := parseKey(damaged.Sort); isSummary && h.summaries[place.period].generation == place.generation {
			h.retire(place.period)
		}
		return s.saveHead(ctx, h)
	}
	return []table.Inspector{{Prefix: partition(""), Decode: decode, Replace: replace}, recountedKind.Under(RecountedPartition)}
}
