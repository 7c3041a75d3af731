package gate

import (
	"errors"
	"net/http"

	"hoplink/internal/account"
	"hoplink/internal/page"
	"hoplink/internal/problem"
)

func refuse(w http.ResponseWriter, refusal *problem.Problem, title string, rest page.HTML) {
	refusal.SetHeaders(w.Header())
	page.Write(w, refusal.Status, title, `<p role="alert">`+page.Text(refusal.Detail)+`</p>`+rest)
}

func secretForm(action string, name, label, button page.HTML) page.HTML {
	return `<form method="post" action="` + page.Text(action) + `"><label for="secret">` + label + `</label>` +
		`<input id="secret" name="` + name + `" type="password" required autofocus><button>` + button + `</button></form>`
}

func signInPage(w http.ResponseWriter, refusal *problem.Problem, action string) {
	const title = "This link is private"
	form := secretForm(action, "key", "Your Hop key", "Sign in")
	if errors.Is(refusal, account.ErrNoKey) {
		refusal.SetHeaders(w.Header())
		page.Write(w, refusal.Status, title, page.Paragraph("Sign in to see whether it has been shared with you.")+form)
		return
	}
	refuse(w, refusal, title, form)
}

func passwordPage(w http.ResponseWriter, refusal *problem.Problem, action string) {
	const title = "This link needs a password"
	form := secretForm(action, "password", "Password", "Open link")
	if refusal == nil {
		page.Write(w, http.StatusOK, title, page.Paragraph("Whoever gave you the link can tell you its password.")+form)
		return
	}
	refuse(w, refusal, title, form)
}

// limitedPage has a button for the person whose browser fetched the page ahead of time.
func limitedPage(w http.ResponseWriter, action string) {
	page.Write(w, http.StatusOK, "This link can be opened only so often",
		page.Paragraph("Previews and programs do not use it up. Open it in a browser to go on.")+
			`<form method="post" action="`+page.Text(action)+`"><button>Open link</button></form>`)
}
