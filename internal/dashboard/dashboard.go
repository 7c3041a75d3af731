// Package dashboard serves the pages under /app. They work without JavaScript, but for import and export.
package dashboard

import (
	"net/http"
	"net/url"
	"strings"

	"hoplink/internal/account"
	"hoplink/internal/problem"
	"hoplink/internal/services"
)

const (
	maxFormBytes = 256 << 10
	policy       = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

// request is one request to a page, by someone who is signed in.
type request struct {
	*http.Request
	services.Services
	w      http.ResponseWriter
	caller account.Caller
}

// New returns the handler.
func New(s services.Services) http.Handler {
	mux := http.NewServeMux()
	for route, serve := range map[string]func(*request) error{
		"GET /app":                        (*request).linksPage,
		"POST /app":                       (*request).createLink,
		"POST /app/bulk":                  (*request).bulk,
		"GET /app/links/{code}":           (*request).linkPage,
		"GET /app/links/{code}/qr":        (*request).qrCode,
		"GET /app/links/{code}/history":   (*request).historyPage,
		"GET /app/links/{code}/settings":  (*request).settingsPage,
		"POST /app/links/{code}/settings": (*request).saveLink,
		"GET /app/tag":                    (*request).tagPage,
		"GET /app/keys":                   (*request).keysPage,
		"POST /app/keys":                  (*request).changeKeys,
		"GET /app/users":                  (*request).usersPage,
		"POST /app/users":                 (*request).changeUsers,
		"GET /app/blocklist":              (*request).blocklistPage,
		"POST /app/blocklist":             (*request).changeBlocklist,
		"GET /app/reports":                (*request).reportsPage,
		"POST /app/reports":               (*request).actOnReport,
		"GET /app/transfer":               (*request).transferPage,
		"POST /app/import":                (*request).importStep,
		"GET /app/export":                 (*request).exportStep,
		"GET /app/{$}":                    func(r *request) error { return r.goTo("/app", nil) },
		"/":                               func(r *request) error { return problem.NotFound("page", r.URL.Path) },
	} {
		mux.Handle(route, page(s, func(r *request) (err error) {
			if r.caller, err = s.Accounts.BySession(r.Request); err != nil {
				return err
			}
			return serve(r)
		}))
	}
	mux.Handle("GET /app/login", page(s, func(r *request) error { return r.signInPage(nil) }))
	mux.Handle("POST /app/login", page(s, (*request).signIn))
	mux.Handle("POST /app/logout", page(s, (*request).signOut))
	mux.HandleFunc("GET /app/static/{file}", serveStatic)
	return s.Accounts.ProtectForms(mux)
}

// page sets what every page has, and answers for one that fails.
func page(s services.Services, serve func(*request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, httpRequest *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": policy, "Cache-Control": "no-store", "X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin",
		} {
			w.Header().Set(name, value)
		}
		r := &request{Request: httpRequest, Services: s, w: w}
		err := r.readForm()
		if err == nil {
			err = serve(r)
		}
		if err != nil {
			r.fail(problem.From(err))
		}
	}
}

// isStep tells the script's requests from those for a page.
func (r *request) isStep() bool { return r.URL.Path == "/app/import" || r.URL.Path == "/app/export" }

func (r *request) readForm() error {
	if r.isStep() {
		r.Form = r.URL.Query()
		return nil
	}
	if r.Body = http.MaxBytesReader(r.w, r.Body, maxFormBytes); r.ParseForm() != nil {
		return problem.New(http.StatusBadRequest, "bad_form", "The form could not be read. It may hold %d KB.", maxFormBytes>>10)
	}
	return nil
}

func (r *request) fail(refusal *problem.Problem) {
	switch {
	case r.isStep():
		problem.Write(r.w, refusal)
	case refusal.Status == http.StatusUnauthorized && r.Method == http.MethodGet && r.URL.Path != "/app":
		_ = r.goTo("/app/login", url.Values{"next": {r.URL.RequestURI()}})
	case refusal.Status == http.StatusUnauthorized:
		_ = r.goTo("/app/login", nil)
	default:
		if err := render(r, "error", r.frame(refusal.Title, "", refusal)); err != nil {
			problem.Write(r.w, err)
		}
	}
}

// goTo ends a request, so that reloading the page does not post its form again. It never fails.
func (r *request) goTo(path string, query url.Values) error {
	if len(query) > 0 {
		path += "?" + query.Encode()
	}
	r.w.Header().Set("Location", path)
	r.w.WriteHeader(http.StatusSeeOther)
	return nil
}

// goBack goes to the dashboard page that a form field names, and to no other.
func (r *request) goBack(field, notice string) error {
	target, err := url.Parse(r.FormValue(field))
	if err != nil || target.Path != "/app" && !strings.HasPrefix(target.Path, "/app/") || strings.Contains(target.Path, "..") {
		target = &url.URL{Path: "/app"}
	}
	query := target.Query()
	query.Del("made")
	if query.Del("done"); notice != "" {
		query.Set("done", notice)
	}
	return r.goTo(target.EscapedPath(), query)
}

func (r *request) signInPage(refusal error) error {
	return render(r, "login", r.frame("Sign in", "", refusal))
}

func (r *request) signIn() error {
	if err := r.Accounts.SignIn(r.w, r.Request, r.PostFormValue("key")); err != nil {
		refusal := *problem.From(err)
		r.Form.Del("key") // A secret is not sent back.
		return r.signInPage(refusal.At("key"))
	}
	return r.goBack("next", "")
}

func (r *request) signOut() error {
	if err := r.Accounts.SignOut(r.w, r.Request); err != nil {
		return err
	}
	return r.goTo("/app/login", nil)
}
