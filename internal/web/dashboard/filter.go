package dashboard

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"hoplink/internal/base/lists"
	"hoplink/internal/base/text"
	"hoplink/internal/contract"
	"hoplink/internal/link"
)

// listFilter is what a list of links, or a page about all that are in it, is narrowed down to.
type listFilter struct{ contract.LinkFilter }

// overAllDomains returns the filter for the service, where no domain would mean the main one.
func (f listFilter) overAllDomains() contract.LinkFilter {
	f.Domain = cmp.Or(f.Domain, link.AllDomains)
	return f.LinkFilter
}

// At returns the address of a page with this filter.
func (f listFilter) At(path string) string {
	return strings.TrimSuffix(path+"?"+contract.Spell(f.LinkFilter).Encode(), "?")
}

// Fields returns the filter for a form that keeps it.
func (f listFilter) Fields() []hiddenField {
	return frame{posted: contract.Spell(f.LinkFilter)}.Carried()
}

// Chips returns each part of the filter, with the address of the list without it.
func (f listFilter) Chips() (chips []choice) {
	for _, part := range []struct{ name, kind string }{
		{"q", "Search"}, {"tag", "Tag"}, {"createdBy", "Created by"}, {"state", "State"}, {"domain", "Domain"},
	} {
		for i, value := range contract.Spell(f.LinkFilter)[part.name] {
			without := contract.Spell(f.LinkFilter)
			without[part.name] = slices.Delete(without[part.name], i, i+1)
			chips = append(chips, choice{Kind: part.kind, Label: value, Address: listFilter{contract.QueryIn[contract.LinkFilter](without)}.At("/app")})
		}
	}
	return chips
}

// States returns the options of the picker.
func (listFilter) States() []option {
	return lists.Convert(link.ListedStates, func(state link.State) option {
		return option{Value: string(state), Label: text.Capitalize(strings.ReplaceAll(string(state), "-", " "))}
	})
}

// filterIn names the page's team where the caller has a choice, so that a switch in another tab cannot move what follows to another.
func (r *request) filterIn(query url.Values) listFilter {
	filter := listFilter{contract.QueryIn[contract.LinkFilter](query)}
	filter.Text = strings.TrimSpace(filter.Text)
	if r.inTeam("") != "" {
		filter.Team = cmp.Or(filter.Team, r.caller.Team.Name)
	}
	return filter
}

// vocabulary gives the forms their suggestions.
func (r *request) vocabulary() error {
	words, err := r.Links.Reader.Vocabulary(r.Context(), r.caller, r.shownTeam(), link.AllDomains)
	if err != nil {
		return err
	}
	return sendJSON(r, words)
}
