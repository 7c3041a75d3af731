package api

import (
	"net/http"

	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
	"hoplink/internal/service/shortener"
)

func undoOperations(links *shortener.Services) []operation {
	return []operation{{
		route:      "DELETE /links/{code}",
		id:         "deleteLink",
		summary:    "Delete a link, or as an owner erase it. Its address answers 410 from then on.",
		parameters: []string{"If-Match", "erase", "link id"},
		status:     http.StatusNoContent,
		handler: does(func(c *call) error {
			switch erase := c.query("erase"); {
			case erase == "true":
				return links.Remover.Erase(c.Context(), c.caller, c.linkName(), c.query("id"), c.Header.Get("If-Match"))
			case erase != "false" && c.URL.Query().Has("erase"):
				return problem.Invalid("erase", "invalid_erase", `"erase" is true or false, not %s.`, problem.Quote(erase))
			}
			return links.Remover.Delete(c.Context(), c.caller, c.linkName(), c.Header.Get("If-Match"))
		}),
	}, {
		route:      "POST /links/{code}/restore",
		id:         "restoreLink",
		summary:    "Bring a deleted link back, with its settings, history and statistics.",
		parameters: []string{"link id"},
		status:     http.StatusOK,
		handler: gives(func(c *call) (contract.Link, error) {
			return c.withETag(links.Remover.Restore(c.Context(), c.caller, c.linkName(), c.query("id")))
		}),
	}, {
		route:      "GET /api/deleted",
		id:         "listDeletedLinks",
		summary:    "List a team's deleted links that can be restored.",
		parameters: []string{"team", "list domain", "cursor"},
		status:     http.StatusOK,
		handler: gives(func(c *call) (contract.DeletedLinks, error) {
			query := contract.LinkQuery{LinkFilter: contract.LinkFilter{Team: c.query("team"), Domain: c.query("domain")}, Cursor: c.query("cursor")}
			return links.Remover.ListDeleted(c.Context(), c.caller, query)
		}),
	}}
}
