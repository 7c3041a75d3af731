// Package plainjson is Hop's one JSON encoder. Unlike json.Marshal it leaves <, > and & as they are,
// which keeps a URL readable, and an item or a page from growing sixfold.
package plainjson

import (
	"bytes"
	"fmt"
	"io"

	json "github.com/go-json-experiment/json/v1"
)

// Write writes a value as one line, with its line break.
func Write[Value any](w io.Writer, value Value) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// Bytes returns a value with no line break. It panics if JSON cannot hold the value, which is a programming error.
func Bytes[Value any](value Value) []byte {
	var line bytes.Buffer
	if err := Write(&line, value); err != nil {
		panic(fmt.Errorf("encode a %T: %w", value, err))
	}
	return bytes.TrimSuffix(line.Bytes(), []byte("\n"))
}

// String is Bytes as text.
func String[Value any](value Value) string { return string(Bytes(value)) }
