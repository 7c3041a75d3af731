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
	return written(func(w io.Writer) error { return sheet.Write(w, rows...) })
}

// PlainComparison returns everything for programs, as one table whose first column names the section. Later parts have only links.
func PlainComparison(stats contract.TagStats, isFirstPart bool) ([]byte, error) {
	rows := [][]string{{"section", "name", "clicks", "bots", "title", "url"}}
	if isFirstPart {
		rows = append(rows, []string{"total", cmp.Or(stats.Tag, stats.Team), spell(stats.Clicks), spell(stats.Bots), "", ""})
	}
	for _, l := range withUnknown(stats) {
		rows = append(rows, []string{contract.LinksTable, l.Name().String(), spell(l.Clicks), spell(l.Bots), l.Title, l.URL})
	}
	if !isFirstPart {
		stats.Stats = contract.Stats{}
	}
	for _, point := range stats.Series {
		rows = append(rows, []string{contract.SeriesTable, point.Start.Format(time.RFC3339), spell(point.Clicks), "", "", ""})
	}
	for _, breakdown := range stats.Breakdowns() {
		// Programs rely on the rows that a tag had before these.
		if stats.Tag != "" && breakdown.Number >= contract.Sources && !breakdown.IsOnRequest() {
			continue
		}
		for _, share := range breakdown.Shares {
			rows = append(rows, []string{breakdown.Name, share.Name, spell(share.Clicks), "", "", ""})
		}
	}
	return written(func(w io.Writer) error { return sheet.Write(w, rows...) })
}

func spell(n int64) string { return strconv.FormatInt(n, 10) }
