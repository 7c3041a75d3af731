package tally

import (
	"bytes"
	"cmp"

	"github.com/axiomhq/hyperloglog"

	"hoplink/internal/analytics/agent"
	"hoplink/internal/analytics/packed"
	"hoplink/internal/store/stream"
	"hoplink/internal/store/table"
)

// Format 2 adds the breakdowns that format 1 lacks, behind the sketch.
var dayKind = table.Kind{Name: "day", Newest: 2}

// Day is the clicks of a link on one UTC day. Breakdowns and Visitors are of people only.
type Day struct {
	Date       Date
	Buckets    Buckets
	Breakdowns [dayDimensions]Breakdown
	Visitors   *hyperloglog.Sketch

	scratch []byte
}

// NewDay returns a day with no clicks.
func NewDay(date Date) *Day { return &Day{Date: date, Visitors: hyperloglog.New14()} }

// Reset makes it a day with no clicks, and keeps its memory.
func (d *Day) Reset(date Date) {
	d.Date = date
	d.Buckets = Buckets{}
	d.Visitors = hyperloglog.New14()
	for dimension := range dayDimensions {
		d.Breakdowns[dimension] = Breakdown{Entries: d.Breakdowns[dimension].Entries[:0]}
	}
}

// Add counts one click.
func (d *Day) Add(seen *Click) {
	d.Buckets.Add(seen)
	if seen.IsBot {
		return
	}
	d.Visitors.InsertHash(seen.Visitor)
	for dimension := range dayDimensions {
		d.Breakdowns[dimension].add(seen.Names[dimension], 1)
	}
}

// Clicks returns the day's clicks by people.
func (d *Day) Clicks() (clicks int64) {
	for _, counts := range &d.Buckets {
		clicks += counts.Clicks
	}
	return clicks
}

// Encode returns the item. through is the last record with a click in it.
func (d *Day) Encode(key table.Key, through stream.Sequence) table.Item {
	data := packed.AppendText(d.scratch[:0], string(through))
	data = packed.AppendCount(data, int64(d.Date))
	data = d.Buckets.Append(data)
	for dimension := range dimensionsInFormat1 {
		data = d.Breakdowns[dimension].append(data, Capacity(dimension))
	}
	sketch, _ := d.Visitors.MarshalBinary() // A sketch that the library made always encodes.
	data = packed.AppendText(data, sketch)

	for dimension := dimensionsInFormat1; dimension < dayDimensions; dimension++ {
		data = d.Breakdowns[dimension].append(data, Capacity(dimension))
	}
	d.scratch = data
	return dayKind.NewItem(key, bytes.Clone(data))
}

// Decode reads an item into a day that is empty, and returns the last record with a click in it.
func (d *Day) Decode(item table.Item) (stream.Sequence, error) {
	reader := packed.NewReader(item.Data)
	through := stream.Sequence(reader.Text())
	d.Date = Date(reader.Count())
	d.Buckets.Read(reader)
	for dimension := range dimensionsInFormat1 {
		d.Breakdowns[dimension].read(reader)
	}
	sketchErr := d.Visitors.UnmarshalBinary(reader.Bytes())

	for dimension := dimensionsInFormat1; dimension < dayDimensions; dimension++ {
		breakdown := &d.Breakdowns[dimension]
		if item.Format > table.FirstFormat {
			breakdown.read(reader)
		} else if clicks := d.Clicks(); clicks > 0 {
			breakdown.Entries = append(breakdown.Entries, Entry{Name: agent.Unknown, Clicks: clicks})
		}
	}
	return through, dayKind.DecodeError(item, cmp.Or(reader.Err(), sketchErr))
}
