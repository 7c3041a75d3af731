package api

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"hoplink/internal/analytics/report"
	"hoplink/internal/base/lists"
	"hoplink/internal/contract"
	"hoplink/internal/web/statscsv"
)

const csvType = "text/csv"

func statsParameters(more ...string) []string {
	filters := lists.Convert(contract.Dimensions, func(dimension contract.Dimension) string { return dimension.Filter })
	return slices.Concat(more, []string{"from", "to", "tz", "interval", "table"}, filters)
}

func reportOperations(reports *report.Service) []operation {
	return []operation{{
		route:      "GET /links/{code}/stats",
		id:         "getStats",
		summary:    "Read a link's statistics, or its series as CSV.",
		parameters: statsParameters(),
		status:     http.StatusOK,
		otherTypes: []string{csvType},
		handler:    gives(func(c *call) (contract.Stats, error) { return c.linkStats(reports) }),
	}, {
		route:      "GET /api/stats",
		id:         "compareLinks",
		summary:    "Read a team's statistics, or those of its links that have a tag.",
		parameters: statsParameters("tags", "code", "domain", "team", "links limit"),
		status:     http.StatusOK,
		otherTypes: []string{csvType},
		handler:    gives(func(c *call) (contract.TagStats, error) { return c.teamStats(reports) }),
	}, {
		route:      "GET /api/clicks",
		id:         "listClicks",
		summary:    "Read a team's clicks one by one. Following next gives each once.",
		parameters: []string{"after", "clicks limit", "code", "domain", "team"},
		status:     http.StatusOK,
		handler: gives(func(c *call) (page contract.ClickPage, err error) {
			query := contract.ClickQuery{After: c.query("after"), Code: c.query("code"), Domain: c.query("domain"), Team: c.query("team")}
			if query.Limit, err = c.number("limit", 1000, 1, contract.MaxPageClicks); err != nil {
				return page, err
			}
			return reports.Clicks(c.Context(), c.caller, query)
		}),
	}, {
		route:   "POST /api/shares",
		id:      "createShare",
		summary: "Share one link's or one tag's statistics at a secret address, which is given only this once.",
		status:  http.StatusCreated,
		handler: takes(func(c *call, request contract.NewShare) (contract.SharedReport, error) {
			request.Team = cmp.Or(request.Team, c.query("team"))
			request.Domain = cmp.Or(request.Domain, c.query("domain"))
			return reports.Share(c.Context(), c.caller, request)
		}),
	}, {
		route:      "GET /api/shares",
		id:         "listShares",
		summary:    "List a team's shared reports.",
		parameters: []string{"team"},
		status:     http.StatusOK,
		handler: gives(func(c *call) (contract.SharedReports, error) {
			return reports.Shares(c.Context(), c.caller, c.query("team"))
		}),
	}, {
		route:      "DELETE /api/shares/{id}",
		id:         "revokeShare",
		summary:    "Revoke a shared report.",
		parameters: []string{"team"},
		status:     http.StatusNoContent,
		handler:    does(func(c *call) error { return reports.Revoke(c.Context(), c.caller, c.query("team"), c.PathValue("id")) }),
	}}
}

func (c *call) linkStats(reports *report.Service) (contract.Stats, error) {
	if c.query("table") != "" {
		return contract.Stats{}, c.sendTable(reports, contract.Selection{Code: c.PathValue("code")})
	}
	stats, err := reports.OfLink(c.Context(), c.caller, c.linkName(), contract.StatsQueryIn(c.URL.Query()))
	if err == nil && c.wantsCSV() {
		c.passOn(stats.Note)
		err = c.sendCSV(statscsv.PlainSeries(stats))
	}
	return stats, err
}

func (c *call) teamStats(reports *report.Service) (stats contract.TagStats, err error) {
	selection := contract.SelectionIn(c.URL.Query())
	if c.query("table") != "" {
		return stats, c.sendTable(reports, selection)
	}

	usualLimit := 100
	if len(selection.Tags) > 0 {
		usualLimit = contract.MaxPageLinks
	}
	if selection.Limit, err = c.number("limit", usualLimit, 1, contract.MaxPageLinks); err != nil {
		return stats, err
	}
	if c.wantsCSV() {
		selection.Limit = 0
	}
	stats, err = reports.OfTeam(c.Context(), c.caller, selection, contract.StatsQueryIn(c.URL.Query()))
	if err == nil && c.wantsCSV() {
		c.passOn(stats.Note)
		err = c.sendCSV(statscsv.PlainComparison(stats))
	}
	return report.WithinBytes(stats), err
}

// sendTable answers with the one table that the request names, for a spreadsheet.
func (c *call) sendTable(reports *report.Service, selection contract.Selection) error {
	table := c.query("table")
	if err := statscsv.CheckTable(table); err != nil {
		return err
	}
	query, limit := statscsv.Needs(table, contract.StatsQueryIn(c.URL.Query()))
	selection.Limit = limit
	stats, err := reports.OfTeam(c.Context(), c.caller, selection, query)
	if err != nil {
		return err
	}
	c.passOn(stats.Note)
	return c.sendCSV(statscsv.Table(stats, table))
}

// passOn puts a note into a header, since CSV has no place for it.
func (c *call) passOn(note string) {
	if note != "" {
		c.w.Header().Set(contract.NoteHeader, note)
	}
}

func (c *call) wantsCSV() bool { return strings.HasPrefix(c.Header.Get("Accept"), csvType) }

// sendCSV answers with the file that a function of statscsv has returned.
func (c *call) sendCSV(file []byte, err error) error {
	if err != nil {
		return err
	}
	return c.send(statscsv.MediaType, file)
}
