// Package ui is what all pages of the dashboard share: signing in, forms, the frame, the templates and the words.
package ui

import (
	"net/http"
	"time"

	"hoplink/internal/account"
	"hoplink/internal/account/sso"
	"hoplink/internal/base/problem"
	"hoplink/internal/base/settings"
	"hoplink/internal/store/table"
	"hoplink/internal/web/auth"
)

// Core is what every page needs.
type Core struct {
	Auth *auth.Authenticator
	// Provider is nil without single sign-on.
	Provider *sso.Provider
	Accounts *account.Directory
	// Table keeps the outcomes of forms.
	Table    table.Table
	Settings settings.Settings
	Now      func() time.Time
}

// Site is the dashboard's handler. By itself it only signs people in and out.
type Site struct {
	*http.ServeMux
	core Core
}

// NewSite returns a site with no areas yet.
func NewSite(core Core) *Site {
	site := &Site{ServeMux: http.NewServeMux(), core: core}
	site.HandleFunc("GET /app/static/{file}", serveStatic)
	pages := NewArea(site, func(page *Page) *Page { return page })
	pages.Handle("POST /app/switch", (*Page).switchTeam)
	pages.Handle("GET /app/{$}", func(r *Page) error { return r.GoTo("/app") })
	pages.Handle("/", func(r *Page) error { return problem.NotFound("page", r.URL.Path) })
	pages.HandleForAnyone("GET /app/login", func(r *Page) error { return r.signInPage(nil) })
	pages.HandleForAnyone("POST /app/login", (*Page).signIn)
	pages.HandleForAnyone("GET "+sso.StartPath, (*Page).beginAtProvider)
	pages.HandleForAnyone("GET "+sso.CallbackPath, (*Page).finishAtProvider)
	pages.HandleForAnyone("POST /app/logout", (*Page).signOut)
	return site
}

// AreaRequest is an area's own type of request, which embeds a *Page and adds the services that the area calls.
type AreaRequest interface{ page() *Page }

func (r *Page) page() *Page { return r }

// Area adds some pages to a site.
type Area[Request AreaRequest] struct {
	site   *Site
	extend func(*Page) Request
}

// NewArea returns an area whose requests are made by extend.
func NewArea[Request AreaRequest](site *Site, extend func(*Page) Request) Area[Request] {
	return Area[Request]{site: site, extend: extend}
}

func (a Area[Request]) onPage(serve func(Request) error) func(*Page) error {
	return func(r *Page) error { return serve(a.extend(r)) }
}

// Handle serves a route to people who are signed in.
func (a Area[Request]) Handle(route string, serve func(Request) error) {
	a.site.Handle(route, a.site.core.handler((*Page).readForm, signedIn(a.onPage(serve))))
}

// HandleUpload is Handle for a route whose form is read in a way of its own, since it can hold a file.
func (a Area[Request]) HandleUpload(route string, read, serve func(Request) error) {
	a.site.Handle(route, a.site.core.handler(a.onPage(read), signedIn(a.onPage(serve))))
}

// HandleForAnyone serves a route with no sign-in.
func (a Area[Request]) HandleForAnyone(route string, serve func(Request) error) {
	a.site.Handle(route, a.site.core.handler((*Page).readForm, a.onPage(serve)))
}

// Form returns the handler of a form that changes something. See form for act and show.
func (a Area[Request]) Form(act func(Request) (Outcome, error), show func(Request, error) error) func(Request) error {
	f := form{
		act:  func(r *Page) (Outcome, error) { return act(a.extend(r)) },
		show: func(r *Page, refusal error) error { return show(a.extend(r), refusal) },
	}
	return func(r Request) error { return f.submit(r.page()) }
}

// PageWithForm serves a page whose forms are posted to its own address.
func (a Area[Request]) PageWithForm(path string, show func(Request, error) error, act func(Request) (Outcome, error)) {
	a.Handle("GET "+path, func(r Request) error { return show(r, nil) })
	a.Handle("POST "+path, a.Form(act, show))
}
