package linkfile

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"hoplink/internal/destination"
	"hoplink/internal/problem"
	"hoplink/internal/sheet"
)

// maxLinesAboveHeader leaves room for a title, notes and empty rows.
const maxLinesAboveHeader = 50

func newCSVReader(text io.Reader, delimiter rune) *csv.Reader {
	reader := csv.NewReader(text)
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes, reader.TrimLeadingSpace = delimiter, -1, true, delimiter != '\t'
	return reader
}

// header is the row that names the most known columns, under the delimiter that gives the most.
type header struct {
	layout    layout
	cells     []string
	delimiter rune
	// line counts from 1, and end is the offset behind it.
	line, end int
}

func findHeader(start []byte) (best header) {
	line, end := 0, 0
	for text := range bytes.Lines(start) {
		if line, end = line+1, end+len(text); line > maxLinesAboveHeader || best.layout != nil && bytes.Contains(text, []byte("://")) {
			break
		}
		for _, delimiter := range ",;\t|" {
			cells, _ := newCSVReader(bytes.NewReader(text), delimiter).Read() // A line that is not CSV is not the header.
			if found := recognize(cells); len(found) > len(best.layout) {
				best = header{found, cells, delimiter, line, end}
			}
		}
	}
	return best
}

func (r *Reader) readCSV(text *bufio.Reader, start []byte, yield func(Row) bool) error {
	head := findHeader(start)
	if head.layout == nil {
		return problem.Invalid("file", "no_url_column",
			`No header names a column of URLs. The file must be CSV (not .xlsx) with a row such as "url,code,title" above the links.`)
	}
	r.ignored = head.ignored()
	if _, err := text.Discard(head.end); err != nil {
		return err
	}
	reader := newCSVReader(text, head.delimiter)
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		line, _ := reader.FieldPos(0)
		if r.line = head.line + line; strings.TrimSpace(strings.Join(cells, "")) == "" || slices.Equal(cells, head.cells) {
			continue
		}
		row := Row{Line: r.line, Err: head.check(cells)}
		if row.Err == nil {
			row.Err = r.convert(&row, func(c column) string {
				if position, has := head.layout[c]; has && position < len(cells) {
					return sheet.Unguard(strings.TrimSpace(cells[position]))
				}
				return ""
			})
		}
		if !yield(row) {
			return nil
		}
	}
}

// isRow reports whether a line has several cells, with a URL where the header has it.
func (h header) isRow(line string) bool {
	cells := strings.Split(line, string(h.delimiter))
	if len(cells) < max(min(len(h.cells), 2), h.layout[colURL]+1) {
		return false
	}
	_, err := destination.Normalize("url", strings.Trim(cells[h.layout[colURL]], `" `))
	return err == nil
}

// ignored returns the headings that name no column that Hop knows.
func (h header) ignored() (headings []string) {
	used := slices.Collect(maps.Values(h.layout))
	for position, heading := range h.cells {
		if heading != "" && !slices.Contains(used, position) {
			headings = append(headings, problem.Quote(heading))
		}
	}
	return headings
}

// check refuses a row whose cells may have slipped, rather than give a link part of a URL.
func (h header) check(cells []string) error {
	for _, cell := range cells {
		_, below, spansLines := strings.Cut(cell, "\n")
		if spansLines && (slices.ContainsFunc(strings.Split(below, "\n"), h.isRow) || len(cells) < len(h.cells) && strings.HasSuffix(cell, "\n")) {
			return fmt.Errorf("a quotation mark is not closed, so this row takes in the next %d lines", strings.Count(strings.TrimSpace(cell), "\n"))
		}
	}
	if len(cells) > len(h.cells) && strings.TrimSpace(strings.Join(cells[len(h.cells):], "")) != "" {
		return fmt.Errorf("the row has %d cells and the header %d: put quotation marks around a value that holds %q", len(cells), len(h.cells), h.delimiter)
	}
	return nil
}
