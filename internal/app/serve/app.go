// Package serve runs all of Hop in one process.
package serve

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"hoplink/internal/account"
	"hoplink/internal/analytics/aggregate"
	"hoplink/internal/analytics/click"
	"hoplink/internal/analytics/intake"
	"hoplink/internal/analytics/stats"
	"hoplink/internal/analytics/webhook"
	"hoplink/internal/app/wiring"
	"hoplink/internal/base/busy"
	"hoplink/internal/base/settings"
	"hoplink/internal/link/reputation"
	"hoplink/internal/store/stream"
	"hoplink/internal/store/table"
	"hoplink/internal/upkeep/rescan"
	"hoplink/internal/upkeep/sweep"
	"hoplink/internal/web/api"
	"hoplink/internal/web/gate"
	"hoplink/internal/web/manage"
	"hoplink/internal/web/redirect"
	"hoplink/internal/web/routes"
	"hoplink/internal/web/visitor"
)

// Parts are what an App is made of.
type Parts struct {
	Links, Statistics table.Table
	Clicks            stream.Publisher
	VisitorKey        click.VisitorKey
	ReputationKey     string
	ClientSecret      string
	Settings          settings.Settings
	Now               func() time.Time
	// Pace is as in aggregate.Options.
	Pace aggregate.Pace
}

// App is the eight functions side by side. Its owner calls the background ones.
type App struct {
	Accounts   *account.Directory
	Aggregator *intake.Reader
	Sweeper    *sweep.Sweeper
	Scanner    *rescan.Scanner
	Deliverer  *webhook.Deliverer

	redirect *redirect.Handler
	gate     *gate.Handler
	// These take bodies or give large replies, and so are bounded in what they hold.
	open, create, manage http.Handler
}

// NewApp wires the functions as the stack does.
func NewApp(p Parts) *App {
	reputationKey := func(context.Context) (string, error) { return p.ReputationKey, nil }
	checker := reputation.New(p.Settings, reputationKey, p.Now)
	core := wiring.New(p.Links, p.Settings, p.Now)
	links := core.NewShortener(p.Statistics, checker)

	opening := gate.New(core.GateServices(), p.Clicks, p.VisitorKey)
	clientSecret := func(context.Context) (string, error) { return p.ClientSecret, nil }
	managing := manage.New(core.ManageServices(p.Statistics, links, clientSecret))
	counting := aggregate.Options{Statistics: p.Statistics, VisitorKey: p.VisitorKey, Settings: p.Settings, Now: p.Now, Pace: p.Pace}
	return &App{
		Accounts:   core.Accounts,
		Aggregator: aggregate.New(counting),
		Deliverer:  webhook.NewDeliverer(p.Links, p.Statistics, p.Settings, p.Now),
		Sweeper:    sweep.New(p.Links, stats.New(p.Statistics, p.Settings.ClickLogDays, p.Now), p.Settings, p.Now),
		Scanner:    rescan.New(p.Links, checker, p.Settings, p.Now),
		redirect:   redirect.New(p.Links, p.Clicks, p.VisitorKey, p.Settings, p.Now),
		gate:       opening,
		open:       busy.BoundBodies(opening),
		create:     busy.BoundBodies(visitor.MainOnly(core.Sites.Domains, api.Create(core.Auth, links, p.Settings.CORSOrigins))),
		manage:     busy.BoundBodies(busy.BoundReplies(managing)),
	}
}

func (a *App) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch routes.For(r.Method, r.URL.Path) {
	case routes.Redirect:
		a.redirect.ServeHTTP(w, r)
	case routes.Create:
		a.create.ServeHTTP(w, r)
	case routes.Gate:
		a.open.ServeHTTP(w, r)
	case routes.Manage:
		a.manage.ServeHTTP(w, r)
	}
}

// Settle does the work that on Lambda follows each response.
func (a *App) Settle(ctx context.Context) {
	a.redirect.Settle(ctx)
	a.gate.Settle(ctx)
}

// Close publishes the last clicks. It fails if any click has been dropped since the start.
func (a *App) Close(ctx context.Context) error {
	dropped := a.redirect.Close(ctx) + a.gate.Close(ctx)
	if dropped > 0 {
		return fmt.Errorf("%d clicks could not be stored, and are lost: the log says why", dropped)
	}
	return nil
}
