// Package stream is the port that carries clicks from the redirects to the aggregator.
package stream

import (
	"cmp"
	"context"
	"strings"
	"time"
)

// Publisher appends records. Those with one partition key keep their order.
type Publisher interface {
	// Publish fails fast in an outage. After an error the record may or may not be in the stream.
	Publish(ctx context.Context, partitionKey string, data []byte) error
}

// Handler takes a batch. After an error its records come again, perhaps cut differently.
type Handler func(ctx context.Context, batch Batch) error

// Batch is consecutive records of one shard, delivered at least once.
type Batch struct {
	// Shard is unique among all the streams that feed one deployment.
	Shard   string
	Records []Record
}

// Record is what one Publish stored.
type Record struct {
	Sequence Sequence
	Arrived  time.Time
	Data     []byte
}

// Sequence is a decimal number of any length that orders the records of a shard. Empty precedes all.
type Sequence string

// After reports whether s is later than other.
func (s Sequence) After(other Sequence) bool { return s.compare(other) > 0 }

func (s Sequence) compare(other Sequence) int {
	if len(s) != len(other) {
		return cmp.Compare(len(s), len(other))
	}
	return strings.Compare(string(s), string(other))
}

// Position is the place of a click in its shard. The zero Position precedes all.
type Position struct {
	Sequence Sequence
	// Index counts the clicks before it in its record.
	Index int
}

// After reports whether p is later than other.
func (p Position) After(other Position) bool { return p.Compare(other) > 0 }

// Compare orders positions as the stream does.
func (p Position) Compare(other Position) int {
	if order := p.Sequence.compare(other.Sequence); order != 0 {
		return order
	}
	return cmp.Compare(p.Index, other.Index)
}
