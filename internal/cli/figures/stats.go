package figures

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"hoplink/internal/base/lists"
	"hoplink/internal/base/text"
	"hoplink/internal/cli/console"
	"hoplink/internal/contract"
	"hoplink/internal/contract/fieldtext"
	"hoplink/internal/link"
)

const (
	sharesToPrint = 5
	linksToPrint  = 20
	barWidth      = 20
)

func (c *commands) stats() *cobra.Command {
	var query contract.TeamStatsQuery
	query.Filters = contract.ClickFilters{}
	var asCSV bool
	const statsHelp = "Chart the clicks of your team, a tag or a link"
	stats := c.OnLinks("stats [CODE]", statsHelp, func(ctx context.Context, given console.LinkArguments) error {
		return c.runStats(ctx, given.First(), query, asCSV)
	})
	stats.Example = "  hop stats --from 2031-11-01 --to 2031-11-30 --device mobile\n" +
		"  hop stats --tag spring --csv > links.csv\n" +
		"  hop stats menu --table countries > countries.csv"

	flags := stats.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&query.Tags, "tag", nil, "only links with this `tag`; if repeated, with all of them")
	flags.StringVar(&query.Team, "team", "", "the `team`; by default your default one")
	console.AllTeamsFlag(flags, &query.Team)
	flags.StringVar(&query.From, "from", "", "the first `date`; by default 29 days before the last")
	flags.StringVar(&query.To, "to", "", "the last `date`; by default today")
	flags.StringVar(&query.Zone, "tz", "", "the time `zone` of the days, such as Europe/Berlin; by default UTC")
	flags.StringVar(&query.Interval, "interval", "", "the `step` of the chart: hour, day, week or month")
	for _, dimension := range contract.Dimensions {
		flags.Func(dimension.Filter, "only clicks with this `name` in "+dimension.Name+", such as "+dimension.Example, func(name string) error {
			query.Filters[dimension.Filter] = name
			return nil
		})
	}
	flags.StringVar(&query.Event, "event", "", "only conversions of this `event`, such as purchase")
	flags.StringSliceVar(&query.Include, "include", nil, "further `breakdowns`: regions, cities, contents or terms")
	flags.IntVar(&query.Limit, "limit", 0, "how many `links` to list, up to 1000")
	flags.BoolVar(&asCSV, "csv", false, "print CSV for a spreadsheet: all the links, or for one link its series")
	flags.StringVar(&query.Table, "table", "", "print this `table` as CSV: series, links, teams, variants, or a breakdown such as events")
	return stats
}

// runStats is about one link if the name has a code, and otherwise about the links of the name's domain, or of all.
func (c *commands) runStats(ctx context.Context, name link.Name, query contract.TeamStatsQuery, asCSV bool) error {
	usualTable := "series"
	if name.Code == "" {
		query.Domain = cmp.Or(name.Domain, link.AllDomains)
		usualTable = "links"
	}
	switch {
	case name.Code != "" && query.Tags != nil:
		return errors.New("give a link's code or --tag, not both")
	case asCSV || query.Table != "":
		query.Table = cmp.Or(query.Table, usualTable)
		return c.printTable(ctx, name, query)
	case name.Code != "":
		found, err := c.Hop().GetStats(ctx, name, query.StatsQuery)
		if err != nil {
			return err
		}
		return console.Output(c.Console, found, func() { c.printStats(contract.TagStats{Stats: found}, nil) })
	case !c.JSON && query.Tags == nil:
		query.Limit = cmp.Or(query.Limit, linksToPrint)
	}

	found, err := c.Hop().CompareLinks(ctx, query)
	switch {
	case err != nil:
		return err
	case len(query.Tags) == 1 && len(found.Links) == 0:
		return fmt.Errorf("no link has the tag %q", query.Tags[0])
	case len(query.Tags) > 1 && len(found.Links) == 0:
		return fmt.Errorf("no link has all the tags %q", query.Tags)
	}
	spell, err := c.NewSpeller(ctx)
	if err != nil {
		return err
	}
	return console.Output(c.Console, found, func() { c.printStats(found, spell) })
}

func (c *commands) printTable(ctx context.Context, name link.Name, query contract.TeamStatsQuery) error {
	if c.JSON {
		return errors.New("choose either CSV or --json")
	}
	var file []byte
	var notes []string
	for isFirst := true; isFirst || query.Cursor != ""; isFirst = false {
		part, err := c.Hop().StatsTable(ctx, name, query)
		if err != nil {
			return err
		}
		if part.Note != "" && !slices.Contains(notes, part.Note) {
			notes = append(notes, part.Note)
			c.Warn("%s", part.Note)
		}
		if !isFirst {
			var header []byte
			if header, part.File, _ = bytes.Cut(part.File, []byte("\n")); !bytes.HasPrefix(file, slices.Concat(header, []byte("\n"))) {
				return errors.New("the table has gained a column while it was being read, such as a new currency's: run this again")
			}
		}
		file, query.Cursor = append(file, part.File...), part.Next
	}
	return c.PrintFile(file)
}

func (c *commands) printStats(stats contract.TagStats, spell console.Speller) {
	c.Print("Clicks %d   Visitors %d   Bots %d   (%s to %s, %s)", stats.Clicks, stats.Visitors, stats.Bots, stats.From, stats.To, stats.Zone)
	if stats.Outcome != nil {
		c.Print("%s", cmp.Or(stats.Spell(stats.Clicks), "No conversions"))
	}
	if stats.Previous != nil && *stats.Previous > 0 {
		c.Print("The period before had %s.", text.Counted(int(*stats.Previous), "click"))
	}
	if stats.ImportedClicks > 0 {
		c.Print("Imported clicks (%d) have no date, and are in no range.", stats.ImportedClicks)
	}
	if note := stats.NoteWithThrough(); note != "" {
		c.Print("%s", note)
	}
	c.printTest(stats.Stats)
	if stats.Clicks == 0 && stats.IsEmpty() {
		return
	}

	c.Print("")
	for _, line := range chart(stats.Series) {
		c.Print("%s", line)
	}
	c.printBars("Teams", lists.Convert(stats.Teams[:min(len(stats.Teams), linksToPrint)], func(team contract.TeamTotal) contract.Share {
		return contract.Share{Name: team.Name, Clicks: team.Clicks, Outcome: team.Outcome}
	}), stats.Clicks)
	if len(stats.Events) > 0 {
		c.printHeading("Events")
		c.Table(lists.Convert(stats.Events, func(event contract.EventTotal) []string {
			return []string{"  " + event.Name, event.Spell(stats.Clicks)}
		})...)
	}
	heading := "Links"
	if stats.LinkCount > len(stats.Links) {
		heading = fmt.Sprintf("Links, the first %d of %d", len(stats.Links), stats.LinkCount)
	}
	c.printBars(heading, lists.Convert(stats.Links, func(l contract.LinkTotal) contract.Share { return linkShare(spell, l) }), stats.Clicks)
	for _, breakdown := range stats.Breakdowns() {
		c.printBars(text.Capitalize(breakdown.Name), breakdown.Shares[:min(len(breakdown.Shares), sharesToPrint)], stats.Clicks)
	}
}

func (c *commands) printTest(stats contract.Stats) {
	if stats.Verdict == nil {
		return
	}
	c.printHeading("A/B test, since " + fieldtext.Moment(stats.Verdict.Since))
	rows := [][]string{{"  VARIANT", "CLICKS", "VISITORS", "CONVERTED", "RATE", "REVENUE", "LEADS TO"}}
	for _, v := range stats.Variants {
		rows = append(rows, []string{
			"  " + v.Name, fmt.Sprint(v.Clicks), fmt.Sprint(v.Visitors), fmt.Sprint(v.Converted), text.Percent(v.Converted, v.Visitors),
			v.SpellRevenue(), v.URL,
		})
	}
	c.Table(rows...)
	c.Print("%s", stats.Verdict.Sentence)
}

func linkShare(spell console.Speller, l contract.LinkTotal) contract.Share {
	return contract.Share{Name: spell(l.Domain, l.Code) + console.When(l.Gone, " (deleted or moved)"), Clicks: l.Clicks, Outcome: l.Outcome}
}

func (c *commands) printHeading(heading string) {
	c.Print("")
	c.Print("%s", heading)
}

func (c *commands) printBars(heading string, shares []contract.Share, all int64) {
	if len(shares) == 0 {
		return
	}
	digits := len(strconv.FormatInt(all, 10))
	c.printHeading(heading)
	c.Table(lists.Convert(shares, func(share contract.Share) []string {
		length := min(barWidth, (barWidth*share.Clicks+all-1)/max(all, 1))
		bar := strings.Repeat("█", int(max(length, 0)))
		row := []string{fmt.Sprintf("  %*d", digits, share.Clicks), fmt.Sprintf("%-*s", barWidth, bar), text.ShortenMiddle(share.Name, 60)}
		if share.Outcome != nil {
			row = append(row, share.Spell(share.Clicks))
		}
		return row
	})...)
}
