package shortener

import (
	"context"
	"net/http"

	"hoplink/internal/account"
	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
)

// answer returns what the caller is told about a creation that is over.
func (s *Creator) answer(ctx context.Context, c *creation) contract.Result {
	if c.err != nil {
		return refused(c.err)
	}
	found := c.outcome.link
	status := http.StatusCreated
	if c.outcome.existed {
		status = http.StatusOK
	}

	var document contract.Link
	var err error
	mayRead := c.caller.May(account.ReadLinks, account.OnLink(&found))
	switch {
	case c.outcome.isNew:
		document = s.reader.describeNew(ctx, found)
	case !mayRead && (c.outcome.existed || !found.UpdatedAt.IsZero()):
		document = redacted(s.reader.document(found, found.OwnState(s.now())), c.request.URL.Value)
	case !mayRead || c.policy.skipsCounts:
		document = s.reader.document(found, found.OwnState(s.now()))
	default:
		document, err = s.reader.describe(ctx, found)
	}
	if err != nil {
		return refused(err)
	}
	return contract.Result{Status: status, Link: &document}
}

// redacted leaves only what it takes to use a link. A create-only key must not read a title or tags that a teammate wrote,
// nor a destination that has been edited since, so it gets back the URL that it sent.
func redacted(whole contract.Link, askedURL string) contract.Link {
	return contract.Link{
		Code:           whole.Code,
		LinkDomain:     whole.LinkDomain,
		ShortURL:       whole.ShortURL,
		URL:            askedURL,
		State:          whole.State,
		Team:           whole.Team,
		CreatedAt:      whole.CreatedAt,
		ExpiresAt:      whole.ExpiresAt,
		RedirectStatus: whole.RedirectStatus,
	}
}

// refused is where the error of one link ends, so it is also where a failure is logged.
func refused(err error) contract.Result {
	problem.Log(err)
	return contract.Refused(err)
}
