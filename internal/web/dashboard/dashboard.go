// Package dashboard serves the pages under /app. All of them work without JavaScript, except import and export.
package dashboard

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"hoplink/internal/account"
	"hoplink/internal/account/sso"
	"hoplink/internal/analytics/report"
	"hoplink/internal/analytics/webhook"
	"hoplink/internal/base/busy"
	"hoplink/internal/base/plainjson"
	"hoplink/internal/base/problem"
	"hoplink/internal/base/settings"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/service/moderation"
	"hoplink/internal/service/shortener"
	"hoplink/internal/service/siteadmin"
	"hoplink/internal/store/table"
	"hoplink/internal/web/auth"
)

const (
	maxFormBytes          = 256 << 10
	contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

// Services are what the pages call.
type Services struct {
	Auth *auth.Authenticator
	// Provider is nil without single sign-on.
	Provider   *sso.Provider
	Accounts   *account.Directory
	Links      *shortener.Services
	Reports    *report.Service
	Webhooks   *webhook.Service
	Moderation *moderation.Service
	Domains    *siteadmin.Service
	// Table keeps the outcomes of forms.
	Table    table.Table
	Settings settings.Settings
	Now      func() time.Time
}

// request is one request to a page, by someone who is signed in.
type request struct {
	*http.Request
	Services
	w      http.ResponseWriter
	caller account.Caller
	hosts  link.Domains
	// zone is readZone, called once, since loading a zone reads a file.
	zone func() *time.Location
	// home is the name of the team that a page is about unless its address names another.
	home string
	// typedKey is set if the form came with a key, because its session had ended and the user signed in again to send it.
	typedKey string
	// createdKey is set if the request's form has created a key, which the page then shows.
	createdKey contract.Key
	// createdSecret is the same for the secret of a webhook, or the address of a shared report.
	createdSecret string
}

// New returns the handler of every page under /app.
func New(s Services) http.Handler {
	mux := http.NewServeMux()
	signedInRoutes := map[string]func(*request) error{
		"GET /app":                        (*request).linksPage,
		"POST /app":                       form{act: (*request).createLink, show: (*request).showLinks}.submit,
		"POST /app/bulk":                  form{act: (*request).bulk, show: (*request).showRefusedBulk}.submit,
		"GET /app/links/{code}":           (*request).linkPage,
		"GET /app/links/{code}/qr":        (*request).qrCode,
		"GET /app/links/{code}/history":   (*request).historyPage,
		"GET /app/links/{code}/settings":  (*request).settingsPage,
		"POST /app/links/{code}/settings": form{act: (*request).saveLink, show: (*request).showSettings}.submit,
		"POST /app/links/{code}/discard":  form{act: (*request).discardLink, show: (*request).showError}.submit,
		"GET /app/links/{code}/print":     (*request).printPage,
		"GET /app/qr":                     (*request).printAllPage,
		"GET /app/matching":               (*request).matchingPage,
		"POST /app/matching":              form{act: (*request).changeMatching, show: (*request).showRefusedStep}.submit,
		"GET /app/vocabulary":             (*request).vocabulary,
		"GET /app/bookmarklet":            (*request).bookmarkletPage,
		"GET /app/deleted":                func(r *request) error { return r.showDeleted(nil) },
		"POST /app/deleted":               form{act: (*request).changeDeleted, show: (*request).showDeleted}.submit,
		"GET /app/tag":                    (*request).tagPage,
		"GET /app/analytics":              (*request).teamPage,
		"GET /app/analytics/download":     (*request).download,
		"GET /app/shares":                 func(r *request) error { return r.showShares(nil) },
		"POST /app/shares":                form{act: (*request).changeShares, show: (*request).showShares}.submit,
		"GET /app/webhooks":               func(r *request) error { return r.showWebhooks(nil) },
		"POST /app/webhooks":              form{act: (*request).createWebhook, show: (*request).showWebhooks}.submit,
		"GET /app/webhooks/{id}":          func(r *request) error { return r.showWebhook(nil) },
		"POST /app/webhooks/{id}":         form{act: (*request).changeWebhook, show: (*request).showWebhook}.submit,
		"GET /app/keys":                   func(r *request) error { return r.showKeys(nil) },
		"POST /app/keys":                  form{act: (*request).changeKeys, show: (*request).showKeys}.submit,
		"POST /app/switch":                (*request).switchTeam,
		"GET /app/team":                   func(r *request) error { return r.showMembers(nil) },
		"POST /app/team":                  form{act: (*request).changeMembers, show: (*request).showMembers}.submit,
		"GET /app/team/keys":              func(r *request) error { return r.showKeys(nil) },
		"POST /app/team/keys":             form{act: (*request).changeKeys, show: (*request).showKeys}.submit,
		"GET /app/audit":                  (*request).auditPage,
		"GET /app/audit/download":         (*request).downloadAudit,
		"GET /app/users":                  (*request).usersPage,
		"POST /app/users":                 form{act: (*request).changeUsers, show: (*request).showUsers}.submit,
		"GET /app/domains":                func(r *request) error { return r.showDomains(nil) },
		"POST /app/domains":               form{act: (*request).setDefaultDomain, show: (*request).showDomains}.submit,
		"GET /app/domains/{name}":         (*request).domainPage,
		"POST /app/domains/{name}":        (*request).submitDomain,
		"GET /app/blocklist":              func(r *request) error { return r.showBlocklist(nil) },
		"POST /app/blocklist":             form{act: (*request).changeBlocklist, show: (*request).showBlocklist}.submit,
		"GET /app/reports":                func(r *request) error { return r.showReports(nil) },
		"POST /app/reports":               form{act: (*request).dismissReport, show: (*request).showReports}.submit,
		"GET /app/transfer":               (*request).transferPage,
		"POST /app/import":                (*request).importStep,
		"GET /app/export":                 (*request).exportStep,
		"GET /app/{$}":                    func(r *request) error { return r.goTo("/app") },
		"/":                               func(r *request) error { return problem.NotFound("page", r.URL.Path) },
	}
	for route, serve := range signedInRoutes {
		mux.Handle(route, page(s, signedIn(serve)))
	}
	mux.Handle("GET "+report.SharedPath+"{token}", page(s, (*request).sharedPage))
	mux.Handle("GET "+report.SharedPath+"{token}/download", page(s, (*request).sharedDownload))
	mux.Handle("GET /app/login", page(s, func(r *request) error { return r.signInPage(nil) }))
	mux.Handle("POST /app/login", page(s, (*request).signIn))
	mux.Handle("GET "+sso.StartPath, page(s, (*request).beginAtProvider))
	mux.Handle("GET "+sso.CallbackPath, page(s, (*request).finishAtProvider))
	mux.Handle("GET "+account.InvitationPath+"{secret}", page(s, (*request).invitationPage))
	mux.Handle("POST "+account.InvitationPath+"{secret}", page(s, (*request).acceptInvitation))
	mux.Handle("POST /app/logout", page(s, (*request).signOut))
	mux.HandleFunc("GET /app/static/{file}", serveStatic)
	return mux
}

// page sets the headers that every page has, reads the form, and shows an error page if serve fails.
func page(s Services, serve func(*request) error) http.HandlerFunc {
	hosts := link.DomainsOf(s.Settings)
	return func(w http.ResponseWriter, httpRequest *http.Request) {
		w.Header().Set("Content-Security-Policy", contentSecurityPolicy)
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "same-origin")
		r := &request{Request: httpRequest.WithContext(table.WatchDamage(httpRequest.Context())), Services: s, w: w, hosts: hosts}
		r.zone = sync.OnceValue(r.readZone)
		err := s.Auth.RefuseForeignForm(httpRequest)
		if err == nil {
			err = r.readForm()
		}
		if err == nil {
			err = serve(r)
		}
		problem.Log(err)
		if err != nil && !r.isForScript() {
			err = r.showError(err)
			problem.Log(err)
		}
		if err != nil {
			problem.Write(w, err)
		}
	}
}

// linkName returns the name of the link that the page is about. It is the way back from linkPath.
func (r *request) linkName() link.Name {
	name := link.NameOfKey(r.PathValue("code"))
	return link.NameInRoute(name.Domain, name.Code)
}

// allow adds sources to one directive of the page's Content-Security-Policy.
func (r *request) allow(directive, sources string) {
	const header = "Content-Security-Policy"
	r.w.Header().Set(header, strings.Replace(r.w.Header().Get(header), directive+" 'self'", directive+" 'self' "+sources, 1))
}

// isForScript reports whether a page's script has sent the request, and expects data rather than a page.
func (r *request) isForScript() bool {
	return slices.Contains([]string{"/app/import", "/app/export", "/app/vocabulary"}, r.URL.Path)
}

// sendJSON answers a page's script. It never fails.
func sendJSON[Document any](r *request, document Document) error {
	r.w.Header().Set("Content-Type", "application/json")
	_, _ = r.w.Write(plainjson.Bytes(document)) // Only a browser that has gone makes this fail.
	return nil
}

func (r *request) readForm() error {
	if r.isForScript() {
		// The body of an import's step is the uploaded file, so its parameters are all in the query.
		r.Form = r.URL.Query()
		r.PostForm = url.Values{}
		return nil
	}
	if strings.HasPrefix(r.URL.Path, domainsPath+"/") {
		return r.readDomainForm()
	}
	return busy.ReadForm(r.Request, maxFormBytes)
}

type errorView struct {
	frame
	Back string
	// MayRetry means that the form is sound, and can be sent again as it is.
	MayRetry bool
	// DamagedLink is the page of the link that was asked for, if that is damaged.
	DamagedLink string
}

func (r *request) showError(err error) error {
	refusal := problem.From(err)
	view := errorView{frame: r.frame(refusal.Title, "", refusal), Back: r.pageIn("back")}
	view.MayRetry = view.IsPost && refusal.RetryAfter > 0 && len(r.PostForm) > 0
	if damage := table.DamageIn(err); damage != nil && damage.Name != "" && r.PathValue("code") != "" {
		view.DamagedLink = linkPath(r.linkName())
	}
	return render(r, "error", view)
}

// goTo redirects the browser with a GET, so that reloading the page does not post the form again. It never fails.
func (r *request) goTo(address string) error {
	r.w.Header().Set("Location", address)
	r.w.WriteHeader(http.StatusSeeOther)
	return nil
}

// withParameter returns an address with a parameter added.
func withParameter(address, name, value string) string {
	separator := "?"
	if strings.Contains(address, "?") {
		separator = "&"
	}
	return address + separator + name + "=" + url.QueryEscape(value)
}

// pageIn returns the dashboard page that a form field names, or /app if it names anything else, such as another site.
// It removes the parameters that show a notice or tick links, which must not be repeated.
func (r *request) pageIn(field string) string {
	target, err := url.Parse(r.Form.Get(field))
	if err != nil {
		return "/app"
	}
	isInDashboard := target.Path == "/app" || strings.HasPrefix(target.Path, "/app/")
	if !isInDashboard || strings.Contains(target.Path, "..") {
		return "/app"
	}
	query := target.Query()
	for _, name := range []string{"made", "done", "tick"} {
		query.Del(name)
	}
	return (&url.URL{Path: target.Path, RawQuery: query.Encode(), Fragment: target.Fragment, RawFragment: target.RawFragment}).String()
}
