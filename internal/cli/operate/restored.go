package operate

import (
	"cmp"
	"context"
	"errors"
	"math"
	"path/filepath"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/spf13/cobra"

	"hoplink/internal/analytics/archive"
	"hoplink/internal/analytics/archiver"
	"hoplink/internal/analytics/clicklog"
	"hoplink/internal/analytics/conversion"
	"hoplink/internal/app/restore"
	"hoplink/internal/app/serve"
	"hoplink/internal/base/problem"
	"hoplink/internal/base/settings"
	"hoplink/internal/base/text"
	"hoplink/internal/cli/console"
	"hoplink/internal/link/shortcode"
	"hoplink/internal/store/directory"
	"hoplink/internal/store/dynamo"
	"hoplink/internal/store/object"
	"hoplink/internal/store/sqlite"
	"hoplink/internal/store/table"
)

// restoration is one run of hop admin restored.
type restoration struct {
	*commands
	*target
	statisticsTable, standbyRegion, from string
	takenAt                              time.Time
	idsPerSecond                         uint16
	startsAfresh                         bool
}

func (c *commands) adminRestored(on *target) *cobra.Command {
	r := &restoration{commands: c, target: on}
	restored := console.Command("restored", "Make a restored table, or a hop backup, safe to use", r.run)
	flags := restored.Flags()
	flags.StringVar(&r.statisticsTable, "statistics-table", "", "`name` of the restored statistics table")
	flags.StringVar(&r.standbyRegion, "standby-region", "",
		"the deployment's standby `Region`, which needs a replica of the restored links table")
	flags.TimeVar(&r.takenAt, "taken-at", time.Time{}, []string{time.RFC3339, time.DateOnly}, "when the copy was taken, if it does not say")
	flags.Uint16Var(&r.idsPerSecond, "ids-per-second", restore.DefaultIDsPerSecond,
		"the most links that were created in a second since then, on average")
	flags.StringVar(&r.from, "from", "", "the old `directory or table`, whose revocations, blocks and erasures are carried over")
	flags.BoolVar(&r.startsAfresh, "no-carry-over", false, "carry nothing over from the old data")
	return restored
}

func (r *restoration) run(ctx context.Context, _ []string) error {
	if r.dataDir != "" {
		return withDatabase(r.dataDir, func(db *sqlite.Database) error { return r.prepareFile(ctx, db) })
	}
	if r.linksTable == "" && r.statisticsTable == "" {
		return errors.New("name what was restored: --links-table, --statistics-table, or --data")
	}
	loaded, err := r.loadAWS(ctx)
	if err != nil {
		return err
	}
	client := dynamodb.NewFromConfig(loaded)
	if r.linksTable != "" {
		if err := r.prepareLinksTable(ctx, client); err != nil {
			return err
		}
		r.printProtected("linksTable", r.linksTable)
	}
	if r.statisticsTable == "" {
		return nil
	}
	origin, err := restore.Inspect(ctx, client, r.statisticsTable)
	if err != nil {
		return err
	}
	statistics := dynamo.New(client, r.statisticsTable)
	if err := clicklog.MarkRestored(ctx, statistics); err != nil {
		return err
	}
	if origin.From != "" && !r.startsAfresh {
		r.carryCustomers(ctx, dynamo.New(client, origin.From), statistics, origin)
	}
	if err := restore.Protect(ctx, client, r.statisticsTable); err != nil {
		return err
	}
	r.printProtected("statisticsTable", r.statisticsTable)
	return nil
}

func (r *restoration) prepareFile(ctx context.Context, db *sqlite.Database) error {
	origin, err := restore.Stamped(ctx, db.Links)
	if err != nil {
		return err
	}
	if err := clicklog.MarkRestored(ctx, db.Statistics); err != nil {
		return err
	}
	storage := keptAsItIs(db.Statistics, directory.In(r.dataDir))
	if err := serve.SkipPastArchive(ctx, db, storage, math.MaxInt); err != nil {
		return err
	}
	if err := archiver.CatchUp(ctx, storage); err != nil {
		return err
	}
	return r.prepareLinks(ctx, db.Links, origin, func(dir string, use func(table.Table) error) error {
		if here, _ := filepath.Abs(r.dataDir); here == dir {
			return errors.New("the copy has taken its place")
		}
		return withDatabase(dir, func(old *sqlite.Database) error {
			err := use(old.Links)
			if err == nil { // The copy was then taken from this.
				r.carryCustomers(ctx, old.Statistics, db.Statistics, origin)
			}
			return err
		})
	})
}

// carryCustomers only warns of a failure, since the copy is safe to serve without it.
func (r *restoration) carryCustomers(ctx context.Context, old, statistics table.Table, origin restore.Origin) {
	erased, err := conversion.New(statistics, settings.Settings{}, time.Now).CarryErasures(ctx, old, cmp.Or(r.takenAt, origin.Taken))
	if erased > 0 {
		r.Print("Carried over: %s.", text.Counted(erased, "erased customer"))
	}
	if err != nil {
		r.Warn("Erased customers were not carried over: %v. Run this again, or erase them again.", err)
	}
}

func (r *restoration) prepareLinksTable(ctx context.Context, client *dynamodb.Client) error {
	origin, err := restore.Inspect(ctx, client, r.linksTable, table.ListingIndex, table.DueIndex)
	if err != nil {
		return err
	}
	links := dynamo.New(client, r.linksTable)
	withOld := func(name string, use func(table.Table) error) error { return use(dynamo.New(client, name)) }
	if err := r.prepareLinks(ctx, links, origin, withOld); err != nil {
		return err
	}
	if err := shortcode.Adopt(ctx, links, r.linksTable); err != nil {
		return err
	}
	if err := restore.Protect(ctx, client, r.linksTable); err != nil || r.standbyRegion == "" {
		return err
	}
	return restore.Replicate(ctx, client, r.linksTable, r.standbyRegion)
}

// keptAsItIs returns the statistics for a command that does not know the deployment's settings, and so must drop no click for its age.
func keptAsItIs(statistics table.Table, objects object.Store) archive.Storage {
	const century = 36500
	return archive.Storage{Statistics: statistics, Objects: objects, Settings: settings.Settings{ClickLogDays: century}, Now: time.Now}
}

// opener calls use with the links table of a directory or a name.
type opener func(name string, use func(table.Table) error) error

func (r *restoration) prepareLinks(ctx context.Context, links table.Table, origin restore.Origin, open opener) error {
	taken := cmp.Or(r.takenAt, origin.Taken)
	if taken.IsZero() {
		return errors.New("this copy does not say when it was taken: give a time no later than that, as in --taken-at 2031-05-10T12:00:00Z")
	}
	// Old data that was asked for must be read. Otherwise the copy is made ready without it.
	carryErr := r.carryOver(ctx, links, restore.Origin{Taken: taken, From: cmp.Or(r.from, origin.From)}, open)
	if carryErr != nil && r.from != "" {
		return carryErr
	}
	skipped, err := restore.Advance(ctx, links, taken, time.Now(), int(r.idsPerSecond))
	if err != nil {
		return err
	}
	moment := taken.UTC().Format(time.RFC3339)
	r.Print("The copy is from %s. Its id counter has moved on by %d, so no code issued since then is issued again.", moment, skipped)
	if carryErr != nil {
		r.Warn("Not carried over: %v. If you have the old data, run this again with --from and --taken-at %s.", carryErr, moment)
		r.Warn("Otherwise do again what was done since: revoke keys and shared reports, suspend users and teams, lower roles, " +
			"delete webhooks, block links and addresses, erase links and customers, and disable those whose click limit was used up.")
	}
	r.Warn("Links that were edited, disabled or deleted since then are as they were before.")
	return nil
}

func (r *restoration) carryOver(ctx context.Context, links table.Table, origin restore.Origin, open opener) error {
	from := origin.From
	switch {
	case r.startsAfresh:
		return errors.New("--no-carry-over is set")
	case from == "":
		return errors.New("the copy does not say where it was taken")
	}
	return problem.Wrap(open(from, func(old table.Table) error {
		n, err := restore.CarryOver(ctx, old, links, origin.Taken, time.Now())
		if err != nil {
			return err
		}
		r.Print("Carried over from %s: %s, %s, %s, %s, %s, %s, %s, %s, and the used clicks of %s.", from,
			text.Counted(n.Keys, "revoked key"), text.Counted(n.Users, "restricted user"), text.Counted(n.Teams, "suspended team"),
			text.Counted(n.Shares, "revoked report"), text.Counted(n.Webhooks, "paused webhook"), text.Counted(n.Bans, "address block"),
			text.Counted(n.Blocks, "blocked link"), text.Counted(n.Erasures, "erased link"), text.Counted(n.Limits, "link"))
		if n.Lost > 0 {
			r.Warn("The copy lacks %s, whose names are now held for their teams. To bring them back, import an export of the old data.",
				text.Counted(n.Lost, "later link"))
		}
		if n.Keys > 0 {
			r.Warn("Keys that were created since then are not in the copy. If no admin's is left, run: hop admin init --recover")
		}
		return nil
	}), "read %s", from)
}

// printProtected says which setting of the deployment must now name a restored table.
func (c *commands) printProtected(setting, tableName string) {
	c.Print("%s is protected. Set %q: %q in the context of cdk.json, and deploy.", tableName, setting, tableName)
}
