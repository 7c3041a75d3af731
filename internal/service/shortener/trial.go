package shortener

import (
	"context"

	"hoplink/internal/account"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/link/shortcode"
)

// These tell a form what would come of it, and store no link.

// TryAlias returns the name that a new link would have, or why it cannot have it. Of the fields, it looks only at forwardPath.
func (s *Creator) TryAlias(ctx context.Context, caller account.Caller, request contract.NewLink) (link.Name, error) {
	c := s.newCreation(caller, request)
	c.policy.isDryRun, c.receipt = true, s.receiptFor(requestKey{})
	if err := c.enterTeam(ctx); err != nil {
		return link.Name{}, err
	}
	domain, err := s.sites.Parse("domain", request.Domain)
	if err != nil {
		return link.Name{}, err
	}
	c.draft = link.Link{IsAlias: true, Name: link.Name{Domain: domain.Key()}}
	c.draft.Team, c.draft.ForwardPath = c.caller.Team, request.ForwardPath.Value
	if c.draft.Code, err = link.ParseAlias(domain.Key(), request.Alias); err != nil {
		return link.Name{}, err
	}
	if err := s.checker.refuseDomainAsSegment(&c.draft); err != nil {
		return link.Name{}, err
	}
	if err := s.sites.Admit(ctx, "domain", domain, c.draft.Team); err != nil {
		return link.Name{}, err
	}
	_, _, err = c.plan(ctx, false)
	return c.draft.Name, err
}

// TryCode returns the name that a new link with no alias would have, and the reservation that CreateAsPreviewed needs for it.
// It keeps to an earlier reservation while that is free.
func (s *Creator) TryCode(
	ctx context.Context, caller account.Caller, request contract.NewLink, earlier shortcode.Reservation,
) (name link.Name, reserved shortcode.Reservation, err error) {
	if err := s.newCreation(caller, request).enterTeam(ctx); err != nil {
		return name, earlier, err
	}
	domain, err := s.sites.Parse("domain", request.Domain)
	if err != nil {
		return name, earlier, err
	}
	name.Domain = domain.Key()
	if name.Code, err = s.codeIfFree(ctx, name.Domain, earlier); name.Code != "" || err != nil {
		return name, earlier, err
	}
	name.Code, reserved, err = s.codes.Reserve(ctx)
	return name, reserved, err
}

// FinalAddress returns where a link with this destination and these campaign values sends visitors. It is empty for what is no address.
func (s *Creator) FinalAddress(destination string, utm contract.UTM) string {
	address, err := s.checker.parser.Parse("url", destination)
	if err != nil {
		return ""
	}
	l := link.Link{Fields: link.Fields{UTM: link.UTM(utm)}}
	return l.Location(address, "")
}
