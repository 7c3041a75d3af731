package redirect

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/sync/singleflight"

	"hoplink/internal/analytics/click"
	"hoplink/internal/base/age"
	"hoplink/internal/link"
	"hoplink/internal/link/ban"
	"hoplink/internal/store/table"
)

const (
	// freshFor bounds how long an edit takes to show.
	freshFor = 5 * time.Second
	// staleFor is how long a link is still served while the table fails.
	staleFor = 5 * time.Minute
	// loadTimeout leaves CloudFront time to ask a standby Region.
	loadTimeout = 1500 * time.Millisecond
	cacheBytes  = 48 << 20
)

// finder is all that a redirect needs from storage.
type finder interface {
	LookUp(ctx context.Context, lookup link.Lookup, read table.Consistency) (link.Link, error)
}

// cache holds only the paths that a link has answered, so an unknown code takes no room, and works as soon as it is created.
// Below a link that forwards its path, a new name can therefore take as long to show as an edit.
type cache struct {
	links   finder
	entries *otter.Cache[string, entry]
	loads   singleflight.Group
}

type entry struct {
	*cachedLink
	// loaded is when the link was read, and tried when that was last attempted.
	loaded, tried time.Time
}

// cachedLink remembers what takes long to work out: the facts for its clicks, and what the bans say of many long destinations.
type cachedLink struct {
	link.Link
	facts click.LinkFacts
	// allowedBy and stoppedBy are the serials of the last lists of bans that said so.
	allowedBy, stoppedBy atomic.Uint64
}

func (l *cachedLink) isStoppedBy(bans *ban.List) bool {
	switch serial := bans.Serial(); {
	case l.allowedBy.Load() == serial:
		return false
	case l.stoppedBy.Load() == serial:
		return true
	case bans.Stops(&l.Link):
		l.stoppedBy.Store(serial)
		return true
	default:
		l.allowedBy.Store(serial)
		return false
	}
}

func (e entry) isFresh(now time.Time) bool {
	return age.IsUnder(freshFor, e.tried, now) && age.IsUnder(staleFor, e.loaded, now)
}

func newCache(links finder) *cache {
	return &cache{links: links, entries: otter.Must(&otter.Options[string, entry]{MaximumWeight: cacheBytes, Weigher: weigh})}
}

// keyOf is the code alone for most visits. No code and no domain holds a colon.
func keyOf(lookup link.Lookup) string {
	if lookup.Domain == "" && lookup.Base == "" {
		return lookup.Exact
	}
	return lookup.Domain + ":" + lookup.Exact + ":" + lookup.Base
}

func (c *cache) find(ctx context.Context, lookup link.Lookup, now time.Time) (*cachedLink, error) {
	if known, ok := c.entries.GetIfPresent(keyOf(lookup)); ok && known.isFresh(now) {
		return known.cachedLink, nil
	}
	found, isOwnLoad, err := c.loadOrJoin(ctx, lookup, now)
	// A load that began before this visit may have missed a link that was created in between.
	isMissing := errors.Is(err, table.ErrNotFound) || err == nil && !found.IsListed()
	if isMissing && !isOwnLoad {
		found, _, err = c.loadOrJoin(ctx, lookup, now)
	}
	return found, err
}

// loadOrJoin waits for the load that another visit has begun, if there is one.
func (c *cache) loadOrJoin(ctx context.Context, lookup link.Lookup, now time.Time) (found *cachedLink, isOwnLoad bool, err error) {
	result, err, _ := c.loads.Do(keyOf(lookup), func() (any, error) {
		isOwnLoad = true
		return c.load(ctx, lookup, now)
	})
	found, _ = result.(*cachedLink)
	return found, isOwnLoad, err
}

func (c *cache) load(ctx context.Context, lookup link.Lookup, now time.Time) (*cachedLink, error) {
	// The codes are part of the request's first line, which may be long.
	lookup.Exact = strings.Clone(lookup.Exact)
	lookup.Base = strings.Clone(lookup.Base)
	key := keyOf(lookup)
	// Other visitors wait for this load, so it must outlive the one who started it.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), loadTimeout)
	defer cancel()
	stored, err := c.links.LookUp(ctx, lookup, table.Eventual)
	found := &cachedLink{Link: stored, facts: click.FactsOf(&stored, stored.URL)}
	switch {
	case err == nil && found.IsListed():
		c.entries.Set(key, entry{cachedLink: found, loaded: now, tried: now})
		return found, nil
	case err == nil || errors.Is(err, table.ErrNotFound):
		c.entries.Invalidate(key)
		return found, err
	}

	known, ok := c.entries.GetIfPresent(key)
	if !ok || !age.IsUnder(staleFor, known.loaded, now) {
		return nil, err
	}
	slog.Warn("read link; serving it from the cache", "code", known.String(), "err", err)
	known.tried = now
	c.entries.Set(key, known)
	return known.cachedLink, nil
}

func weigh(key string, e entry) uint32 {
	const overhead = 1000
	size := overhead + len(key) + len(e.Title) + 64*(len(e.Tags)+len(e.Viewers))
	size += len(e.Card.Title) + len(e.Card.Description) + len(e.Card.Image)
	for _, address := range e.Destinations() {
		size += len(address)
	}
	return uint32(size)
}
