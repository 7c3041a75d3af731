package many

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"hoplink/internal/account"
	"hoplink/internal/base/text"
	"hoplink/internal/cli/client"
	"hoplink/internal/cli/console"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/transfer/linkfile"
)

func (c *commands) export() *cobra.Command {
	query := contract.LinkQuery{Limit: contract.MaxPageLinks}
	var file, format string
	var allTeams bool
	export := console.Command("export [FILE]", "Write your team's links as CSV or JSON Lines", func(ctx context.Context, args []string) error {
		hop := c.Hop()
		file = cmp.Or(console.OptionalArgument(args), file, "-")
		if strings.HasPrefix(filepath.Ext(file), ".xls") {
			return errors.New("the formats are CSV and JSON Lines: name the file .csv, which Excel opens")
		}
		if format == "" {
			format = "csv"
			if c.JSON || strings.Contains(filepath.Ext(file), "json") {
				format = "jsonl"
			}
		}
		query.Domain = cmp.Or(query.Domain, link.AllDomains)
		teams := []string{query.Team}
		if allTeams {
			var err error
			if teams, err = teamNames(ctx, hop); err != nil {
				return err
			}
		}
		count := 0
		writePage := func(to io.Writer, links []contract.Link, isFirst bool) error {
			if file != "-" {
				return linkfile.Export(to, format, links, isFirst)
			}
			var page bytes.Buffer
			if err := linkfile.Export(&page, format, links, isFirst); err != nil {
				return err
			}
			return c.PrintFile(page.Bytes())
		}
		write := func(to io.Writer) error {
			// An empty first page writes the header, if the format has one.
			if err := writePage(to, nil, true); err != nil {
				return err
			}
			for _, team := range teams {
				query.Team = team
				err := hop.Pages(ctx, query, func(links []contract.Link) (bool, error) {
					count += len(links)
					return true, writePage(to, links, false)
				})
				if err != nil {
					return err
				}
			}
			return nil
		}
		if file == "-" {
			return write(c.Out)
		}
		if err := console.WriteWhole(file, write); err != nil {
			return err
		}
		c.Warn("Exported %s to %s.", text.Counted(count, "link"), file)
		return nil
	})
	export.Flags().StringVarP(&file, "output", "o", "", "the `file` to write; by default standard output")
	export.Flags().StringVar(&format, "format", "", "csv or jsonl; by default what the file's name says, or csv")
	console.FilterFlags(export.Flags(), &query.LinkFilter, "those of all domains")
	export.Flags().BoolVar(&allTeams, "all-teams", false, "every team's links, for admins")
	return export
}

// teamNames returns the name of every team, and that of the owner of links that were created without a key.
func teamNames(ctx context.Context, hop *client.Client) ([]string, error) {
	all, err := hop.ListTeams(ctx)
	names := []string{account.Anonymous.Name}
	for _, team := range all.Teams {
		names = append(names, team.Name)
	}
	return names, err
}
