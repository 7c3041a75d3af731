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

	"hoplink/internal/base/text"
	"hoplink/internal/cli/console"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/transfer/linkfile"
)

func (c *commands) export() *cobra.Command {
	query := contract.LinkQuery{Limit: contract.MaxPageLinks}
	var file, format string

	export := console.Command("export [FILE]", "Write your team's links as CSV or JSON Lines", func(ctx context.Context, args []string) error {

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
		if query.Team == contract.AllTeams { // One team after another has no limit on their number.
			var err error
			if teams, err = c.Hop().TeamNames(ctx); err != nil {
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
				for page, err := range c.Pages(ctx, query) {
					if err == nil {
						err = writePage(to, page.Links, false)
					}
					if err != nil {
						return err
					}
					count += len(page.Links)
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
	return export
}
