package shortener

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"hoplink/internal/account"
	"hoplink/internal/base/busy"
	"hoplink/internal/base/lists"
	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/link/linkstore"
	"hoplink/internal/store/table"
)

// linksPerStep keeps a step well within API Gateway's 30 seconds.
const linksPerStep = 250

var errContended = problem.New(http.StatusServiceUnavailable, "contended",
	"Someone has changed these links meanwhile. Try again.").After(time.Second)

// bulkStep is the work of one step.
type bulkStep struct {
	targets []bulkTarget
	next    string
	// finish, if it is set, is called after the work on all targets.
	finish func() error
}

func pageOfStep(request contract.BulkEdit) contract.LinkQuery {
	return contract.LinkQuery{LinkFilter: request.Select, Cursor: request.Cursor, Limit: linksPerStep}
}

// bulkTarget is one link of a step, with the work that the step does on it.
type bulkTarget struct {
	name link.Name
	do   func() ([]contract.Change, error)
}

// Bulk takes one step of a change to all links of a selection. Only links that still need the change are touched,
// so any step, or the whole, can be sent again.
func (e *Editor) Bulk(ctx context.Context, caller account.Caller, request contract.BulkEdit) (contract.BulkStep, error) {
	caller.IsInBulk = true
	action, plan := account.ChangeLinks, e.changeStep
	if request.Erase {
		action, plan = account.EraseLinks, e.remover.eraseStep
	} else if request.Restore {
		plan = e.remover.restoreStep
	}
	filter, err := e.reader.filterFor(ctx, caller, action, request.Select)
	if err := cmp.Or(err, checkBulkEdit(request)); err != nil {
		return contract.BulkStep{}, err
	}
	end, err := busy.Changes.Begin(ctx)
	if err != nil {
		return contract.BulkStep{}, err
	}
	defer end()
	began, checkedAt := e.now(), e.reader.checkedAt(request.DryRun)
	step, err := plan(ctx, caller, filter, request)
	if err == nil {
		err = e.accounts.Limits.TakeTime(ctx, caller, began)
	}
	if err != nil {
		return contract.BulkStep{}, err
	}
	results, obstacle := e.take(step.targets)
	if step.finish != nil {
		if err := step.finish(); err != nil {
			return contract.BulkStep{}, err
		}
	}
	if obstacle == nil {
		return contract.BulkStep{Links: results, More: step.next != "", Next: step.next, CheckedAt: checkedAt}, ctx.Err()
	}

	// The next step takes this page again, and reports its refusals then. A dry run would report its changes again too.
	changed := slices.DeleteFunc(results, func(result contract.BulkResult) bool { return result.Error != nil })
	if len(changed) == 0 || request.DryRun {
		return contract.BulkStep{}, obstacle
	}
	return contract.BulkStep{Links: changed, More: true, Next: request.Cursor}, nil
}

// take works on the targets, and on those of one name in their order. After a refusal that will pass, it leaves the rest alone.
func (e *Editor) take(targets []bulkTarget) ([]contract.BulkResult, *problem.Problem) {
	results := make([]contract.BulkResult, len(targets))
	byName := map[link.Name][]int{}
	var names []link.Name
	for i, target := range targets {
		name := target.name
		results[i] = contract.BulkResult{Code: name.Code, LinkDomain: contract.DomainOf(e.sites.Domains, name), ShortURL: e.sites.ShortURL(name)}
		names = append(names, name.Folded())
		byName[names[i]] = append(byName[names[i]], i)
	}
	var obstacle atomic.Pointer[problem.Problem]
	concurrently(lists.Distinct(names), func(_ int, name link.Name) {
		for _, i := range byName[name] {
			if results[i].Error = obstacle.Load(); results[i].Error != nil {
				continue
			}
			var err error
			results[i].Changes, err = targets[i].do()
			if errors.Is(err, errLinkChanged) || errors.Is(err, table.ErrConflict) || problem.Status(err) == http.StatusNotFound {
				err = errContended
			}
			if err != nil {
				results[i].Error = refused(err).Error
			}
			if refusal := results[i].Error; refusal != nil && refusal.RetryAfter > 0 {
				obstacle.Store(refusal)
			}
		}
	})
	return results, obstacle.Load()
}

// changeStep is a step that edits or deletes links.
func (e *Editor) changeStep(
	ctx context.Context, caller account.Caller, filter linkstore.Filter, request contract.BulkEdit,
) (bulkStep, error) {
	change, err := newBulkChange(request)
	if err != nil {
		return bulkStep{}, err
	}
	if request.MoveTo != "" {
		if _, err := e.accounts.Teams.For(ctx, caller, account.MoveLinks, request.MoveTo); problem.Status(err) == http.StatusNotFound {
			return bulkStep{}, problem.Invalid("moveTo", "unknown_team", "%v", err)
		} else if err != nil {
			return bulkStep{}, err
		}
	}
	if change.replacement != nil {
		filter.Text += " " + change.replacement.Host()
	}
	narrow(&filter, func(_ context.Context, l *link.Link) (bool, error) { return change.isNeededBy(l), nil })
	page, err := e.reader.pageOf(ctx, caller, filter, pageOfStep(request))
	return bulkStep{next: page.Next, targets: lists.Convert(page.Links, func(l link.Link) bulkTarget {
		return bulkTarget{name: l.Name, do: func() ([]contract.Change, error) { return e.changeOne(ctx, caller, l, change) }}
	})}, err
}

// changeOne changes only the version of a link that was listed, since another may no longer be in the selection.
func (e *Editor) changeOne(ctx context.Context, caller account.Caller, l link.Link, change bulkChange) ([]contract.Change, error) {
	switch {
	case isUnseen(&l, change.Previewed):
		return nil, errUnseen
	case !change.Delete:
		done, err := e.edit(ctx, caller, edit{name: l.Name, listed: &l, ifMatch: etag(l), patchFor: change.patchFor, isDryRun: change.DryRun})
		if err != nil {
			return nil, err
		}
		return changesByAddress(done), nil
	case change.DryRun:
		return nil, nil
	}
	return nil, e.remover.delete(ctx, caller, l, change.Previewed)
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
