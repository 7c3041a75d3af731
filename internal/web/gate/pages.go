package gate

import (
	"errors"
	"net/http"
	"net/url"

	"hoplink/internal/account"
	"hoplink/internal/base/problem"
	"hoplink/internal/link"
	"hoplink/internal/link/site"
	"hoplink/internal/web/page"
	"hoplink/internal/web/visitor"
)

const privateTitle = "This link is private"

func (v *visit) site() *site.Site { return v.Sites.ForPage(v.r.Context(), v.domain) }

func (v *visit) look() page.Look { return page.Look(v.site().Brand) }

func (v *visit) ended(state link.State) {
	page.Ended(v.w, http.StatusSeeOther, v.site(), v.arrival(), state)
}

func (v *visit) arrival() visitor.Arrival {
	return visitor.Arrival{Link: &v.link, Rest: v.rest, Bans: v.bans, At: v.Now()}
}

func (v *visit) signInPage(refusal *problem.Problem, action string) {
	form := page.SecretForm(action, "key", "Your Hop key", "Sign in") +
		page.Paragraph("This signs the browser in to Hop's dashboard too, for 30 days. On a shared device, sign out there afterwards.")
	if v.ProviderPath != "" {
		isOpen := page.HTML("")
		if v.r.PostForm.Has("key") {
			isOpen = " open"
		}
		form = page.Button(v.ProviderPath+"?next="+url.QueryEscape(action), "Sign in with your company account") +
			"<details" + isOpen + "><summary>Use a key instead</summary>" + form + "</details>"
	}
	if v.ProviderPath != "" && refusal.Status == http.StatusForbidden {
		form += page.Paragraph("To use another company account, first sign out at your company's provider.")
	}
	if errors.Is(refusal, account.ErrNoKey) {
		refusal.SetHeaders(v.w.Header())
		v.look().Page(refusal.Status, privateTitle, page.Paragraph("Sign in to see whether it has been shared with you.")+form).Write(v.w)
		return
	}
	v.look().Refusal(refusal, privateTitle, form).Write(v.w)
}

// limitedPage has the button that tells a person from a program.
func (v *visit) limitedPage() {
	body := page.Paragraph("Previews and programs do not use it up. Press the button to go on.") + page.Form(v.here(), "", "Open link")
	v.look().Page(http.StatusOK, "This link can be opened only so often", body).Write(v.w)
}
