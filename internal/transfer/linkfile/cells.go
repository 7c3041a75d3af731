package linkfile

import (
	"errors"
	"io"
	"strings"
)

var errUnclosedQuote = errors.New("a quotation mark is opened and not closed")

// splitter cuts lines of CSV into cells. Unlike encoding/csv, it keeps a stray quotation mark from costing more than its own row,
// and reads no more than maxRowBytes for one.
type splitter struct {
	*lines
	delimiter string
}

// row returns the cells of the next row. After errUnclosedQuote the next row can be read.
func (s splitter) row() (cells []string, err error) {
	rest, err := s.next()
	if err != nil {
		return nil, err
	}
	firstLine := s.number
	size := 0
	for more := true; more; {
		var cell string
		if cell, rest, err = s.cell(strings.TrimLeft(rest, " ")); err != nil {
			return nil, err
		}
		size += len(cell) + len(s.delimiter)
		if size > maxRowBytes {
			return nil, rowTooLong(firstLine)
		}
		cells = append(cells, cell)
		rest, more = strings.CutPrefix(rest, s.delimiter)
	}
	return cells, nil
}

// cell returns the cell that a text starts with, and the rest from the next delimiter on.
func (s splitter) cell(text string) (cell, rest string, err error) {
	quoted, isQuoted := strings.CutPrefix(text, `"`)
	if !isQuoted {
		end := s.nextDelimiter(text, 0)
		return text[:end], text[end:], nil
	}
	value, rest, isClosed := cutAtQuote(quoted)
	switch {
	case !isClosed:
		return s.finishCell(value)
	case s.endsCell(rest):
		return value, rest, nil
	}
	cell, rest = s.cellWithStrayQuotes(text)
	return cell, rest, nil
}

func (s splitter) nextDelimiter(text string, from int) int {
	if i := strings.Index(text[from:], s.delimiter); i >= 0 {
		return from + i
	}
	return len(text)
}

func (s splitter) endsCell(rest string) bool {
	return rest == "" || strings.HasPrefix(rest, s.delimiter)
}

// cutAtQuote cuts a text at the first quotation mark that is not doubled.
func cutAtQuote(text string) (value, rest string, found bool) {
	undouble := func(quoted string) string { return strings.ReplaceAll(quoted, `""`, `"`) }
	for end := 0; end < len(text); end++ {
		switch {
		case strings.HasPrefix(text[end:], `""`):
			end++
		case text[end] == '"':
			return undouble(text[:end]), strings.TrimLeft(text[end+1:], " "), true
		}
	}
	return undouble(text), "", false
}

// cellWithStrayQuotes reads a cell that was typed and never escaped, such as "Best" offers. It ends once its marks are in pairs.
func (s splitter) cellWithStrayQuotes(text string) (cell, rest string) {
	first := s.nextDelimiter(text, 0)
	end := first
	marks := strings.Count(text[:first], `"`)
	for marks%2 == 1 && end < len(text) {
		next := s.nextDelimiter(text, end+len(s.delimiter))
		marks += strings.Count(text[end:next], `"`)
		end = next
	}
	if marks%2 == 1 {
		end = first
	}
	if end > first && text[end-1] == '"' { // The outer marks are there for the delimiter between them.
		return text[1 : end-1], text[end:]
	}
	return text[:end], text[end:]
}

// finishCell reads the further lines of a cell. If no quotation mark ends the cell, it leaves them to be read as rows.
func (s splitter) finishCell(start string) (cell, rest string, err error) {
	parts := []string{start}
	size := 0
	var taken []string
	for size <= maxRowBytes {
		line, err := s.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return "", "", err
		}
		taken = append(taken, line)
		size += len(line) + 1
		value, rest, isClosed := cutAtQuote(line)
		if isClosed && !s.endsCell(rest) {
			break
		}
		parts = append(parts, value)
		if isClosed {
			return strings.Join(parts, "\n"), rest, nil
		}
	}
	s.takeBack(taken)
	return "", "", errUnclosedQuote
}
