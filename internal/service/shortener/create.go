package shortener

import (
	"context"
	"time"

	"hoplink/internal/account"
	"hoplink/internal/base/settings"
	"hoplink/internal/contract"
	"hoplink/internal/journal"
	"hoplink/internal/link/ban"
	"hoplink/internal/link/linkstore"
	"hoplink/internal/link/shortcode"
	"hoplink/internal/link/site"
)

// Creator creates links: one at a time, in batches, and from imports.
type Creator struct {
	links    *linkstore.Store
	journal  *journal.Journal
	codes    *shortcode.Allocator
	reader   *Reader
	checker  *checker
	limits   *limits
	accounts *account.Directory
	bans     *ban.Cache
	sites    *site.Store
	settings settings.Settings
	now      func() time.Time
}

// Created is the answer to a request for one link.
type Created struct {
	Link contract.Link
	// Status is 201, or 200 when reuse found the link.
	Status int
}

// Create creates a link.
func (s *Creator) Create(ctx context.Context, caller account.Caller, request contract.NewLink, idempotencyKey string) (Created, error) {
	return s.CreateAsPreviewed(ctx, caller, request, "", idempotencyKey)
}

// CreateAsPreviewed is Create for a form that has shown a reserved code. The link gets that, unless it has an alias or the code is taken.
func (s *Creator) CreateAsPreviewed(
	ctx context.Context, caller account.Caller, request contract.NewLink, reserved shortcode.Reservation, idempotencyKey string,
) (Created, error) {
	c := s.newCreation(caller, request)
	c.reserved = reserved
	return s.createOne(ctx, c, "single", idempotencyKey)
}

// Shorten creates or finds a link that never expires, for clients that know nothing of expiry.
func (s *Creator) Shorten(ctx context.Context, caller account.Caller, request contract.NewLink, idempotencyKey string) (Created, error) {
	request.Reuse = request.Alias == ""
	c := s.newCreation(caller, request)
	c.policy.neverExpires = true
	return s.createOne(ctx, c, "shorten", idempotencyKey)
}

func (s *Creator) createOne(ctx context.Context, c *creation, operation, idempotencyKey string) (Created, error) {
	if err := c.caller.Authorize(account.CreateLinks, account.AnyTeam); err != nil {
		return Created{}, err
	}
	key, err := newRequestKey(c.caller, idempotencyKey, operation, c.request)
	if err != nil {
		return Created{}, err
	}
	c.receipt = s.receiptFor(key)

	leave := s.limits.awaitIdenticalRequests(ctx, c.caller, idempotencyKey, c)
	defer leave()
	c.prepare(ctx, s.now().UTC().Truncate(time.Microsecond))
	if !c.isOver() {
		releaseUnused, err := s.limits.charge(ctx, c.caller, c)
		if err != nil {
			return Created{}, err
		}
		defer releaseUnused()
		c.commit(ctx)
	}

	result := s.answer(ctx, c)
	if result.Error != nil {
		return Created{}, result.Error
	}
	return Created{Link: *result.Link, Status: result.Status}, nil
}
