package linkfile

import (
	"slices"
	"strings"

	"hoplink/internal/base/sheet"
)

// The columns that the result of an import adds. An import of that result knows each row's link by the first.
const (
	linkHeading   = "Hop link"
	resultHeading = "Hop result"
)

// SharedOutcome starts the outcome of a row that has another's link. That other row alone can change the link.
const SharedOutcome = "shared: "

// FailedOutcome starts the outcome of a row that did not go in.
const FailedOutcome = "failed: "

// plainHeader heads the cells of a file that is not a sheet. They are only part of a row, so no import reads these names.
var plainHeader = []string{"Source name", "Source address", "Source title"}

// ResultHeader returns the first line of an import's result, which is the file's rows as CSV, each with what became of it.
func (s Survey) ResultHeader() string {
	return sheet.ByteOrderMark + s.ResultLine(s.header, linkHeading, resultHeading)
}

// ResultLine returns one row of the result. It leaves out the columns that an earlier result has added.
func (s Survey) ResultLine(cells []string, shortURL, outcome string) string {
	var kept []string
	for i, heading := range s.header {
		switch {
		case heading == linkHeading || heading == resultHeading:
		case i < len(cells):
			kept = append(kept, cells[i])
		default:
			kept = append(kept, "")
		}
	}
	var line strings.Builder
	beyondHeader := cells[min(len(cells), len(s.header)):]
	_ = sheet.Write(&line, slices.Concat(kept, []string{shortURL, outcome}, beyondHeader)) // A strings.Builder cannot fail.
	return line.String()
}
