package figures

import (
	"context"
	"errors"
	"strconv"

	"github.com/spf13/cobra"

	"hoplink/internal/base/lists"
	"hoplink/internal/cli/console"
	"hoplink/internal/contract"
	"hoplink/internal/link"
)

// exactTime is the layout of a time in a feed's CSV.
const exactTime = "2006-01-02T15:04:05.000Z07:00"

// teamClick is a click as it is written. It names its team where several are read.
type teamClick struct {
	contract.Click
	Team string `json:"team,omitempty"`
}

func (c *commands) clicks() *cobra.Command {
	var options feedOptions
	const clicksHelp = "Print or save your team's clicks one by one"
	clicks := c.OnLinks("clicks [CODE]", clicksHelp, func(ctx context.Context, given console.LinkArguments) error {
		if options.Team == contract.AllTeams && given.First().Code != "" {
			return errors.New("a link is in one team: leave out --all-teams")
		}
		return c.clickFeed(given.First(), &options).run(ctx, c, options)
	})
	clicks.Example = "  hop clicks --follow\n  hop clicks --cursor-file clicks.cursor -o clicks-$(date +%F).jsonl"
	options.define(clicks, "clicks")
	return clicks
}

func (c *commands) clickFeed(of link.Name, options *feedOptions) feed[teamClick] {
	read := func(ctx context.Context, team, after string) (feedPage[teamClick], error) {
		query := contract.ClickQuery{After: after, Limit: contract.MaxPageClicks, Code: of.Code, Domain: of.Domain}
		query.Team = team
		page, err := c.Hop().ListClicks(ctx, query)
		rows := lists.Convert(page.Clicks, func(seen contract.Click) teamClick { return teamClick{seen, options.shownTeam(team)} })
		return feedPage[teamClick]{rows: rows, next: page.Next, hasMore: page.More}, err
	}
	return feed[teamClick]{noun: "click", columns: clickColumns(options.Team == contract.AllTeams), read: read}
}

func clickColumns(withTeam bool) []column[teamClick] {
	columns := []column[teamClick]{
		{name: "id", cell: func(c *teamClick) string { return c.ID }},
		{name: "at", cell: func(c *teamClick) string { return c.At.Format(exactTime) }},
		{name: "code", cell: func(c *teamClick) string { return c.Code }},
		{name: "domain", cell: func(c *teamClick) string { return c.Domain }},
		{name: "shortUrl", cell: func(c *teamClick) string { return c.ShortURL }},
		{name: "bot", cell: func(c *teamClick) string { return strconv.FormatBool(c.Bot) }},
	}
	columns = append(columns, nameColumns(func(c *teamClick) *contract.ClickNames { return &c.ClickNames })...)
	columns = append(columns, []column[teamClick]{
		{name: "linkId", cell: func(c *teamClick) string { return c.LinkID }},
		{name: "externalId", cell: func(c *teamClick) string { return c.ExternalID }},
		{name: "variant", cell: func(c *teamClick) string { return c.Variant }},
		{name: "hopId", cell: func(c *teamClick) string { return c.HopID }},
	}...)
	if withTeam {
		columns = append(columns, column[teamClick]{name: "team", cell: func(c *teamClick) string { return c.Team }})
	}
	return columns
}

// nameColumns returns one for each dimension.
func nameColumns[Row any](namesOf func(*Row) *contract.ClickNames) []column[Row] {
	return lists.Convert(contract.FeedOrder(), func(dimension contract.Dimension) column[Row] {
		return column[Row]{name: dimension.Filter, cell: func(row *Row) string { return *dimension.Of(namesOf(row)) }}
	})
}
