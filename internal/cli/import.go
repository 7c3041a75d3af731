package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"hoplink/internal/contract"
	"hoplink/internal/importer"
	"hoplink/internal/linkfile"
)

const previewLinks = 10

func (c *cli) importFile() *cobra.Command {
	var options linkfile.Options
	var dryRun bool
	run := command("import FILE", "Bring in links from another shortener, a spreadsheet or Hop", func(ctx context.Context, args []string) error {
		file, err := c.openTwice(args[0])
		if err != nil {
			return err
		}
		defer file.Close()
		survey, err := linkfile.Take(file, options)
		if err != nil {
			return err
		}
		if warning := survey.Warning(); warning != "" {
			c.warn("warning: %s", warning)
		}
		if dryRun {
			return c.previewImport(ctx, file, survey)
		}
		hop, err := c.connect()
		if err != nil {
			return err
		}
		summary, err := c.importRows(ctx, file, survey, hop.Import)
		if err != nil {
			return fmt.Errorf("%s (%d links are in; running the same command again carries on)", explain(err), summary.Imported+summary.Present)
		}
		return cmp.Or(output(c, summary, func() { c.printSummary("Imported", summary) }), failures(summary))
	})
	run.Long = run.Short + ".\n\nFILE is CSV with a header, or Hop's JSON Lines; - is standard input. It needs an admin's key.\nRunning it again makes no duplicates."
	run.Flags().StringVar(&options.Team, "team", "", "the `team` that gets the links; by default yours, or the one in Hop's own export")
	run.Flags().StringVar(&options.Domain, "domain", "", "keep only the links that were on this `domain`")
	run.Flags().StringVar(&options.DateOrder, "date-order", "", "the `order` of dates such as 03/04/2025: dmy or mdy")
	run.Flags().StringVar(&options.Encoding, "encoding", "", "the `encoding` of a file that is not Unicode, such as windows-1252")
	run.Flags().StringVar(&options.Zone, "tz", "", "the time `zone` of times that name none; by default UTC")
	run.Flags().BoolVar(&dryRun, "dry-run", false, "read and check the file, and import nothing; with --json, print every link")
	return run
}

// openTwice returns a file that can be read again from its start, which for a pipe takes a copy.
func (c *cli) openTwice(path string) (*os.File, error) {
	source := c.In
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return file, nil
		}
		defer file.Close()
		source = file
	}
	spool, err := os.CreateTemp("", "hop-import-")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(spool.Name()) // It lives on while it is open; where it cannot, the system clears it up later.
	if _, err = io.Copy(spool, source); err == nil {
		_, err = spool.Seek(0, io.SeekStart)
	}
	if err != nil {
		return nil, errors.Join(err, spool.Close())
	}
	return spool, nil
}

func (c *cli) importRows(ctx context.Context, file io.ReadSeeker, survey linkfile.Survey, send importer.Send) (importer.Summary, error) {
	_, isTerminal := terminal(c.Err)
	progress := progressbar.NewOptions(max(survey.Rows, 1), progressbar.OptionSetWriter(c.Err), progressbar.OptionSetVisibility(isTerminal),
		progressbar.OptionShowCount(), progressbar.OptionClearOnFinish(), progressbar.OptionThrottle(100*time.Millisecond))
	defer func() { _ = progress.Finish() }() // Progress is only for whoever watches.
	im := &importer.Importer{Send: send, Report: func(note importer.Note) {
		if isTerminal {
			_ = progress.Clear()
		}
		c.warn("line %d: %s%s", note.Line, when(!note.IsError, "warning: "), note.Text)
	}}
	rows := 0
	pass := func(takesAliases bool) error {
		reader, err := linkfile.NewReader(survey.Options)
		if _, seekErr := file.Seek(0, io.SeekStart); err != nil || seekErr != nil {
			return cmp.Or(err, seekErr)
		}
		var stopped error
		err = reader.Read(file, func(row linkfile.Row) bool {
			if isAlias := len(row.Links) > 0 && row.Links[0].Alias != ""; isAlias != takesAliases {
				return true
			}
			_ = progress.Add(1)
			if rows++; !isTerminal && rows%10_000 == 0 {
				c.warn("%d of %d rows", rows, survey.Rows)
			}
			stopped = cmp.Or(ctx.Err(), im.Add(ctx, row))
			return stopped == nil
		})
		if err = cmp.Or(stopped, err); err != nil {
			return err
		}
		return im.Flush(ctx)
	}
	// Aliases go last: one can be made beside a code that differs only in case, but not the other way round.
	err := pass(false)
	if err == nil && survey.Aliases > 0 {
		err = pass(true)
	}
	return im.Summary, err
}

func (c *cli) previewImport(ctx context.Context, file io.ReadSeeker, survey linkfile.Survey) error {
	rows := [][]string{strings.Fields("CODE CLICKS CREATED URL TAGS TITLE")}
	summary, err := c.importRows(ctx, file, survey, importer.DryRun(func(l contract.ImportedLink) {
		if c.json {
			c.print("%s", contract.JSON(l))
		} else if len(rows) <= previewLinks {
			created, _, _ := strings.Cut(l.CreatedAt, "T")
			rows = append(rows, []string{
				cmp.Or(l.Code, l.Alias, "(new)"), strconv.FormatInt(l.Clicks, 10), created, shorten(l.URL.Value, 56), strings.Join(l.Tags.Value, ", "), shorten(l.Title.Value, 32),
			})
		}
	}))
	if err == nil && !c.json {
		c.table(rows...)
		c.printSummary("Dry run: would import", summary)
	}
	return cmp.Or(err, failures(summary))
}

func (c *cli) printSummary(verb string, summary importer.Summary) {
	c.print("%s %s%s%s%s.", verb, counted(summary.Imported, "link"),
		when(summary.Present > 0, fmt.Sprintf("; %d already there", summary.Present)),
		when(summary.Skipped > 0, fmt.Sprintf("; %d on other domains", summary.Skipped)),
		when(summary.Failed > 0, fmt.Sprintf("; %d failed", summary.Failed)))
}

func counted(n int, noun string) string { return fmt.Sprint(n, " ", noun, when(n != 1, "s")) }

func failures(summary importer.Summary) error {
	if summary.Failed == 0 {
		return nil
	}
	return fmt.Errorf("%s cannot go in: correct the lines above, and run the same command again", counted(summary.Failed, "link"))
}
