// Package linkfile reads the files that links are imported from, and writes Hop's exports.
package linkfile

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"
	_ "time/tzdata" // Lambda's image has no time zones.

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/problem"
)

const maxLineBytes = 1 << 20

// Options settle what a file leaves open. Each may be empty.
type Options struct {
	// Team takes the links, whatever the file says.
	Team string
	// Domain keeps only the links that were on it.
	Domain string
	// DateOrder is DayFirst or MonthFirst.
	DateOrder string
	// Encoding is that of a file that is not Unicode.
	Encoding string
	// Zone is that of times that name none. By default it is UTC.
	Zone string
}

// Row is one record of a file.
type Row struct {
	Line int
	// Links is empty for a row of another domain, and has two for one with both a link and a custom link.
	Links    []contract.ImportedLink
	Domains  []string
	Warnings []string
	// Err is why the row cannot be imported.
	Err error
}

func (row *Row) warn(format string, args ...any) {
	row.Warnings = append(row.Warnings, fmt.Sprintf(format, args...))
}

// Reader reads one file once.
type Reader struct {
	options Options
	decoder transform.Transformer
	dates   dates
	line    int
	ignored []string
}

// NewReader checks the options.
func NewReader(options Options) (*Reader, error) {
	r := &Reader{options: options, decoder: encoding.UTF8Validator, dates: dates{order: options.DateOrder, proven: map[string]bool{}}}
	if options.DateOrder != "" && options.DateOrder != DayFirst && options.DateOrder != MonthFirst {
		return nil, problem.Invalid("date-order", "invalid_option", "The date order is dmy or mdy, not %s.", problem.Quote(options.DateOrder))
	}
	r.options.Domain = cmp.Or(link.Host(options.Domain), link.Host("x://"+options.Domain)) // It may be pasted as a URL.
	var err error
	if r.dates.zone, err = time.LoadLocation(options.Zone); err != nil {
		return nil, problem.Invalid("tz", "invalid_option", "%s is not a time zone such as Europe/Berlin.", problem.Quote(options.Zone))
	}
	if options.Encoding != "" {
		named, err := htmlindex.Get(options.Encoding)
		if err != nil {
			return nil, problem.Invalid("encoding", "invalid_option", "%s is not an encoding such as windows-1252.", problem.Quote(options.Encoding))
		}
		r.decoder = named.NewDecoder()
	}
	return r, nil
}

// Read streams the rows of a CSV or JSON Lines file to yield, until that returns false.
func (r *Reader) Read(file io.Reader, yield func(Row) bool) error {
	text := bufio.NewReaderSize(transform.NewReader(file, unicode.BOMOverride(r.decoder)), 64<<10)
	start, err := text.Peek(text.Size())
	if bytes.Count(start, []byte("\r")) > 2*bytes.Count(start, []byte("\n")) { // Excel for Mac can end lines with CR alone.
		toLineFeed := runes.Map(func(r rune) rune { return cmp.Or(map[rune]rune{'\r': '\n'}[r], r) })
		text, start = bufio.NewReader(transform.NewReader(text, toLineFeed)), bytes.ReplaceAll(start, []byte("\r"), []byte("\n"))
	}
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		r.line = bytes.Count(start, []byte("\n"))
	case bytes.HasPrefix(bytes.TrimSpace(start), []byte("{")):
		err = r.readJSONLines(text, yield)
	default:
		err = r.readCSV(text, start, yield)
	}
	if errors.Is(err, encoding.ErrInvalidUTF8) {
		return problem.Invalid("encoding", "not_unicode",
			"Line %d is not UTF-8. Save the file as \"CSV UTF-8\", or name its encoding, as in --encoding windows-1252.", r.line+1)
	}
	return err
}

func (r *Reader) readJSONLines(text io.Reader, yield func(Row) bool) error {
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, maxLineBytes)
	for lines.Scan() && lines.Err() == nil {
		if r.line++; len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		row := Row{Line: r.line}
		var exported contract.Link
		if err := json.Unmarshal(lines.Bytes(), &exported); err != nil {
			row.Err = fmt.Errorf("the line is not one link in JSON, as hop export writes them: %w", err)
		} else {
			values := cells(exported)
			row.Err = r.convert(&row, func(c column) string { return values[c] })
		}
		if !yield(row) {
			return nil
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return problem.Invalid("file", "line_too_long", "Line %d is over 1 MB, so it is not one link in JSON.", r.line+1)
	}
	return lines.Err()
}
