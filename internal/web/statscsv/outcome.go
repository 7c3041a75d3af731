package statscsv

import (
	"cmp"
	"math"
	"strconv"

	"hoplink/internal/base/money"
	"hoplink/internal/base/sheet"
	"hoplink/internal/contract"
)

// outcomeHeader returns the further columns of statistics that have conversions. Each currency of their total has its own.
func outcomeHeader(total *contract.Outcome) []string {
	if total == nil {
		return nil
	}
	header := []string{"conversions", "rate"}
	for _, paid := range total.Revenue {
		header = append(header, "revenue "+paid.Currency)
	}
	return header
}

// outcomeCells returns those under outcomeHeader, for a row with so many clicks.
func outcomeCells(total, row *contract.Outcome, clicks int64) []sheet.Cell {
	if total == nil {
		return nil
	}
	row = cmp.Or(row, &contract.Outcome{})
	cells := []sheet.Cell{sheet.Number(row.Conversions), rate(row.Conversions, clicks)}
	for _, paid := range total.Revenue {
		cells = append(cells, sheet.Decimal(money.Plain(row.In(paid.Currency).Amount, paid.Currency)))
	}
	return cells
}

func rate(part, whole int64) sheet.Cell {
	if whole == 0 {
		return sheet.Cell{}
	}
	return sheet.Decimal(strconv.FormatFloat(math.Round(1e6*float64(part)/float64(whole))/1e6, 'f', -1, 64))
}

func eventsTable(stats contract.Stats) (header []string, rows [][]sheet.Cell) {
	total := cmp.Or(stats.Outcome, &contract.Outcome{})
	for _, event := range stats.Events {
		rows = append(rows, append([]sheet.Cell{sheet.Text(event.Name)}, outcomeCells(total, event.Outcome, stats.Clicks)...))
	}
	return append([]string{"event"}, outcomeHeader(total)...), rows
}

// variantsTable has the rate of the verdict, which counts each visitor once.
func variantsTable(stats contract.Stats) (header []string, rows [][]sheet.Cell) {
	total := contract.NewOutcome()
	for _, v := range stats.Variants {
		total.Merge(v.Outcome)
	}
	for _, v := range stats.Variants {
		outcome := outcomeCells(total, v.Outcome, v.Clicks)
		outcome[1] = rate(v.Converted, v.Visitors)
		row := []sheet.Cell{sheet.Text(v.Name), sheet.Text(v.URL), sheet.Number(v.Clicks), sheet.Number(v.Visitors), sheet.Number(v.Converted)}
		rows = append(rows, append(row, outcome...))
	}
	return append([]string{"variant", "url", "clicks", "visitors", "converted"}, outcomeHeader(total)...), rows
}
