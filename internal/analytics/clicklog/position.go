package clicklog

import (
	"maps"
	"math/big"
	"slices"
	"strconv"

	"hoplink/internal/analytics/packed"
	"hoplink/internal/store/stream"
)

// positionWriter packs rising positions. A sequence number of Kinesis takes 24 bytes, and its distance from the last far fewer.
type positionWriter struct {
	last   stream.Sequence
	number big.Int
}

func (w *positionWriter) append(data []byte, p stream.Position) []byte {
	var distance []byte
	if p.Sequence != w.last {
		var number big.Int
		number.SetString(string(p.Sequence), 10)
		distance = new(big.Int).Sub(&number, &w.number).Bytes()
		w.last = p.Sequence
		w.number.Set(&number)
	}
	return packed.AppendCount(packed.AppendText(data, distance), p.Index)
}

// positionReader reads what a positionWriter wrote.
type positionReader struct {
	last             stream.Sequence
	number, distance big.Int
}

func (r *positionReader) read(reader *packed.Reader) stream.Position {
	const longestSequence = 54 // The bytes of 129 digits.
	distance := reader.Bytes()
	if len(distance) > longestSequence {
		reader.Fail()
	} else if len(distance) > 0 {
		r.number.Add(&r.number, r.distance.SetBytes(distance))
		r.last = spell(&r.number)
	}
	return stream.Position{Sequence: r.last, Index: int(reader.Count())}
}

func spell(number *big.Int) stream.Sequence {
	if number.IsUint64() { // This is several times quicker.
		return stream.Sequence(strconv.FormatUint(number.Uint64(), 10))
	}
	return stream.Sequence(number.String())
}

// AppendPosition appends one position.
func AppendPosition(data []byte, p stream.Position) []byte {
	return new(positionWriter).append(data, p)
}

// ReadPosition reads what AppendPosition wrote.
func ReadPosition(reader *packed.Reader) stream.Position { return new(positionReader).read(reader) }

// Reaches reports whether a position on a shard is no later than the one that is held for it.
func (p Positions) Reaches(shard string, position stream.Position) bool {
	return !position.After(p[shard])
}

// Raise moves each position up to the other's, where that is later.
func (p Positions) Raise(other Positions) {
	for shard, position := range other {
		if position.After(p[shard]) {
			p[shard] = position
		}
	}
}

// Append appends the positions, behind their number.
func (p Positions) Append(data []byte) []byte {
	data = packed.AppendCount(data, len(p))
	for _, shard := range slices.Sorted(maps.Keys(p)) {
		data = AppendPosition(packed.AppendText(data, shard), p[shard])
	}
	return data
}

// ReadPositions reads what Append wrote.
func ReadPositions(reader *packed.Reader) Positions {
	positions := Positions{}
	for range reader.Length() {
		shard := reader.Text()
		positions[shard] = ReadPosition(reader)
	}
	return positions
}

// Covers reports whether it reaches all the other's positions.
func (p Positions) Covers(other Positions) bool {
	for shard, position := range other {
		if !p.Reaches(shard, position) {
			return false
		}
	}
	return true
}
