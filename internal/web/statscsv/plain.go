package statscsv

import (
	"cmp"
	"io"
	"strconv"
	"time"

	"hoplink/internal/base/lists"
	"hoplink/internal/base/sheet"
	"hoplink/internal/contract"
)

// plainTable is a file for programs, whose texts stay as they are.
type plainTable struct {
	total *contract.Outcome
	rows  [][]sheet.Cell
}

func newPlainTable(total *contract.Outcome, header ...string) *plainTable {
	return &plainTable{total: total, rows: [][]sheet.Cell{lists.Convert(append(header, outcomeHeader(total)...), sheet.Plain)}}
}

func (t *plainTable) add(outcome *contract.Outcome, clicks int64, cells ...string) {
	t.rows = append(t.rows, append(lists.Convert(cells, sheet.Plain), outcomeCells(t.total, outcome, clicks)...))
}

func (t *plainTable) file() ([]byte, error) {
	return written(func(w io.Writer) error { return sheet.WriteRows(w, t.rows) })
}

// PlainSeries returns the series for programs, with its times in RFC 3339.
func PlainSeries(stats contract.Stats) ([]byte, error) {
	t := newPlainTable(stats.Outcome, "start", "clicks")
	for _, point := range stats.Series {
		t.add(point.Outcome, point.Clicks, point.Start.Format(time.RFC3339), spell(point.Clicks))
	}
	return t.file()
}

// PlainComparison returns everything for programs, as one table whose first column names the section. Later parts have only links.
func PlainComparison(stats contract.TagStats, isFirstPart bool) ([]byte, error) {
	t := newPlainTable(stats.Outcome, "section", "name", "clicks", "bots", "title", "url")
	if isFirstPart {
		t.add(stats.Outcome, stats.Clicks, "total", cmp.Or(stats.Tag, stats.Team), spell(stats.Clicks), spell(stats.Bots), "", "")
	}
	for _, l := range withUnknown(stats) {
		t.add(l.Outcome, l.Clicks, contract.LinksTable, l.Name().String(), spell(l.Clicks), spell(l.Bots), l.Title, l.URL)
	}
	if !isFirstPart {
		stats.Stats = contract.Stats{}
	}
	for _, point := range stats.Series {
		t.add(point.Outcome, point.Clicks, contract.SeriesTable, point.Start.Format(time.RFC3339), spell(point.Clicks), "", "", "")
	}
	for _, breakdown := range stats.Breakdowns() {
		// Programs rely on the rows that a tag had before these.
		if stats.Tag != "" && breakdown.Number >= contract.Sources && !breakdown.IsOnRequest() {
			continue
		}
		for _, share := range breakdown.Shares {
			t.add(share.Outcome, share.Clicks, breakdown.Name, share.Name, spell(share.Clicks), "", "", "")
		}
	}
	for _, event := range stats.Events {
		t.add(event.Outcome, stats.Clicks, contract.EventsTable, event.Name, "", "", "", "")
	}
	return t.file()
}

func spell(n int64) string { return strconv.FormatInt(n, 10) }
