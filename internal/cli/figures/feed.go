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

// feed is the clicks or the conversions of teams, one by one.
type feed[Row any] struct {
	noun    string
	columns []column[Row]
	read    func(ctx context.Context, team, after string) (feedPage[Row], error)
}

type feedPage[Row any] struct {
	rows    []Row
	next    string
	hasMore bool
}

// feedOptions are the flags of a command that reads a feed.
type feedOptions struct {
	Team, After              string
	file, format, cursorFile string
	csv, follow              bool
}

// define takes the plural of what the feed has.
func (o *feedOptions) define(command *cobra.Command, rows string) {
	flags := command.Flags()
	flags.StringVar(&o.After, "after", "", "start after this `cursor`; by default at the start of the log")
	flags.StringVar(&o.cursorFile, "cursor-file", "", "keep the cursor in this `file`, so that each run goes on from the last")
	flags.BoolVarP(&o.follow, "follow", "f", false, "wait for new "+rows+" until interrupted")
	flags.StringVarP(&o.file, "output", "o", "", "the `file` to write; with a cursor, it is added to")
	flags.StringVar(&o.format, "format", "", "jsonl or csv; by default what the file's name says, or jsonl")
	flags.BoolVar(&o.csv, "csv", false, "the same as --format csv")
	flags.StringVar(&o.Team, "team", "", "the "+rows+" of this `team`; by default your default one")
	console.AllTeamsFlag(flags, &o.Team)
	command.MarkFlagsMutuallyExclusive("all-teams", "after")
}

// shownTeam is empty unless several teams are read.
func (o *feedOptions) shownTeam(team string) string {
	return console.When(o.Team == contract.AllTeams, team)
}

func (o *feedOptions) complete() error {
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

func (f feed[Row]) run(ctx context.Context, c *commands, options feedOptions) (err error) {
	if err := options.complete(); err != nil {
		return err
	}
	out := &feedWriter[Row]{commands: c, feed: f, options: options}
	if out.cursors, err = parseCursors(options); err != nil {
		return err
	}
	err = errors.Join(out.readFeeds(ctx), out.close())
	if options.file != "" && out.hasBegun {
		c.Warn("Wrote %s to %s.", text.Counted(out.rows, f.noun), options.file)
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
func parseCursors(options feedOptions) (cursors, error) {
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
func (w *feedWriter[Row]) readRound(ctx context.Context) (err error) {
	teams := []string{w.options.Team}
	if w.options.Team == contract.AllTeams {
		if teams, err = w.Hop().TeamNames(ctx); err != nil {
			return err
		}
	}
	for _, team := range teams {
		for page := (feedPage[Row]{hasMore: true}); page.hasMore; {
			page, err = w.read(ctx, team, w.cursors[team])
			if len(teams) > 1 && problem.Code(err) == "invalid_cursor" { // It is that of a deleted team of the same name.
				page, err = w.read(ctx, team, "")
			}
			if err != nil {
				return err
			}
			if err := w.write(team, page); err != nil {
				return errWriting{err}
			}
		}
	}
	if err := w.saveCursors(); err != nil {
		return errWriting{err}
	}
	return nil
}

// errWriting is a failure on this side, which waiting does not mend.
type errWriting struct{ error }

// readFeeds writes each page, and stops at the end of the logs unless it follows them.
func (w *feedWriter[Row]) readFeeds(ctx context.Context) error {
	isOutage := false
	for {
		err := w.readRound(ctx)
		_, isOwn := errors.AsType[errWriting](err)
		isRefusal := problem.Status(err) != 0 && problem.Status(err) < http.StatusInternalServerError
		switch {
		case !w.options.follow || err != nil && (!w.hasBegun || isOwn || isRefusal || ctx.Err() != nil):
			return err
		case err != nil && !isOutage: // Hop has answered before, so it is probably being restarted.
			w.Warn("Still following, but %s", console.Explain(err))
		}
		isOutage = err != nil
		select {
		case <-time.After(followEvery):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
