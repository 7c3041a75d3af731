package table

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"strings"
	"time"
)

// IDLength is the number of characters in an identifier.
const IDLength = 20

// NewID returns a random identifier of 100 bits.
func NewID() string { return rand.Text()[:IDLength] }

// IsID reports whether a text from a request can be an identifier, and so a part of a key.
func IsID(text string) bool {
	return len(text) == IDLength && strings.Trim(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567") == ""
}

// Hash turns text of any length, or a secret, into a part of a key.
func Hash(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return base64.RawURLEncoding.EncodeToString(sum[:])
}

// SortTime spells a time so that text order is time order.
func SortTime(t time.Time) string { return t.UTC().Format(sortTimeLayout) }

const sortTimeLayout = "20060102T150405.000000Z"

// ParseSortTime is the way back from SortTime. Any other text gives the zero time.
func ParseSortTime(text string) time.Time {
	parsed, _ := time.Parse(sortTimeLayout, text)
	return parsed
}

// NewItem returns an item in the first format, with a new version.
func NewItem(key Key, data []byte) Item {
	return Item{
		Key:     key,
		Version: rand.Text()[:12],
		Format:  FirstFormat,
		Data:    data,
	}
}
