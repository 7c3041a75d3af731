package linkstore

import (
	"container/heap"
	"context"
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"

	"hoplink/internal/link"
	"hoplink/internal/store/table"
)

const (
	// maxEntriesPerRead bounds the memory of all the sources of one request together.
	maxEntriesPerRead = 5000
	concurrentSources = 25
)

// PlaceOf returns a link's place in the order of creation. It is unique, and can be compared across teams.
func PlaceOf(l *link.Link) string { return table.SortTime(l.CreatedAt) + "#" + l.ID }

// entry is a link as the listing index or a pointer names it. Both can be out of date, so the link itself has the last word.
type entry struct {
	teamID, place string
	key           table.Key
	// search is empty for a pointer.
	search string
	// bytes is what reading the entry has cost.
	bytes int
}

func (e *entry) linkID() string {
	_, id, _ := strings.Cut(e.place, "#")
	return id
}

func (e *entry) name() link.Name {
	_, key, _ := strings.Cut(e.key.Partition, "#")
	return link.NameOfKey(key)
}

// source reads one partition of one team, in ever larger parts.
type source struct {
	teamID string
	query  table.Query
	items  []table.Item
	isOver bool
}

// newSource returns the source of a partition's entries past a place, which may be empty.
func newSource(teamID string, index table.Index, partition, after string, isOldestFirst bool) *source {
	query := table.Query{Index: index, Partition: partition, After: after, Descending: !isOldestFirst}
	if after != "" && isOldestFirst {
		query.After += "~" // A pointer's sort key goes on after the place.
	}
	return &source{teamID: teamID, query: query}
}

func (s *source) read(ctx context.Context, t table.Table, limit int) (err error) {
	s.query.Limit = limit
	if s.items, err = t.Query(ctx, s.query); err != nil {
		return fmt.Errorf("list the links of team %s: %w", s.teamID, err)
	}
	if s.isOver = len(s.items) < limit; !s.isOver {
		s.query.After = s.items[limit-1].SortKey(s.query.Index)
	}
	return nil
}

func (s *source) first() entry {
	item := &s.items[0]
	if s.query.Index == table.ListingIndex {
		return entry{teamID: s.teamID, place: item.Listing.Sort, key: item.Key, search: item.Search, bytes: item.Size()}
	}
	place, key, _ := strings.Cut(item.Sort, " ")
	return entry{teamID: s.teamID, place: place, key: table.Alone(LinkPartition + key), bytes: item.Size()}
}

// isAheadOf reports whether the source has come further than another, after both have read as many entries.
func (s *source) isAheadOf(other *source) bool {
	if s.isOver || other.isOver {
		return len(s.items) < len(other.items) || s.isOver && !other.isOver
	}
	return (s.query.After < other.query.After) == s.query.Descending
}

// merge gives the entries of several teams in one order. It is a heap of their sources, none of which is empty.
type merge struct {
	table   table.Table
	sources []*source
	// most is how many entries one source may read at a time.
	most int
}

// newMerge begins to read. Each team has a choice of sources, any of which would do, and gets the one with the fewest entries.
func newMerge(ctx context.Context, t table.Table, choices [][]*source, wanted int) (*merge, error) {
	const least = 8
	m := &merge{table: t, most: max(maxEntriesPerRead/len(choices), least)}
	group, reading := errgroup.WithContext(ctx)
	group.SetLimit(concurrentSources)
	for _, choice := range choices {
		for _, s := range choice {
			group.Go(func() error { return s.read(reading, t, min(max(wanted/len(choices), least), m.most)) })
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for _, choice := range choices {
		best := choice[0]
		for _, s := range choice[1:] {
			if s.isAheadOf(best) {
				best = s
			}
		}
		if len(best.items) > 0 {
			m.sources = append(m.sources, best)
		}
	}
	heap.Init(m)
	return m, nil
}

// next reports false at the end.
func (m *merge) next(ctx context.Context) (found entry, exists bool, err error) {
	for len(m.sources) > 0 && len(m.sources[0].items) == 0 {
		if s := m.sources[0]; !s.isOver {
			if err := s.read(ctx, m.table, min(4*s.query.Limit, m.most)); err != nil {
				return found, false, err
			}
		}
		if len(m.sources[0].items) == 0 {
			heap.Pop(m)
		} else {
			heap.Fix(m, 0)
		}
	}
	if len(m.sources) == 0 {
		return found, false, nil
	}
	s := m.sources[0]
	found = s.first()
	if s.items = s.items[1:]; len(s.items) > 0 && len(m.sources) > 1 {
		heap.Fix(m, 0)
	}
	return found, true, nil
}

// Len implements heap.Interface.
func (m *merge) Len() int { return len(m.sources) }

// Less implements heap.Interface.
func (m *merge) Less(i, j int) bool {
	a, b := m.sources[i], m.sources[j]
	return (a.items[0].SortKey(a.query.Index) > b.items[0].SortKey(b.query.Index)) == a.query.Descending
}

// Swap implements heap.Interface.
func (m *merge) Swap(i, j int) { m.sources[i], m.sources[j] = m.sources[j], m.sources[i] }

// Push implements heap.Interface. No source is ever added.
func (*merge) Push(any) {}

// Pop implements heap.Interface.
func (m *merge) Pop() any {
	m.sources = m.sources[:len(m.sources)-1]
	return nil
}
