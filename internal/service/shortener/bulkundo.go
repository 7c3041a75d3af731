package shortener

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"

	"hoplink/internal/account"
	"hoplink/internal/base/lists"
	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/link/linkstore"
	"hoplink/internal/store/table"
)

// An erasure of all that match takes the team's links first, and then its deleted ones, whose cursors start with this.
const amongDeleted = "deleted."

// restoreStep is a step of a bulk edit that restores the deleted links of a filter.
func (s *Remover) restoreStep(
	ctx context.Context, caller account.Caller, filter linkstore.Filter, request contract.BulkEdit,
) (bulkStep, error) {
	found, next, err := s.reader.deletedPage(ctx, caller, filter, pageOfStep(request))
	if !request.Undoes.IsZero() {
		found = slices.DeleteFunc(found, func(deleted linkstore.Deleted) bool { return !deleted.Previewed.Equal(request.Undoes) })
	}
	return bulkStep{next: next, targets: lists.Convert(found, func(deleted linkstore.Deleted) bulkTarget {
		return bulkTarget{name: deleted.Name, do: func() ([]contract.Change, error) {
			if since := request.UnchangedSince; !since.IsZero() && deleted.At.After(since) {
				return nil, errUnseen
			}
			_, err := s.restore(ctx, caller, deleted, request.DryRun)
			return nil, err
		}}
	})}, err
}

// eraseStep is a step of a bulk edit that erases the links of a filter, deleted ones too.
func (s *Remover) eraseStep(
	ctx context.Context, caller account.Caller, filter linkstore.Filter, request contract.BulkEdit,
) (bulkStep, error) {
	found, next, err := s.findAllErasable(ctx, caller, filter, request)
	if err == nil && len(found) > 0 && !request.DryRun {
		err = s.takeErasure(ctx, caller)
	}
	var mu sync.Mutex
	var done []erasedLink
	targets := lists.Convert(found, func(target erasable) bulkTarget {
		return bulkTarget{name: target.link.Name, do: func() ([]contract.Change, error) {
			if isUnseen(&target.link, request.Previewed) {
				return nil, errUnseen
			}
			if err := cmp.Or(target.refusal, s.refuseErasure(ctx, caller, target)); err != nil || request.DryRun {
				return nil, err
			}
			one, err := s.erase(ctx, caller, target)
			if err == nil {
				mu.Lock()
				defer mu.Unlock()
				done = append(done, one)
			}
			return nil, err
		}}
	})
	return bulkStep{targets: targets, next: next, finish: func() error { return s.clearTraces(ctx, caller, done...) }}, err
}

func (s *Remover) findAllErasable(
	ctx context.Context, caller account.Caller, filter linkstore.Filter, request contract.BulkEdit,
) (found []erasable, next string, err error) {
	if filter.ExternalID != "" {
		return s.erasableByTraces(ctx, caller, filter, request)
	}
	var isAmongDeleted bool
	request.Cursor, isAmongDeleted = strings.CutPrefix(request.Cursor, amongDeleted)
	if !isAmongDeleted {
		page, err := s.reader.pageOf(ctx, caller, filter, pageOfStep(request))
		if page.Next == "" {
			page.Next = amongDeleted
		}
		return lists.Convert(page.Links, func(l link.Link) erasable { return erasable{link: l, holder: l} }), page.Next, err
	}
	deleted, next, err := s.reader.deletedPage(ctx, caller, filter, pageOfStep(request))
	if next != "" {
		next = amongDeleted + next
	}
	for _, kept := range deleted {
		target, err := s.erasableDeleted(ctx, kept)
		if err != nil && !errors.Is(err, table.ErrConflict) && !table.Skip(ctx, err) {
			return nil, "", err
		}
		if err == nil {
			found = append(found, target)
		}
	}
	return found, next, err
}

// erasableByTraces also finds the links that are gone but for their clicks, which still carry the external id.
func (s *Remover) erasableByTraces(
	ctx context.Context, caller account.Caller, filter linkstore.Filter, request contract.BulkEdit,
) ([]erasable, string, error) {
	named, err := s.reader.lookUp(ctx, caller, filter, request.Select.Text)
	if err != nil {
		return nil, "", err
	}
	traces, next, err := s.reader.finder.Traces(ctx, filter, request.Cursor, linksPerStep)
	if err != nil {
		return nil, "", err
	}
	if named.only != nil {
		only := lists.Convert(named.only, link.Name.Folded)
		traces = slices.DeleteFunc(traces, func(trace linkstore.Trace) bool { return !slices.Contains(only, trace.Name.Folded()) })
	}
	found := make([]erasable, len(traces))
	errs := make([]error, len(traces))
	concurrently(traces, func(i int, trace linkstore.Trace) { found[i], errs[i] = s.erasableOf(ctx, filter, trace) })
	return slices.DeleteFunc(found, func(target erasable) bool { return target.link.ID == "" }), next, errors.Join(errs...)
}

// erasableOf returns the zero erasable for a link that the rest of the filter leaves out.
func (s *Remover) erasableOf(ctx context.Context, filter linkstore.Filter, trace linkstore.Trace) (target erasable, err error) {
	target.link = link.Link{ID: trace.LinkID, Name: trace.Name, Fields: link.Fields{Team: trace.Team}}
	target.holder, err = s.links.Get(ctx, trace.Name)
	isDamaged := table.DamageIn(err) != nil
	if isDamaged {
		target.refusal, err = err, nil
	}
	if isDamaged || err != nil && !errors.Is(err, table.ErrNotFound) {
		return target, err
	}
	deleted, err := s.links.DeletedAs(ctx, trace.Name)
	if err != nil {
		return erasable{}, err
	}
	i := slices.IndexFunc(deleted, func(kept linkstore.Deleted) bool { return kept.ID == trace.LinkID })
	switch isHeld := target.holder.ID == trace.LinkID; {
	case i >= 0 && (!isHeld || !target.holder.IsListed()):
		target.link, target.deleted = deleted[i].Link, &deleted[i]
	case isHeld:
		target.link = target.holder
	default:
		target.trace = &trace
	}

	hasFields := target.trace == nil && !target.link.IsTombstone()
	isTheirs := target.trace != nil || filter.HasTeam(target.link.Team) && linkstore.HasExternalID(&target.link, filter.ExternalID)
	switch {
	case isTheirs && target.link.Team.ID != trace.Team.ID: // It has been moved, and its new team has a trace of it too.
		return erasable{}, nil
	case !isTheirs:
		target.refusal = problem.New(http.StatusConflict, "external_id_changed",
			"This link has another external id or team now, but its earlier clicks carry the one that you gave. "+
				"To remove them, erase it by its code.")
	case hasFields:
		if isWanted, err := filter.Judge()(ctx, &target.link); !isWanted {
			return erasable{}, err
		}
	case filter.Text != "" || filter.Tags != nil || filter.CreatedBy != "" || filter.Keep != nil: // Nothing is left to judge those by.
		return erasable{}, nil
	}
	return target, nil
}
