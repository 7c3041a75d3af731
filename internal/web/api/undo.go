package api

import (
	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
	"hoplink/internal/service/shortener"
)

func undoOperations(links *shortener.Remover) []operation {
	return []operation{{
		route:   "DELETE /links/{code}",
		id:      "deleteLink",
		summary: "Delete a link, or as an owner erase it. Its address answers 410 from then on.",
		headers: []contract.Parameter{ifMatch},
		handler: does(func(c *callWith[contract.DeleteQuery]) error {
			switch erase := c.query.Erase; {
			case erase.Value == "true":
				return links.Erase(c.Context(), c.caller, c.linkName(), c.query.ID, c.Header.Get(ifMatch.Name))
			case erase.Value != "false" && erase.Present:
				return problem.Invalid("erase", "invalid_erase", `"erase" is true or false, not %s.`, problem.Quote(erase.Value))
			}
			return links.Delete(c.Context(), c.caller, c.linkName(), c.Header.Get(ifMatch.Name))
		}),
	}, {
		route:   "POST /links/{code}/restore",
		id:      "restoreLink",
		summary: "Bring a deleted link back, with its settings, history and statistics.",
		handler: gives(func(c *callWith[contract.WhichLink]) (contract.Link, error) {
			return c.withETag(links.Restore(c.Context(), c.caller, c.linkName(), c.query.ID))
		}),
	}, {
		route:   "GET /api/deleted",
		id:      "listDeletedLinks",
		summary: "List a team's deleted links that can be restored.",
		handler: gives(func(c *callWith[contract.DeletedQuery]) (contract.DeletedLinks, error) {
			return links.ListDeleted(c.Context(), c.caller, c.query)
		}),
	}}
}
