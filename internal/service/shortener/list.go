package shortener

import (
	"context"
	"time"

	"hoplink/internal/account"
	"hoplink/internal/base/busy"
	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/link/linkstore"
	"hoplink/internal/store/table"
)

// List returns a page of links.
func (r *Reader) List(ctx context.Context, caller account.Caller, query contract.LinkQuery) (list contract.LinkPage, err error) {
	filter, err := r.orderedFilterFor(ctx, caller, query)
	if err != nil {
		return list, err
	}
	err = r.listing(ctx, caller, func() error {
		page, err := r.pageOf(ctx, caller, filter, query)
		if err != nil {
			return err
		}
		list = contract.LinkPage{Next: page.Next, Searched: page.Examined, Exact: page.isExact}
		list.Links, err = r.describeAll(ctx, page.Links)
		return err
	})
	list.Note = table.DamageNote(ctx)
	return list, err
}

// Total is how many links match, as far as they have been counted.
type Total struct {
	Links int
	// Next is where the count goes on. It is empty once all are counted.
	Next string
}

// Count takes one step of a count. The first, from the zero Total, costs little whatever the size of the team. Others take about a second.
func (r *Reader) Count(ctx context.Context, caller account.Caller, selection contract.LinkFilter, soFar Total) (total Total, _ error) {
	const glance, stepTime = 2000, time.Second
	filter, err := r.filterFor(ctx, caller, account.ReadLinks, selection)
	if err != nil {
		return total, err
	}
	began := r.now()
	isEnough := func(examined int) bool {
		return examined >= glance && (soFar.Next == "" || r.now().Sub(began) > stepTime)
	}
	err = r.listing(ctx, caller, func() (err error) {
		total.Links, total.Next, err = r.finder.Count(ctx, filter, soFar.Next, isEnough)
		return err
	})
	total.Links += soFar.Links
	return total, err
}

// CursorBefore returns the cursor of the page before the one that a query asks for.
func (r *Reader) CursorBefore(ctx context.Context, caller account.Caller, query contract.LinkQuery) (cursor string, err error) {
	filter, err := r.orderedFilterFor(ctx, caller, query)
	if err != nil || query.Sort == contract.ByClicks {
		return "", err
	}
	err = r.listing(ctx, caller, func() error {
		named, err := r.lookUp(ctx, caller, filter, query.Text)
		if err == nil {
			named.skipIn(&filter)
			cursor, err = r.finder.CursorBefore(ctx, filter, query.Cursor, query.Limit)
		}
		return err
	})
	return cursor, err
}

func (r *Reader) orderedFilterFor(ctx context.Context, caller account.Caller, query contract.LinkQuery) (linkstore.Filter, error) {
	filter, err := r.filterFor(ctx, caller, account.ReadLinks, query.LinkFilter)
	switch query.Sort {
	case "", contract.NewestFirst, contract.ByClicks:
	case contract.OldestFirst:
		filter.IsOldestFirst = true
	default:
		return filter, problem.Invalid("sort", "invalid_sort", "The sort is newest, oldest or clicks, not %s.", problem.Quote(query.Sort))
	}
	return filter, err
}

// listing runs work that reads many links in its turn, and counts its time against the caller's limit.
func (r *Reader) listing(ctx context.Context, caller account.Caller, work func() error) error {
	end, err := busy.Listings.Begin(ctx)
	if err != nil {
		return err
	}
	defer end()
	began := r.now()
	if err := work(); err != nil {
		return err
	}
	return r.accounts.Limits.TakeTime(ctx, caller, began)
}

// listed is a page. It is exact if it begins with a link that the search has named.
type listed struct {
	linkstore.Page
	isExact bool
}

// pageOf returns the links of a filter that follow a cursor. Those that the search names come first.
func (r *Reader) pageOf(ctx context.Context, caller account.Caller, filter linkstore.Filter, query contract.LinkQuery) (listed, error) {
	named, err := r.lookUp(ctx, caller, filter, query.Text)
	if err != nil {
		return listed{}, err
	}
	var first []link.Link
	if query.Cursor == "" {
		first = named.links
	}
	page := listed{Page: linkstore.Page{Links: first, Examined: len(first)}, isExact: first != nil}
	if named.only != nil {
		return page, nil
	}
	if len(first) >= query.Limit {
		page.Next = startCursor
		return page, nil
	}

	named.skipIn(&filter)
	if page.isExact {
		filter.Budget = linkstore.ShortBudget
	}
	if query.Cursor == startCursor {
		query.Cursor = ""
	}
	list := r.finder.List
	if query.Sort == contract.ByClicks {
		list = r.ranker.list
	}
	page.Page, err = list(ctx, filter, query.Cursor, query.Limit-len(first))
	page.Links = append(first, page.Links...)
	return page, err
}

// startCursor follows a first page that had room only for the links that were looked up.
const startCursor = "start"
