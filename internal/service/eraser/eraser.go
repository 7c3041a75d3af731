// Package eraser removes what a link has left in other items once it is erased.
package eraser

import (
	"context"
	"errors"

	"hoplink/internal/account"
	"hoplink/internal/analytics/erasure"
	"hoplink/internal/analytics/stats"
	"hoplink/internal/base/named"
	"hoplink/internal/journal"
	"hoplink/internal/link"
	"hoplink/internal/link/linkstore"
	"hoplink/internal/service/moderation"
	"hoplink/internal/store/due"
	"hoplink/internal/store/table"
)

// Eraser works on both tables.
type Eraser struct {
	Links      table.Table
	Statistics *stats.Store
	Journal    *journal.Journal
}

// Clear removes a link's history, and its destinations from abuse reports and from what waits for webhooks.
func (e Eraser) Clear(ctx context.Context, by account.Caller, linkID string, name link.Name, teams []named.Ref) error {
	for _, team := range teams {
		if err := e.Journal.Forget(ctx, by, team, linkID); err != nil {
			return err
		}
	}
	if err := moderation.Forget(ctx, e.Links, linkID, name); err != nil {
		return err
	}
	links := linkstore.New(e.Links)
	return errors.Join(links.Purge(ctx, linkID), links.ForgetAside(ctx, linkID, name))
}

// Finish removes the clicks of a chore's link. It also does again what Clear does, which may have failed or been overtaken.
func (e Eraser) Finish(ctx context.Context, by account.Caller, chore due.Chore) error {
	teams, err := erasure.RemoveClicks(ctx, e.Links, e.Statistics, chore)
	if err != nil {
		return err
	}
	if err := errors.Join(e.Clear(ctx, by, chore.Erase, link.Name{}, teams), e.Statistics.Purge(ctx, chore.Erase)); err != nil {
		return err
	}
	return erasure.End(ctx, e.Links, chore.Erase, teams)
}
