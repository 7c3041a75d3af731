package shortener

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"hoplink/internal/account"
	"hoplink/internal/base/problem"
	"hoplink/internal/link"
	"hoplink/internal/link/linkstore"
	"hoplink/internal/link/shortcode"
	"hoplink/internal/store/table"
)

// claimSegment returns the writes that keep a link's first segment its team's, or a problem about a field.
func (c *checker) claimSegment(ctx context.Context, l *link.Link, field string) ([]table.Write, error) {
	blocked, err := c.links.BlockedAbove(ctx, l.Name)
	if err != nil {
		return nil, err
	}
	if blocked != nil {
		return nil, nameTaken(l, "%s is blocked, with all the paths below it. Choose another start.", problem.Quote(blocked.Code))
	}
	writes, err := c.links.ClaimSegment(ctx, l, c.now())
	if !errors.Is(err, linkstore.ErrSegmentTaken) {
		return writes, err
	}
	first := problem.Quote(l.FirstSegment().Code)
	if field == "forwardPath" {
		return nil, problem.New(http.StatusConflict, "segment_taken",
			"Another team has links that start with %s, or had them within a year, so this one cannot answer for all below it.", first).At(field)
	}
	return nil, nameTaken(l, "Another team has links that start with %s, or had them within a year. Choose another start.", first)
}

// generateCode gives a link a new code, and returns the writes that go with it.
func (s *Creator) generateCode(ctx context.Context, l *link.Link, reserved shortcode.Reservation) (with []table.Write, err error) {
	if l.Code, err = s.codeIfFree(ctx, l.Domain, reserved); err == nil && l.Code == "" {
		l.Code, err = s.codes.Next(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("generate a code: %w", err)
	}
	if !l.TakesPaths() {
		return nil, nil
	}
	with, err = s.links.ClaimSegment(ctx, l, s.now())
	if errors.Is(err, linkstore.ErrSegmentTaken) {
		return nil, table.ErrConflict // The next attempt has another code.
	}
	return with, err
}

// codeIfFree returns a reservation's code, unless a link or a tombstone on the domain answers to that.
func (s *Creator) codeIfFree(ctx context.Context, domain string, reserved shortcode.Reservation) (string, error) {
	code, err := s.codes.Reserved(ctx, reserved)
	if code == "" {
		return "", err
	}
	if _, err = s.links.Find(ctx, link.Name{Domain: domain, Code: code}, table.Consistent); errors.Is(err, table.ErrNotFound) {
		return code, nil
	}
	return "", err
}

// refuseDomainAsSegment keeps go/hr from meaning both a short link and a code.
func (c *checker) refuseDomainAsSegment(l *link.Link) error {
	first, rest, isNested := strings.Cut(l.Code, "/")
	if _, isDomain := c.sites.At(strings.ToLower(first)); !isNested || !isDomain {
		return nil
	}
	field := nameField(l)
	return problem.Invalid(field, "reserved_"+field, "%s is one of Hop's domains. For %s, choose that domain, and %s as the %s.",
		problem.Quote(first), l.Code, problem.Quote(rest), field)
}

// TeamAbove names the only team that can have a link under a nested name, or none if any can. It is for admins.
func (s *Creator) TeamAbove(ctx context.Context, caller account.Caller, name link.Name) (string, error) {
	if err := caller.Authorize(account.SeeOtherTeams, account.Own); err != nil || !strings.Contains(name.Code, "/") {
		return "", err
	}
	team, err := s.links.TeamOfSegment(ctx, name)
	return team.Name, err
}
