package redirect

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/sync/singleflight"

	"hoplink/internal/link"
	"hoplink/internal/table"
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
	Find(ctx context.Context, code string, read table.Consistency) (link.Link, error)
}

// cache holds only links that exist, so a new link is reachable at once and unknown codes take no room.
type cache struct {
	links   finder
	entries *otter.Cache[string, entry]
	loads   singleflight.Group
}

type entry struct {
	link              *link.Link
	loaded, refreshAt time.Time
}

func newCache(links finder) *cache {
	return &cache{links: links, entries: otter.Must(&otter.Options[string, entry]{MaximumWeight: cacheBytes, Weigher: weigh})}
}

func weigh(code string, e entry) uint32 {
	const overhead = 800
	size := overhead + len(code) + len(e.link.Title) + 64*(len(e.link.Tags)+len(e.link.Viewers))
	for _, address := range e.link.Destinations() {
		size += len(address)
	}
	return uint32(size)
}

func (c *cache) find(ctx context.Context, code string, now time.Time) (*link.Link, error) {
	if known, ok := c.entries.GetIfPresent(code); ok && now.Before(known.refreshAt) {
		return known.link, nil
	}
	led := false
	found, err, _ := c.loads.Do(code, func() (any, error) {
		led = true
		return c.load(ctx, code, now)
	})
	l, _ := found.(*link.Link)
	// A load that began before this visit may have missed a link that was made in between.
	if !led && (errors.Is(err, table.ErrNotFound) || err == nil && l.IsTombstone()) {
		found, err, _ = c.loads.Do(code, func() (any, error) { return c.load(ctx, code, now) })
		l, _ = found.(*link.Link)
	}
	return l, err
}

func (c *cache) load(ctx context.Context, code string, now time.Time) (*link.Link, error) {
	// Other visitors wait for this load, so it must outlive the one who started it.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), loadTimeout)
	defer cancel()
	found, err := c.links.Find(ctx, code, table.Eventual)
	switch {
	case err == nil && !found.IsTombstone():
		c.entries.Set(code, entry{&found, now, now.Add(freshFor)})
		return &found, nil
	case err == nil || errors.Is(err, table.ErrNotFound):
		c.entries.Invalidate(code)
		return &found, err
	}
	known, ok := c.entries.GetIfPresent(code)
	lastCall := known.loaded.Add(staleFor)
	if !ok || !now.Before(lastCall) {
		return nil, err
	}
	slog.Warn("read link; serving it from the cache", "code", code, "err", err)
	known.refreshAt = now.Add(min(freshFor, lastCall.Sub(now)))
	c.entries.Set(code, known)
	return known.link, nil
}
