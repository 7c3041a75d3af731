// Package erasure removes what a link has left in other items once it is erased.
//
// Its clicks are in logs and summaries, and more may be on their way. So each team that has had the link gets a mark,
// by which readers hide those clicks until the sweep has removed them.
package erasure

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"hoplink/internal/abuse/moderation"
	"hoplink/internal/account"
	"hoplink/internal/analytics/stats"
	"hoplink/internal/link"
	"hoplink/internal/link/journal"
	"hoplink/internal/link/linkstore"
	"hoplink/internal/store/due"
	"hoplink/internal/store/table"
)

// Partition starts the key of every mark.
const Partition = "erased#"

type mark struct {
	LinkID string   `json:"link"`
	Team   link.Ref `json:"team"`
	// Scrubbed is how far the sweep has got in the team's log, which can take it several runs.
	Scrubbed map[string]string `json:"scrubbed,omitempty"`
}

var markKind = table.RecordKind[mark]{Name: "mark of an erased link", Newest: 1, IsDisposable: true}

// Inspector is for hop admin check. A mark's key says all that matters, so a damaged one is written again.
func Inspector() table.Inspector {
	inspector := markKind.Under(Partition)
	inspector.Replace = func(ctx context.Context, t table.Table, damaged table.Item) error {
		return t.Write(ctx, mark{LinkID: damaged.Sort, Team: link.Ref{ID: strings.TrimPrefix(damaged.Partition, Partition)}}.put())
	}
	return inspector
}

func markKey(teamID, linkID string) table.Key {
	return table.Key{Partition: Partition + teamID, Sort: linkID}
}

func (m mark) put() table.Write {
	return table.Put(markKind.Encode(markKey(m.Team.ID, m.LinkID), m), table.AnyVersion)
}

// Hidden returns the ids of the erased links whose clicks a team's log and summaries may still have.
func Hidden(ctx context.Context, links table.Table, teamID string) (map[string]bool, error) {
	hidden := map[string]bool{}
	for item, err := range table.All(ctx, links, table.Query{Partition: Partition + teamID}) {
		if err != nil {
			return nil, fmt.Errorf("read the marks of erased links: %w", err)
		}
		hidden[item.Sort] = true
	}
	return hidden, nil
}

// Begin returns the writes that go with erasing a link. The sweep finishes the work at a time when no click can be on its way.
func Begin(linkID string, teams []link.Ref, finishAt time.Time) (writes []table.Write) {
	chore := due.Chore{Erase: linkID}
	for _, team := range teams {
		writes = append(writes, mark{LinkID: linkID, Team: team}.put())
		chore.Teams = append(chore.Teams, team.ID)
	}
	return append(writes, due.Erasures.Add(chore, finishAt))
}

// Eraser works on both tables.
type Eraser struct {
	Links      table.Table
	Statistics *stats.Store
	Journal    *journal.Journal
}

// Clear removes a link's history, and its destinations from abuse reports and from what waits for webhooks.
func (e Eraser) Clear(ctx context.Context, by account.Caller, linkID string, name link.Name, teams []link.Ref) error {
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
	var teams []link.Ref
	for _, teamID := range chore.Teams {
		found, version, err := markKind.Load(ctx, e.Links, markKey(teamID, chore.Erase))
		if err != nil {
			return err
		}
		if version == table.Absent {
			continue
		}
		found.LinkID, found.Team.ID = chore.Erase, teamID // A damaged mark has lost them.
		if err := e.removeClicks(ctx, found); err != nil {
			return err
		}
		teams = append(teams, found.Team)
	}
	if err := errors.Join(e.Clear(ctx, by, chore.Erase, link.Name{}, teams), e.Statistics.Purge(ctx, chore.Erase)); err != nil {
		return err
	}
	for _, team := range teams {
		if err := e.Links.Write(ctx, table.Delete(markKey(team.ID, chore.Erase), table.AnyVersion)); err != nil {
			return fmt.Errorf("remove the mark of erased link %s: %w", chore.Erase, err)
		}
	}
	return nil
}

// removeClicks takes those of the team's other erased links too, so that its log and its summaries always lack the same.
func (e Eraser) removeClicks(ctx context.Context, of mark) error {
	hidden, err := Hidden(ctx, e.Links, of.Team.ID)
	if err != nil {
		return err
	}
	if of.Scrubbed == nil {
		of.Scrubbed = map[string]string{}
	}
	err = e.Statistics.Erase(ctx, of.Team.ID, hidden, of.Scrubbed)
	if err != nil { // The position is saved even when the time is up.
		err = errors.Join(err, e.Links.Write(context.WithoutCancel(ctx), of.put()))
	}
	return err
}
