package workbook

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
)

// notDateCodes matches what a number format has besides its codes: texts in quotes, escapes, colours and locales.
var notDateCodes = regexp.MustCompile(`"[^"]*"|\\.|\[[^\]]*\]`)

// dateStyles reports for each style of cells whether it shows a number as a date.
func (b *Book) dateStyles() (isDate []bool) {
	styles := b.cells.Styles
	if styles == nil || styles.CellXfs == nil {
		return nil
	}
	isDateFormat := map[int]bool{}
	for _, builtIn := range []int{14, 15, 16, 17, 22, 27, 28, 29, 30, 31, 36, 50, 51, 54, 57, 58} {
		isDateFormat[builtIn] = true
	}
	if styles.NumFmts != nil {
		for _, format := range styles.NumFmts.NumFmt {
			isDateFormat[format.NumFmtID] = strings.ContainsAny(notDateCodes.ReplaceAllString(format.FormatCode, ""), "dDyY")
		}
	}
	for _, style := range styles.CellXfs.Xf {
		isDate = append(isDate, style.NumFmtID != nil && isDateFormat[*style.NumFmtID])
	}
	return isDate
}

// spellDates turns the numbers of a row that are shown as dates into text, which no locale can misread.
func (b *Book) spellDates(sheet *Sheet, row int, cells []string) {
	for i, cell := range cells {
		if _, isDate := slices.BinarySearch(sheet.dateRows[i+1], row); !isDate {
			continue
		}
		days, numberErr := strconv.ParseFloat(cell, 64)
		at, dateErr := excelize.ExcelDateToTime(days, b.countsFrom1904)
		switch {
		case numberErr != nil || dateErr != nil:
		case days == math.Trunc(days):
			cells[i] = at.Format(time.DateOnly)
		default:
			cells[i] = at.Round(time.Second).Format(time.DateTime)
		}
	}
}
