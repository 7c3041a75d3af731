// Package importer sends the rows of a file to Hop in batches, and says what became of each.
package importer

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"hoplink/internal/base/lists"
	"hoplink/internal/base/plainjson"
	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/transfer/linkfile"
)

// TeamDeleted is the code of the problem that stops an import whose team has gone.
const TeamDeleted = "team_deleted"

// Send imports one batch.
type Send func(context.Context, contract.Batch[contract.ImportedLink]) ([]contract.Result, error)

// Note is a warning about a row, or the reason why it did not go in.
type Note struct {
	Line    int    `json:"line"`
	Text    string `json:"text"`
	IsError bool   `json:"isError"`
}

// ResultRow is one row of the file as CSV, with its short link and what became of it.
type ResultRow struct {
	Line int    `json:"line"`
	Text string `json:"text"`
}

// Summary counts links in Imported, Updated and Present, and rows in the others.
type Summary struct {
	Imported int `json:"imported"`
	// Updated were there already, and have been changed.
	Updated int `json:"updated,omitempty"`
	// Present were there already.
	Present int `json:"present"`
	// Failed gave no link, or not all that they have.
	Failed int `json:"failed"`
	// Skipped were on another domain.
	Skipped int `json:"skipped"`
	// Deleted have a link that was deleted or erased here.
	Deleted int `json:"deleted,omitempty"`
	// Merged share the link of an earlier row.
	Merged int `json:"merged"`
}

// Importer takes the rows of a plan, and holds no more than a batch.
type Importer struct {
	Send Send
	// SendUpdates is needed for an update. An editor's import does better with it.
	SendUpdates SendUpdates
	// BatchSize is the most links to send at once. Zero is as many as Hop takes.
	BatchSize int
	Report    func(Note)
	// ShowChange, if set, gets what an update changes, or would.
	ShowChange func(RowChange)
	// Record, if set, gets a row of the result for each link and each row that gives none, in no particular order.
	Record func(ResultRow)
	// Show, if set, gets each link that goes in, or that would.
	Show   func(contract.ImportedLink)
	DryRun bool
	// PreviewedAt is set by the dry run of an update. If a real run is given it, links that were edited since are not changed.
	PreviewedAt time.Time
	// Teams holds those that links have gone into, which must not be created again if they are deleted meanwhile.
	Teams   map[string]bool
	Summary Summary

	plan        *Plan
	batch       []pending
	bytes       int
	claims      claims
	failedLines map[int]bool
	// warnedLine is the last line whose warnings were given.
	warnedLine int
	// stops holds the reasons, already reported, why links that have gone in do not work.
	stops []string
}

// pending is a link that waits to be sent. Its row's warnings say how it comes in, so they wait until it has.
type pending struct {
	link contract.ImportedLink
	row  *linkfile.Row
}

// Run imports a plan's rows, leaving out as many as skip says. After each it tells goOn how many are done, and stops if that returns false.
// An error means that Hop could not be reached, refused a whole batch, or has lost a team.
func (im *Importer) Run(ctx context.Context, plan *Plan, skip int, goOn func(done int) bool) (done int, err error) {
	im.plan = plan
	im.claims = claims{}
	im.failedLines = map[int]bool{}
	if im.Teams == nil {
		im.Teams = map[string]bool{}
	}
	var stopped error
	take := func(row Row) bool {
		done++
		if done <= skip {
			im.recall(row)
			return true
		}
		stopped = im.add(ctx, row)
		return stopped == nil && goOn(done)
	}
	for _, next := range plan.stages() {
		finished, err := plan.each(ctx, next, take)
		if err := cmp.Or(stopped, err); err != nil {
			return done, err
		}
		if err := im.flush(ctx); err != nil || !finished {
			return done, err
		}
	}
	return done, nil
}

// recall has a dry run know of a row that an earlier run has dealt with.
func (im *Importer) recall(row Row) {
	if !im.DryRun {
		return
	}
	for _, l := range row.Links {
		im.claims.judge(l, im.plan.Unit, row.Line)
	}
}

func (im *Importer) add(ctx context.Context, planned Row) error {
	row := &planned.Row
	links := row.Links
	switch {
	case planned.Shared != nil && im.Record != nil: // Only Hop knows the short link that it shares.
		links = []contract.ImportedLink{*planned.Shared}
	case row.IsMerged:
		im.countMerged(row, &contract.Link{ShortURL: row.OwnURL})
	case row.Err != nil && len(links) > 0:
		im.fail(row, "one of its short links cannot go in: "+row.Err.Error())
	case row.Err != nil:
		im.fail(row, row.Err.Error())
	case len(links) == 0:
		im.Summary.Skipped++
		im.record(row, nil, "left out: it is on another domain")
	}
	for _, l := range links {
		size := len(plainjson.String(l)) + 1
		if size > contract.MaxBatchBytes/4 {
			im.fail(row, "the row is larger than any link can be")
			continue
		}
		// The cells count too, which keeps what a batch holds and records as small as what it sends.
		size += len(strings.Join(row.Cells, ","))
		if len(im.batch) == cmp.Or(im.BatchSize, contract.MaxBatchLinks) || im.bytes+size > contract.MaxBatchBytes*9/10 {
			if err := im.flush(ctx); err != nil {
				return err
			}
		}
		im.batch = append(im.batch, pending{link: l, row: row})
		im.bytes += size
	}
	return nil
}

// flush sends what add has kept back.
func (im *Importer) flush(ctx context.Context) (err error) {
	const attempts = 3
	im.bytes = 0
	if im.batch, err = im.settleExisting(ctx, im.batch); err != nil {
		return err
	}
	for attempt := 1; len(im.batch) > 0; attempt++ {
		batch := im.batch
		im.batch = nil
		links := lists.Convert(batch, func(next pending) contract.ImportedLink {
			next.link.TeamExists = im.Teams[next.link.Team]
			return next.link
		})
		results, err := im.Send(ctx, contract.Batch[contract.ImportedLink]{Links: links, DryRun: im.DryRun})
		if err != nil {
			return err
		}
		for i, result := range results {
			if err := im.settle(batch[i], result, attempt < attempts); err != nil {
				return err
			}
		}
	}
	return nil
}

// settle counts a result, or puts the link, which it may have changed, back to be sent again.
func (im *Importer) settle(sent pending, result contract.Result, mayRetry bool) error {
	line := sent.row.Line
	if im.DryRun && result.Status == http.StatusCreated {
		result = im.claims.judge(sent.link, im.plan.Unit, line)
	}
	if result.Error == nil && !im.DryRun && sent.link.Team != "" {
		im.Teams[sent.link.Team] = true
	}
	switch {
	case result.Status == http.StatusCreated:
		im.Summary.Imported++
		im.warn(line, sent.row.Warnings)
		im.noteStop(line, result.Link)
		if im.Show != nil {
			im.Show(sent.link)
		}
		im.record(sent.row, result.Link, strings.Join(append([]string{"created"}, sent.row.Warnings...), "; "))
	case result.Error == nil && sent.row.IsMerged:
		im.countMerged(sent.row, result.Link)
	case result.Error == nil:
		im.countPresent(sent, result.Link)
	case result.Error.Code == contract.LinkDeletedCode:
		im.Summary.Deleted++
		im.Report(Note{Line: line, Text: result.Error.Detail + " It is passed over, unless you add --revive."})
		im.record(sent.row, &contract.Link{ShortURL: sent.row.OwnURL}, "left out: "+result.Error.Detail)
	case result.Error.Code == "unknown_team" && im.plan.Options.ForEditor:
		return result.Error
	case result.Error.Code == "unknown_team":
		return problem.New(http.StatusConflict, TeamDeleted,
			"The team %s was deleted during the import, and the links that had gone into it end with it. The import has stopped at %s %d.",
			problem.Quote(sent.link.Team), im.plan.Unit, line)
	case mayRetry && result.Error.Code == "unknown_user":
		sent.link.Viewers = contract.Some([]string{})
		linkfile.Need(&sent.link, link.NeedsViewers)
		im.Report(Note{Line: line, Text: "its viewers are not all users here, so it comes in disabled: set its viewers, then enable it"})
		im.batch = append(im.batch, sent)
	case mayRetry && result.Status == http.StatusServiceUnavailable:
		im.batch = append(im.batch, sent)
	default:
		im.fail(sent.row, result.Error.Detail)
	}
	return nil
}

func (im *Importer) countMerged(row *linkfile.Row, shared *contract.Link) {
	im.Summary.Merged++
	im.warn(row.Line, row.Warnings)
	im.record(row, shared, linkfile.SharedOutcome+strings.Join(row.Warnings, "; "))
}

func (im *Importer) countPresent(sent pending, there *contract.Link) {
	im.Summary.Present++
	im.warn(sent.row.Line, sent.warningsBeside(there))
	im.record(sent.row, there, "already there")
}

// record takes nil for a row that has no link.
func (im *Importer) record(row *linkfile.Row, l *contract.Link, outcome string) {
	if im.Record == nil {
		return
	}
	shortURL := ""
	if l != nil {
		shortURL = l.ShortURL
	}
	im.Record(ResultRow{Line: row.Line, Text: im.plan.ResultLine(row.Cells, shortURL, outcome)})
}

// warn gives the warnings of a row once, however many links it has.
func (im *Importer) warn(line int, warnings []string) {
	if len(warnings) == 0 || line == im.warnedLine {
		return
	}
	im.warnedLine = line
	for _, warning := range warnings {
		im.Report(Note{Line: line, Text: warning})
	}
}

// noteStop says once that links go in and do not work, as they do in a suspended team.
func (im *Importer) noteStop(line int, made *contract.Link) {
	if made != nil && made.Stopped != "" && !slices.Contains(im.stops, made.Stopped) {
		im.stops = append(im.stops, made.Stopped)
		im.Report(Note{Line: line, Text: "this link and others like it do not work: " + made.Stopped})
	}
}

// warningsBeside is for a row whose link was there already. If that link differs from the row, it says so instead of the row's warnings.
func (sent pending) warningsBeside(there *contract.Link) []string {
	switch row := sent.link; {
	case there == nil:
	case (row.Disabled.Value || row.Blocked != "") && there.State == string(link.Active):
		return []string{"the file has it stopped, but " + problem.Quote(there.Code) + " is there already and stays live"}
	case row.Reuse && row.Title.Given() && row.Title.Value != there.Title:
		return []string{"its URL has the link " + problem.Quote(there.Code) + " already, which keeps its own title and clicks"}
	}
	return sent.row.Warnings
}

func (im *Importer) fail(row *linkfile.Row, cause string) {
	if !im.failedLines[row.Line] {
		im.failedLines[row.Line] = true
		im.Summary.Failed++
	}
	im.Report(Note{Line: row.Line, Text: cause, IsError: true})
	im.record(row, &contract.Link{ShortURL: row.OwnURL}, linkfile.FailedOutcome+cause)
}
