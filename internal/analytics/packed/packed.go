// Package packed reads and writes the varint-based layout of click records and statistics.
package packed

import (
	"encoding/binary"
	"errors"
)

// AppendText appends text behind its length.
func AppendText[Text string | []byte](data []byte, text Text) []byte {
	return append(binary.AppendUvarint(data, uint64(len(text))), text...)
}

// AppendCount appends a number that is not negative.
func AppendCount[Number int | int64 | uint64](data []byte, n Number) []byte {
	return binary.AppendUvarint(data, uint64(n))
}

// AppendChange appends a number that may be negative.
func AppendChange(data []byte, n int64) []byte { return binary.AppendVarint(data, n) }

// AppendFlag appends a truth value.
func AppendFlag(data []byte, flag bool) []byte {
	if flag {
		return append(data, 1)
	}
	return append(data, 0)
}

// Reader reads values in turn. After the first fault every value is zero, and Err reports it.
type Reader struct {
	data   []byte
	failed bool
	// text is a copy of the data that was left when Text was first called. Every text is a slice of it.
	text string
}

// NewReader returns a reader of data.
func NewReader(data []byte) *Reader { return &Reader{data: data} }

// Fail marks the data as damaged.
func (r *Reader) Fail() {
	r.data = nil
	r.failed = true
}

// More reports whether anything is left.
func (r *Reader) More() bool { return len(r.data) > 0 }

// Err reports a fault, or data left unread.
func (r *Reader) Err() error {
	if r.failed || r.More() {
		return errors.New("the data is cut short or damaged")
	}
	return nil
}

// Count reads what AppendCount wrote.
func (r *Reader) Count() int64 {
	if len(r.data) > 0 && r.data[0] < 0x80 { // Most numbers take one byte.
		n := r.data[0]
		r.data = r.data[1:]
		return int64(n)
	}
	n, size := binary.Uvarint(r.data)
	if size <= 0 || int64(n) < 0 {
		r.Fail()
		return 0
	}
	r.data = r.data[size:]
	return int64(n)
}

// Change reads what AppendChange wrote.
func (r *Reader) Change() int64 {
	n, size := binary.Varint(r.data)
	if size <= 0 {
		r.Fail()
		return 0
	}
	r.data = r.data[size:]
	return n
}

// Flag reads what AppendFlag wrote.
func (r *Reader) Flag() bool { return r.Count() != 0 }

// Length reads the number of elements that follow. Each takes a byte at least, which bounds what damage can ask for.
func (r *Reader) Length() int {
	n := r.Count()
	if n > int64(len(r.data)) {
		r.Fail()
		return 0
	}
	return int(n)
}

// Bytes reads what AppendText wrote, without copying it.
func (r *Reader) Bytes() []byte {
	length := r.Length()
	text := r.data[:length]
	r.data = r.data[length:]
	return text
}

// Text reads what AppendText wrote. All the texts of a reader share one allocation, so clone one to keep it long.
func (r *Reader) Text() string {
	if r.text == "" {
		r.text = string(r.data)
	}
	length := len(r.Bytes())
	end := len(r.text) - len(r.data)
	return r.text[end-length : end]
}

// Fixed reads eight bytes, most significant first.
func (r *Reader) Fixed() uint64 {
	if len(r.data) < 8 {
		r.Fail()
		return 0
	}
	n := binary.BigEndian.Uint64(r.data)
	r.data = r.data[8:]
	return n
}

// Rest reads all that is left, without copying it.
func (r *Reader) Rest() []byte {
	rest := r.data
	r.data = nil
	return rest
}
