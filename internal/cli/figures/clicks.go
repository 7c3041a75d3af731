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

	json "github.com/go-json-experiment/json/v1"

	"github.com/spf13/cobra"

	"hoplink/internal/base/problem"
	"hoplink/internal/base/text"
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
	console.AllTeamsFlag(flags, &options.Team)
	clicks.MarkFlagsMutuallyExclusive("all-teams", "after")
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
	if o.Team == contract.AllTeams && o.Code != "" {
		return errors.New("a link is in one team: leave out --all-teams")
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
	out := &clickWriter{commands: c, options: options}
	if out.cursors, err = parseCursors(options); err != nil {
		return err
	}
	err = errors.Join(c.readFeeds(ctx, options, out), out.close())
	if options.file != "" && out.hasBegun {
		c.Warn("Wrote %s to %s.", text.Counted(out.clicks, "click"), options.file)
	}
	if options.cursorFile == "" && out.hasBegun && options.Team != contract.AllTeams {
		c.Warn("To go on from here: --after %s", out.cursors[options.Team])
	}
	if options.follow && errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

// cursors holds how far each team's feed has been read, by the name that the feed is asked for with.
type cursors map[string]string

// parseCursors reads one cursor, or for all teams a JSON object of them.
func parseCursors(options clicksOptions) (cursors, error) {
	known := cursors{}
	switch isObject := strings.HasPrefix(options.After, "{"); {
	case options.After == "":
	case isObject != (options.Team == contract.AllTeams):
		return nil, errors.New("one team's cursor does not go with --all-teams, nor the other way round: use another --cursor-file")
	case isObject:
		return known, problem.Wrap(json.Unmarshal([]byte(options.After), &known), "read %s", options.cursorFile)
	default:
		known[options.Team] = options.After
	}
	return known, nil
}

// readRound reads each team's feed to its end.
func (c *commands) readRound(ctx context.Context, query contract.ClickQuery, out *clickWriter) (err error) {
	teams := []string{query.Team}
	if query.Team == contract.AllTeams {
		if teams, err = c.Hop().TeamNames(ctx); err != nil {
			return err
		}
	}
	query.Limit = contract.MaxPageClicks
	for _, team := range teams {
		for page := (contract.ClickPage{More: true}); page.More; {
			query.Team, query.After = team, out.cursors[team]
			page, err = c.Hop().ListClicks(ctx, query)
			if len(teams) > 1 && problem.Code(err) == "invalid_cursor" { // It is that of a deleted team of the same name.
				query.After = ""
				page, err = c.Hop().ListClicks(ctx, query)
			}
			if err != nil {
				return err
			}
			if err := out.write(team, page); err != nil {
				return errWriting{err}
			}
		}
	}
	if err := out.saveCursors(); err != nil {
		return errWriting{err}
	}
	return nil
}

// errWriting is a failure on this side, which waiting does not mend.
type errWriting struct{ error }

// readFeeds writes each page, and stops at the end of the logs unless it follows them.
func (c *commands) readFeeds(ctx context.Context, options clicksOptions, out *clickWriter) error {
	isOutage := false
	for {
		err := c.readRound(ctx, options.ClickQuery, out)
		_, isOwn := errors.AsType[errWriting](err)
		isRefusal := problem.Status(err) != 0 && problem.Status(err) < http.StatusInternalServerError
		switch {
		case !options.follow || err != nil && (!out.hasBegun || isOwn || isRefusal || ctx.Err() != nil):
			return err
		case err != nil && !isOutage: // Hop has answered before, so it is probably being restarted.
			c.Warn("Still following, but %s", console.Explain(err))
		}
		isOutage = err != nil
		select {
		case <-time.After(followEvery):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
