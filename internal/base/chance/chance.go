// Package chance makes the random choices that are no secret, such as the length of a pause.
//
// They come from crypto/rand all the same, because a test can seed that, and cannot seed math/rand's own source.
package chance

import (
	cryptorand "crypto/rand"
	"encoding/binary"
	"math/rand/v2"
	"time"
)

// source has no state, so many goroutines can share one generator.
type source struct{}

func (source) Uint64() uint64 {
	var bytes [8]byte
	_, _ = cryptorand.Read(bytes[:]) // It never fails.
	return binary.LittleEndian.Uint64(bytes[:])
}

var generator = rand.New(source{})

// Number returns any number.
func Number() uint64 { return generator.Uint64() }

// Under returns a duration that is shorter than the limit, which must be positive.
func Under(limit time.Duration) time.Duration { return time.Duration(generator.Int64N(int64(limit))) }

// Order returns the numbers below n, shuffled.
func Order(n int) []int { return generator.Perm(n) }
