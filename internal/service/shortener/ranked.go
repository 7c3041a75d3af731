package shortener

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"hoplink/internal/analytics/stats"
	"hoplink/internal/base/busy"
	"hoplink/internal/base/lists"
	"hoplink/internal/base/named"
	"hoplink/internal/link"
	"hoplink/internal/link/linkstore"
)

const (
	// maxRankedReads bounds the links that one page reads in the order of their clicks.
	maxRankedReads = 10_000
	// maxPointers is how many pointers are worth reading to spare the reading of links.
	maxPointers = 100_000
)

// ranker lists the links that were clicked most in the last 30 days, and then the others, newest first.
type ranker struct {
	links      *linkstore.Store
	finder     *linkstore.Finder
	statistics *stats.Store
	now        func() time.Time
}

// rankedCursor keeps the time of the first page. Every page ranks by the clicks until then, so new ones move no link to another page.
type rankedCursor struct {
	asOf int64
	// rank is how many of the clicked links are past. Once all are, rest is the cursor among the others.
	rank int
	rest string
}

func (c rankedCursor) String() string { return fmt.Sprintf("%d.%d.%s", c.asOf, c.rank, c.rest) }

func parseRankedCursor(text string, now time.Time) (c rankedCursor, err error) {
	if text == "" {
		return rankedCursor{asOf: now.UnixMilli()}, nil
	}
	end := strings.LastIndexByte(text, '.') + 1
	c.rest = text[end:]
	if _, err := fmt.Sscanf(text[:end], "%d.%d.", &c.asOf, &c.rank); err != nil || c.String() != text || c.rank < 0 || c.asOf < 0 {
		return c, linkstore.ErrBadCursor
	}
	return c, nil
}

func (r *ranker) list(ctx context.Context, filter linkstore.Filter, cursor string, limit int) (page linkstore.Page, err error) {
	at, err := parseRankedCursor(cursor, r.now())
	if err != nil {
		return page, err
	}
	ranking, err := r.ranking(ctx, filter.Teams, time.UnixMilli(at.asOf))
	if err != nil {
		return page, err
	}
	if at.rank < len(ranking) && at.rest == "" {
		if page, at.rank, err = r.fill(ctx, filter, ranking, at.rank, limit); err != nil {
			return page, err
		}
		if at.rank < len(ranking) || len(page.Links) == limit {
			page.Next = at.String()
			return page, nil
		}
	}

	isRanked := make(map[string]bool, len(ranking))
	for _, counts := range ranking {
		isRanked[counts.ID] = true
	}
	skips := filter.Skips
	filter.Skips = func(id string) bool { return isRanked[id] || skips != nil && skips(id) }
	rest, err := r.finder.List(ctx, filter, at.rest, limit-len(page.Links))
	page.Links, page.Examined = append(page.Links, rest.Links...), page.Examined+rest.Examined
	if at.rest = rest.Next; rest.Next != "" {
		page.Next = at.String()
	}
	return page, err
}

func (r *ranker) ranking(ctx context.Context, teams []named.Ref, asOf time.Time) ([]*stats.Ranked, error) {
	end, err := busy.Statistics.Begin(ctx)
	if err != nil {
		return nil, err
	}
	defer end()
	return r.statistics.Ranking(ctx, lists.Convert(teams, func(team named.Ref) string { return team.ID }), asOf)
}

// fill reads links from a rank on until the page is full, and returns the rank that it has reached.
func (r *ranker) fill(
	ctx context.Context, filter linkstore.Filter, ranking []*stats.Ranked, rank, limit int,
) (page linkstore.Page, _ int, err error) {
	const perRead, maxPageBytes = 100, 1 << 20
	ids, err := r.finder.IDs(ctx, filter, maxPointers)
	if err != nil {
		return page, rank, err
	}
	selects, bytes := filter.Judge(), 0
	isFull := func() bool { return len(page.Links) == limit || bytes > maxPageBytes }
	for rank < len(ranking) && page.Examined < maxRankedReads && !isFull() {
		var ranks []int
		for ; rank < len(ranking) && len(ranks) < perRead; rank++ {
			if id := ranking[rank].ID; (ids == nil || ids[id]) && (filter.Skips == nil || !filter.Skips(id)) {
				ranks = append(ranks, rank)
			}
		}
		names := lists.Convert(ranks, func(i int) link.Name { return link.NameOfKey(ranking[i].LinkKey) })
		found, err := r.links.GetAll(ctx, lists.Distinct(slices.Clone(names)))
		if err != nil {
			return page, rank, err
		}
		for n, i := range ranks {
			if isFull() {
				return page, i, nil
			}
			page.Examined++
			l := found[names[n]]
			if l.ID != ranking[i].ID {
				continue
			}
			if isWanted, err := selects(ctx, &l); err != nil {
				return page, rank, err
			} else if isWanted {
				page.Links = append(page.Links, l)
				bytes += len(strings.Join(l.Destinations(), "")) + len(l.Title)
			}
		}
	}
	return page, rank, nil
}
