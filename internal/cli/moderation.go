package cli

import (
	"context"
	"net/http"
	"net/url"

	"github.com/spf13/cobra"

	"hoplink/internal/contract"
)

func (c *cli) block() *cobra.Command {
	var reason string
	const done = "Blocked. Visitors see it within 30 seconds."
	ban := func(ctx context.Context, wanted contract.NewBan) error {
		made, err := call[contract.Ban](ctx, c, withBody(route(http.MethodPost, "api", "blocklist"), wanted))
		if err != nil {
			return err
		}
		return output(c, made, func() { c.warn(done) })
	}
	block := withList("block", "Block domains, URL prefixes and links (admins)", func(ctx context.Context, _ []string) error {
		found, err := call[contract.Blocklist](ctx, c, route(http.MethodGet, "api", "blocklist"))
		if err != nil {
			return err
		}
		return listing(c, found, found.Entries, "The blocklist is empty. Add to it with: hop block domain example.net", "ID BLOCKS SINCE BY REASON", func(entry contract.Ban) []string {
			return []string{entry.ID, entry.Domain + entry.Prefix, day(entry.CreatedAt), entry.CreatedBy, entry.Reason}
		})
	},
		command("domain DOMAIN", "Block a domain and its subdomains", func(ctx context.Context, args []string) error {
			return ban(ctx, contract.NewBan{Domain: args[0], Reason: reason})
		}),
		command("prefix URL", "Block every URL that starts with this", func(ctx context.Context, args []string) error {
			return ban(ctx, contract.NewBan{Prefix: args[0], Reason: reason})
		}),
		command("remove ID", "Take an entry off the blocklist, by its id or its domain", func(ctx context.Context, args []string) error {
			return c.do(ctx, route(http.MethodDelete, "api", "blocklist", args[0]), "Removed.")
		}),
		command("link CODE", "Stop one link in a way that its team cannot undo", func(ctx context.Context, args []string) error {
			return c.do(ctx, withBody(linkRoute(http.MethodPost, args[0], "block"), contract.Block{Reason: reason}), done)
		}),
		command("lift CODE", "Lift the block of one link", func(ctx context.Context, args []string) error {
			return c.do(ctx, linkRoute(http.MethodDelete, args[0], "block"), "Lifted.")
		}))
	block.PersistentFlags().StringVar(&reason, "reason", "", "why it is blocked")
	return block
}

func (c *cli) reports() *cobra.Command {
	return withList("reports", "List and dismiss visitors' reports (admins)", func(ctx context.Context, _ []string) error {
		all := contract.Reports{Reports: []contract.Report{}}
		for request, more := route(http.MethodGet, "api", "reports"), true; more; {
			page, err := call[contract.Reports](ctx, c, request)
			if err != nil {
				return err
			}
			all.Reports, request.Query, more = append(all.Reports, page.Reports...), url.Values{"cursor": {page.Next}}, page.Next != ""
		}
		return listing(c, all, all.Reports, "No reports.", "ID CODE TEAM URL REASON", func(report contract.Report) []string {
			return []string{report.ID, report.Code + when(report.Blocked, " (blocked)"), report.Team, shorten(report.URL, 48), shorten(report.Reason, 80)}
		})
	}, command("dismiss ID", "Remove a report", func(ctx context.Context, args []string) error {
		return c.do(ctx, route(http.MethodDelete, "api", "reports", args[0]), "Dismissed.")
	}))
}
