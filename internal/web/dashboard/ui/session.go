package ui

import (
	"net/http"
	"net/url"
	"strings"

	"hoplink/internal/account"
	"hoplink/internal/account/sso"
	"hoplink/internal/base/busy"
	"hoplink/internal/base/problem"
)

// signedIn serves a request once its sender is known. A form whose session has ended is not lost:
// the page that asks for a key carries its fields along, and sends them with the key.
func signedIn(serve func(*Page) error) func(*Page) error {
	return func(r *Page) (err error) {
		key := r.takeKey()
		if key != "" {
			err = r.resumeWith(key)
		} else {
			r.Caller, err = r.Auth.BySession(r.Request)
		}
		switch {
		case err == nil:
			r.chooseTeam()
			r.Request = r.WithContext(busy.For(r.Context(), r.Caller.Team.ID))
			return serve(r)
		case key != "":
			return r.signInPage(err)
		case r.isForScript() || problem.Status(err) != http.StatusUnauthorized:
			return err
		case r.Method == http.MethodPost:
			return r.askToResume()
		case r.URL.RequestURI() == "/app":
			return r.GoTo("/app/login")
		}
		return r.GoTo(WithParameter("/app/login", "next", r.URL.RequestURI()))
	}
}

// askToResume says that the session has ended: beside the field for a key, unless there is another way to sign in.
func (r *Page) askToResume() error {
	ended := problem.New(http.StatusUnauthorized, "session_ended", "Your session has ended. Sign in again to send the form.")
	if r.Provider != nil {
		return r.showSignIn(ended)
	}
	return r.signInPage(ended)
}

// resumeWith signs in with the key that came with a form whose session had ended, and checks that the key may send forms.
func (r *Page) resumeWith(key string) (err error) {
	r.typedKey = key
	if r.Caller, err = r.Auth.SignIn(r.Response, r.Request, key); err != nil {
		return err
	}
	return r.Caller.Authorize(account.SendForms, account.Own)
}

// takeKey takes the key out of the form, so that no page can send it back.
func (r *Page) takeKey() string {
	key := r.PostForm.Get("key")
	r.Form.Del("key")
	r.PostForm.Del("key")
	return key
}

type signInView struct {
	Frame
	// Resumes means that the page holds a form whose session had ended, and sends that form along with the key.
	Resumes bool
	// Next is the page that was asked for.
	Next string
	// ProviderPage begins a sign-in at the provider. It is empty if there is none.
	ProviderPage string
}

// signInPage shows a refusal beside the field for a key.
func (r *Page) signInPage(refusal error) error {
	if refusal != nil {
		problem.Log(refusal)
		refusal = problem.From(refusal).At("key")
	}
	return r.showSignIn(refusal)
}

func (r *Page) showSignIn(refusal error) error {
	view := signInView{Frame: r.Frame("Sign in", "", refusal), Next: r.nextPage()}
	view.Resumes = r.Method == http.MethodPost && r.URL.Path != "/app/login"
	if r.Provider != nil {
		view.ProviderPage = WithParameter(sso.StartPath, "next", view.Next)
	}
	return Render(r, "login", view)
}

// nextPage returns where a sign-in leads: to a page of the dashboard, or to a private link.
func (r *Page) nextPage() string {
	target, err := url.Parse(r.Form.Get("next"))
	switch {
	case err == nil && strings.HasPrefix(target.Path, "/open/"):
		return (&url.URL{Path: target.Path, RawQuery: target.RawQuery, Fragment: target.Fragment, RawFragment: target.RawFragment}).String()
	case err == nil && strings.HasPrefix(target.Path, "/app/login"):
		return "/app"
	}
	return r.PageIn("next")
}

func (r *Page) beginAtProvider() error {
	address, err := r.Auth.BeginAtProvider(r.Response, r.Request, r.Provider, r.nextPage())
	if err != nil {
		return r.refuseAtProvider(err)
	}
	return r.GoTo(address)
}

func (r *Page) finishAtProvider() error {
	next, err := r.Auth.FinishAtProvider(r.Response, r.Request, r.Provider)
	r.Form = url.Values{"next": {next}}
	if err != nil && !r.Auth.IsRepeatAtProvider(r.Request, err) {
		return r.refuseAtProvider(err)
	}
	return r.GoTo(r.nextPage())
}

func (r *Page) refuseAtProvider(refusal error) error {
	problem.Log(refusal)
	return r.showSignIn(refusal)
}

func (r *Page) signIn() error {
	if _, err := r.Auth.SignIn(r.Response, r.Request, r.takeKey()); err != nil {
		return r.signInPage(err)
	}
	return r.GoTo(r.nextPage())
}

func (r *Page) signOut() error {
	if err := r.Auth.SignOut(r.Response, r.Request); err != nil {
		return err
	}
	return r.GoTo("/app/login")
}
