package shortener

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"hoplink/internal/account"
	"hoplink/internal/base/busy"
	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
	"hoplink/internal/link"
)

// linksPerStep keeps a step well within API Gateway's 30 seconds.
const linksPerStep = 250

var errContended = problem.New(http.StatusServiceUnavailable, "contended",
	"Someone has changed these links meanwhile. Try again.").After(time.Second)

// Bulk takes one step of a change to all links of a selection. Only links that still need the change are touched,
// so any step, or the whole, can be sent again.
func (e *Editor) Bulk(ctx context.Context, caller account.Caller, request contract.BulkEdit) (contract.BulkStep, error) {
	filter, err := e.reader.filterFor(ctx, caller, account.ChangeLinks, request.Select)
	if err != nil {
		return contract.BulkStep{}, err
	}
	change, err := newBulkChange(request)
	if err != nil {
		return contract.BulkStep{}, err
	}
	if change.replacement != nil {
		filter.Text += " " + change.replacement.Host()
	}
	narrow(&filter, func(_ context.Context, l *link.Link) (bool, error) { return change.isNeededBy(l), nil })

	end, err := busy.Changes.Begin(ctx)
	if err != nil {
		return contract.BulkStep{}, err
	}
	defer end()
	checkedAt := e.reader.checkedAt(request.DryRun)
	step := contract.LinkQuery{LinkFilter: request.Select, Cursor: request.Cursor, Limit: linksPerStep}
	page, err := e.reader.pageOf(ctx, caller, filter, step)
	if err != nil {
		return contract.BulkStep{}, err
	}
	results := make([]contract.BulkResult, len(page.Links))
	var obstacle atomic.Pointer[problem.Problem]
	concurrently(page.Links, func(i int, l link.Link) {
		if refusal := obstacle.Load(); refusal != nil {
			results[i].Error = refusal
			return
		}
		results[i] = e.changeOne(ctx, caller, l, change)
		if refusal := results[i].Error; refusal != nil && refusal.RetryAfter > 0 {
			obstacle.Store(refusal)
		}
	})
	if obstacle.Load() == nil {
		return contract.BulkStep{Links: results, More: page.Next != "", Next: page.Next, CheckedAt: checkedAt}, ctx.Err()
	}

	// The next step takes this page again, and reports its refusals then. A dry run would report its changes again too.
	changed := slices.DeleteFunc(results, func(result contract.BulkResult) bool { return result.Error != nil })
	if len(changed) == 0 || request.DryRun {
		return contract.BulkStep{}, obstacle.Load()
	}
	return contract.BulkStep{Links: changed, More: true, Next: request.Cursor}, nil
}

// changeOne changes only the version of a link that was listed, since another may no longer be in the selection.
func (e *Editor) changeOne(ctx context.Context, caller account.Caller, l link.Link, change bulkChange) contract.BulkResult {
	result := contract.BulkResult{Code: l.Code, LinkDomain: contract.DomainOf(e.sites.Domains, l.Name), ShortURL: e.sites.ShortURL(l.Name)}
	var err error
	switch {
	case isUnseen(&l, change.Previewed):
		err = errUnseen
	case !change.Delete:
		var done edited
		done, err = e.edit(ctx, caller, edit{name: l.Name, ifMatch: etag(l), patchFor: change.patchFor, isDryRun: change.DryRun})
		if err == nil {
			result.Changes = changesByAddress(done)
		}
	case !change.DryRun:
		err = e.remover.Delete(ctx, caller, l.Name, etag(l))
	}
	if errors.Is(err, errLinkChanged) || problem.Status(err) == http.StatusNotFound {
		err = errContended
	}
	if err != nil {
		result.Error = refused(err).Error
	}
	return result
}

// changesByAddress names each destination by itself, where the history has all rules as one text.
func changesByAddress(done edited) (changes []contract.Change) {
	after := done.after.Destinations()
	for i, address := range done.before.Destinations() {
		if after[i] != address {
			changes = append(changes, shortChange(destinationField(&done.before, i), address, after[i]))
		}
	}
	holdsAddresses := func(change contract.Change) bool {
		return slices.Contains([]string{"url", "rules", "split", "expiredUrl", "pathUrl"}, change.Field)
	}
	return append(changes, slices.DeleteFunc(done.changes(), holdsAddresses)...)
}
