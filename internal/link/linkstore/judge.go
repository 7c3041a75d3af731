package linkstore

import (
	"context"
	"slices"
	"strings"

	"hoplink/internal/base/named"
	"hoplink/internal/link"
)

// judge holds links and their entries against a filter.
type judge struct {
	Filter
	terms   terms
	creator uint64
}

func newJudge(filter Filter) judge {
	return judge{Filter: filter, terms: termsOf(filter), creator: creatorHash(filter.CreatedBy)}
}

// mayMatch judges by an entry alone.
func (j *judge) mayMatch(e *entry) bool {
	switch {
	case !j.terms.mayMatch(e.search):
		return false
	case !j.Domains.IsAll() && !j.Domains.Has(e.name()), j.Skips != nil && j.Skips(e.linkID()):
		return false
	case j.CreatedBy == "" && j.MayKeep == nil:
		return true
	}
	outline, isKnown := outlineOf(e)
	return !isKnown || (j.CreatedBy == "" || outline.creator == j.creator) && (j.MayKeep == nil || j.MayKeep(outline))
}

// matches judges a link of one of the filter's teams. Its search attribute, if that is known, often spares making its text again.
func (j *judge) matches(ctx context.Context, l *link.Link, search string) (bool, error) {
	switch {
	case !j.Domains.Has(l.Name), j.ExternalID != "" && l.ExternalID != j.ExternalID:
		return false, nil
	case j.CreatedBy != "" && named.Fold(l.CreatedBy.Name) != named.Fold(j.CreatedBy):
		return false, nil
	case !j.terms.match(search) && (strings.HasSuffix(search, wholeMark) || !j.terms.match(searchText(*l))):
		return false, nil
	case j.Keep != nil:
		return j.Keep(ctx, l)
	}
	return true, nil
}

// HasTeam reports whether a team is one of the filter's.
func (f Filter) HasTeam(team named.Ref) bool {
	return slices.ContainsFunc(f.Teams, func(wanted named.Ref) bool { return wanted.ID == team.ID })
}

// Judge returns the function that says whether the filter selects a link that was found in some other way.
func (f Filter) Judge() func(context.Context, *link.Link) (bool, error) {
	j := newJudge(f)
	return func(ctx context.Context, l *link.Link) (bool, error) {
		if !l.IsListed() || !f.HasTeam(l.Team) {
			return false, nil
		}
		return j.matches(ctx, l, "")
	}
}
