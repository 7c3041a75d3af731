package shortener

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"hoplink/internal/account"
	"hoplink/internal/account/ratelimit"
	"hoplink/internal/base/problem"
	"hoplink/internal/base/settings"
	"hoplink/internal/link"
	"hoplink/internal/link/destination"
	"hoplink/internal/link/linkstore"
	"hoplink/internal/store/table"
)

// receiptsPerLink is how many links that reuse finds may be recorded for an Idempotency-Key, for each new link that a user may create.
const receiptsPerLink = 10

// limits counts new links against their creators' rates and quotas.
type limits struct {
	links    *linkstore.Store
	accounts *account.Directory
	settings settings.Settings
}

func countsInQuota(caller account.Caller) bool {
	return !caller.IsAnonymous() && !caller.May(account.ExceedLimits, account.Own)
}

// maxLinks returns the caller's quota, or zero if there is none.
func (l *limits) maxLinks(caller account.Caller) int {
	if !countsInQuota(caller) {
		return 0
	}
	return cmp.Or(caller.MaxLinks, l.settings.MaxLinks)
}

func (l *limits) linksPerMinute(caller account.Caller) int {
	return cmp.Or(caller.LinksPerMinute, l.settings.LinksPerMinute)
}

func perMinute(name string, most int, what string) ratelimit.Limit {
	return ratelimit.Limit{Name: name, Most: most, Window: time.Minute, What: what}
}

// awaitIdenticalRequests puts requests that would all give one link behind one another, where a quota applies.
// Sent together, the first would take the last of the quota, and the others be refused for a link that they will not create.
func (l *limits) awaitIdenticalRequests(
	ctx context.Context, caller account.Caller, idempotencyKey string, creations ...*creation,
) (leave func()) {
	queueName := idempotencyKey
	if i := slices.IndexFunc(creations, func(c *creation) bool { return c.request.Reuse }); i >= 0 {
		queueName, _ = destination.Normalize("url", creations[i].request.URL.Value) // An address that is refused creates no link.
	}
	if queueName == "" || creations[0].policy.isDryRun || l.maxLinks(caller) == 0 {
		return func() {}
	}
	return l.accounts.Limits.Queue(ctx, caller, queueName)
}

// charge counts what the creations will store against the caller's rates, and their quota in each team.
// Once they are over, releaseUnused gives back the quota of those that surely created no link.
func (l *limits) charge(ctx context.Context, caller account.Caller, creations ...*creation) (releaseUnused func(), err error) {
	links, receipts := countWrites(creations)
	if err := l.takeRates(ctx, caller, links, receipts); err != nil {
		return nil, err
	}
	if !countsInQuota(caller) {
		return func() {}, nil
	}
	byQuota := map[link.Quota][]*creation{}
	for _, c := range creations {
		byQuota[c.caller.Quota()] = append(byQuota[c.caller.Quota()], c)
	}
	taken := map[link.Quota]int{}
	releaseUnused = func() {
		for quota, unused := range taken {
			for _, c := range byQuota[quota] {
				if c.outcome != nil && c.outcome.isNew || errors.Is(c.err, linkstore.ErrMayBeStored) {
					unused--
				}
			}
			if unused > 0 {
				l.links.ReleaseQuota(ctx, quota, unused)
			}
		}
	}
	for quota, inTeam := range byQuota {
		wanted, _ := countWrites(inTeam)
		if err := l.takeQuota(ctx, caller, quota, wanted); err != nil {
			releaseUnused()
			return nil, err
		}
		taken[quota] = wanted
	}
	return releaseUnused, nil
}

func (l *limits) takeQuota(ctx context.Context, caller account.Caller, quota link.Quota, links int) error {
	if links == 0 {
		return nil
	}
	err := l.links.TakeQuota(ctx, quota, links, l.maxLinks(caller))
	if errors.Is(err, table.ErrLimit) {
		return problem.New(http.StatusForbidden, "quota_exceeded",
			"That would pass your limit of %d links. Delete some, or ask an admin to raise \"maxLinks\".", l.maxLinks(caller))
	}
	return err
}

// countWrites returns how many links the creations will store, and how many receipts that go with no new link.
func countWrites(creations []*creation) (links, receipts int) {
	for i, c := range creations {
		willReuse := c.reusable != nil || i > 0 && c.willReuseLinkOf(creations[i-1])
		switch {
		case c.policy.isDryRun:
		case !willReuse:
			links++
		case c.receipt.isWanted():
			receipts++
		}
	}
	return links, receipts
}

// willReuseLinkOf reports whether the link that the one before it in its queue is about to create will do for this creation too.
func (c *creation) willReuseLinkOf(before *creation) bool {
	if c.reuse == nil || before.reuse == nil || before.reusable != nil {
		return false
	}
	return c.conflictKey() == before.conflictKey() && c.reuse.isServedBy(&before.draft)
}

func (l *limits) takeRates(ctx context.Context, caller account.Caller, links, receipts int) error {
	if caller.IsAnonymous() {
		limit := perMinute("anonymous#"+caller.Network, l.settings.AnonymousLinksPerMinute, "links a minute for each address, without a key")
		return l.accounts.Limits.Take(ctx, caller, links+receipts, limit)
	}
	limits := []ratelimit.Limit{
		perMinute("links#"+caller.User.ID, l.settings.LinksPerMinute, "links a minute for each user"),
		perMinute("links-from#"+caller.Network, l.settings.AddressLinksPerMinute, "links a minute for each address"),
	}
	if caller.LinksPerMinute > 0 { // An admin has set this rate on purpose, so it holds from any address.
		limits = []ratelimit.Limit{perMinute("links#"+caller.User.ID, caller.LinksPerMinute, "links a minute for this user")}
	}
	if err := l.accounts.Limits.Take(ctx, caller, links, limits...); err != nil {
		return err
	}
	most := receiptsPerLink * l.linksPerMinute(caller)
	limit := perMinute("receipts#"+caller.User.ID, most, "reused links a minute with an Idempotency-Key")
	return l.accounts.Limits.Take(ctx, caller, receipts, limit)
}

// takeLookup counts an edit that has destinations looked up, which is billed. A user gets as many of those as new links.
func (l *limits) takeLookup(ctx context.Context, caller account.Caller) error {
	limit := perMinute("lookups#"+caller.User.ID, l.linksPerMinute(caller), "edits a minute that add a destination")
	return l.accounts.Limits.Take(ctx, caller, 1, limit)
}
