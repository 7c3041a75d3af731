package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"hoplink/internal/account/sso"
	"hoplink/internal/app/restore"
	"hoplink/internal/app/serve"
	"hoplink/internal/base/lists"
	"hoplink/internal/base/settings"
	"hoplink/internal/link"
	"hoplink/internal/store/sqlite"
)

const defaultDataDir = "hop-data"

func (c *cli) serve() *cobra.Command {
	var options serve.Options
	chosen, flags := settings.Define()
	flags.StringVar(&options.Addr, "addr", "127.0.0.1:8080", "`HOST:PORT` to listen on")
	flags.StringVar(&options.DataDir, "data", defaultDataDir, "`directory` of the database")
	flags.BoolVar(&options.BehindProxy, "behind-proxy", false, "trust what the proxy says of the visitor's address and country")
	settings.Number(flags, &options.Proxy.Hops, "proxy-hops", 1, 1, 20, "how many `proxies` in a row add to the address header")
	flags.StringVar(&options.Proxy.AddressHeader, "address-header", "X-Forwarded-For",
		"`header` in which the proxy gives the visitor's address")
	flags.StringVar(&options.Proxy.CountryHeader, "country-header", "CloudFront-Viewer-Country",
		"`header` in which the proxy gives the visitor's country")
	flags.StringVar(&options.MetricsAddr, "metrics-addr", "", "`HOST:PORT` at which Prometheus can read /metrics")
	flags.BoolVar(&options.AccessLog, "access-log", false, "log each request, without the visitor's address or the query")
	// The environment is read before the flags are parsed, so that a flag overrides its variable.
	environmentErr := settings.ReadEnvironment(flags, c.Getenv)
	run := command("serve", "Run Hop on this machine, on SQLite", func(ctx context.Context, _ []string) error {
		if environmentErr != nil {
			return environmentErr
		}
		// A flag that describes the proxy implies --behind-proxy.
		if options.Proxy.Hops != 1 || options.Proxy.AddressHeader != flags.Lookup("address-header").DefValue {
			options.BehindProxy = true
		}
		slog.SetDefault(slog.New(slog.NewJSONHandler(c.Err, nil)))
		options.Settings = *chosen
		options.AdminKey = c.Getenv("HOP_ADMIN_KEY")
		options.ReputationKey = c.Getenv("HOP_REPUTATION_KEY")
		options.ClientSecret = c.Getenv("HOP_OIDC_CLIENT_SECRET")
		options.Ready = func(running serve.Running) { c.welcome(options, running) }
		return serve.Run(ctx, options)
	})
	run.Long = run.Short + ".\n\nEach flag can also be a variable: --grace-days is HOP_GRACE_DAYS. HOP_ADMIN_KEY chooses the first admin key."
	run.Flags().AddGoFlagSet(flags)
	return run
}

func (c *cli) welcome(options serve.Options, running serve.Running) {
	address, baseURL, firstKey := running.Address, running.BaseURL, running.FirstKey
	dir, _ := filepath.Abs(options.DataDir) // The directory has just been opened.
	key := `$HOP_KEY`
	about := fmt.Sprintf("as it was when this data was first served (lost it? stop Hop, and run: hop admin init --data %s --recover)",
		options.DataDir)
	switch {
	case firstKey != "" && options.AdminKey != "":
		// A key that the operator chose is not printed, since this output may go to a log.
		key = `$HOP_ADMIN_KEY`
		about = "the one in HOP_ADMIN_KEY"
	case firstKey != "":
		key = firstKey
		about = firstKey + "  (shown only this once)"
	}
	c.print("Hop is running at %s%s", address, when(baseURL != address, ", for "+baseURL))
	c.print("Admin key: %s", about)
	c.print("Dashboard: %s/app", baseURL)
	if len(options.Settings.Domains) > 0 {
		further := link.NewDomains(baseURL, options.Settings.Domains...).All()[1:]
		c.print("Domains:   also %s", strings.Join(lists.Convert(further, func(domain link.Domain) string { return domain.BaseURL }), ", "))
	}
	if signIn := options.Settings.SignIn; signIn.IsOn() {
		c.print("Sign-in:    at %s, which must know %s%s as a redirect URI", signIn.Issuer, baseURL, sso.CallbackPath)
	}
	if running.MetricsURL != "" {
		c.print("Metrics:   %s", running.MetricsURL)
	}
	c.print("Data:      %s", dir)
	c.print("")
	c.print("Shorten a link:")
	c.print(`  curl -s %s/links -H "Authorization: Bearer %s" -H 'Content-Type: application/json' `+
		`-d '{"url":"https://en.wikipedia.org/wiki/URL_shortening"}'`, address, key)
}

func (c *cli) backup() *cobra.Command {
	var dir string
	backup := command("backup DIRECTORY", "Copy the data of a hop serve, running or not, into a new directory",
		func(ctx context.Context, args []string) error {
			to := filepath.Clean(args[0])
			taken := time.Now()
			if _, err := os.Stat(filepath.Join(to, sqlite.FileName)); err == nil {
				return fmt.Errorf("%s holds a database already: name a new directory", to)
			}
			if err := os.MkdirAll(to, 0o700); err != nil {
				return err
			}
			// The copy gets its name only once it is whole and stamped.
			partial, err := os.MkdirTemp(to, "partial-")
			if err != nil {
				return err
			}
			defer os.RemoveAll(partial)
			if err := sqlite.Copy(dir, partial); err != nil {
				return err
			}
			from, _ := filepath.Abs(dir) // Without it, hop admin restored asks for --from.
			origin := restore.Origin{Taken: taken, From: from}
			err = withDatabase(partial, func(copied *sqlite.Database) error { return restore.Stamp(ctx, copied.Links, origin) })
			if err != nil {
				return err
			}
			if err := os.Rename(filepath.Join(partial, sqlite.FileName), filepath.Join(to, sqlite.FileName)); err != nil {
				return err
			}
			c.print("Copied %s to %s. Before serving the copy, run: hop admin restored --data %[2]s", dir, to)
			return nil
		})
	backup.Flags().StringVar(&dir, "data", cmp.Or(c.Getenv("HOP_DATA"), defaultDataDir), "`directory` of the database")
	return backup
}

// withDatabase opens the existing database in a directory, calls use with it, and closes it.
func withDatabase(dir string, use func(*sqlite.Database) error) error {
	if _, err := os.Stat(filepath.Join(dir, sqlite.FileName)); err != nil {
		return fmt.Errorf("there is no Hop database in %s", dir)
	}
	db, err := sqlite.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(use(db), db.Close())
}
