// Package importer sends the rows of a file to the import route in batches, and says what became of each.
package importer

import (
	"cmp"
	"context"
	"net/http"

	"hoplink/internal/contract"
	"hoplink/internal/linkfile"
	"hoplink/internal/problem"
)

// Send imports one batch.
type Send func(context.Context, []contract.ImportedLink) ([]contract.Result, error)

// Note is a warning about a row, or the reason why it did not go in.
type Note struct {
	Line    int    `json:"line"`
	Text    string `json:"text"`
	IsError bool   `json:"isError"`
}

// Summary counts links, and for Failed and Skipped also rows that gave none.
type Summary struct {
	Imported int `json:"imported"`
	// Present were there already.
	Present int `json:"present"`
	Failed  int `json:"failed"`
	// Skipped were on another domain.
	Skipped int `json:"skipped"`
}

// Importer takes rows one by one, and holds no more than a batch.
type Importer struct {
	Send    Send
	Report  func(Note)
	Summary Summary

	batch []contract.ImportedLink
	lines []int
	bytes int
}

// Add takes a row. An error means that Hop could not be reached or refused a whole batch.
func (im *Importer) Add(ctx context.Context, row linkfile.Row) error {
	switch {
	case row.Err != nil:
		im.fail(row.Line, row.Err.Error())
	case len(row.Links) == 0:
		im.Summary.Skipped++
	default:
		return im.addLinks(ctx, row)
	}
	return nil
}

func (im *Importer) addLinks(ctx context.Context, row linkfile.Row) error {
	for _, warning := range row.Warnings {
		im.Report(Note{Line: row.Line, Text: warning})
	}
	for _, l := range row.Links {
		size := len(contract.JSON(l)) + 1
		if size > contract.MaxBatchBytes/4 {
			im.fail(row.Line, "the row is larger than any link can be")
			continue
		}
		if len(im.batch) == contract.MaxBatchLinks || im.bytes+size > contract.MaxBatchBytes*9/10 {
			if err := im.Flush(ctx); err != nil {
				return err
			}
		}
		im.batch, im.lines, im.bytes = append(im.batch, l), append(im.lines, row.Line), im.bytes+size
	}
	return nil
}

// Flush sends what Add has kept back.
func (im *Importer) Flush(ctx context.Context) error {
	const attempts = 3
	for attempt := 1; len(im.batch) > 0; attempt++ {
		batch, lines := im.batch, im.lines
		im.batch, im.lines, im.bytes = nil, nil, 0
		results, err := im.Send(ctx, batch)
		if err != nil {
			return err
		}
		for i, result := range results {
			if again := im.settle(&batch[i], lines[i], result, attempt < attempts); again {
				im.batch, im.lines = append(im.batch, batch[i]), append(im.lines, lines[i])
			}
		}
	}
	return nil
}

// settle counts a result, or reports that the link, which it may have changed, is to be sent again.
func (im *Importer) settle(l *contract.ImportedLink, line int, result contract.Result, mayRetry bool) (again bool) {
	switch {
	case result.Status == http.StatusCreated:
		im.Summary.Imported++
	case result.Error == nil:
		im.Summary.Present++
	case mayRetry && result.Error.Code == "unknown_user":
		l.Viewers, l.Disabled = contract.Some([]string{}), contract.Some(true)
		im.Report(Note{Line: line, Text: "its viewers are not all users here, so it comes in disabled and for its team alone"})
		return true
	case mayRetry && result.Status == http.StatusServiceUnavailable:
		return true
	default:
		im.fail(line, result.Error.Detail)
	}
	return false
}

func (im *Importer) fail(line int, cause string) {
	im.Summary.Failed++
	im.Report(Note{Line: line, Text: cause, IsError: true})
}

// DryRun returns a Send that stores nothing. It finds the codes that the file itself gives to two destinations.
func DryRun(show func(contract.ImportedLink)) Send {
	destinations := map[string]string{}
	return func(_ context.Context, batch []contract.ImportedLink) (results []contract.Result, err error) {
		for _, l := range batch {
			result, code := contract.Result{Status: http.StatusCreated}, cmp.Or(l.Code, l.Alias, " "+l.URL.Value)
			if earlier, seen := destinations[code]; !seen {
				destinations[code] = l.URL.Value
				show(l)
			} else if result.Status = http.StatusOK; earlier != l.URL.Value {
				result.Error = problem.New(http.StatusConflict, "code_taken", "An earlier row gives %s to another URL.", problem.Quote(code))
			}
			results = append(results, result)
		}
		return results, nil
	}
}
