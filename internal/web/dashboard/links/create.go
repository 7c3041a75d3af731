package links

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"hoplink/internal/base/problem"
	"hoplink/internal/base/text"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/store/once"
	"hoplink/internal/web/dashboard/ui"
)

// hadPassword is a hidden field of a duplicate. No password can be copied, and the copy must not become public unnoticed.
const hadPassword = "hadPassword"

func (r *request) blankForm() url.Values {
	return formOf(contract.Link{RedirectStatus: http.StatusFound, ForwardQuery: r.Settings.ForwardQuery}, r.Zone())
}

// startingForm returns the form of a new link, with what the page's address fills in.
func (r *request) startingForm(asked url.Values) (url.Values, error) {
	if key := asked.Get("like"); key != "" {
		return r.formLike(link.NameOfKey(key))
	}
	form := r.blankForm()
	for _, name := range []string{"url", "alias", "listed"} {
		form.Set(name, asked.Get(name))
	}
	form.Set("domain", asked.Get("on"))
	form.Set("title", text.Shorten(text.OneLine(asked.Get("title")), contract.MaxTitle))
	return form, nil
}

// formLike leaves out what belongs to the original alone: its alias, its external id, its place in the directory,
// and an expiry that is over or that nobody chose.
func (r *request) formLike(name link.Name) (url.Values, error) {
	original, err := r.Links.Reader.Get(r.Context(), r.Caller, name)
	if err != nil {
		return nil, err
	}
	if original.Viewers == nil && slices.Contains(original.Needs, link.NeedsViewers) {
		original.Viewers = []string{}
	}
	form := formOf(original, r.Zone())
	form.Del("externalId")
	form.Del("listed")
	if original.ExpiresAt != nil && (original.Renews || !original.ExpiresAt.After(r.Now())) {
		form.Del("expiresAt")
	}
	form.Set("domain", original.Domain)
	ui.SetTick(form, hadPassword, original.HasPassword || slices.Contains(original.Needs, link.NeedsPassword))
	return form, nil
}

func (r *request) createLink() (ui.Outcome, error) {
	dropEmptyRows(r.Form)
	if r.Form.Get(hadPassword) != "" && r.Form.Get("password")+r.Form.Get("noPassword") == "" {
		return ui.Outcome{}, problem.Invalid("password", "password_missing",
			`The original has a password, which cannot be copied. Give one, or tick "No password".`)
	}
	form := linkForm{Changes: ui.Changes{Posted: r.Form, Current: r.blankForm()}, zone: r.Zone()}
	fields, err := form.fields()
	if err != nil {
		return ui.Outcome{}, err
	}
	wanted := contract.NewLink{LinkFields: fields, Alias: strings.TrimSpace(r.PostFormValue("alias"))}
	wanted.Team = r.ShownTeam()
	preferred, err := r.Domains.DefaultOf(r.Context(), r.Caller)
	if err != nil {
		return ui.Outcome{}, err
	}
	wanted.Domain = cmp.Or(r.PostFormValue("domain"), preferred.Name)
	created, err := r.Links.Creator.CreateAsPreviewed(r.Context(), r.Caller, wanted, reservationIn(r.Form), once.KeyOf(r.Context()))
	return ui.Outcome{Location: ui.WithParameter(r.InTeam("/app"), "made", created.Link.Name().Key())}, err
}

// vocabulary gives the forms their suggestions.
func (r *request) vocabulary() error {
	words, err := r.Links.Reader.Vocabulary(r.Context(), r.Caller, r.ShownTeam(), link.AllDomains)
	if err != nil {
		return err
	}
	return ui.SendJSON(r.Page, words)
}
