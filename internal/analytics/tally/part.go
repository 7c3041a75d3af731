package tally

import (
	"bytes"
	"cmp"

	"github.com/axiomhq/hyperloglog"

	"hoplink/internal/analytics/packed"
	"hoplink/internal/store/stream"
	"hoplink/internal/store/table"
)

// maxPartBytes keeps a ledger with an open part within the 1 KB that one write unit pays for.
const maxPartBytes = 800

// Part is some consecutive clicks of a link's day, summed up and packed. Unlike a Day, it keeps every name.
type Part struct {
	// ledger is the item that the part was read from.
	ledger table.Key
	Date   Date
	// Through is the last record with a click in it. A day that has got that far has the whole part.
	Through stream.Sequence

	// data is the buckets, each breakdown's names and clicks behind their number, and the sketch.
	data []byte
}

// IsEmpty reports whether the part has no clicks.
func (p Part) IsEmpty() bool { return len(p.data) == 0 }

func (p Part) append(data []byte) []byte {
	return packed.AppendText(packed.AppendCount(data, int64(p.Date)), p.data)
}

func readPart(reader *packed.Reader) Part {
	return Part{Date: Date(reader.Count()), data: reader.Bytes()}
}

// Pack returns the day as a part, or an empty one if it would be too large.
func (d *Day) Pack(through stream.Sequence) Part {
	data := d.Buckets.Append(d.scratch[:0])
	for dimension := range dayDimensions {
		entries := d.Breakdowns[dimension].Entries
		data = packed.AppendCount(data, len(entries))
		for _, entry := range entries {
			data = packed.AppendText(data, entry.Name)
			data = packed.AppendCount(data, entry.Clicks)
		}
	}
	data, _ = d.Visitors.AppendBinary(data) // A sketch that the library made always encodes.
	d.scratch = data
	if len(data) > maxPartBytes {
		return Part{}
	}
	return Part{Date: d.Date, Through: through, data: bytes.Clone(data)}
}

// AddPart adds the clicks of a part of the same date.
func (d *Day) AddPart(part Part) error {
	reader := packed.NewReader(part.data)
	d.Buckets.Read(reader)
	for dimension := range dayDimensions {
		for range reader.Length() {
			d.Breakdowns[dimension].add(reader.Text(), reader.Count())
		}
	}
	var visitors hyperloglog.Sketch
	sketchErr := visitors.UnmarshalBinary(reader.Rest())
	err := cmp.Or(reader.Err(), sketchErr)
	if err == nil {
		err = d.Visitors.Merge(&visitors)
	}
	return ledgerKind.DecodeError(table.Item{Key: part.ledger}, err)
}
