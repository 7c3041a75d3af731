// Package dashboard serves the pages under /app. All of them work without JavaScript, except import and export.
// Each area of pages is a package, and ui is what they share.
package dashboard

import (
	"net/http"

	"hoplink/internal/service"
	"hoplink/internal/web/auth"
	"hoplink/internal/web/dashboard/admin"
	"hoplink/internal/web/dashboard/campaign"
	"hoplink/internal/web/dashboard/conversions"
	"hoplink/internal/web/dashboard/directory"
	"hoplink/internal/web/dashboard/figures"
	"hoplink/internal/web/dashboard/links"
	"hoplink/internal/web/dashboard/matching"
	"hoplink/internal/web/dashboard/people"
	"hoplink/internal/web/dashboard/transfer"
	"hoplink/internal/web/dashboard/ui"
	"hoplink/internal/web/dashboard/webhooks"
)

// New returns the handler of every page under /app.
func New(s *service.Set) http.Handler {
	site := ui.NewSite(ui.Core{
		Auth: auth.New(s), Provider: s.Provider, Accounts: s.Accounts, Table: s.Table, Settings: s.Settings, Now: s.Now,
	})
	links.Add(site, s.Links, s.Reports, s.Moderation, s.Domains)
	campaign.Add(site, s.Links, s.Domains)
	directory.Add(site, s.Directory, s.Links.Creator)
	matching.Add(site, s.Links)
	figures.Add(site, s.Links, s.Reports)
	conversions.Add(site, s.Tracking)
	people.Add(site)
	admin.Add(site, s.Moderation, s.Domains, s.Missed, s.Links.Creator)
	webhooks.Add(site, s.Webhooks)
	transfer.Add(site, s.Links)
	return compressed(site)
}
