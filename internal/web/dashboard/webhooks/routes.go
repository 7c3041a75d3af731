// Package webhooks serves the pages of webhooks.
package webhooks

import (
	"hoplink/internal/analytics/webhook"
	"hoplink/internal/web/dashboard/ui"
)

// request is one request to these pages.
type request struct {
	*ui.Page
	Webhooks *webhook.Service
}

// Add adds the pages to the dashboard.
func Add(site *ui.Site, hooks *webhook.Service) {
	pages := ui.NewArea(site, func(page *ui.Page) *request {
		return &request{Page: page, Webhooks: hooks}
	})
	pages.PageWithForm("/app/webhooks", (*request).showWebhooks, (*request).createWebhook)
	pages.PageWithForm("/app/webhooks/{id}", (*request).showWebhook, (*request).changeWebhook)
}
