package operate

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"hoplink/internal/cli/console"
	"hoplink/internal/cli/cost"
	"hoplink/internal/contract"
)

// secondsPerMonth is for the month of 730 hours that AWS prices by.
const secondsPerMonth = 730 * 3600

// parseAmount reads 1500, 1,500, 1.5k, 2m, 30b, or a rate such as 200/s, which it turns into a month's worth.
func parseAmount(text string) (float64, error) {
	number := strings.NewReplacer(",", "", "_", "").Replace(strings.ToLower(text))
	scale := 1.0
	for _, unit := range []struct {
		suffix string
		factor float64
	}{{"/s", secondsPerMonth}, {"k", 1e3}, {"m", 1e6}, {"b", 1e9}} {
		if rest, ok := strings.CutSuffix(number, unit.suffix); ok {
			number = rest
			scale *= unit.factor
		}
	}
	n, err := strconv.ParseFloat(number, 64)
	if err != nil || math.IsNaN(n) || n < 0 || n*scale > 1e15 {
		return 0, fmt.Errorf("%q is not an amount such as 1500, 2m, 30b or 200/s", text)
	}
	return n * scale, nil
}

func (c *commands) cost() *cobra.Command {
	traffic := cost.Traffic{Stored: 1000, LinkBytes: 500, Active: 10e6, WindowSeconds: 1, RescanLookups: 90_000, ClickLogDays: 90, Teams: 1}
	estimate := console.Command("cost", "Estimate a month's AWS bill for some traffic", func(context.Context, []string) error {
		if traffic.HotShare > 1 || traffic.EdgeSeconds > 60 || traffic.WindowSeconds < 1 || traffic.LinkBytes < 1 {
			return errors.New("--hot-share is 0 to 1, --edge-cache-seconds 0 to 60, and --batching-window-seconds and --link-bytes are 1 or more")
		}
		if traffic.Tags > contract.MaxTags || traffic.ExternalIDs > 1 {
			return errors.New("--tags is 0 to 10, and --external-ids 0 to 1")
		}
		if traffic.TrackedShare > 1 {
			return errors.New("--tracked-share is 0 to 1")
		}
		traffic.Teams = max(traffic.Teams, 1)
		traffic.Active = math.Floor(max(min(traffic.Active, traffic.Stored), 1))
		bill := traffic.Estimate()
		return console.Output(c.Console, bill, func() { c.printEstimate(traffic, bill) })
	})
	estimate.Example = "  hop cost --redirects 1m --creates 1k\n" +
		"  hop cost --redirects 20k/s --creates 200/s --links 30b --hot-share 0.5 --edge-cache-seconds 60"
	amountFlag := func(target *float64, name, usage string) {
		estimate.Flags().Func(name, usage, func(text string) (err error) {
			*target, err = parseAmount(text)
			return err
		})
	}
	amountFlag(&traffic.Redirects, "redirects", "`visits` a month, such as 1m, or a rate such as 200/s")
	amountFlag(&traffic.Creates, "creates", "new `links` a month, or a rate")
	amountFlag(&traffic.Stored, "links", "`links` stored (default 1k)")
	amountFlag(&traffic.LinkBytes, "link-bytes", "`size` of a link (default 500)")
	amountFlag(&traffic.Tags, "tags", "`tags` that a link has on average")
	amountFlag(&traffic.ExternalIDs, "external-ids", "`part` of the links, from 0 to 1, that have an external id")
	amountFlag(&traffic.Active, "active-links", "`links` that get any visits (default all, up to 10m)")
	amountFlag(&traffic.HotShare, "hot-share", "`part` of the visits, from 0 to 1, that go to one link")
	amountFlag(&traffic.TrackedShare, "tracked-share", "`part` of the visits, from 0 to 1, that go to links which track conversions")
	amountFlag(&traffic.Conversions, "conversions", "`conversions` a month, or a rate")
	amountFlag(&traffic.EdgeSeconds, "edge-cache-seconds", "the setting, in `seconds`")
	amountFlag(&traffic.WindowSeconds, "batching-window-seconds", "the setting, in `seconds` (default 1)")
	amountFlag(&traffic.ArchiveDays, "archive-days", "the setting, in `days` (by default as many as the click log's)")
	amountFlag(&traffic.ClickLogDays, "click-log-days", "the setting, in `days` (default 90)")
	amountFlag(&traffic.Teams, "teams", "`teams` that share the visits (default 1)")
	amountFlag(&traffic.Webhooks, "webhooks", "`webhooks` of all teams together")
	amountFlag(&traffic.RescanLookups, "rescan-monthly-lookups", "the setting, in `look-ups` (default 90k)")
	estimate.Flags().BoolVar(&traffic.WebRisk, "web-risk", false, "check destinations with Web Risk")
	return estimate
}

func (c *commands) printEstimate(traffic cost.Traffic, e cost.Estimate) {
	format := message.NewPrinter(language.English).Sprintf
	var rows [][]string
	total := cost.Line{Item: "A month, in US dollars", Dollars: e.Dollars}
	for _, line := range append(e.Lines, total) {
		rows = append(rows, []string{line.Item, format("%12.2f", line.Dollars)})
	}
	if traffic.Redirects > 0 {
		rows = append(rows, nil,
			[]string{"Answered by the edge", format("%11.1f%%", 100*e.EdgeHitRate)},
			[]string{"Of the rest, by the function's cache", format("%11.1f%%", 100*e.FunctionHitRate)},
			[]string{"Gateway requests a second", format("%12.0f", e.GatewayRequests), "quota 10,000"},
			[]string{"Functions at once", format("%12.0f", e.Concurrency), "quota 10 in a new account"},
			[]string{"Shards", format("%12.0f", e.Shards)},
			[]string{"Records a second on a shard", format("%12.0f", e.ShardRecords), "limit 1,000"},
			[]string{"Statistics write units a second", format("%12.0f", e.StatisticsWrites), "quota 40,000"},
			[]string{"Hot link: read units a second", format("%12.0f", e.HotLinkReads), "limit 3,000"},
			[]string{"Hot link: write units a second", format("%12.0f", e.HotLinkWrites), "limit 1,000"})
	}
	c.Table(rows...)
	c.Warn("This is a model at us-east-1 list prices, with no free tier. docs/capacity.md gives its assumptions.")
}
