package tally

import (
	"hoplink/internal/analytics/packed"
	"hoplink/internal/store/stream"
	"hoplink/internal/store/table"
)

// Format 2 adds the parts, behind the total.
var ledgerKind = table.Kind{Name: "total", Newest: 2}

// Total is all the clicks of a link.
type Total struct {
	Counts
	// LastClick is the time of the latest click by a person, in Unix seconds.
	LastClick int64
}

// Add counts one click.
func (t *Total) Add(seen *Click) {
	t.Counts.Add(seen)
	if !seen.IsBot {
		t.LastClick = max(t.LastClick, seen.At.Unix())
	}
}

// Ledger is a link's total on one shard, with its latest clicks. Those wait here so that most batches write one small item
// for the link, and its days, which can be large, only now and then.
type Ledger struct {
	Total
	// Through is the last record with a click in the total.
	Through stream.Sequence
	// Open has the clicks up to Through that are neither in Closed nor in their days. Without it, those belong in their days.
	Open Part
	// Closed takes no more clicks, and belongs in its day. It may be there already.
	Closed Part
}

// Encode returns the item.
func (l *Ledger) Encode(key table.Key) table.Item {
	const countsAndLengths = 48
	data := make([]byte, 0, countsAndLengths+len(l.Through)+len(l.Open.data)+len(l.Closed.Through)+len(l.Closed.data))
	data = packed.AppendText(data, string(l.Through))
	data = packed.AppendCount(data, l.Clicks)
	data = packed.AppendCount(data, l.Bots)
	data = packed.AppendCount(data, l.LastClick)

	data = l.Open.append(data)
	data = l.Closed.append(data)
	return ledgerKind.NewItem(key, packed.AppendText(data, string(l.Closed.Through)))
}

// DecodeLedger reads an item. The ledger's parts share its memory.
func DecodeLedger(item table.Item) (l Ledger, err error) {
	reader := packed.NewReader(item.Data)
	l.Through = stream.Sequence(reader.Bytes())
	l.Clicks = reader.Count()
	l.Bots = reader.Count()
	l.LastClick = reader.Count()
	if item.Format > table.FirstFormat {
		l.Open = readPart(reader)
		l.Open.Through = l.Through
		l.Closed = readPart(reader)
		l.Closed.Through = stream.Sequence(reader.Bytes())
		l.Open.ledger, l.Closed.ledger = item.Key, item.Key
	}
	return l, ledgerKind.DecodeError(item, reader.Err())
}
