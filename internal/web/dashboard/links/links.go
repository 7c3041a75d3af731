package links

import (
	"cmp"
	"net/url"
	"slices"

	"hoplink/internal/base/lists"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/web/dashboard/ui"
)

type linksView struct {
	builder
	Filter ui.ListFilter
	Cursor string
	// IsPrefilled means that the address has filled the form in, and Original names the link that it has copied, if it has.
	IsPrefilled bool
	Original    string
	ui.Found
	// Total is nil while a search goes on.
	Total *count
	// IsCounting means that the page is a further step of a count.
	IsCounting bool
	// Created is the link that the user has just created, if any.
	Created *contract.Link
	// Domains are those that the list can be narrowed down to.
	Domains []string
	// IsBulkRefused means that the problem is about the ticked links, and BulkTag is what was typed for them.
	IsBulkRefused bool
	BulkTag       string

	ticked []string
}

func (r *request) linksPage() (err error) {
	asked := r.URL.Query()
	if asked.Has("before") {
		return r.goToPageBefore(asked)
	}
	if r.Form, err = r.startingForm(asked); err != nil {
		return err
	}
	return r.showLinks(nil)
}

func (r *request) goToPageBefore(asked url.Values) error {
	filter := r.FilterIn(asked)
	query := contract.LinkQuery{LinkFilter: filter.OverAllDomains(), Sort: filter.Sort, Cursor: asked.Get("before"), Limit: ui.LinksPerPage}
	cursor, err := r.Links.Reader.CursorBefore(r.Context(), r.Caller, query)
	if err != nil {
		return err
	}
	return r.GoTo(linksView{Filter: filter, Total: new(r.countIn(asked))}.PageAt(cursor))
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
		builder:     r.newBuilder(r.Frame("Links", "links", refusal), contract.Link{}),
		Original:    ui.SpellKey(asked.Get("like")),
		Domains:     r.SeveralDomains(),
		ticked:      asked["tick"],
		Filter:      r.FilterIn(asked),
		Cursor:      asked.Get("cursor"),
		IsCounting:  r.countIn(asked).Next != "",
		IsPrefilled: asked.Get("url") != "" || asked.Has("like"),
	}
	if usual := r.Settings.UsualExpiry(r.Now()); !usual.IsZero() {
		view.ExpiryHint = "If this is empty, the link expires on " + view.Day(usual) + "."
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
	if view.Total, err = r.total(view, asked); err != nil {
		return view, err
	}
	if view.CanEdit() {
		inUse := cmp.Or(r.Form.Get("domain"), view.Filter.Domain)
		if view.Created != nil {
			inUse = view.Created.Domain
		}
		if view.DomainChoice, err = r.ChooseDomain(r.Domains, inUse); err != nil {
			return view, err
		}
		r.drawDraft(&view.builder)
		view.HasFocus = view.Created == nil && view.Problem == nil && view.Filter.Chips() == nil && view.Cursor+view.Notice+view.Filter.Sort == ""
	}
	view.Teams, err = r.TeamOptions()
	return view, err
}

// Orders returns the list in each order.
func (v linksView) Orders() []ui.Choice {
	return lists.Convert(v.Filter.Sorts(), func(order ui.Option) ui.Choice {
		sorted := ui.ListFilter{LinkFilter: v.Filter.LinkFilter, Sort: order.Value}
		isChosen := cmp.Or(order.Value, contract.NewestFirst) == cmp.Or(v.Filter.Sort, contract.NewestFirst)
		return ui.Choice{Label: order.Label, Address: v.withTotal(sorted.At("/app")), IsChosen: isChosen}
	})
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
		return v.withTotal(v.Filter.At("/app"))
	}
	return v.withTotal(ui.WithParameter(v.Filter.At("/app"), "cursor", cursor))
}

// PageBefore returns the address that leads to the page before this one.
func (v linksView) PageBefore() string {
	return v.withTotal(ui.WithParameter(v.Filter.At("/app"), "before", v.Cursor))
}
