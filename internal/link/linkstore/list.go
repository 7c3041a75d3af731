package linkstore

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"iter"
	"regexp"
	"sync"
	"sync/atomic"

	"hoplink/internal/base/lists"
	"hoplink/internal/base/named"
	"hoplink/internal/base/problem"
	"hoplink/internal/link"
	"hoplink/internal/store/table"
)

const (
	// usualBudget is how many bytes one page may read. That covers the entries of about 50,000 usual links.
	usualBudget = 14 << 20
	// ShortBudget is for a page whose reader has been given what they most likely want.
	ShortBudget = usualBudget / 20
	// readOverhead is what reading a link counts as besides its bytes, since the table bills each by itself.
	readOverhead = 1 << 10
	// maxPageBytes keeps a page well within what Lambda can return.
	maxPageBytes = 2 << 20
	// linksPerRead is the most that one call to the table returns.
	linksPerRead = 100
)

// Filter selects links.
type Filter struct {
	Teams []named.Ref
	// Text holds words that must all be in the code, a destination, the title or a tag, in any letter case.
	Text string
	// Tags must all be on a link, in any letter case.
	Tags                  []string
	ExternalID, CreatedBy string
	Domains               link.Scope
	// MayKeep, if it is set, spares the reading of links that Keep would not keep. Keep judges what nothing else here can.
	MayKeep func(Outline) bool
	Keep    func(context.Context, *link.Link) (bool, error)
	// Skips, if it is set, leaves links out by their ids.
	Skips func(linkID string) bool

	IsOldestFirst bool
	// Budget, if it is set, replaces the usual one.
	Budget int
}

// Page is links in a filter's order. Next is empty on the last page; a page before it may be short or empty.
type Page struct {
	Links []link.Link
	Next  string
	// Examined is how many links were judged to find these.
	Examined int
}

// Finder lists and searches links.
type Finder struct {
	table table.Table
	// hasPointers spares later requests the read that would tell them that every tag has its pointers.
	hasPointers atomic.Bool
}

// NewFinder returns the finder of a table's links.
func NewFinder(t table.Table) *Finder { return &Finder{table: t} }

// List returns up to limit links that follow the cursor.
func (f *Finder) List(ctx context.Context, filter Filter, cursor string, limit int) (Page, error) {
	after, err := parseCursor(cursor)
	if err != nil {
		return Page{}, err
	}
	return f.list(ctx, filter, after, limit)
}

// After yields a team's links that follow a place, which may be empty, oldest first.
func (f *Finder) After(ctx context.Context, team named.Ref, place string) iter.Seq2[*link.Link, error] {
	const pageSize = 1000
	return func(yield func(*link.Link, error) bool) {
		for page := (Page{Next: formatCursor(place)}); ; {
			var err error
			if page, err = f.List(ctx, Filter{Teams: []named.Ref{team}, IsOldestFirst: true}, page.Next, pageSize); err != nil {
				yield(nil, err)
				return
			}
			for i := range page.Links {
				if !yield(&page.Links[i], nil) {
					return
				}
			}
			if page.Next == "" {
				return
			}
		}
	}
}

// CursorBefore returns the cursor of the page of limit links that ends where a cursor starts. That of the first page is empty.
func (f *Finder) CursorBefore(ctx context.Context, filter Filter, cursor string, limit int) (string, error) {
	last, err := parseCursor(cursor)
	if err != nil || last == "" {
		return "", err
	}
	// The link at the cursor is the last of that page. The one that the page follows is the limit-th from it.
	filter.IsOldestFirst = !filter.IsOldestFirst
	earlier, err := f.list(ctx, filter, last, limit)
	if len(earlier.Links) == limit {
		return formatCursor(PlaceOf(&earlier.Links[limit-1])), err
	}
	return earlier.Next, err
}

func (f *Finder) list(ctx context.Context, filter Filter, after string, limit int) (Page, error) {
	entries, err := f.entries(ctx, filter, after, limit+1)
	if err != nil {
		return Page{}, err
	}
	p := pager{table: f.table, judge: newJudge(filter), limit: limit, budget: cmp.Or(filter.Budget, usualBudget)}
	return p.fill(ctx, entries)
}

// entries reads pointers where the filter has any, and otherwise the listing index.
func (f *Finder) entries(ctx context.Context, filter Filter, after string, wanted int) (*merge, error) {
	byPointers, err := f.usesPointers(ctx, filter)
	if err != nil {
		return nil, err
	}
	choices := lists.Convert(filter.Teams, func(team named.Ref) []*source {
		pointers := func(partition string) *source {
			return newSource(team.ID, table.Primary, partition, after, filter.IsOldestFirst)
		}
		switch {
		case filter.ExternalID != "":
			return []*source{pointers(externalPartition(team.ID, filter.ExternalID))}
		case byPointers:
			return lists.Convert(filter.Tags, func(tag string) *source { return pointers(tagPartition(team.ID, tag)) })
		}
		return []*source{newSource(team.ID, table.ListingIndex, team.ID, after, filter.IsOldestFirst)}
	})
	return newMerge(ctx, f.table, choices, wanted)
}

func (f *Finder) usesPointers(ctx context.Context, filter Filter) (bool, error) {
	if filter.ExternalID != "" || len(filter.Tags) == 0 {
		return filter.ExternalID != "", nil
	}
	return f.tagsHavePointers(ctx)
}

// IDs returns the ids of some links among which are all that a filter selects. It is nil where no pointers can name so few.
func (f *Finder) IDs(ctx context.Context, filter Filter, most int) (map[string]bool, error) {
	if byPointers, err := f.usesPointers(ctx, filter); !byPointers || err != nil {
		return nil, err
	}
	entries, err := f.entries(ctx, filter, "", linksPerRead)
	if err != nil {
		return nil, err
	}
	for ids := map[string]bool{}; len(ids) <= most; {
		found, exists, err := entries.next(ctx)
		if !exists {
			return ids, err
		}
		ids[found.linkID()] = true
	}
	return nil, nil
}

// pager fills one page.
type pager struct {
	table table.Table
	judge
	limit, budget int
	page          Page
	// misses counts the links that were read for nothing.
	pageBytes, misses int
}

func (p *pager) isFull() bool { return len(p.page.Links) == p.limit || p.pageBytes > maxPageBytes }

// fill goes on past a full page to the next link that may match, so that the last page has no Next.
func (p *pager) fill(ctx context.Context, entries *merge) (Page, error) {
	var candidates []entry
	var reached string
	for {
		next, exists, err := entries.next(ctx)
		if err != nil {
			return Page{}, err
		}
		isCandidate := exists && p.mayMatch(&next)
		// A link that has been moved can have an entry in two teams, and no cursor can point between those.
		mustStop := !exists || p.budget <= 0 && next.place != reached
		// Reading no more links than the page has room for wastes none where all match. Where few do, more are read at once.
		if mustStop || isCandidate && len(candidates) >= min(max(p.limit-len(p.page.Links), p.misses), linksPerRead) {
			if hasMore, err := p.take(ctx, candidates); hasMore || err != nil {
				return p.page, err
			}
			candidates = candidates[:0]
		}
		switch {
		case !exists:
			return p.page, nil
		case p.isFull() && (isCandidate || mustStop):
			p.page.Next = formatCursor(PlaceOf(&p.page.Links[len(p.page.Links)-1]))
			return p.page, nil
		case mustStop:
			p.page.Next = formatCursor(reached)
			return p.page, nil
		case isCandidate:
			candidates = append(candidates, next)
		default:
			p.page.Examined++
		}
		reached = next.place
		p.budget -= next.bytes
	}
}

// take reads the links behind entries, and keeps those that match. If the page is full before their end, it sets Next.
func (p *pager) take(ctx context.Context, entries []entry) (hasMore bool, err error) {
	if len(entries) == 0 {
		return false, nil
	}
	p.misses += len(entries)
	// A name that was used again can have two pointers.
	items, err := p.table.BatchGet(ctx, lists.Distinct(lists.Convert(entries, func(e entry) table.Key { return e.key }))...)
	if err != nil {
		return false, fmt.Errorf("read %d listed links: %w", len(entries), err)
	}
	for i := range entries {
		if p.isFull() {
			p.page.Next = formatCursor(entries[i-1].place)
			return true, nil
		}
		item := items[entries[i].key]
		p.page.Examined++
		p.budget -= readOverhead + len(item.Data)
		if item.Listing != (table.Key{Partition: entries[i].teamID, Sort: entries[i].place}) { // It has been deleted or moved.
			continue
		}
		found, err := decode(item)
		if table.Skip(ctx, err) {
			continue
		}
		var isWanted bool
		if err == nil {
			isWanted, err = p.matches(ctx, &found, item.Search)
		}
		if err != nil {
			return false, err
		}
		if isWanted {
			p.page.Links = append(p.page.Links, found)
			p.pageBytes += len(item.Data)
			p.misses--
		}
	}
	return false, nil
}

func formatCursor(sort string) string { return base64.RawURLEncoding.EncodeToString([]byte(sort)) }

// sortKeyPattern is compiled on first use, so that the redirect function does not pay for it at start-up.
var sortKeyPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\d{8}T\d{6}\.\d{6}Z#[A-Z2-7]{20}$`) })

// ErrBadCursor refuses a cursor that cannot be read.
var ErrBadCursor = problem.Invalid("cursor", "invalid_cursor",
	`The cursor is not one that Hop gave out. Pass the value of "next" as it is.`)

func parseCursor(cursor string) (string, error) {
	if cursor == "" {
		return "", nil
	}
	sort, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || !sortKeyPattern().Match(sort) {
		return "", ErrBadCursor
	}
	return string(sort), nil
}
