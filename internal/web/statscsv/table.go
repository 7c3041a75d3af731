// Package statscsv writes statistics as CSV.
package statscsv

import (
	"bytes"
	"io"
	"slices"
	"strings"

	"hoplink/internal/base/lists"
	"hoplink/internal/base/problem"
	"hoplink/internal/base/sheet"
	"hoplink/internal/contract"
)

// MediaType is that of every file.
const MediaType = "text/csv; charset=utf-8"

// CheckTable refuses a name that no table has.
func CheckTable(name string) error {
	names := []string{contract.SeriesTable, contract.LinksTable, contract.TeamsTable, contract.EventsTable, contract.VariantsTable}
	names = append(names, lists.Convert(contract.Dimensions, func(d contract.Dimension) string { return d.Name })...)
	if !slices.Contains(names, name) {
		return problem.Invalid("table", "invalid_table",
			"There is no table %s. Choose one of %s.", problem.Quote(name), strings.Join(names, ", "))
	}
	return nil
}

// Needs returns the query and the limit on links with which to ask for a table's statistics.
func Needs(table string, query contract.StatsQuery) (complete contract.StatsQuery, limit int) {
	if query.Whole = table; table == contract.LinksTable {
		return query, 0
	}
	return query, 1
}

// Table returns one table, or the part of it that the statistics have, as a file for a spreadsheet. Its name has passed CheckTable.
func Table(stats contract.TagStats, name string) ([]byte, error) {
	var header []string
	var rows [][]sheet.Cell
	switch name {
	case contract.SeriesTable:
		header, rows = seriesTable(stats.Stats)
	case contract.LinksTable:
		header, rows = linksTable(stats)
	case contract.TeamsTable:
		header, rows = teamsTable(stats)
	case contract.EventsTable:
		header, rows = eventsTable(stats.Stats)
	case contract.VariantsTable:
		header, rows = variantsTable(stats.Stats)
	default:
		header, rows = breakdownTable(stats.Stats, name)
	}
	return written(func(w io.Writer) error { return sheet.WriteCells(w, header, rows) })
}

func seriesTable(stats contract.Stats) (header []string, rows [][]sheet.Cell) {
	header = []string{stats.Interval + " (" + stats.Zone + ")", "clicks"}
	hasRepeatedHour := len(stats.RepeatedHours()) > 0
	if hasRepeatedHour {
		header = append(header, "offset")
	}
	for _, point := range stats.Series {
		row := []sheet.Cell{sheet.Date(point.Start), sheet.Number(point.Clicks)}
		if stats.Interval == "hour" {
			row[0] = sheet.Time(point.Start)
		}
		if hasRepeatedHour {
			row = append(row, sheet.Text(point.Start.Format("UTC-07:00")))
		}
		rows = append(rows, append(row, outcomeCells(stats.Outcome, point.Outcome, point.Clicks)...))
	}
	return append(header, outcomeHeader(stats.Outcome)...), rows
}

// withUnknown ends the last part of the links with a row for the clicks that have none, so that the table adds up.
func withUnknown(stats contract.TagStats) []contract.LinkTotal {
	if stats.Unknown == 0 || stats.Next != "" {
		return stats.Links
	}
	return append(slices.Clip(stats.Links), contract.LinkTotal{Code: "unknown", Clicks: stats.Unknown})
}

func teamsTable(stats contract.TagStats) (header []string, rows [][]sheet.Cell) {
	teams := stats.Teams
	if teams == nil {
		teams = []contract.TeamTotal{{Name: stats.Team, Clicks: stats.Clicks, Bots: stats.Bots, Outcome: stats.Outcome}}
	}
	for _, team := range teams {
		row := []sheet.Cell{sheet.Text(team.Name), sheet.Number(team.Clicks), sheet.Number(team.Bots)}
		rows = append(rows, append(row, outcomeCells(stats.Outcome, team.Outcome, team.Clicks)...))
	}
	return append([]string{"team", "clicks", "bots"}, outcomeHeader(stats.Outcome)...), rows
}

func linksTable(stats contract.TagStats) (header []string, rows [][]sheet.Cell) {
	for _, l := range withUnknown(stats) {
		rows = append(rows, append([]sheet.Cell{
			sheet.Text(l.Code), sheet.Text(l.ShortURL), sheet.Text(l.Title), sheet.Text(l.URL), sheet.Number(l.Clicks), sheet.Number(l.Bots),
		}, outcomeCells(stats.Outcome, l.Outcome, l.Clicks)...))
	}
	return append([]string{"code", "shortUrl", "title", "url", "clicks", "bots"}, outcomeHeader(stats.Outcome)...), rows
}

func breakdownTable(stats contract.Stats, name string) (header []string, rows [][]sheet.Cell) {
	for _, breakdown := range stats.Breakdowns() {
		if breakdown.Name != name {
			continue
		}
		header = append([]string{breakdown.Filter, "clicks"}, outcomeHeader(stats.Outcome)...)
		for _, share := range breakdown.Shares {
			row := []sheet.Cell{sheet.Text(share.Name), sheet.Number(share.Clicks)}
			rows = append(rows, append(row, outcomeCells(stats.Outcome, share.Outcome, share.Clicks)...))
		}
	}
	return header, rows
}

func written(write func(io.Writer) error) ([]byte, error) {
	var file bytes.Buffer
	err := write(&file)
	return file.Bytes(), err
}
