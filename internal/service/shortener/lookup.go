package shortener

import (
	"context"
	"errors"
	"slices"
	"strings"

	"hoplink/internal/account"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/link/linkstore"
	"hoplink/internal/store/table"
)

// lookup is what a search gives when it is read as a link's name.
type lookup struct {
	// links have that name, and fit the rest of the filter.
	links []link.Link
	// only is set if the search can mean nothing but these names: it is a short link, or a code that Hop has generated.
	// That does not depend on whether the link is still there, or the repeat of a deletion would take other links.
	only []link.Name
}

// shortLinkIn returns the name in a search that is one of Hop's short links and nothing else.
func (r *Reader) shortLinkIn(search string) (name link.Name, isShortLink bool) {
	pasted := r.sites.ParsePasted(search)
	return pasted.Name, pasted.IsOwn && pasted.Code != "" && len(strings.Fields(search)) == 1
}

// lookUp finds the links of a filter's teams that a search of one word names.
func (r *Reader) lookUp(ctx context.Context, caller account.Caller, filter linkstore.Filter, search string) (found lookup, err error) {
	var names []link.Name
	name, isShortLink := r.shortLinkIn(search)
	if words := strings.Fields(search); isShortLink {
		names = []link.Name{name}
		found.only = names
	} else if len(words) == 1 {
		for _, domain := range r.sites.All() {
			names = append(names, link.Name{Domain: domain.Key(), Code: strings.Trim(words[0], "/")})
		}
	}
	filter.Text = ""
	selects := filter.Judge()
	for _, name := range names {
		if !filter.Domains.Has(name) {
			continue
		}
		holder, err := r.findHolder(ctx, caller, name)
		if errors.Is(err, table.ErrNotFound) || table.Skip(ctx, err) || err == nil && !filter.HasTeam(holder.Team) {
			continue
		}
		var isGenerated, isWanted bool
		if err == nil && !isShortLink {
			isGenerated, err = r.links.IsGenerated(ctx, &holder)
		}
		if err == nil {
			isWanted, err = selects(ctx, &holder)
		}
		if err != nil {
			return found, err
		}
		if isGenerated {
			found.only = append(found.only, holder.Name)
		}
		if isWanted {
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

// deletedPage returns up to limit of a filter's links that can be restored, and the cursor of the next page.
func (r *Reader) deletedPage(
	ctx context.Context, caller account.Caller, filter linkstore.Filter, query contract.LinkQuery,
) ([]linkstore.Deleted, string, error) {
	named, err := r.lookUp(ctx, caller, filter, query.Text)
	if err != nil {
		return nil, "", err
	}
	if named.only == nil {
		return r.finder.ListDeleted(ctx, filter, query.Cursor, query.Limit, r.now())
	}
	filter.Text = ""
	found, err := r.finder.DeletedNamed(ctx, filter, named.only, r.now())
	return found, "", err
}
