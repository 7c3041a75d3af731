package statscsv

import (
	"cmp"
	"io"
	"strconv"
	"time"

	"hoplink/internal/base/sheet"
	"hoplink/internal/contract"
)

// PlainSeries returns the series for programs, with its times in RFC 3339.
func PlainSeries(stats contract.Stats) ([]byte, error) {
	rows := [][]string{{"start", "clicks"}}
	for _, point := range stats.Series {
		rows = append(rows, []string{point.Start.Format(time.RFC3339), spell(point.Clicks)})
	}
	return within(func(w io.Writer) error { return sheet.Write(w, rows...) })
}

// PlainComparison returns everything for programs, as one table whose first column names the section.
func PlainComparison(stats contract.TagStats) ([]byte, error) {
	rows := [][]string{
		{"section", "name", "clicks", "bots", "title", "url"},
		{"total", cmp.Or(stats.Tag, stats.Team), spell(stats.Clicks), spell(stats.Bots), "", ""},
	}
	for _, l := range stats.Links {
		rows = append(rows, []string{Links, l.Name().String(), spell(l.Clicks), spell(l.Bots), l.Title, l.URL})
	}
	for _, point := range stats.Series {
		rows = append(rows, []string{Series, point.Start.Format(time.RFC3339), spell(point.Clicks), "", "", ""})
	}
	for _, breakdown := range stats.Breakdowns() {
		if stats.Tag != "" && breakdown.Number >= contract.Sources { // Programs rely on the rows that a tag had before these.
			continue
		}
		for _, share := range breakdown.Shares {
			rows = append(rows, []string{breakdown.Name, share.Name, spell(share.Clicks), "", "", ""})
		}
	}
	return within(func(w io.Writer) error { return sheet.Write(w, rows...) })
}

func spell(n int64) string { return strconv.FormatInt(n, 10) }
