package links

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"hoplink/internal/base/text"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/store/once"
	"hoplink/internal/web/dashboard/ui"
)

type linksView struct {
	formFrame
	Filter ui.ListFilter
	Cursor string
	// IsPrefilled means that the address has filled the form in.
	IsPrefilled bool
	ui.Found
	// Created is the link that the user has just created, if any.
	Created *contract.Link
	Teams   []ui.Option
	// Domains are those that the list can be narrowed down to, and Usable those that a new link can be on, if there is a choice.
	Domains []string
	Usable  []ui.Option
	// Host is the domain of a new link, until another is chosen.
	Host string
	// ExpiryHint says when a new link expires if its form does not.
	ExpiryHint string
	// Link is always empty. The template of the form's options reads it, because a link's settings use that template too.
	Link contract.Link
	// IsBulkRefused means that the problem is about the ticked links, and BulkTag is what was typed for them.
	IsBulkRefused bool
	BulkTag       string

	ticked []string
}

func (r *request) blankForm() url.Values {
	return formOf(contract.Link{RedirectStatus: http.StatusFound, ForwardQuery: r.Settings.ForwardQuery}, r.Zone())
}

func (r *request) linksPage() error {
	asked := r.URL.Query()
	if asked.Has("before") {
		return r.goToPageBefore(asked)
	}
	r.Form = r.blankForm()
	r.Form.Set("url", asked.Get("url"))
	r.Form.Set("title", text.Shorten(text.OneLine(asked.Get("title")), contract.MaxTitle))
	return r.showLinks(nil)
}

func (r *request) goToPageBefore(asked url.Values) error {
	filter := r.FilterIn(asked)
	query := contract.LinkQuery{LinkFilter: filter.OverAllDomains(), Sort: filter.Sort, Cursor: asked.Get("before"), Limit: ui.LinksPerPage}
	cursor, err := r.Links.Reader.CursorBefore(r.Context(), r.Caller, query)
	if err != nil {
		return err
	}
	return r.GoTo(linksView{Filter: filter}.PageAt(cursor))
}

func (r *request) showLinks(refusal error) error {
	view, err := r.linksView(r.URL.Query(), refusal)
	if err != nil {
		return err
	}
	return ui.Render(r.Page, "links", view)
}

func (r *request) linksView(asked url.Values, refusal error) (view linksView, err error) {
	view = linksView{
		formFrame:   formFrame{r.Frame("Links", "links", refusal)},
		Domains:     r.SeveralDomains(),
		ticked:      asked["tick"],
		Filter:      r.FilterIn(asked),
		Cursor:      asked.Get("cursor"),
		IsPrefilled: asked.Get("url") != "",
	}
	view.ExpiryHint = "Left empty, it never expires."
	if usual := r.Settings.UsualExpiry(r.Now()); !usual.IsZero() {
		view.ExpiryHint = "Left empty, it expires on " + view.Day(usual) + "."
	}
	query := contract.LinkQuery{LinkFilter: view.Filter.LinkFilter, Sort: view.Filter.Sort, Cursor: view.Cursor, Limit: ui.LinksPerPage}
	if view.Found, err = r.Search(r.Links.Reader, query); err != nil {
		return view, err
	}
	if created, err := r.Links.Reader.Get(r.Context(), r.Caller, link.NameOfKey(asked.Get("made"))); err == nil {
		view.Created = &created
		// On AWS the listing is eventually consistent, and may not have the new link yet.
		if !slices.ContainsFunc(view.Links, func(l contract.Link) bool { return l.Name() == created.Name() }) {
			view.Links = append([]contract.Link{created}, view.Links...)
		}
	}
	if err := r.offerDomains(&view); err != nil {
		return view, err
	}
	r.allowCardPictures()
	view.Teams, err = r.TeamOptions()
	return view, err
}

// offerDomains fills the picker. It stays on the domain that was last in use on the page, or else shows the team's default.
func (r *request) offerDomains(view *linksView) error {
	view.Host = r.Hosts.Main().Name
	if !r.Hosts.HasSeveral() || !view.CanWrite() {
		return nil
	}
	all, err := r.Domains.List(r.Context(), r.Caller)
	if err != nil {
		return err
	}
	var usable []string
	for _, domain := range all.Domains {
		if domain.Usable {
			usable = append(usable, domain.Name)
		}
		if domain.Default {
			view.Host = domain.Name
		}
	}
	inUse := cmp.Or(r.PostForm.Get("domain"), view.Filter.Domain)
	if view.Created != nil {
		inUse = view.Created.Domain
	}
	if slices.Contains(usable, inUse) {
		view.Host = inUse
	}
	if len(usable) > 1 {
		view.Usable = ui.PlainOptions(usable)
	}
	return nil
}

// ShownTeam is the team whose links are listed.
func (v linksView) ShownTeam() string { return cmp.Or(v.Filter.Team, v.Caller.Team.Name) }

// pageNames names the buttons that lead to the first page, the one before and the one after.
type pageNames struct{ First, Before, After string }

// PageNames leaves Before empty where the order has no way back.
func (v linksView) PageNames() pageNames {
	switch {
	case v.Filter.Sort == contract.ByClicks:
		return pageNames{First: "Most clicked", After: "More links"}
	case v.Exact:
		return pageNames{After: "Look for more links with these letters"}
	case v.Filter.Sort == contract.OldestFirst:
		return pageNames{"Oldest", "Older links", "Newer links"}
	}
	return pageNames{"Newest", "Newer links", "Older links"}
}

// IsTicked reports whether a link was ticked before the page that has led back here.
func (v linksView) IsTicked(name link.Name) bool { return slices.Contains(v.ticked, name.Key()) }

// PageAt returns the address of the list from a cursor on.
func (v linksView) PageAt(cursor string) string {
	if cursor == "" {
		return v.Filter.At("/app")
	}
	return ui.WithParameter(v.Filter.At("/app"), "cursor", cursor)
}

// PageBefore returns the address that leads to the page before this one.
func (v linksView) PageBefore() string {
	return ui.WithParameter(v.Filter.At("/app"), "before", v.Cursor)
}

func (r *request) createLink() (ui.Outcome, error) {
	dropEmptyRows(r.Form)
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
	created, err := r.Links.Creator.Create(r.Context(), r.Caller, wanted, once.KeyOf(r.Context()))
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
