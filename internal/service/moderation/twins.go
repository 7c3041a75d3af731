package moderation

import (
	"context"
	"slices"

	"hoplink/internal/account"
	"hoplink/internal/base/lists"
	"hoplink/internal/base/named"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/link/linkstore"
)

// Twins returns a page of the links that still work, belong to a link's team, and can take visitors to where it led.
// A block keeps the team from making more of them, and leaves these for an admin to judge.
func (s *Service) Twins(ctx context.Context, caller account.Caller, name link.Name, cursor string) (contract.Twins, error) {
	twins := contract.Twins{Links: []contract.Twin{}}
	if err := caller.Authorize(account.ReadModeration, account.Own); err != nil {
		return twins, err
	}
	blocked, err := s.find(ctx, name)
	if err != nil {
		return twins, err
	}
	filter := linkstore.Filter{Teams: []named.Ref{blocked.Team}, Text: onlyHostOf(&blocked)}
	filter.Keep = func(_ context.Context, l *link.Link) (bool, error) {
		state := l.OwnState(s.now())
		works := state == link.Active || state == link.Scheduled || l.UsesExpiredURL(state)
		return works && l.ID != blocked.ID && linkstore.LeadsLike(l, blocked), nil
	}
	page, err := linkstore.NewFinder(s.table).List(ctx, filter, cursor, blocksPerPage)
	twins.Next = page.Next
	for _, l := range page.Links {
		twin := contract.Twin{Code: l.Code, LinkDomain: contract.DomainOf(s.domains, l.Name), URL: l.Destinations()[0]}
		twins.Links = append(twins.Links, twin)
	}
	return twins, err
}

// onlyHostOf returns the host of all of a link's destinations, by which the index can narrow a search. It is empty if they have several.
func onlyHostOf(l *link.Link) string {
	hosts := slices.Compact(lists.Convert(l.Destinations(), link.Host))
	if len(hosts) > 1 {
		return ""
	}
	return hosts[0]
}
