// Package shortcode makes codes that are unique without coordination and cannot be guessed from one another.
package shortcode

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"

	"hoplink/internal/store/table"
)

const (
	blockSize = 100
	minLength = 7
	maxLength = 10 // The longest whose space fits 64 bits.
	// sparseness is how many possible codes there are for each one issued.
	sparseness = 1000
)

// Alphabets holds the digits of each alphabet by its name. Base58 leaves out 0, O, I and l, which look alike in print.
var Alphabets = map[string]string{
	"base58": "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz",
	"base62": "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz",
}

var (
	counterKey = table.Key{Partition: "codes", Sort: "counter"}
	secretKey  = table.Key{Partition: "codes", Sort: "key"}
)

// Allocator hands out codes from blocks of ids that it leases from the table.
type Allocator struct {
	table  table.Table
	digits string

	mu        sync.Mutex
	key       []byte
	next, end uint64
}

// NewAllocator returns an allocator for one of the Alphabets.
func NewAllocator(t table.Table, alphabet string) *Allocator {
	return &Allocator{table: t, digits: Alphabets[alphabet]}
}

// Next returns a code that no allocator on this table has returned.
func (a *Allocator) Next(ctx context.Context) (code string, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if err := a.loadKey(ctx); err != nil {
		return "", err
	}
	if a.next == a.end {
		// A lease that is applied twice only wastes a block.
		end, err := Skip(ctx, a.table, blockSize)
		if err != nil {
			return "", fmt.Errorf("lease a block of ids: %w", err)
		}
		a.next = uint64(end) - blockSize
		a.end = uint64(end)
	}

	id := a.next
	a.next++
	return encode(a.key, a.digits, id)
}

// loadKey needs the lock.
func (a *Allocator) loadKey(ctx context.Context) (err error) {
	if a.key != nil {
		return nil
	}
	if a.key, err = table.Secret(ctx, a.table, secretKey, rand.Text()); err != nil {
		return fmt.Errorf("read the key of the codes: %w", err)
	}
	return nil
}

// Skip moves the counter on by some ids, and returns the first id that nobody has leased.
func Skip(ctx context.Context, t table.Table, ids int64) (int64, error) {
	return t.Add(ctx, table.Addition{Key: counterKey, Delta: ids})
}

// encode returns the code of an id. The first ids get the shortest codes, until one in sparseness of those is used.
// The ids that follow get codes that are one digit longer, and so on.
func encode(key []byte, digits string, id uint64) (string, error) {
	base := uint64(len(digits))
	space := uint64(1)
	for length := 1; length <= maxLength; length++ {
		space *= base
		if length < minLength {
			continue
		}
		capacity := space / sparseness
		if id < capacity {
			return spell(permute(key, space, id), digits, length), nil
		}
		id -= capacity
	}
	return "", errors.New("every code has been issued")
}

// spell writes a number with so many digits, the least significant first.
func spell(value uint64, digits string, length int) string {
	base := uint64(len(digits))
	code := make([]byte, length)
	for i := range code {
		code[i] = digits[value%base]
		value /= base
	}
	return string(code)
}

// LooksGenerated reports whether a code has the length and the characters of one that an Allocator makes.
func LooksGenerated(code string) bool {
	return len(code) >= minLength && len(code) <= maxLength && strings.Trim(code, Alphabets["base62"]) == ""
}

// HaveOneKey reports whether two tables make the same codes, as only a table and its copy do.
func HaveOneKey(ctx context.Context, a, b table.Table) (bool, error) {
	inA, err := a.BatchGet(ctx, secretKey)
	if err != nil || len(inA) == 0 {
		return false, err
	}
	inB, err := b.BatchGet(ctx, secretKey)
	return bytes.Equal(inA[secretKey].Data, inB[secretKey].Data), err
}
