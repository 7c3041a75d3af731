package figures

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"hoplink/internal/base/lists"
	"hoplink/internal/base/plainjson"
	"hoplink/internal/base/sheet"
	"hoplink/internal/cli/console"
	"hoplink/internal/contract"
)

// teamClick is a click as it is written. It names its team where several are read.
type teamClick struct {
	contract.Click
	Team string `json:"team,omitempty"`
}

// clickColumn is a column of a CSV file.
type clickColumn struct {
	name string
	cell func(*teamClick) string
}

func clickColumns(withTeam bool) []clickColumn {
	columns := []clickColumn{
		{"id", func(c *teamClick) string { return c.ID }},
		{"at", func(c *teamClick) string { return c.At.Format("2006-01-02T15:04:05.000Z07:00") }},
		{"code", func(c *teamClick) string { return c.Code }},
		{"domain", func(c *teamClick) string { return c.Domain }},
		{"shortUrl", func(c *teamClick) string { return c.ShortURL }},
		{"bot", func(c *teamClick) string { return strconv.FormatBool(c.Bot) }},
	}
	for _, dimension := range contract.FeedOrder() {
		columns = append(columns, clickColumn{dimension.Filter, func(c *teamClick) string { return *dimension.Of(&c.ClickNames) }})
	}
	columns = append(columns,
		clickColumn{"linkId", func(c *teamClick) string { return c.LinkID }},
		clickColumn{"externalId", func(c *teamClick) string { return c.ExternalID }})
	if withTeam {
		columns = append(columns, clickColumn{"team", func(c *teamClick) string { return c.Team }})
	}
	return columns
}

// clickWriter writes pages of the feed. It saves a page's cursor only once its clicks are on the disk,
// so a run that is killed can repeat clicks, and never loses one.
type clickWriter struct {
	*commands
	options clicksOptions
	// output is nil for standard output. It is opened at the first page, so that a refusal leaves an earlier file alone.
	output *os.File

	columns  []clickColumn
	cursors  cursors
	hasBegun bool
	clicks   int
}

func (w *clickWriter) write(team string, page contract.ClickPage) (err error) {
	needsHeader := !w.hasBegun
	if w.columns == nil {
		w.columns = clickColumns(w.options.Team == contract.AllTeams)
	}
	if w.options.file != "" && w.output == nil {
		if needsHeader, err = w.open(); err != nil {
			return err
		}
	}
	shownTeam := console.When(w.options.Team == contract.AllTeams, team)
	contents, err := w.encode(lists.Convert(page.Clicks, func(c contract.Click) teamClick { return teamClick{c, shownTeam} }), needsHeader)
	if err != nil {
		return err
	}
	if err := w.store(contents); err != nil {
		return err
	}

	w.cursors[team], w.hasBegun = page.Next, true
	w.clicks += len(page.Clicks)
	if len(page.Clicks) == 0 {
		return nil
	}
	return w.saveCursors()
}

func (w *clickWriter) saveCursors() error {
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

// open replaces the file, unless the run goes on from a cursor: the feed would not give its clicks again.
func (w *clickWriter) open() (isEmpty bool, err error) {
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
func (w *clickWriter) keepToHeader() {
	header, _ := bufio.NewReader(io.NewSectionReader(w.output, 0, 1<<10)).ReadString('\n') // An empty file has none.
	names := strings.Split(strings.TrimSpace(strings.TrimPrefix(header, sheet.ByteOrderMark)), ",")
	if w.options.format != "csv" || names[0] != "id" || !strings.HasSuffix(header, "\n") {
		return
	}
	all := len(w.columns)
	w.columns = slices.DeleteFunc(w.columns, func(column clickColumn) bool { return !slices.Contains(names, column.name) })
	if len(w.columns) < all {
		w.Warn("%s keeps the columns that it was begun with. A new file would have more.", w.options.file)
	}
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

func (w *clickWriter) encode(clicks []teamClick, needsHeader bool) ([]byte, error) {
	var contents bytes.Buffer
	if w.options.format == "jsonl" {
		for _, seen := range clicks {
			contents.WriteString(plainjson.String(seen) + "\n")
		}
		return contents.Bytes(), nil
	}

	rows := lists.Convert(clicks, func(c teamClick) []string {
		return lists.Convert(w.columns, func(column clickColumn) string { return column.cell(&c) })
	})
	if needsHeader {
		rows = slices.Insert(rows, 0, lists.Convert(w.columns, func(column clickColumn) string { return column.name }))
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
