package people

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"hoplink/internal/base/problem"
	"hoplink/internal/base/text"
	"hoplink/internal/cli/console"
	"hoplink/internal/contract"
	"hoplink/internal/link"
)

var onAllDomains = contract.OnDomains{Domain: link.AllDomains}

func (c *commands) block() *cobra.Command {
	var reason, report string
	var confirmed bool
	const done = "Blocked. Visitors see it within 30 seconds." + console.KeptByBrowsers
	ban := func(ctx context.Context, wanted contract.NewBan) error {
		created, err := c.Hop().CreateBan(ctx, wanted)
		if problem.Code(err) == "confirmation_required" {
			return fmt.Errorf("%w To do so, add --confirm", err)
		}
		if err != nil {
			return err
		}
		return console.Output(c.Console, created, func() { c.Warn(done) })
	}
	block := console.WithList("block", "Block domains, URL prefixes and links (admins)", c.listBlocklist,
		console.Command("domain DOMAIN", "Block a domain and its subdomains", func(ctx context.Context, args []string) error {
			return ban(ctx, contract.NewBan{Domain: args[0], Reason: reason, Confirm: confirmed})
		}),
		console.Command("prefix URL", "Block every URL that starts with this", func(ctx context.Context, args []string) error {
			return ban(ctx, contract.NewBan{Prefix: args[0], Reason: reason})
		}),
		console.Command("remove ID", "Take an entry off the blocklist, by its id or its domain", func(ctx context.Context, args []string) error {
			return c.SayDone(c.Hop().DeleteBan(ctx, args[0]), "Removed.")
		}),
		console.Command("links", "List the blocked links, deleted ones too", c.listBlockedLinks),
		c.OnLinks("link CODE", "Stop one link in a way that its team cannot undo", func(ctx context.Context, given console.LinkArguments) error {
			body := contract.Block{Reason: reason, Report: report}
			if err := c.SayDone(c.Hop().BlockLink(ctx, given.First(), body), done); err != nil {
				return err
			}
			return c.warnOfTwins(ctx, given.First())
		}),
		c.OnLinks("lift CODE", "Lift the block of one link", func(ctx context.Context, given console.LinkArguments) error {
			return c.SayDone(c.Hop().UnblockLink(ctx, given.First()), "The link has no block now.")
		}))
	block.PersistentFlags().StringVar(&reason, "reason", "", "why it is blocked")
	block.PersistentFlags().BoolVar(&confirmed, "confirm", false, "block a name such as com, which covers everyone's sites")
	block.PersistentFlags().StringVar(&report, "report", "", "block a link only if it is the one that the report with this `id` is about")
	return block
}

func (c *commands) warnOfTwins(ctx context.Context, blocked link.Name) error {
	return console.EachPage(func(at contract.Paged) (string, error) {
		page, err := c.Hop().ListTwins(ctx, blocked, at)
		for _, twin := range page.Links {
			c.Warn("%s still works, and leads there too: %s", twin.Name(), twin.URL)
		}
		return page.Next, err
	})
}

func (c *commands) listBlocklist(ctx context.Context, _ []string) error {
	found, err := c.Hop().ListBans(ctx)
	if err != nil {
		return err
	}
	const hint = "The blocklist is empty. Add to it with: hop block domain example.net"
	return console.Listing(c.Console, found, found.Entries, hint, "ID BLOCKS SINCE BY REASON", func(entry contract.Ban) []string {
		return []string{entry.ID, entry.Domain + entry.Prefix, console.Day(entry.CreatedAt), entry.CreatedBy, entry.Reason}
	})
}

func (c *commands) listBlockedLinks(ctx context.Context, _ []string) error {
	all := contract.BlockedLinks{Links: []contract.BlockedLink{}}
	err := console.EachPage(func(at contract.Paged) (string, error) {
		page, err := c.Hop().ListBlocks(ctx, contract.DomainPage{OnDomains: onAllDomains, Paged: at})
		all.Links = append(all.Links, page.Links...)
		return page.Next, err
	})
	if err != nil {
		return err
	}
	const hint = "No link is blocked."
	row := func(spell console.Speller, l contract.BlockedLink) []string {
		return []string{spell(l.Domain, l.Code) + console.When(l.Deleted, " (deleted)"), l.Team, l.Reason}
	}
	return console.LinkListing(ctx, c.Console, all, all.Links, hint, "CODE TEAM REASON", row)
}

func (c *commands) reports() *cobra.Command {
	dismiss := console.Command("dismiss ID", "Remove a report", func(ctx context.Context, args []string) error {
		return c.SayDone(c.Hop().DismissReport(ctx, args[0]), "Dismissed.")
	})
	return console.WithList("reports", "List and dismiss visitors' reports (admins)", c.listReports, dismiss)
}

func (c *commands) listReports(ctx context.Context, _ []string) error {
	all := contract.Reports{Reports: []contract.Report{}}
	err := console.EachPage(func(at contract.Paged) (string, error) {
		page, err := c.Hop().ListReports(ctx, contract.DomainPage{OnDomains: onAllDomains, Paged: at})
		all.Reports = append(all.Reports, page.Reports...)
		return page.Next, err
	})
	if err != nil {
		return err
	}
	return console.LinkListing(ctx, c.Console, all, all.Reports, "No reports.", "ID CODE TEAM URL REASON", reportRow)
}

func reportRow(spell console.Speller, report contract.Report) []string {
	code := spell(report.Domain, report.Code)
	if report.Blocked {
		code += " (blocked)"
	}
	if report.Deleted {
		code += " (deleted)"
	}
	if report.Replaced {
		code += " (now another link)"
	}
	return []string{report.ID, code, report.Team, strings.Join(report.URLs, " "), text.Shorten(report.Reason, 80)}
}
