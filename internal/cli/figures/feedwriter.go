package figures

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"hoplink/internal/base/lists"
	"hoplink/internal/base/plainjson"
	"hoplink/internal/base/sheet"
	"hoplink/internal/cli/console"
	"hoplink/internal/contract"
)

// column is one of a CSV file. The cells of one that isNumber may start with a minus sign.
type column[Row any] struct {
	name     string
	cell     func(*Row) string
	isNumber bool
}

// feedWriter writes pages of a feed. It saves a page's cursor only once its rows are on the disk,
// so a run that is killed can repeat rows, and never loses one.
type feedWriter[Row any] struct {
	*commands
	feed[Row]
	options feedOptions
	// output is nil for standard output. It is opened at the first page, so that a refusal leaves an earlier file alone.
	output *os.File

	cursors  cursors
	hasBegun bool
	rows     int
}

func (w *feedWriter[Row]) write(team string, page feedPage[Row]) (err error) {
	needsHeader := !w.hasBegun

	if w.options.file != "" && w.output == nil {
		if needsHeader, err = w.open(); err != nil {
			return err
		}
	}
	contents, err := w.encode(page.rows, needsHeader)
	if err != nil {
		return err
	}
	if err := w.store(contents); err != nil {
		return err
	}

	w.cursors[team], w.hasBegun = page.next, true
	w.rows += len(page.rows)
	if len(page.rows) == 0 {
		return nil
	}
	return w.saveCursors()
}

func (w *feedWriter[Row]) saveCursors() error {
	if w.options.cursorFile == "" {
		return nil
	}
	saved := w.cursors[w.options.Team]
	if w.options.Team == contract.AllTeams {
		saved = plainjson.String(w.cursors)
	}
	return console.WriteWhole(w.options.cursorFile, func(file io.Writer) error {
		_, err := fmt.Fprintln(file, saved)
		return err
	})
}

// open replaces the file, unless the run goes on from a cursor: the feed would not give its rows again.
func (w *feedWriter[Row]) open() (isEmpty bool, err error) {
	mode := os.O_TRUNC
	if w.options.After != "" {
		mode = os.O_APPEND
	}
	if w.output, err = os.OpenFile(w.options.file, os.O_RDWR|os.O_CREATE|mode, 0o666); err != nil {
		return false, err
	}
	w.keepToHeader()
	info, err := w.output.Stat()
	if err != nil || info.Size() == 0 || w.options.cursorFile == "" {
		return err == nil && info.Size() == 0, err
	}
	size, err := dropHalfLine(w.output, info.Size())
	return size == 0, err
}

// keepToHeader leaves out the columns that were added after a CSV file was begun, so that its rows stay alike.
func (w *feedWriter[Row]) keepToHeader() {
	header, _ := bufio.NewReader(io.NewSectionReader(w.output, 0, 1<<10)).ReadString('\n') // An empty file has none.
	names := strings.Split(strings.TrimSpace(strings.TrimPrefix(header, sheet.ByteOrderMark)), ",")
	if w.options.format != "csv" || names[0] != "id" || !strings.HasSuffix(header, "\n") {
		return
	}
	all := len(w.columns)
	w.columns = slices.DeleteFunc(w.columns, func(c column[Row]) bool { return !slices.Contains(names, c.name) })
	if len(w.columns) < all {
		w.Warn("%s keeps the columns that it was begun with. A new file would have more.", w.options.file)
	}
}

// dropHalfLine removes what a run that was killed, or that filled the disk, has left of its last line.
// That run did not save its cursor, so this one gets the row again.
func dropHalfLine(file *os.File, size int64) (newSize int64, err error) {
	const longestLine = 16 << 10
	start := max(size-longestLine, 0)
	tail := make([]byte, size-start)
	if _, err := file.ReadAt(tail, start); err != nil {
		return size, err
	}
	newSize = start + int64(bytes.LastIndexByte(tail, '\n')+1)
	if newSize == start && start > 0 {
		return size, fmt.Errorf("%s does not end as a file from Hop does: choose another", file.Name())
	}
	if newSize == size {
		return size, nil
	}
	return newSize, os.Truncate(file.Name(), newSize)
}

func (w *feedWriter[Row]) encode(rows []Row, needsHeader bool) ([]byte, error) {
	var contents bytes.Buffer
	if w.options.format == "jsonl" {
		for _, row := range rows {
			contents.WriteString(plainjson.String(row) + "\n")
		}
		return contents.Bytes(), nil
	}

	cells := lists.Convert(rows, func(row Row) []sheet.Cell {
		return lists.Convert(w.columns, func(c column[Row]) sheet.Cell {
			if c.isNumber {
				return sheet.Decimal(c.cell(&row))
			}
			return sheet.Plain(c.cell(&row))
		})
	})
	if needsHeader {
		cells = slices.Insert(cells, 0, lists.Convert(w.columns, func(c column[Row]) sheet.Cell { return sheet.Plain(c.name) }))
	}
	err := sheet.WriteRows(&contents, cells)
	return contents.Bytes(), err
}

func (w *feedWriter[Row]) store(contents []byte) error {
	if len(contents) == 0 {
		return nil
	}
	if w.output == nil {
		return w.PrintFile(contents)
	}
	if _, err := w.output.Write(contents); err != nil || w.options.cursorFile == "" {
		return err
	}
	return w.output.Sync()
}

func (w *feedWriter[Row]) close() error {
	if w.output == nil {
		return nil
	}
	return w.output.Close()
}
