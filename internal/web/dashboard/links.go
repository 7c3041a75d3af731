package dashboard

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"hoplink/internal/base/text"
	"hoplink/internal/contract"
	"hoplink/internal/link"
)

const (
	linksPerPage = 25
	// One search reads at most searchPages pages, which is 50,000 links, and stops after searchTime.
	// The page then offers to continue.
	searchPages = 10
	searchTime  = 8 * time.Second
)

type linksView struct {
	frame
	Filter listFilter
	Cursor string
	// IsPrefilled means that the address has filled the form in.
	IsPrefilled bool
	contract.LinkPage
	// Created is the link that the user has just created, if any.
	Created *contract.Link
	Teams   []option
	// Domains are those that the list can be narrowed down to, and Usable those that a new link can be on, if there is a choice.
	Domains []string
	Usable  []option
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
	return formOf(contract.Link{RedirectStatus: http.StatusFound, ForwardQuery: r.Settings.ForwardQuery}, r.zone())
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
	filter := r.filterIn(asked)
	query := contract.LinkQuery{LinkFilter: filter.overAllDomains(), Cursor: asked.Get("before"), Limit: linksPerPage}
	cursor, err := r.Links.Reader.CursorBefore(r.Context(), r.caller, query)
	if err != nil {
		return err
	}
	return r.goTo(linksView{Filter: filter}.PageAt(cursor))
}

func (r *request) showLinks(refusal error) error {
	view, err := r.linksView(r.URL.Query(), refusal)
	if err != nil {
		return err
	}
	return render(r, "links", view)
}

func (r *request) linksView(asked url.Values, refusal error) (view linksView, err error) {
	view = linksView{
		frame:       r.frame("Links", "links", refusal),
		Domains:     r.severalDomains(),
		ticked:      asked["tick"],
		Filter:      r.filterIn(asked),
		Cursor:      asked.Get("cursor"),
		IsPrefilled: asked.Get("url") != "",
	}
	view.ExpiryHint = "Left empty, it never expires."
	if usual := r.Settings.UsualExpiry(r.Now()); !usual.IsZero() {
		view.ExpiryHint = "Left empty, it expires on " + view.Day(usual) + "."
	}
	if view.LinkPage, err = r.search(contract.LinkQuery{LinkFilter: view.Filter.LinkFilter, Cursor: view.Cursor}); err != nil {
		return view, err
	}
	if created, err := r.Links.Reader.Get(r.Context(), r.caller, link.NameOfKey(asked.Get("made"))); err == nil {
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
	view.Teams, err = r.teamOptions()
	return view, err
}

// offerDomains fills the picker. It stays on the domain that was last in use on the page, or else shows the team's default.
func (r *request) offerDomains(view *linksView) error {
	view.Host = r.hosts.Main().Name
	if !r.hosts.HasSeveral() || !view.CanWrite() {
		return nil
	}
	all, err := r.Domains.List(r.Context(), r.caller)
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
		view.Usable = plainOptions(usable)
	}
	return nil
}

func (r *request) search(query contract.LinkQuery) (found contract.LinkPage, err error) {
	began := r.Now()
	query.Domain = cmp.Or(query.Domain, link.AllDomains)
	for range searchPages {
		query.Limit = linksPerPage - len(found.Links)
		page, err := r.Links.Reader.List(r.Context(), r.caller, query)
		if err != nil {
			return found, err
		}
		found.Links = append(found.Links, page.Links...)
		found.Next = page.Next
		query.Cursor = page.Next
		if page.Next == "" || len(found.Links) == linksPerPage || r.Now().Sub(began) > searchTime {
			break
		}
	}
	return found, nil
}

// ShownTeam is the team whose links are listed.
func (v linksView) ShownTeam() string { return cmp.Or(v.Filter.Team, v.Caller.Team.Name) }

// IsTicked reports whether a link was ticked before the page that has led back here.
func (v linksView) IsTicked(name link.Name) bool { return slices.Contains(v.ticked, name.Key()) }

// PageAt returns the address of the list from a cursor on.
func (v linksView) PageAt(cursor string) string {
	if cursor == "" {
		return v.Filter.At("/app")
	}
	return withParameter(v.Filter.At("/app"), "cursor", cursor)
}

// PageBefore returns the address that leads to the page before this one.
func (v linksView) PageBefore() string { return withParameter(v.Filter.At("/app"), "before", v.Cursor) }

func (r *request) createLink() (outcome, error) {
	dropEmptyRows(r.Form)
	form := linkForm{changes: changes{posted: r.Form, current: r.blankForm()}, zone: r.zone()}
	fields, err := form.fields()
	if err != nil {
		return outcome{}, err
	}
	wanted := contract.NewLink{LinkFields: fields, Alias: strings.TrimSpace(r.PostFormValue("alias"))}
	wanted.Team = r.shownTeam()
	preferred, err := r.Domains.DefaultOf(r.Context(), r.caller)
	if err != nil {
		return outcome{}, err
	}
	wanted.Domain = cmp.Or(r.PostFormValue("domain"), preferred.Name)
	created, err := r.Links.Creator.Create(r.Context(), r.caller, wanted, "")
	return outcome{Location: withParameter(r.inTeam("/app"), "made", created.Link.Name().Key())}, err
}
