// Package transfer serves the page that imports and exports links.
package transfer

import (
	"hoplink/internal/service/shortener"
	"hoplink/internal/web/dashboard/ui"
)

// request is one request to these pages.
type request struct {
	*ui.Page
	Links *shortener.Services
}

// Add adds the pages to the dashboard.
func Add(site *ui.Site, links *shortener.Services) {
	pages := ui.NewArea(site, func(page *ui.Page) *request {
		return &request{Page: page, Links: links}
	})
	pages.Handle("GET /app/transfer", (*request).transferPage)
	pages.Handle("POST /app/import", (*request).importStep)
	pages.Handle("GET /app/export", (*request).exportStep)
}
