package ui

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"hoplink/internal/account"
	"hoplink/internal/base/busy"
	"hoplink/internal/base/plainjson"
	"hoplink/internal/base/problem"
	"hoplink/internal/base/settings"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/store/table"
)

const (
	maxFormBytes          = 256 << 10
	contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

// Page is one request to a page.
type Page struct {
	*http.Request
	Core
	Response http.ResponseWriter
	Caller   account.Caller
	Hosts    link.Domains
	// Zone is readZone, called once, since loading a zone reads a file.
	Zone func() *time.Location
	// home is the name of the team that a page is about unless its address names another.
	home string
	// typedKey is set if the form came with a key, because its session had ended and the user signed in again to send it.
	typedKey string
	// CreatedKey is set if the request's form has created a key, which the page then shows.
	CreatedKey contract.Key
	// CreatedSecret is the same for the secret of a webhook, or the address of a shared report.
	CreatedSecret string
}

// handler sets the headers that every page has, reads the form, and shows an error page if serve fails.
func (s Core) handler(read, serve func(*Page) error) http.HandlerFunc {
	hosts := link.DomainsOf(s.Settings)
	return func(w http.ResponseWriter, httpRequest *http.Request) {
		w.Header().Set("Content-Security-Policy", contentSecurityPolicy)
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "same-origin")
		r := &Page{Request: httpRequest.WithContext(table.WatchDamage(httpRequest.Context())), Core: s, Response: w, Hosts: hosts}
		r.Zone = sync.OnceValue(r.readZone)
		err := s.Auth.RefuseForeignForm(httpRequest)
		if err == nil {
			err = read(r)
		}
		if err == nil {
			err = serve(r)
		}
		problem.Log(err)
		if err != nil && !r.isForScript() {
			err = r.ShowError(err)
			problem.Log(err)
		}
		if err != nil {
			problem.Write(w, err)
		}
	}
}

// LinkName returns the name of the link that the page is about. It is the way back from LinkPath.
func (r *Page) LinkName() link.Name {
	name := link.NameOfKey(r.PathValue("code"))
	return link.NameInRoute(name.Domain, name.Code)
}

// Allow adds sources to one directive of the page's Content-Security-Policy.
func (r *Page) Allow(directive, sources string) {
	const header = "Content-Security-Policy"
	r.Response.Header().Set(header, strings.Replace(r.Response.Header().Get(header), directive+" 'self'", directive+" 'self' "+sources, 1))
}

// Remember keeps one of the browser's choices for a year. The cookie must be among routes.Cookies.
func (r *Page) Remember(cookie, value string) {
	http.SetCookie(r.Response, &http.Cookie{
		Name:     cookie,
		Value:    value,
		Path:     "/app",
		HttpOnly: true,
		Secure:   r.Hosts.Main().IsSecure(),
		SameSite: http.SameSiteLaxMode,
		MaxAge:   int(365 * settings.Day / time.Second),
	})
}

// isForScript reports whether a page's script has sent the request, and expects data rather than a page.
func (r *Page) isForScript() bool {
	return slices.Contains([]string{"/app/import", "/app/export", "/app/vocabulary"}, r.URL.Path)
}

// SendJSON answers a page's script. It never fails.
func SendJSON[Document any](r *Page, document Document) error {
	r.Response.Header().Set("Content-Type", "application/json")
	_, _ = r.Response.Write(plainjson.Bytes(document)) // Only a browser that has gone makes this fail.
	return nil
}

func (r *Page) readForm() error {
	if r.isForScript() {
		// The body of an import's step is the uploaded file, so its parameters are all in the query.
		r.Form = r.URL.Query()
		r.PostForm = url.Values{}
		return nil
	}

	return busy.ReadForm(r.Request, maxFormBytes)
}

type errorView struct {
	Frame
	Back string
	// MayRetry means that the form is sound, and can be sent again as it is.
	MayRetry bool
	// DamagedLink is the page of the link that was asked for, if that is damaged.
	DamagedLink string
}

// ShowError answers with the page of an error.
func (r *Page) ShowError(err error) error {
	refusal := problem.From(err)
	view := errorView{Frame: r.Frame(refusal.Title, "", refusal), Back: r.PageIn("back")}
	view.MayRetry = view.IsPost && refusal.RetryAfter > 0 && len(r.PostForm) > 0
	if damage := table.DamageIn(err); damage != nil && damage.Name != "" && r.PathValue("code") != "" {
		view.DamagedLink = LinkPath(r.LinkName())
	}
	return Render(r, "error", view)
}

// GoTo redirects the browser with a GET, so that reloading the page does not post the form again. It never fails.
func (r *Page) GoTo(address string) error {
	r.Response.Header().Set("Location", address)
	r.Response.WriteHeader(http.StatusSeeOther)
	return nil
}

// WithParameter returns an address with a parameter added.
func WithParameter(address, name, value string) string {
	separator := "?"
	if strings.Contains(address, "?") {
		separator = "&"
	}
	return address + separator + name + "=" + url.QueryEscape(value)
}

// PageIn returns the dashboard page that a form field names, or /app if it names anything else, such as another site.
// It removes the parameters that show a notice, tick links or carry a count, which must not be repeated.
func (r *Page) PageIn(field string) string {
	target, err := url.Parse(r.Form.Get(field))
	if err != nil {
		return "/app"
	}
	isInDashboard := target.Path == "/app" || strings.HasPrefix(target.Path, "/app/")
	if !isInDashboard || strings.Contains(target.Path, "..") {
		return "/app"
	}
	query := target.Query()
	for _, name := range []string{"made", "done", "tick", "like", "total", "countFrom"} {
		query.Del(name)
	}
	return (&url.URL{Path: target.Path, RawQuery: query.Encode(), Fragment: target.Fragment, RawFragment: target.RawFragment}).String()
}
