package figures

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"hoplink/internal/base/problem"
	"hoplink/internal/base/text"
	"hoplink/internal/cli/client"
	"hoplink/internal/cli/console"
	"hoplink/internal/contract"
)

const followEvery = 2 * time.Second

// clicksOptions are the flags of hop clicks.
type clicksOptions struct {
	contract.ClickQuery
	file, format, cursorFile string
	csv, follow              bool
}

func (c *commands) clicks() *cobra.Command {
	var options clicksOptions
	const clicksHelp = "Print or save your team's clicks one by one"
	clicks := c.OnLinks("clicks [CODE]", clicksHelp, func(ctx context.Context, given console.LinkArguments) error {
		options.Code = given.First().Code
		options.Domain = given.First().Domain
		return c.runClicks(ctx, options)
	})
	clicks.Example = "  hop clicks --follow\n  hop clicks --cursor-file clicks.cursor -o clicks-$(date +%F).jsonl"

	flags := clicks.Flags()
	flags.StringVar(&options.After, "after", "", "start after this `cursor`; by default at the start of the click log")
	flags.StringVar(&options.cursorFile, "cursor-file", "", "keep the cursor in this `file`, so that each run goes on from the last")
	flags.BoolVarP(&options.follow, "follow", "f", false, "wait for new clicks until interrupted")
	flags.StringVarP(&options.file, "output", "o", "", "the `file` to write; with a cursor, it is added to")
	flags.StringVar(&options.format, "format", "", "jsonl or csv; by default what the file's name says, or jsonl")
	flags.BoolVar(&options.csv, "csv", false, "the same as --format csv")
	flags.StringVar(&options.Team, "team", "", "the clicks of this `team`; by default your default one")
	return clicks
}

func (o *clicksOptions) complete() error {
	if o.format == "" && (o.csv || strings.EqualFold(filepath.Ext(o.file), ".csv")) {
		o.format = "csv"
	}
	o.format = cmp.Or(o.format, "jsonl")
	if o.format != "csv" && o.format != "jsonl" {
		return fmt.Errorf("the format is jsonl or csv, not %q", o.format)
	}
	if o.cursorFile == "" || o.After != "" {
		return nil
	}

	saved, err := os.ReadFile(o.cursorFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	o.After = strings.TrimSpace(string(saved))
	return nil
}

func (c *commands) runClicks(ctx context.Context, options clicksOptions) (err error) {
	if err := options.complete(); err != nil {
		return err
	}
	hop := c.Hop()

	out := &clickWriter{commands: c, options: options}
	err = errors.Join(c.readFeed(ctx, hop, options, out), out.close())
	if options.file != "" && out.cursor != "" {
		c.Warn("Wrote %s to %s.", text.Counted(out.clicks, "click"), options.file)
	}
	if options.cursorFile == "" && out.cursor != "" {
		c.Warn("To go on from here: --after %s", out.cursor)
	}
	if options.follow && errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

// readFeed writes each page, and stops at the end of the log unless it follows it.
func (c *commands) readFeed(ctx context.Context, hop *client.Client, options clicksOptions, out *clickWriter) error {
	query := options.ClickQuery
	query.Limit = contract.MaxPageClicks
	isOutage := false
	for {
		page, err := hop.ListClicks(ctx, query)
		isRefusal := problem.Status(err) != 0 && problem.Status(err) < http.StatusInternalServerError
		switch {
		case err == nil:
			if err := out.write(page); err != nil {
				return err
			}
			query.After = page.Next
		case !options.follow || out.cursor == "" || isRefusal || ctx.Err() != nil:
			return err
		case !isOutage: // Hop has answered before, so it is probably being restarted.
			c.Warn("Still following, but %s", console.Explain(err))
		}
		isOutage = err != nil

		if page.More {
			continue
		}
		if !options.follow {
			return nil
		}
		select {
		case <-time.After(followEvery):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
