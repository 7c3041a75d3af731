package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"hoplink/internal/base/problem"
	"hoplink/internal/base/text"
	"hoplink/internal/contract"
	"hoplink/internal/link"
)

var onAllDomains = contract.OnDomains{Domain: link.AllDomains}

func (c *cli) block() *cobra.Command {
	var reason, report string
	var confirmed bool
	const done = "Blocked. Visitors see it within 30 seconds." + keptByBrowsers
	ban := func(ctx context.Context, wanted contract.NewBan) error {
		created, err := c.hop().CreateBan(ctx, wanted)
		if problem.Code(err) == "confirmation_required" {
			return fmt.Errorf("%w To do so, add --confirm", err)
		}
		if err != nil {
			return err
		}
		return output(c, created, func() { c.warn(done) })
	}
	block := withList("block", "Block domains, URL prefixes and links (admins)", c.listBlocklist,
		command("domain DOMAIN", "Block a domain and its subdomains", func(ctx context.Context, args []string) error {
			return ban(ctx, contract.NewBan{Domain: args[0], Reason: reason, Confirm: confirmed})
		}),
		command("prefix URL", "Block every URL that starts with this", func(ctx context.Context, args []string) error {
			return ban(ctx, contract.NewBan{Prefix: args[0], Reason: reason})
		}),
		command("remove ID", "Take an entry off the blocklist, by its id or its domain", func(ctx context.Context, args []string) error {
			return c.sayDone(c.hop().DeleteBan(ctx, args[0]), "Removed.")
		}),
		command("links", "List the blocked links, deleted ones too", c.listBlockedLinks),
		c.onLinks("link CODE", "Stop one link in a way that its team cannot undo", func(ctx context.Context, given linkArguments) error {
			body := contract.Block{Reason: reason, Report: report}
			if err := c.sayDone(c.hop().BlockLink(ctx, given.first(), body), done); err != nil {
				return err
			}
			return c.warnOfTwins(ctx, given.first())
		}),
		c.onLinks("lift CODE", "Lift the block of one link", func(ctx context.Context, given linkArguments) error {
			return c.sayDone(c.hop().UnblockLink(ctx, given.first()), "The link has no block now.")
		}))
	block.PersistentFlags().StringVar(&reason, "reason", "", "why it is blocked")
	block.PersistentFlags().BoolVar(&confirmed, "confirm", false, "block a name such as com, which covers everyone's sites")
	block.PersistentFlags().StringVar(&report, "report", "", "block a link only if it is the one that the report with this `id` is about")
	return block
}

func (c *cli) warnOfTwins(ctx context.Context, blocked link.Name) error {
	return eachPage(func(at contract.Paged) (string, error) {
		page, err := c.hop().ListTwins(ctx, blocked, at)
		for _, twin := range page.Links {
			c.warn("%s still works, and leads there too: %s", twin.Name(), twin.URL)
		}
		return page.Next, err
	})
}

func (c *cli) listBlocklist(ctx context.Context, _ []string) error {
	found, err := c.hop().ListBans(ctx)
	if err != nil {
		return err
	}
	const hint = "The blocklist is empty. Add to it with: hop block domain example.net"
	return listing(c, found, found.Entries, hint, "ID BLOCKS SINCE BY REASON", func(entry contract.Ban) []string {
		return []string{entry.ID, entry.Domain + entry.Prefix, day(entry.CreatedAt), entry.CreatedBy, entry.Reason}
	})
}

func (c *cli) listBlockedLinks(ctx context.Context, _ []string) error {
	all := contract.BlockedLinks{Links: []contract.BlockedLink{}}
	err := eachPage(func(at contract.Paged) (string, error) {
		page, err := c.hop().ListBlocks(ctx, contract.DomainPage{OnDomains: onAllDomains, Paged: at})
		all.Links = append(all.Links, page.Links...)
		return page.Next, err
	})
	if err != nil {
		return err
	}
	const hint = "No link is blocked."
	return linkListing(ctx, c, all, all.Links, hint, "CODE TEAM REASON", func(spell speller, l contract.BlockedLink) []string {
		return []string{spell(l.Domain, l.Code) + when(l.Deleted, " (deleted)"), l.Team, l.Reason}
	})
}

func (c *cli) reports() *cobra.Command {
	dismiss := command("dismiss ID", "Remove a report", func(ctx context.Context, args []string) error {
		return c.sayDone(c.hop().DismissReport(ctx, args[0]), "Dismissed.")
	})
	return withList("reports", "List and dismiss visitors' reports (admins)", c.listReports, dismiss)
}

func (c *cli) listReports(ctx context.Context, _ []string) error {
	all := contract.Reports{Reports: []contract.Report{}}
	err := eachPage(func(at contract.Paged) (string, error) {
		page, err := c.hop().ListReports(ctx, contract.DomainPage{OnDomains: onAllDomains, Paged: at})
		all.Reports = append(all.Reports, page.Reports...)
		return page.Next, err
	})
	if err != nil {
		return err
	}
	return linkListing(ctx, c, all, all.Reports, "No reports.", "ID CODE TEAM URL REASON", reportRow)
}

func reportRow(spell speller, report contract.Report) []string {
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
