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

// Room bounds the memory that figures take. Past twice as many, the least clicked are dropped.
type Room struct {
	// Names is for each breakdown. The clicks of a name that is dropped count as other.
	Names, Links int
}

// summaryRoom is that of figures which are stored.
var summaryRoom = Room{Names: 10_000, Links: 150_000}

// Figures is what any set of clicks adds up to, apart from their times.
type Figures struct {
	// Clicks counts the people's clicks that Names and Visitors are of.
	Clicks int64
	// Names is nil for a dimension that is not wanted. Those of cities are spelled by CityIn.
	Names    [contract.DimensionCount]map[string]*int64
	Visitors *hyperloglog.Sketch
	// Links holds each link's part, by its id.
	Links map[string]*LinkCounts
	// LacksLinks means that there were too many links to keep them all.
	LacksLinks bool

	room Room
}

// CityIn tells a city from its namesakes in other regions.
func CityIn(city, region string) string {
	if city == agent.Unknown {
		return city
	}
	return city + "\n" + region
}

// SplitCity is the way back from CityIn.
func SplitCity(name string) (city, region string) {
	city, region, _ = strings.Cut(name, "\n")
	return city, region
}

// LinkCounts is one link's clicks, and the code that it had.
type LinkCounts struct {
	ID, LinkKey string
	Counts
}

// NewFigures returns the figures of no clicks, as a summary stores them.
func NewFigures() *Figures { return NewFiguresWith(summaryRoom) }

// NewFiguresWith returns the figures of no clicks, with some dimensions beside the summed ones.
func NewFiguresWith(room Room, further ...contract.DimensionNumber) *Figures {
	f := &Figures{Visitors: hyperloglog.New14(), Links: map[string]*LinkCounts{}, room: room}
	for dimension := range contract.DimensionCount {
		if dimension < contract.SummedDimensions || slices.Contains(further, dimension) {
			f.Names[dimension] = map[string]*int64{}
		}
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
		name := seen.Names[dimension]
		if dimension == contract.Cities && f.Names[dimension] != nil {
			name = CityIn(name, seen.Names[contract.Regions])
		}
		f.AddName(dimension, name, 1)
	}
}

// AddDay adds the breakdowns and the visitors of a link's day.
func (f *Figures) AddDay(day *Day) error {
	f.Clicks += day.Clicks()
	for dimension := range dayDimensions {
		for _, entry := range day.Breakdowns[dimension].Entries {
			f.AddName(dimension, entry.Name, entry.Clicks)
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
		if other.Names[dimension] == nil && other.Clicks > 0 {
			f.AddName(dimension, agent.Unknown, other.Clicks)
		}
		for name, clicks := range other.Names[dimension] {
			f.AddName(dimension, name, *clicks)
		}
	}
	for _, counts := range other.Links {
		f.Link(counts.ID, counts.LinkKey).Merge(counts.Counts)
	}
	return f.Visitors.Merge(other.Visitors)
}

// AddUnknown counts people's clicks of which nothing is known but their time.
func (f *Figures) AddUnknown(clicks int64) {
	f.Clicks += clicks
	f.addUnknown(0, clicks)
}

// addUnknown counts clicks that were stored without the dimensions from first on.
func (f *Figures) addUnknown(first contract.DimensionNumber, clicks int64) {
	for dimension := first; dimension < contract.DimensionCount && clicks > 0; dimension++ {
		f.AddName(dimension, agent.Unknown, clicks)
	}
}

// AddName counts clicks in one breakdown. It keeps a copy of a new name, which would otherwise hold its whole item in memory.
func (f *Figures) AddName(dimension contract.DimensionNumber, name string, clicks int64) {
	names := f.Names[dimension]
	if names == nil {
		return
	}
	if sum := names[name]; sum != nil {
		*sum += clicks
		return
	}
	if len(names) >= 2*f.room.Names {
		for _, entry := range f.Ranked(dimension)[f.room.Names:] {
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
	if len(f.Links) >= 2*f.room.Links {
		for _, counts := range f.RankedLinks()[f.room.Links:] {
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
	return RankLinks(f.Links)
}

// RankLinks puts the most clicked first.
func RankLinks(links map[string]*LinkCounts) []*LinkCounts {
	return slices.SortedFunc(maps.Values(links), func(a, b *LinkCounts) int {
		if a.Clicks != b.Clicks {
			return cmp.Compare(b.Clicks, a.Clicks)
		}
		return cmp.Or(cmp.Compare(a.LinkKey, b.LinkKey), cmp.Compare(a.ID, b.ID))
	})
}

// Encode writes the clicks, the sketch, each breakdown and the links. A list starts with its length.
func (f *Figures) Encode() []byte {
	data := packed.AppendCount(nil, f.Clicks)
	sketch, _ := f.Visitors.MarshalBinary() // A sketch that the library made always encodes.
	data = packed.AppendText(data, sketch)
	data = packed.AppendCount(data, int(contract.SummedDimensions))
	for _, names := range f.Names[:contract.SummedDimensions] {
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
				f.AddName(dimension, name, clicks)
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
