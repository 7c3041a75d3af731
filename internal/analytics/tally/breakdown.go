package tally

import (
	"cmp"
	"slices"

	"hoplink/internal/analytics/packed"
	"hoplink/internal/contract"
)

const (
	// dayDimensions is how many breakdowns a day has, for good, since it stores no count of them.
	dayDimensions = contract.SummedDimensions
	// dimensionsInFormat1 is how many dimensions a click or a day of format 1 has.
	dimensionsInFormat1 = contract.Sources
)

// Capacity is how many names a day keeps in a dimension.
func Capacity(d contract.DimensionNumber) int {
	if d == contract.Countries {
		return 256
	}
	return 64
}

// Breakdown counts the commonest names in bounded space, by the Space-Saving algorithm: a newcomer competes as if
// it had had the clicks of the best name ever evicted, so a real leader gets in however late it starts. Only the
// clicks that a name is sure to have had are reported, and the rest count as other.
type Breakdown struct {
	Entries []Entry
	// evicted is the highest rank that an evicted name had.
	evicted int64
	// index finds an entry by its name. It is built only for a long list that is added to often, since a search is otherwise quicker.
	index map[string]int
	added int
}

// Entry is a name, and the clicks that it is sure to have had.
type Entry struct {
	Name   string
	Clicks int64

	credit int64
}

func (e Entry) rank() int64 { return e.Clicks + e.credit }

func (b *Breakdown) add(name string, clicks int64) {
	b.added++
	if b.index == nil && len(b.Entries) > 24 && b.added > 8 {
		b.index = make(map[string]int, 2*len(b.Entries))
		for i, entry := range b.Entries {
			b.index[entry.Name] = i
		}
	}
	i, found := b.find(name)
	if !found {
		i = len(b.Entries)
		b.Entries = append(b.Entries, Entry{Name: name, credit: b.evicted})
		if b.index != nil {
			b.index[name] = i
		}
	}
	b.Entries[i].Clicks += clicks
}

func (b *Breakdown) find(name string) (position int, found bool) {
	if b.index != nil {
		position, found = b.index[name]
		return position, found
	}
	position = slices.IndexFunc(b.Entries, func(entry Entry) bool { return entry.Name == name })
	return position, position >= 0
}

// append encodes the breakdown, after it has evicted the lowest names that are over the capacity.
func (b *Breakdown) append(data []byte, capacity int) []byte {
	if len(b.Entries) > capacity {
		slices.SortFunc(b.Entries, func(x, y Entry) int { return cmp.Or(cmp.Compare(y.rank(), x.rank()), cmp.Compare(y.Clicks, x.Clicks)) })
		b.evicted = max(b.evicted, b.Entries[capacity].rank())
		b.Entries = b.Entries[:capacity]
		b.index = nil
	}
	data = packed.AppendCount(data, b.evicted)
	data = packed.AppendCount(data, len(b.Entries))
	for _, entry := range b.Entries {
		data = packed.AppendText(data, entry.Name)
		data = packed.AppendCount(data, entry.Clicks)
		data = packed.AppendCount(data, entry.credit)
	}
	return data
}

func (b *Breakdown) read(reader *packed.Reader) {
	b.evicted = reader.Count()
	for range reader.Length() {
		b.Entries = append(b.Entries, Entry{Name: reader.Text(), Clicks: reader.Count(), credit: reader.Count()})
	}
}
