package dashboard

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
func signedIn(serve func(*request) error) func(*request) error {
	return func(r *request) (err error) {
		key := r.takeKey()
		if key != "" {
			err = r.resumeWith(key)
		} else {
			r.caller, err = r.Auth.BySession(r.Request)
		}
		switch {
		case err == nil:
			r.chooseTeam()
			r.Request = r.WithContext(busy.For(r.Context(), r.caller.Team.ID))
			return serve(r)
		case key != "":
			return r.signInPage(err)
		case r.isForScript() || problem.Status(err) != http.StatusUnauthorized:
			return err
		case r.Method == http.MethodPost:
			return r.askToResume()
		case r.URL.RequestURI() == "/app":
			return r.goTo("/app/login")
		}
		return r.goTo(withParameter("/app/login", "next", r.URL.RequestURI()))
	}
}

// askToResume says that the session has ended: beside the field for a key, unless there is another way to sign in.
func (r *request) askToResume() error {
	ended := problem.New(http.StatusUnauthorized, "session_ended", "Your session has ended. Sign in again to send the form.")
	if r.Provider != nil {
		return r.showSignIn(ended)
	}
	return r.signInPage(ended)
}

// resumeWith signs in with the key that came with a form whose session had ended, and checks that the key may send forms.
func (r *request) resumeWith(key string) (err error) {
	r.typedKey = key
	if r.caller, err = r.Auth.SignIn(r.w, r.Request, key); err != nil {
		return err
	}
	return r.caller.Authorize(account.SendForms, account.Own)
}

// takeKey takes the key out of the form, so that no page can send it back.
func (r *request) takeKey() string {
	key := r.PostForm.Get("key")
	r.Form.Del("key")
	r.PostForm.Del("key")
	return key
}

type signInView struct {
	frame
	// Resumes means that the page holds a form whose session had ended, and sends that form along with the key.
	Resumes bool
	// Next is the page that was asked for.
	Next string
	// ProviderPage begins a sign-in at the provider. It is empty if there is none.
	ProviderPage string
}

// signInPage shows a refusal beside the field for a key.
func (r *request) signInPage(refusal error) error {
	if refusal != nil {
		problem.Log(refusal)
		refusal = problem.From(refusal).At("key")
	}
	return r.showSignIn(refusal)
}

func (r *request) showSignIn(refusal error) error {
	view := signInView{frame: r.frame("Sign in", "", refusal), Next: r.nextPage()}
	view.Resumes = r.Method == http.MethodPost && r.URL.Path != "/app/login"
	if r.Provider != nil {
		view.ProviderPage = withParameter(sso.StartPath, "next", view.Next)
	}
	return render(r, "login", view)
}

// nextPage returns where a sign-in leads: to a page of the dashboard, or to a private link.
func (r *request) nextPage() string {
	target, err := url.Parse(r.Form.Get("next"))
	switch {
	case err == nil && strings.HasPrefix(target.Path, "/open/"):
		return (&url.URL{Path: target.Path, RawQuery: target.RawQuery, Fragment: target.Fragment, RawFragment: target.RawFragment}).String()
	case err == nil && strings.HasPrefix(target.Path, "/app/login"):
		return "/app"
	}
	return r.pageIn("next")
}

func (r *request) beginAtProvider() error {
	address, err := r.Auth.BeginAtProvider(r.w, r.Request, r.Provider, r.nextPage())
	if err != nil {
		return r.refuseAtProvider(err)
	}
	return r.goTo(address)
}

func (r *request) finishAtProvider() error {
	next, err := r.Auth.FinishAtProvider(r.w, r.Request, r.Provider)
	r.Form = url.Values{"next": {next}}
	if err != nil && !r.Auth.IsRepeatAtProvider(r.Request, err) {
		return r.refuseAtProvider(err)
	}
	return r.goTo(r.nextPage())
}

func (r *request) refuseAtProvider(refusal error) error {
	problem.Log(refusal)
	return r.showSignIn(refusal)
}

func (r *request) signIn() error {
	if _, err := r.Auth.SignIn(r.w, r.Request, r.takeKey()); err != nil {
		return r.signInPage(err)
	}
	return r.goTo(r.nextPage())
}

func (r *request) signOut() error {
	if err := r.Auth.SignOut(r.w, r.Request); err != nil {
		return err
	}
	return r.goTo("/app/login")
}
