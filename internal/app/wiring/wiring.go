// Package wiring builds the services that the API, the dashboard and the gate are fronts to.
package wiring

import (
	"context"
	"time"

	"hoplink/internal/account"
	"hoplink/internal/account/ratelimit"
	"hoplink/internal/account/sso"
	"hoplink/internal/analytics/report"
	"hoplink/internal/analytics/stats"
	"hoplink/internal/analytics/webhook"
	"hoplink/internal/base/settings"
	"hoplink/internal/link"
	"hoplink/internal/link/ban"
	"hoplink/internal/link/reputation"
	"hoplink/internal/link/site"
	"hoplink/internal/service/moderation"
	"hoplink/internal/service/shortener"
	"hoplink/internal/service/siteadmin"
	"hoplink/internal/store/table"
	"hoplink/internal/web/auth"
	"hoplink/internal/web/gate"
	"hoplink/internal/web/manage"
)

// Core holds the services that need only the links table. They share their caches, so an instance has one Core.
type Core struct {
	Accounts   *account.Directory
	Auth       *auth.Authenticator
	Moderation *moderation.Service
	Bans       *ban.Cache
	Sites      *site.Store
	Limiter    *ratelimit.Limiter

	Table    table.Table
	Settings settings.Settings
	Now      func() time.Time
}

// New returns the services on the links table.
func New(links table.Table, s settings.Settings, now func() time.Time) Core {
	limiter := ratelimit.New(links, now)
	bans := ban.NewCache(links, now)
	sites := site.NewStore(links, link.DomainsOf(s), now)
	accounts := account.New(links, limiter, bans, sites, s, now)
	return Core{
		Accounts:   accounts,
		Auth:       auth.New(accounts, sites.Domains, now),
		Moderation: moderation.New(links, bans, limiter, accounts.Log(), sites.Domains, now),
		Sites:      sites,
		Bans:       bans,
		Limiter:    limiter,
		Table:      links,
		Settings:   s,
		Now:        now,
	}
}

// NewShortener returns the service for links, which also reads statistics and has destinations checked.
func (c Core) NewShortener(statistics table.Table, checker *reputation.Checker) *shortener.Services {
	return shortener.New(shortener.Dependencies{
		Links:      c.Table,
		Statistics: stats.New(statistics, c.Settings.ClickLogDays, c.Now),
		Accounts:   c.Accounts,
		Bans:       c.Bans,
		Sites:      c.Sites,
		Reputation: checker,
		Settings:   c.Settings,
		Now:        c.Now,
	})
}

// ManageServices returns what the API, the dashboard and the YOURLS endpoint need. clientSecret gives that of single sign-on.
func (c Core) ManageServices(
	statistics table.Table, links *shortener.Services, clientSecret func(context.Context) (string, error),
) manage.Services {
	reports := report.New(report.Dependencies{
		Links:      c.Table,
		Statistics: statistics,
		Finder:     links.Reader,
		Accounts:   c.Accounts,
		Bans:       c.Bans,
		Limiter:    c.Limiter,
		Settings:   c.Settings,
		Now:        c.Now,
	})
	return manage.Services{
		Auth:       c.Auth,
		Provider:   sso.New(c.Settings, clientSecret, c.Now),
		Accounts:   c.Accounts,
		Links:      links,
		Reports:    reports,
		Webhooks:   webhook.NewService(c.Table, statistics, c.Accounts, c.Settings, c.Now),
		Domains:    siteadmin.New(c.Sites, c.Accounts, c.Bans),
		Moderation: c.Moderation,
		Table:      c.Table,
		Settings:   c.Settings,
		Now:        c.Now,
	}
}

// GateServices returns what the gate needs.
func (c Core) GateServices() gate.Services {
	services := gate.Services{
		Auth:       c.Auth,
		Moderation: c.Moderation,
		Bans:       c.Bans,
		Limiter:    c.Limiter,
		Table:      c.Table,
		Sites:      c.Sites,
		Now:        c.Now,
	}
	if c.Settings.SignIn.IsOn() {
		services.ProviderPath = sso.StartPath
	}
	return services
}
