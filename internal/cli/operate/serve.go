package operate

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"hoplink/internal/account/sso"
	"hoplink/internal/app/serve"
	"hoplink/internal/base/lists"
	"hoplink/internal/base/settings"
	"hoplink/internal/base/version"
	"hoplink/internal/cli/console"
	"hoplink/internal/link"
	"hoplink/internal/web/visitor"
)

const defaultDataDir = "hop-data"

func (c *commands) serve() *cobra.Command {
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
	flags.StringVar(&options.Proxy.RegionHeader, "region-header", "", "`header` in which the proxy gives the code of the visitor's region")
	flags.StringVar(&options.Proxy.CityHeader, "city-header", "", "`header` in which the proxy gives the visitor's city")
	flags.StringVar(&options.GeoIP, "geoip", "", "an .mmdb `file` in which to look up visitors' countries, regions and cities")
	flags.StringVar(&options.MetricsAddr, "metrics-addr", "", "`HOST:PORT` at which Prometheus can read /metrics")
	flags.BoolVar(&options.AccessLog, "access-log", false, "log each request, without the visitor's address or the query")
	// The environment is read before the flags are parsed, so that a flag overrides its variable.
	environmentErr := settings.ReadEnvironment(flags, c.Getenv)
	run := console.Command("serve", "Run Hop on this machine, on SQLite", func(ctx context.Context, _ []string) error {
		if environmentErr != nil {
			return environmentErr
		}
		// A flag that describes the proxy implies --behind-proxy.
		if options.Proxy.Hops != 1 || options.Proxy.AddressHeader != flags.Lookup("address-header").DefValue {
			options.BehindProxy = true
		}
		if options.Proxy.CountryHeader == flags.Lookup("country-header").DefValue { // The proxy is CloudFront, or like it.
			options.Proxy.RegionHeader = cmp.Or(options.Proxy.RegionHeader, visitor.RegionHeader)
			options.Proxy.CityHeader = cmp.Or(options.Proxy.CityHeader, visitor.CityHeader)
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

func (c *commands) welcome(options serve.Options, running serve.Running) {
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
	c.Print("Hop is running at %s%s", address, console.When(baseURL != address, ", for "+baseURL))
	c.Print("Admin key: %s", about)
	c.Print("Dashboard: %s/app", baseURL)
	if len(options.Settings.Domains) > 0 {
		further := link.NewDomains(baseURL, options.Settings.Domains...).All()[1:]
		c.Print("Domains:   also %s", strings.Join(lists.Convert(further, func(domain link.Domain) string { return domain.BaseURL }), ", "))
	}
	if signIn := options.Settings.SignIn; signIn.IsOn() {
		c.Print("Sign-in:    at %s, which must know %s%s as a redirect URI", signIn.Issuer, baseURL, sso.CallbackPath)
	}
	if running.MetricsURL != "" {
		c.Print("Metrics:   %s", running.MetricsURL)
	}
	c.Print("Data:      %s", dir)
	c.Print("")
	c.Print("Shorten a link:")
	c.Print(`  curl -s %s/links -H "Authorization: Bearer %s" -H 'Content-Type: application/json' `+
		`-d '{"url":"https://en.wikipedia.org/wiki/URL_shortening"}'`, address, key)
}

func (c *commands) version() *cobra.Command {
	return console.Command("version", "Print the version", func(context.Context, []string) error {
		document := struct {
			Version string `json:"version"`
		}{Version: version.String()}
		return console.Output(c.Console, document, func() { c.Print("hop %s", document.Version) })
	})
}
