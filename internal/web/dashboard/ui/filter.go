package ui

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"

	"hoplink/internal/base/lists"
	"hoplink/internal/base/text"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/service/shortener"
)

const (
	// LinksPerPage is the length of a page of the list.
	LinksPerPage = 25
	// One search reads at most searchPages pages, which is 50,000 links, and stops after searchTime.
	// The page then offers to continue.
	searchPages = 10
	searchTime  = 8 * time.Second
)

// ListFilter is what a list of links, or a page about all that are in it, is narrowed down to.
type ListFilter struct{ contract.LinkFilter }

// OverAllDomains returns the filter for the service, where no domain would mean the main one.
func (f ListFilter) OverAllDomains() contract.LinkFilter {
	f.Domain = cmp.Or(f.Domain, link.AllDomains)
	return f.LinkFilter
}

// At returns the address of a page with this filter.
func (f ListFilter) At(path string) string {
	return strings.TrimSuffix(path+"?"+contract.Spell(f.LinkFilter).Encode(), "?")
}

// Fields returns the filter for a form that keeps it.
func (f ListFilter) Fields() []HiddenField {
	return Frame{Posted: contract.Spell(f.LinkFilter)}.Carried()
}

// Chips returns each part of the filter, with the address of the list without it.
func (f ListFilter) Chips() (chips []Choice) {
	for _, part := range []struct{ name, kind string }{
		{"q", "Search"}, {"tag", "Tag"}, {"createdBy", "Created by"}, {"state", "State"}, {"domain", "Domain"},
	} {
		for i, value := range contract.Spell(f.LinkFilter)[part.name] {
			without := contract.Spell(f.LinkFilter)
			without[part.name] = slices.Delete(without[part.name], i, i+1)
			rest := ListFilter{contract.QueryIn[contract.LinkFilter](without)}
			chips = append(chips, Choice{Kind: part.kind, Label: value, Address: rest.At("/app")})
		}
	}
	return chips
}

// States returns the options of the picker.
func (ListFilter) States() []Option {
	return lists.Convert(link.ListedStates, func(state link.State) Option {
		return Option{Value: string(state), Label: text.Capitalize(strings.ReplaceAll(string(state), "-", " "))}
	})
}

// FilterIn names the page's team where the caller has a choice, so that a switch in another tab cannot move what follows to another.
func (r *Page) FilterIn(query url.Values) ListFilter {
	filter := ListFilter{contract.QueryIn[contract.LinkFilter](query)}
	filter.Text = strings.TrimSpace(filter.Text)
	if r.InTeam("") != "" {
		filter.Team = cmp.Or(filter.Team, r.Caller.Team.Name)
	}
	return filter
}

// Search fills one page of the list, as far as the bounds of a search allow.
func (r *Page) Search(links *shortener.Reader, query contract.LinkQuery) (found contract.LinkPage, err error) {
	began := r.Now()
	query.Domain = cmp.Or(query.Domain, link.AllDomains)
	for range searchPages {
		query.Limit = LinksPerPage - len(found.Links)
		page, err := links.List(r.Context(), r.Caller, query)
		if err != nil {
			return found, err
		}
		found.Links = append(found.Links, page.Links...)
		found.Next = page.Next
		query.Cursor = page.Next
		if page.Next == "" || len(found.Links) == LinksPerPage || r.Now().Sub(began) > searchTime {
			break
		}
	}
	return found, nil
}
