package figures

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"

	"hoplink/internal/base/lists"
	"hoplink/internal/base/plainjson"
	"hoplink/internal/base/sheet"
	"hoplink/internal/cli/console"
	"hoplink/internal/contract"
)

var (
	nameColumns  = contract.FeedOrder()
	clickColumns = append([]string{"id", "at", "code", "domain", "shortUrl", "bot"},
		lists.Convert(nameColumns, func(d contract.Dimension) string { return d.Filter })...)
)

func clickRow(c contract.Click) []string {
	return append([]string{c.ID, c.At.Format("2006-01-02T15:04:05.000Z07:00"), c.Code, c.Domain, c.ShortURL, strconv.FormatBool(c.Bot)},
		lists.Convert(nameColumns, func(d contract.Dimension) string { return *d.Of(&c) })...)
}

// clickWriter writes pages of the feed. It saves a page's cursor only once its clicks are on the disk,
// so a run that is killed can repeat clicks, and never loses one.
type clickWriter struct {
	*commands
	options clicksOptions
	// output is nil for standard output. It is opened at the first page, so that a refusal leaves an earlier file alone.
	output *os.File

	cursor string
	clicks int
}

func (w *clickWriter) write(page contract.ClickPage) (err error) {
	needsHeader := w.cursor == ""
	if w.options.file != "" && w.output == nil {
		if needsHeader, err = w.open(); err != nil {
			return err
		}
	}
	contents, err := w.encode(page.Clicks, needsHeader)
	if err != nil {
		return err
	}
	if err := w.store(contents); err != nil {
		return err
	}

	w.cursor = page.Next
	w.clicks += len(page.Clicks)
	if w.options.cursorFile == "" {
		return nil
	}
	return console.WriteWhole(w.options.cursorFile, func(file io.Writer) error {
		_, err := fmt.Fprintln(file, page.Next)
		return err
	})
}

// open replaces the file, unless the run goes on from a cursor: the feed would not give its clicks again.
func (w *clickWriter) open() (isEmpty bool, err error) {
	mode := os.O_TRUNC
	if w.options.After != "" {
		mode = os.O_APPEND
	}
	if w.output, err = os.OpenFile(w.options.file, os.O_RDWR|os.O_CREATE|mode, 0o666); err != nil {
		return false, err
	}
	info, err := w.output.Stat()
	if err != nil || info.Size() == 0 || w.options.cursorFile == "" {
		return err == nil && info.Size() == 0, err
	}
	size, err := dropHalfLine(w.output, info.Size())
	return size == 0, err
}

// dropHalfLine removes what a run that was killed, or that filled the disk, has left of its last line.
// That run did not save its cursor, so this one gets the click again.
func dropHalfLine(file *os.File, size int64) (newSize int64, err error) {
	const longestLine = 16 << 10
	start := max(size-longestLine, 0)
	tail := make([]byte, size-start)
	if _, err := file.ReadAt(tail, start); err != nil {
		return size, err
	}
	newSize = start + int64(bytes.LastIndexByte(tail, '\n')+1)
	if newSize == start && start > 0 {
		return size, fmt.Errorf("%s does not end as a file of clicks does: choose another", file.Name())
	}
	if newSize == size {
		return size, nil
	}
	return newSize, os.Truncate(file.Name(), newSize)
}

func (w *clickWriter) encode(clicks []contract.Click, needsHeader bool) ([]byte, error) {
	var contents bytes.Buffer
	if w.options.format == "jsonl" {
		for _, seen := range clicks {
			contents.WriteString(plainjson.String(seen) + "\n")
		}
		return contents.Bytes(), nil
	}

	rows := lists.Convert(clicks, clickRow)
	if needsHeader {
		rows = slices.Insert(rows, 0, clickColumns)
	}
	err := sheet.Write(&contents, rows...)
	return contents.Bytes(), err
}

func (w *clickWriter) store(contents []byte) error {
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

func (w *clickWriter) close() error {
	if w.output == nil {
		return nil
	}
	return w.output.Close()
}
