// Package budget keeps a streaming decoder from spending memory on one oversized piece of a file.
package budget

import (
	"errors"
	"io"
)

// ErrSpent means that a piece is larger than the budget.
var ErrSpent = errors.New("a piece of the file is too large")

// Reader fails once more than its budget has been read since the last Renew.
type Reader struct {
	from        io.Reader
	bytes, left int
}

// NewReader returns a reader that allows so many bytes at a time.
func NewReader(from io.Reader, bytes int) *Reader {
	return &Reader{from: from, bytes: bytes, left: bytes}
}

// Renew is called between two pieces.
func (r *Reader) Renew() { r.left = r.bytes }

func (r *Reader) Read(buffer []byte) (int, error) {
	if r.left == 0 {
		return 0, ErrSpent
	}
	n, err := r.from.Read(buffer[:min(len(buffer), r.left)])
	r.left -= n
	return n, err
}
