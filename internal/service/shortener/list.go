package shortener

import (
	"context"
	"strings"

	"golang.org/x/sync/errgroup"

	"hoplink/internal/account"
	"hoplink/internal/base/busy"
	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/store/table"
)

const (
	// maxPlainPage is the longest page of links that counts as one call and no more.
	maxPlainPage = 100
	// maxSearch leaves room for a whole pasted address.
	maxSearch      = 2000
	maxSearchWords = 100
)

// List returns a page of a team's links.
func (r *Reader) List(ctx context.Context, caller account.Caller, query contract.LinkQuery) (contract.LinkPage, error) {
	filter, err := r.filterFor(ctx, caller, account.ReadLinks, query.LinkFilter)
	if err != nil {
		return contract.LinkPage{}, err
	}
	end, err := busy.Listings.Begin(ctx)
	if err != nil {
		return contract.LinkPage{}, err
	}
	defer end()
	page, err := r.pageOf(ctx, caller, filter, query)
	if err != nil {
		return contract.LinkPage{}, err
	}
	documents, err := r.describeAll(ctx, page.Links)
	return contract.LinkPage{Links: documents, Next: page.Next, Note: table.DamageNote(ctx)}, err
}

// CursorBefore returns the cursor of the page before the one that a query asks for.
func (r *Reader) CursorBefore(ctx context.Context, caller account.Caller, query contract.LinkQuery) (string, error) {
	filter, err := r.filterFor(ctx, caller, account.ReadLinks, query.LinkFilter)
	if err != nil {
		return "", err
	}
	end, err := busy.Listings.Begin(ctx)
	if err != nil {
		return "", err
	}
	defer end()
	return r.links.CursorBefore(ctx, filter, query.Cursor, query.Limit)
}

func (r *Reader) describeAll(ctx context.Context, links []link.Link) ([]contract.Link, error) {
	documents := make([]contract.Link, len(links))
	var group errgroup.Group
	group.SetLimit(concurrency)
	for i, l := range links {
		group.Go(func() (err error) {
			documents[i], err = r.describe(ctx, l)
			return err
		})
	}
	return documents, group.Wait()
}

// searchWords checks a search, and takes one of Hop's short links in it to mean its code.
func (r *Reader) searchWords(text string) (string, error) {
	if _, err := link.ParseText("q", text, maxSearch); err != nil {
		return "", err
	}
	words := strings.Fields(text)
	if len(words) > maxSearchWords {
		return "", problem.Invalid("q", "too_long", "A search has %d words at most.", maxSearchWords)
	}
	for i, word := range words {
		if pasted := r.sites.ParsePasted(word); pasted.IsOwn && pasted.Code != "" {
			words[i] = pasted.Code
		}
	}
	return strings.Join(words, " "), nil
}
