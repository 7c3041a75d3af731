package linkstore

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"sync"

	"hoplink/internal/base/lists"
	"hoplink/internal/base/named"
	"hoplink/internal/base/problem"
	"hoplink/internal/link"
	"hoplink/internal/store/table"
)

const (
	// maxExamined bounds the cost of one page.
	maxExamined = 5000
	// maxJudged does the same for a filter with Keep, which may read more for each link.
	maxJudged = 1000
	// maxPageBytes keeps a page well within what Lambda can return.
	maxPageBytes = 2 << 20
	// linksPerRead is the most that one call to the table returns.
	linksPerRead = 100
)

// Filter selects links of one team.
type Filter struct {
	Team named.Ref
	// Text holds words that must all be in the code, a destination, the title or a tag, in any letter case.
	Text string
	// Tags must all be on a link, in any letter case.
	Tags    []string
	Domains link.Scope
	// Keep, if it is set, judges what the index cannot.
	Keep func(context.Context, *link.Link) (bool, error)
}

// Page is links, newest first. Next is empty on the last page; a page before it may be short or empty.
type Page struct {
	Links []link.Link
	Next  string
	// Read is how many links were read to find these.
	Read int
}

// List returns up to limit links that follow the cursor.
func (s *Store) List(ctx context.Context, filter Filter, cursor string, limit int) (Page, error) {
	after, err := parseCursor(cursor)
	if err != nil {
		return Page{}, err
	}
	return s.list(ctx, filter, table.Query{After: after, Descending: true}, limit)
}

// CursorBefore returns the cursor of the page of limit links that ends where a cursor starts. That of the first page is empty.
func (s *Store) CursorBefore(ctx context.Context, filter Filter, cursor string, limit int) (string, error) {
	from, err := parseCursor(cursor)
	if err != nil || from == "" {
		return "", err
	}
	newer, err := s.list(ctx, filter, table.Query{From: from}, limit+1)
	if len(newer.Links) > limit {
		return formatCursor(listingOf(newer.Links[limit]).Sort), err
	}
	return newer.Next, err
}

// list takes a query with its place and its direction set.
func (s *Store) list(ctx context.Context, filter Filter, query table.Query, limit int) (Page, error) {
	query.Index = table.ListingIndex
	query.Partition = filter.Team.ID
	query.Limit = limit + 1
	wanted := termsOf(filter)
	if len(wanted.tags) > 0 || len(wanted.words) > 0 || filter.Keep != nil {
		query.Limit = maxExamined + 1
	}
	isOutOfScope := func(entry table.Item) bool { return !filter.Domains.Has(nameOf(entry)) }
	entries, err := s.table.Query(ctx, query)
	// Only a team with links on other domains pays for looking further.
	if err == nil && len(entries) == query.Limit && query.Limit <= maxExamined && slices.ContainsFunc(entries, isOutOfScope) {
		query.Limit = maxExamined + 1
		entries, err = s.table.Query(ctx, query)
	}
	if err != nil {
		return Page{}, fmt.Errorf("list the links of team %s: %w", filter.Team.ID, err)
	}

	var afterEntries string
	if len(entries) == query.Limit {
		entries = entries[:len(entries)-1]
		afterEntries = formatCursor(entries[len(entries)-1].Listing.Sort)
	}
	candidates := slices.DeleteFunc(entries, func(entry table.Item) bool { return isOutOfScope(entry) || !wanted.mayMatch(entry.Search) })
	if filter.Keep != nil && len(candidates) > maxJudged {
		candidates = candidates[:maxJudged]
		afterEntries = formatCursor(candidates[maxJudged-1].Listing.Sort)
	}
	page, err := s.fillPage(ctx, candidates, filter, limit)
	if err != nil {
		return Page{}, fmt.Errorf("read the listed links of team %s: %w", filter.Team.ID, err)
	}
	page.Next = cmp.Or(page.Next, afterEntries)
	return page, nil
}

// fillPage reads the links behind entries of the index, and keeps those that match. It sets Next if the page is full before their end.
func (s *Store) fillPage(ctx context.Context, entries []table.Item, filter Filter, limit int) (page Page, err error) {
	wanted := termsOf(filter)
	var bytes int
	var lastExamined string
	for chunk := range slices.Chunk(entries, linksPerRead) {
		keys := lists.Convert(chunk, func(entry table.Item) table.Key { return entry.Key })
		items, err := s.table.BatchGet(ctx, keys...)
		if err != nil {
			return Page{}, err
		}
		for _, entry := range chunk {
			if len(page.Links) == limit || bytes > maxPageBytes {
				page.Next = formatCursor(lastExamined)
				return page, nil
			}
			lastExamined = entry.Listing.Sort
			item := items[entry.Key]
			if item.Listing != entry.Listing { // The index lags behind a deletion or a move.
				continue
			}
			found, err := decode(item)
			if table.Skip(ctx, err) {
				continue
			}
			if err != nil {
				return Page{}, err
			}
			page.Read++
			isWanted := wanted.match(item.Search) || wanted.match(searchText(found))
			if isWanted && filter.Keep != nil {
				if isWanted, err = filter.Keep(ctx, &found); err != nil {
					return Page{}, err
				}
			}
			if isWanted {
				page.Links = append(page.Links, found)
				bytes += len(item.Data)
			}
		}
	}
	return page, nil
}

func formatCursor(sort string) string { return base64.RawURLEncoding.EncodeToString([]byte(sort)) }

// sortKeyPattern is compiled on first use, so that the redirect function does not pay for it at start-up.
var sortKeyPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\d{8}T\d{6}\.\d{6}Z#[A-Z2-7]{20}$`) })

func parseCursor(cursor string) (string, error) {
	if cursor == "" {
		return "", nil
	}
	sort, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || !sortKeyPattern().Match(sort) {
		return "", problem.Invalid("cursor", "invalid_cursor", "The cursor is not one that Hop gave out. Pass the value of \"next\" as it is.")
	}
	return string(sort), nil
}
