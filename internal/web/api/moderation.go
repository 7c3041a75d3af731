package api

import (
	"hoplink/internal/contract"
	"hoplink/internal/service/moderation"
)

func moderationOperations(moderator *moderation.Service) []operation {
	return []operation{{
		route:   "GET /api/blocklist",
		id:      "listBans",
		summary: "Read the blocklist. For admins.",
		handler: gives(func(c *call) (contract.Blocklist, error) { return moderator.Blocklist(c.Context(), c.caller) }),
	}, {
		route:   "POST /api/blocklist",
		id:      "createBan",
		summary: "Block a domain or a URL prefix, for old links and new. For admins.",
		creates: true,
		handler: takes(func(c *call, request contract.NewBan) (contract.Ban, error) {
			return moderator.Ban(c.Context(), c.caller, request)
		}),
	}, {
		route:   "DELETE /api/blocklist/{id}",
		id:      "deleteBan",
		summary: "Remove an entry of the blocklist by its id or its domain. For admins.",
		handler: does(func(c *call) error { return moderator.Unban(c.Context(), c.caller, c.PathValue("id")) }),
	}, {
		route:   "POST /links/{code}/block",
		id:      "blockLink",
		summary: "Stop a link in a way that its team cannot undo. For admins.",
		handler: takes(func(c *call, request contract.Block) (none, error) {
			return none{}, moderator.Block(c.Context(), c.caller, c.linkName(), request)
		}),
	}, {
		route:   "DELETE /links/{code}/block",
		id:      "unblockLink",
		summary: "Lift a link's block. For admins.",
		handler: does(func(c *call) error { return moderator.Unblock(c.Context(), c.caller, c.linkName()) }),
	}, {
		route:   "GET /links/{code}/twins",
		id:      "listTwins",
		summary: "List the working links of a link's team that lead where it does. For admins.",
		handler: gives(func(c *callWith[contract.Paged]) (contract.Twins, error) {
			return moderator.Twins(c.Context(), c.caller, c.linkName(), c.query.Cursor)
		}),
	}, {
		route:   "GET /api/blocks",
		id:      "listBlocks",
		summary: "List the blocked links, deleted ones too. For admins.",
		handler: gives(func(c *callWith[contract.DomainPage]) (contract.BlockedLinks, error) {
			return moderator.Blocks(c.Context(), c.caller, c.query.Domain, c.query.Cursor)
		}),
	}, {
		route:   "GET /api/reports",
		id:      "listReports",
		summary: "List visitors' reports. For admins.",
		handler: gives(func(c *callWith[contract.DomainPage]) (contract.Reports, error) {
			return moderator.Reports(c.Context(), c.caller, c.query.Domain, c.query.Cursor)
		}),
	}, {
		route:   "DELETE /api/reports/{id}",
		id:      "dismissReport",
		summary: "Dismiss a report. For admins.",
		handler: does(func(c *call) error { return moderator.Dismiss(c.Context(), c.caller, c.PathValue("id")) }),
	}}
}
