package api

import (
	"cmp"
	"strings"

	"hoplink/internal/analytics/report"
	"hoplink/internal/contract"
	"hoplink/internal/web/statscsv"
)

const csvType = "text/csv"

func reportOperations(reports *report.Service) []operation {
	return []operation{{
		route:      "GET /links/{code}/stats",
		id:         "getStats",
		summary:    "Read a link's statistics, or its series as CSV.",
		otherTypes: []string{csvType},
		handler:    gives(func(c *callWith[contract.LinkStatsQuery]) (contract.Stats, error) { return linkStats(c, reports) }),
	}, {
		route:      "GET /api/stats",
		id:         "compareLinks",
		summary:    "Read a team's statistics, or those of its links that have a tag.",
		otherTypes: []string{csvType},
		handler:    gives(func(c *callWith[contract.TeamStatsQuery]) (contract.TagStats, error) { return teamStats(c, reports) }),
	}, {
		route:   "GET /api/clicks",
		id:      "listClicks",
		summary: "Read a team's clicks one by one. Following next gives each once.",
		handler: gives(func(c *callWith[contract.ClickQuery]) (contract.ClickPage, error) {
			return reports.Clicks(c.Context(), c.caller, c.query)
		}),
	}, {
		route:   "POST /api/shares",
		id:      "createShare",
		summary: "Share one link's or one tag's statistics at a secret address, which is given only this once.",
		creates: true,
		handler: takes(func(c *callWith[contract.Defaults], request contract.NewShare) (contract.SharedReport, error) {
			request.Team = cmp.Or(request.Team, c.query.Team)
			request.Domain = cmp.Or(request.Domain, c.query.Domain)
			return reports.Share(c.Context(), c.caller, request)
		}),
	}, {
		route:   "GET /api/shares",
		id:      "listShares",
		summary: "List a team's shared reports.",
		handler: gives(func(c *callWith[contract.InTeam]) (contract.SharedReports, error) {
			return reports.Shares(c.Context(), c.caller, c.query.Team)
		}),
	}, {
		route:   "DELETE /api/shares/{id}",
		id:      "revokeShare",
		summary: "Revoke a shared report.",
		handler: does(func(c *callWith[contract.InTeam]) error {
			return reports.Revoke(c.Context(), c.caller, c.query.Team, c.PathValue("id"))
		}),
	}}
}

func linkStats(c *callWith[contract.LinkStatsQuery], reports *report.Service) (contract.Stats, error) {
	ask := func(query contract.StatsQuery, _ int) (contract.TagStats, error) {
		return reports.OfLink(c.Context(), c.caller, c.linkName(), query)
	}
	if c.query.Table != "" {
		return contract.Stats{}, c.sendTable(c.query, ask)
	}
	stats, err := ask(c.query.StatsQuery, 1)
	if err == nil && c.wantsCSV() {
		c.passOn(stats.Stats)
		err = c.sendCSV(statscsv.PlainSeries(stats.Stats))
	}
	return stats.Stats, err
}

func teamStats(c *callWith[contract.TeamStatsQuery], reports *report.Service) (stats contract.TagStats, err error) {
	selection := c.query.Selection
	switch {
	case c.query.Table != "":
		return stats, c.sendTable(c.query.LinkStatsQuery, func(query contract.StatsQuery, limit int) (contract.TagStats, error) {
			selection.Limit = limit
			return reports.OfTeam(c.Context(), c.caller, selection, query)
		})
	case c.wantsCSV():
		selection.Limit = 0
	case len(selection.Tags) > 0:
		selection.Limit = cmp.Or(selection.Limit, contract.MaxPageLinks)
	default:
		selection.Limit = cmp.Or(selection.Limit, 100)
	}
	stats, err = reports.OfTeam(c.Context(), c.caller, selection, c.query.StatsQuery)
	if err == nil && c.wantsCSV() {
		c.passOn(stats.Stats)
		err = c.sendCSV(statscsv.PlainComparison(stats, c.query.Cursor == ""))
	}
	return report.WithinBytes(stats), err
}

// sendTable answers with the one table that the request names, for a spreadsheet.
func (c *exchange) sendTable(asked contract.LinkStatsQuery, ask func(contract.StatsQuery, int) (contract.TagStats, error)) error {
	if err := statscsv.CheckTable(asked.Table); err != nil {
		return err
	}
	stats, err := ask(statscsv.Needs(asked.Table, asked.StatsQuery))
	if err != nil {
		return err
	}
	c.passOn(stats.Stats)
	return c.sendCSV(statscsv.Table(stats, asked.Table))
}

// passOn puts into headers what CSV has no place for.
func (c *exchange) passOn(stats contract.Stats) {
	if note := stats.NoteWithThrough(); note != "" {
		c.w.Header().Set(contract.NoteHeader, note)
	}
	if stats.Next != "" {
		c.w.Header().Set(contract.NextHeader, stats.Next)
	}
}

func (c *exchange) wantsCSV() bool { return strings.HasPrefix(c.Header.Get("Accept"), csvType) }

// sendCSV answers with the file that a function of statscsv has returned.
func (c *exchange) sendCSV(file []byte, err error) error {
	if err != nil {
		return err
	}
	return c.send(statscsv.MediaType, file)
}
