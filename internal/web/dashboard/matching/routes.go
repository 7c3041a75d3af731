// Package matching serves the page that changes all links which match a filter.
package matching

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
	pages.Handle("GET /app/matching", (*request).matchingPage)
	pages.Handle("POST /app/matching", pages.Form((*request).changeMatching, (*request).showRefusedStep))
}
