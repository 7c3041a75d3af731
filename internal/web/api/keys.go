package api

import (
	"hoplink/internal/account"
	"hoplink/internal/contract"
)

func keyOperations(accounts *account.Directory) []operation {
	ofUser := func(c *call) account.Holder { return account.Holder{Name: c.PathValue("name")} }
	ofTeam := func(c *call) account.Holder { return account.Holder{Name: c.PathValue("team"), IsTeam: true} }
	list := func(holder func(*call) account.Holder) handler {
		return gives(func(c *call) (contract.Keys, error) { return accounts.Keys.List(c.Context(), c.caller, holder(c)) })
	}
	create := func(holder func(*call) account.Holder) handler {
		return takes(func(c *call, request contract.NewKey) (contract.Key, error) {
			return accounts.Keys.Create(c.Context(), c.caller, holder(c), request)
		})
	}
	revoke := func(holder func(*call) account.Holder) handler {
		return does(func(c *call) error { return accounts.Keys.Revoke(c.Context(), c.caller, holder(c), c.PathValue("id")) })
	}
	return []operation{{
		route:   "GET /api/users/{name}/keys",
		id:      "listKeys",
		summary: "List your keys, or as an admin anyone's.",
		handler: list(ofUser),
	}, {
		route:   "POST /api/users/{name}/keys",
		id:      "createKey",
		summary: "Create a key. Its secret is given only this once.",
		creates: true,
		handler: create(ofUser),
	}, {
		route:   "DELETE /api/users/{name}/keys/{id}",
		id:      "revokeKey",
		summary: "Revoke a key, and end its sessions.",
		handler: revoke(ofUser),
	}, {
		route:   "GET /api/teams/{team}/keys",
		id:      "listTeamKeys",
		summary: "List the keys that belong to a team. For owners.",
		handler: list(ofTeam),
	}, {
		route:   "POST /api/teams/{team}/keys",
		id:      "createTeamKey",
		summary: "Create a key that belongs to a team, is an editor at most, and outlives its creator. For owners.",
		creates: true,
		handler: create(ofTeam),
	}, {
		route:   "DELETE /api/teams/{team}/keys/{id}",
		id:      "revokeTeamKey",
		summary: "Revoke a team's key. For owners.",
		handler: revoke(ofTeam),
	}}
}
