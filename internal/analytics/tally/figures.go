package tally

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/axiomhq/hyperloglog"

	"hoplink/internal/analytics/agent"
	"hoplink/internal/analytics/packed"
	"hoplink/internal/contract"
)

// These bound the memory that figures take. Past twice as many, the least clicked are dropped.
const (
	// maxNames is for each breakdown. The clicks of a name that is dropped count as other.
	maxNames = 10_000
	maxLinks = 150_000
)

// Figures is what any set of clicks adds up to, apart from their times.
type Figures struct {
	// Clicks counts the people's clicks that Names and Visitors are of.
	Clicks   int64
	Names    [contract.DimensionCount]map[string]*int64
	Visitors *hyperloglog.Sketch
	// Links holds each link's part, by its id.
	Links map[string]*LinkCounts
	// LacksLinks means that there were too many links to keep them all.
	LacksLinks bool
}

// LinkCounts is one link's clicks, and the code that it had.
type LinkCounts struct {
	ID, LinkKey string
	Counts
}

// NewFigures returns the figures of no clicks.
func NewFigures() *Figures {
	f := &Figures{Visitors: hyperloglog.New14(), Links: map[string]*LinkCounts{}}
	for dimension := range f.Names {
		f.Names[dimension] = map[string]*int64{}
	}
	return f
}

// Add counts one click.
func (f *Figures) Add(seen *Click) {
	f.Link(seen.LinkID, seen.LinkKey).Add(seen)
	if seen.IsBot {
		return
	}
	f.Clicks++
	f.Visitors.InsertHash(seen.Visitor)
	for dimension := range contract.DimensionCount {
		f.addName(dimension, seen.Names[dimension], 1)
	}
}

// AddDay adds the breakdowns and the visitors of a link's day.
func (f *Figures) AddDay(day *Day) error {
	f.Clicks += day.Clicks()
	for dimension := range dayDimensions {
		for _, entry := range day.Breakdowns[dimension].Entries {
			f.addName(dimension, entry.Name, entry.Clicks)
		}
	}
	f.addUnknown(dayDimensions, day.Clicks())
	return f.Visitors.Merge(day.Visitors)
}

// Merge adds other figures.
func (f *Figures) Merge(other *Figures) error {
	f.Clicks += other.Clicks
	f.LacksLinks = f.LacksLinks || other.LacksLinks
	for dimension := range contract.DimensionCount {
		for name, clicks := range other.Names[dimension] {
			f.addName(dimension, name, *clicks)
		}
	}
	for _, counts := range other.Links {
		f.Link(counts.ID, counts.LinkKey).Merge(counts.Counts)
	}
	return f.Visitors.Merge(other.Visitors)
}

// addUnknown counts clicks that were stored without the dimensions from first on.
func (f *Figures) addUnknown(first contract.DimensionNumber, clicks int64) {
	for dimension := first; dimension < contract.DimensionCount && clicks > 0; dimension++ {
		f.addName(dimension, agent.Unknown, clicks)
	}
}

// addName keeps a copy of a new name, which would otherwise hold its whole item in memory.
func (f *Figures) addName(dimension contract.DimensionNumber, name string, clicks int64) {
	names := f.Names[dimension]
	if sum := names[name]; sum != nil {
		*sum += clicks
		return
	}
	if len(names) >= 2*maxNames {
		for _, entry := range f.Ranked(dimension)[maxNames:] {
			delete(names, entry.Name)
		}
	}
	names[strings.Clone(name)] = new(clicks)
}

// Link returns a link's counts, and adds the link if it is new.
func (f *Figures) Link(id, code string) *LinkCounts {
	if counts := f.Links[id]; counts != nil {
		return counts
	}
	if len(f.Links) >= 2*maxLinks {
		for _, counts := range f.RankedLinks()[maxLinks:] {
			delete(f.Links, counts.ID)
		}
		f.LacksLinks = true
	}
	counts := &LinkCounts{ID: strings.Clone(id), LinkKey: strings.Clone(code)}
	f.Links[counts.ID] = counts
	return counts
}

// Ranked returns a breakdown's names, most clicked first.
func (f *Figures) Ranked(dimension contract.DimensionNumber) []Entry {
	entries := make([]Entry, 0, len(f.Names[dimension]))
	for name, clicks := range f.Names[dimension] {
		entries = append(entries, Entry{Name: name, Clicks: *clicks})
	}
	slices.SortFunc(entries, func(a, b Entry) int { return cmp.Or(cmp.Compare(b.Clicks, a.Clicks), cmp.Compare(a.Name, b.Name)) })
	return entries
}

// RankedLinks returns the links, most clicked first.
func (f *Figures) RankedLinks() []*LinkCounts {
	return slices.SortedFunc(maps.Values(f.Links), func(a, b *LinkCounts) int {
		return cmp.Or(cmp.Compare(b.Clicks, a.Clicks), cmp.Compare(a.LinkKey, b.LinkKey), cmp.Compare(a.ID, b.ID))
	})
}

// Encode writes the clicks, the sketch, each breakdown and the links. A list starts with its length.
func (f *Figures) Encode() []byte {
	data := packed.AppendCount(nil, f.Clicks)
	sketch, _ := f.Visitors.MarshalBinary() // A sketch that the library made always encodes.
	data = packed.AppendText(data, sketch)
	data = packed.AppendCount(data, len(f.Names))
	for _, names := range f.Names {
		data = packed.AppendCount(data, len(names))
		for name, clicks := range names {
			data = packed.AppendText(data, name)
			data = packed.AppendCount(data, *clicks)
		}
	}
	data = packed.AppendFlag(data, f.LacksLinks)
	data = packed.AppendCount(data, len(f.Links))
	for _, counts := range f.Links {
		data = packed.AppendText(data, counts.ID)
		data = packed.AppendText(data, counts.LinkKey)
		data = packed.AppendCount(data, counts.Clicks)
		data = packed.AppendCount(data, counts.Bots)
	}
	return data
}

// MergeEncoded adds the figures that Encode wrote.
func (f *Figures) MergeEncoded(data []byte) error {
	reader := packed.NewReader(data)
	storedClicks := reader.Count()
	f.Clicks += storedClicks
	visitors := hyperloglog.New14()
	if err := visitors.UnmarshalBinary(reader.Bytes()); err != nil {
		return err
	}
	stored := contract.DimensionNumber(reader.Length())
	f.addUnknown(stored, storedClicks)
	for dimension := range stored {
		for range reader.Length() {
			name := reader.Text()
			clicks := reader.Count()
			if dimension < contract.DimensionCount {
				f.addName(dimension, name, clicks)
			}
		}
	}
	if reader.Flag() {
		f.LacksLinks = true
	}
	for range reader.Length() {
		counts := f.Link(reader.Text(), reader.Text())
		counts.Merge(Counts{reader.Count(), reader.Count()})
	}
	return cmp.Or(reader.Err(), f.Visitors.Merge(visitors))
}
