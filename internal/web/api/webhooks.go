package api

import (
	"cmp"

	"hoplink/internal/analytics/webhook"
	"hoplink/internal/contract"
)

func webhookOperations(webhooks *webhook.Service) []operation {
	return []operation{{
		route:   "POST /api/webhooks",
		id:      "createWebhook",
		summary: "Have a team's clicks sent to an address from now on. Its secret is given only this once.",
		creates: true,
		handler: takes(func(c *callWith[contract.InTeam], request contract.NewWebhook) (contract.Webhook, error) {
			request.Team = cmp.Or(request.Team, c.query.Team)
			return webhooks.Create(c.Context(), c.caller, request)
		}),
	}, {
		route:   "GET /api/webhooks",
		id:      "listWebhooks",
		summary: "List a team's webhooks.",
		handler: gives(func(c *callWith[contract.InTeam]) (contract.Webhooks, error) {
			return webhooks.List(c.Context(), c.caller, c.query.Team)
		}),
	}, {
		route:   "GET /api/webhooks/{id}",
		id:      "getWebhook",
		summary: "Read a webhook, with its lag.",
		handler: gives(func(c *callWith[contract.InTeam]) (contract.Webhook, error) {
			return webhooks.Get(c.Context(), c.caller, webhookName(c))
		}),
	}, {
		route:   "PATCH /api/webhooks/{id}",
		id:      "editWebhook",
		summary: "Pause a webhook, or resume it where it stopped.",
		handler: takes(func(c *callWith[contract.InTeam], patch contract.WebhookPatch) (contract.Webhook, error) {
			return webhooks.Edit(c.Context(), c.caller, webhookName(c), patch)
		}),
	}, {
		route:   "DELETE /api/webhooks/{id}",
		id:      "deleteWebhook",
		summary: "Delete a webhook.",
		handler: does(func(c *callWith[contract.InTeam]) error {
			return webhooks.Delete(c.Context(), c.caller, webhookName(c))
		}),
	}, {
		route:   "POST /api/webhooks/{id}/test",
		id:      "testWebhook",
		summary: "Send a signed message with no clicks, and say how that went.",
		handler: gives(func(c *callWith[contract.InTeam]) (contract.Delivery, error) {
			return webhooks.Test(c.Context(), c.caller, webhookName(c))
		}),
	}, {
		route:   "GET /api/webhooks/{id}/deliveries",
		id:      "listDeliveries",
		summary: "List a webhook's last 10 successes and its last 10 failures.",
		handler: gives(func(c *callWith[contract.InTeam]) (contract.Deliveries, error) {
			return webhooks.Deliveries(c.Context(), c.caller, webhookName(c))
		}),
	}}
}

func webhookName(c *callWith[contract.InTeam]) webhook.Name {
	return webhook.Name{Team: c.query.Team, ID: c.PathValue("id")}
}
