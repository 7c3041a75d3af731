package shortener

import (
	"context"
	"errors"
	"slices"
	"strings"

	"hoplink/internal/account"
	"hoplink/internal/base/lists"
	"hoplink/internal/base/named"
	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/link/linkstore"
	"hoplink/internal/store/table"
)

// filterFor checks a selection, and that the caller may do the action in its team.
func (r *Reader) filterFor(
	ctx context.Context, caller account.Caller, action account.Action, selection contract.LinkFilter,
) (filter linkstore.Filter, err error) {
	if filter.Team, err = r.accounts.Teams.For(ctx, caller, action, selection.Team); err != nil {
		return filter, err
	}
	if filter.Text, err = r.searchWords(selection.Text); err != nil {
		return filter, err
	}
	if filter.Domains, err = r.sites.ParseScope(selection.Domain); err != nil {
		return filter, err
	}
	if len(selection.Tags) > contract.MaxTags {
		return filter, problem.Invalid("tag", "too_many_tags", "A request can name %d tags at most.", contract.MaxTags)
	}
	filter.Tags = lists.Convert(selection.Tags, strings.TrimSpace)
	if slices.Contains(filter.Tags, "") {
		return filter, problem.Invalid("tag", "empty_tag", "A tag cannot be empty.")
	}
	if creator := named.Fold(strings.TrimSpace(selection.CreatedBy)); creator != "" {
		narrow(&filter, func(_ context.Context, l *link.Link) (bool, error) {
			return named.Fold(l.CreatedBy.Name) == creator, nil
		})
	}
	if selection.State != "" {
		err = r.narrowToState(ctx, &filter, link.State(selection.State))
	}
	return filter, err
}

// narrow adds a condition to those that a filter has.
func narrow(filter *linkstore.Filter, keep func(context.Context, *link.Link) (bool, error)) {
	earlier := filter.Keep
	filter.Keep = func(ctx context.Context, l *link.Link) (bool, error) {
		if earlier != nil {
			if isKept, err := earlier(ctx, l); !isKept || err != nil {
				return false, err
			}
		}
		return keep(ctx, l)
	}
}

func (r *Reader) narrowToState(ctx context.Context, filter *linkstore.Filter, wanted link.State) error {
	if !slices.Contains(link.ListedStates, wanted) {
		names := lists.Convert(link.ListedStates, func(state link.State) string { return string(state) })
		return problem.Invalid("state", "invalid_state",
			"The state is one of %s, not %s.", strings.Join(names, ", "), problem.Quote(string(wanted)))
	}
	bans, err := r.bans.Get(ctx, bansFreshFor)
	if err != nil {
		return err
	}
	narrow(filter, func(ctx context.Context, l *link.Link) (bool, error) {
		known := link.Circumstances{Now: r.now(), IsBanned: bans.Stops(l)}
		if wanted != link.Active && wanted != link.UsedUp { // Only these two depend on the count of uses.
			return l.StateIn(known) == wanted, nil
		}
		state, err := r.links.StateOf(ctx, l, known)
		return state == wanted, err
	})
	return nil
}

// pastedName returns the link that a search names, if it is for one of Hop's short links and nothing else.
// As a word, that link's code could be in many others.
func (r *Reader) pastedName(search string) (name link.Name, isPasted bool) {
	pasted := r.sites.ParsePasted(search)
	return pasted.Name, pasted.IsOwn && len(strings.Fields(search)) == 1
}

// pageOf returns the links of a filter that follow a cursor, and counts what it has read against the caller's limits.
func (r *Reader) pageOf(
	ctx context.Context, caller account.Caller, filter linkstore.Filter, query contract.LinkQuery,
) (linkstore.Page, error) {
	if name, isPasted := r.pastedName(query.Text); isPasted && query.Cursor == "" {
		if page, isSettled, err := r.pageOfOne(ctx, caller, filter, name); isSettled || err != nil {
			return page, err
		}
	}
	page, err := r.links.List(ctx, filter, query.Cursor, query.Limit)
	if err != nil {
		return page, err
	}
	return page, r.countReads(ctx, caller, page.Read)
}

// pageOfOne settles a search for a short link, unless the team has no such link.
func (r *Reader) pageOfOne(
	ctx context.Context, caller account.Caller, filter linkstore.Filter, name link.Name,
) (page linkstore.Page, isSettled bool, err error) {
	if !filter.Domains.Has(name) { // The same code on this domain is another link.
		return page, true, nil
	}
	found, err := r.findHolder(ctx, caller, name)
	if errors.Is(err, table.ErrNotFound) || err == nil && (!found.IsListed() || found.Team.ID != filter.Team.ID) {
		return page, false, nil
	}
	isWanted := err == nil && link.HasTags(found.Tags, filter.Tags)
	if isWanted && filter.Keep != nil {
		isWanted, err = filter.Keep(ctx, &found)
	}
	if isWanted {
		page.Links = []link.Link{found}
	}
	return page, true, err
}

// countReads lets a short page count as one call and no more.
func (r *Reader) countReads(ctx context.Context, caller account.Caller, reads int) error {
	if reads <= maxPlainPage {
		return nil
	}
	return r.accounts.Limits.TakeReads(ctx, caller, reads)
}
