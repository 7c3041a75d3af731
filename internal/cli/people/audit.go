package people

import (
	"cmp"
	"context"
	"errors"
	"math"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"hoplink/internal/account/audit"
	"hoplink/internal/cli/console"
	"hoplink/internal/cli/feed"
	"hoplink/internal/contract"
)

func (c *commands) audit() *cobra.Command {
	var query contract.AuditQuery
	var limit int
	var all, asCSV bool
	var fed feed.Options
	const showHelp = "Show who has changed what, newest first (admins and owners)"
	show := console.Command("audit", showHelp, func(ctx context.Context, _ []string) error {
		if fed != (feed.Options{}) {
			fed.CSV = asCSV
			return c.auditFeed(query).Run(ctx, c.Console, fed)
		}
		if limit < 1 {
			return errors.New("--limit is 1 or more; --all lists every event")
		}
		if all || asCSV {
			limit = math.MaxInt
		}

		found, err := c.readAudit(ctx, query, limit)
		if err != nil {
			return err
		}
		zone, err := time.LoadLocation(query.Zone)
		if err != nil {
			return err
		}
		if !asCSV {
			return c.printAudit(found, zone)
		}
		file, err := audit.CSV(found.Events, zone)
		return cmp.Or(err, c.PrintFile(file))
	})
	show.Example = "  hop audit --action link.deleted --subject menu\n  hop audit --from 2031-01-01 --csv > audit.csv\n" +
		"  hop audit --follow --cursor-file audit.cursor -o audit.jsonl"
	show.Long = showHelp + ".\n\nWith --after, --cursor-file, --follow, --format or --output it writes the feed: oldest first, and two " +
		"minutes behind."
	fed.DefineCursor(show, "events")
	flags := show.Flags()
	flags.StringVar(&query.Team, "team", "", "only this `team`'s events; by default an owner's default team, and for an admin all")
	flags.StringVar(&query.User, "user", "", "only what this `user` has done")
	flags.StringVar(&query.Action, "action", "", "only this `action`, such as link.deleted, or all that start with its first part")
	flags.StringVar(&query.Subject, "subject", "", "only events with this `text` in their subject")
	flags.StringVar(&query.From, "from", "", "the first `date`")
	flags.StringVar(&query.To, "to", "", "the last `date`")
	flags.StringVar(&query.Zone, "tz", "", "the time `zone` of the dates and the times, such as Europe/Berlin; by default UTC")
	flags.IntVar(&limit, "limit", 50, "how many to list")
	flags.BoolVar(&all, "all", false, "list every one")
	flags.BoolVar(&asCSV, "csv", false, "print every one as CSV, for a spreadsheet")
	return show
}

func (c *commands) auditFeed(query contract.AuditQuery) feed.Feed[contract.AuditEvent] {
	type event = contract.AuditEvent
	read := func(ctx context.Context, _, after string) (feed.Page[event], error) {
		query.After = contract.Some(cmp.Or(after, contract.AuditStart))
		page, err := c.Hop().ListAuditEvents(ctx, query)
		return feed.Page[event]{Rows: page.Events, Next: page.Next, HasMore: page.More}, err
	}
	return feed.Feed[event]{Noun: "event", Read: read, Columns: []feed.Column[event]{
		{Name: "id", Cell: func(e *event) string { return e.ID }},
		{Name: "at", Cell: func(e *event) string { return e.At.Format(feed.ExactTime) }},
		{Name: "by", Cell: func(e *event) string { return e.By }},
		{Name: "action", Cell: func(e *event) string { return e.Action }},
		{Name: "subject", Cell: func(e *event) string { return e.Subject }},
		{Name: "team", Cell: func(e *event) string { return e.Team }},
		{Name: "detail", Cell: func(e *event) string { return e.Detail }},
		{Name: "hostChanged", Cell: func(e *event) string { return e.HostChangedText() }},
		{Name: "history", Cell: func(e *event) string { return e.History }},
		{Name: "name", Cell: func(e *event) string { return e.Name }},
		{Name: "disabled", Cell: func(e *event) string { return e.DisabledText() }},
	}}
}

func (c *commands) readAudit(ctx context.Context, query contract.AuditQuery, limit int) (contract.AuditPage, error) {
	found := contract.AuditPage{Events: []contract.AuditEvent{}}
	err := console.EachPage(func(at contract.Paged) (string, error) {
		query.Paged = at
		page, err := c.Hop().ListAuditEvents(ctx, query)
		found.Events = append(found.Events, page.Events...)
		return console.When(len(found.Events) <= limit, page.Next), err
	})
	if err == nil && len(found.Events) > limit {
		found.Events = found.Events[:limit]
		c.Warn("These are the newest %d. For more, add --all or a filter.", limit)
	}
	return found, err
}

func (c *commands) printAudit(found contract.AuditPage, zone *time.Location) error {
	const heading = "WHEN BY ACTION SUBJECT TEAM DETAIL"
	return console.Listing(c.Console, found, found.Events, "No events found.", heading, func(event contract.AuditEvent) []string {
		detail := event.Detail + console.When(event.HostChangedText() == "yes", " (another host)") +
			console.When(event.DisabledText() == "no", " (now enabled)") + console.When(event.Name != "", " ("+event.Name+")")
		detail = strings.TrimSpace(detail)
		return []string{event.At.In(zone).Format("2006-01-02 15:04:05 MST"), event.By, event.Action, event.Subject, event.Team, detail}
	})
}
