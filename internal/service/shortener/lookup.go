package shortener

import (
	"context"
	"errors"
	"slices"
	"strings"

	"hoplink/internal/account"
	"hoplink/internal/base/named"
	"hoplink/internal/link"
	"hoplink/internal/link/linkstore"
	"hoplink/internal/store/table"
)

// lookup is what a search gives when it is read as a link's name.
type lookup struct {
	// links have that name, and fit the rest of the filter.
	links []link.Link
	// isFinal means that the search can mean nothing else: it is a short link, or a code that Hop has generated.
	isFinal bool
}

// lookUp finds the links of a filter's teams that a search of one word names.
func (r *Reader) lookUp(ctx context.Context, caller account.Caller, filter linkstore.Filter, search string) (found lookup, err error) {
	if len(strings.Fields(search)) != 1 {
		return found, nil
	}
	pasted := r.sites.ParsePasted(search)
	names := []link.Name{pasted.Name}
	if !pasted.IsOwn {
		names = nil
		for _, domain := range r.sites.All() {
			names = append(names, link.Name{Domain: domain.Key(), Code: strings.Trim(strings.TrimSpace(search), "/")})
		}
	}
	names = slices.DeleteFunc(names, func(name link.Name) bool { return !filter.Domains.Has(name) })
	found.isFinal = pasted.IsOwn && len(names) == 0 // The same code on this domain is another link.

	filter.Text = ""
	selects := filter.Judge()
	for _, name := range names {
		holder, err := r.findHolder(ctx, caller, name)
		if errors.Is(err, table.ErrNotFound) || table.Skip(ctx, err) {
			continue
		}
		if err != nil {
			return found, err
		}
		if !holder.IsListed() || !slices.ContainsFunc(filter.Teams, func(team named.Ref) bool { return team.ID == holder.Team.ID }) {
			continue
		}
		if found.isFinal = found.isFinal || pasted.IsOwn; !found.isFinal {
			if found.isFinal, err = r.links.IsGenerated(ctx, &holder); err != nil {
				return found, err
			}
		}
		if isWanted, err := selects(ctx, &holder); err != nil {
			return found, err
		} else if isWanted {
			found.links = append(found.links, holder)
		}
	}
	return found, nil
}

// skipIn keeps the links that were looked up from being found again.
func (l lookup) skipIn(filter *linkstore.Filter) {
	if l.links != nil {
		filter.Skips = func(id string) bool {
			return slices.ContainsFunc(l.links, func(found link.Link) bool { return found.ID == id })
		}
	}
}
