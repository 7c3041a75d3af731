// Package erasure takes an erased link's clicks out of its teams' statistics.
//
// Its clicks are in logs and summaries, and more may be on their way. So each team that has had the link gets an entry,
// by which readers hide those clicks until the sweep has removed them.
package erasure

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"hoplink/internal/analytics/stats"
	"hoplink/internal/base/named"
	"hoplink/internal/store/due"
	"hoplink/internal/store/table"
)

// Partition starts the key of every entry.
const Partition = "erased#"

type hiddenLink struct {
	LinkID string    `json:"link"`
	Team   named.Ref `json:"team"`
	// Scrubbed is how far the sweep has got in the team's log, which can take it several runs.
	Scrubbed map[string]string `json:"scrubbed,omitempty"`
}

var hiddenKind = table.RecordKind[hiddenLink]{Name: "entry of an erased link", Newest: 1, IsDisposable: true}

// Inspector is for hop admin check. An entry's key says all that matters, so a damaged one is written again.
func Inspector() table.Inspector {
	inspector := hiddenKind.Under(Partition)
	inspector.Replace = func(ctx context.Context, t table.Table, damaged table.Item) error {
		return t.Write(ctx, hiddenLink{LinkID: damaged.Sort, Team: named.Ref{ID: strings.TrimPrefix(damaged.Partition, Partition)}}.put())
	}
	return inspector
}

func hiddenKey(teamID, linkID string) table.Key {
	return table.Key{Partition: Partition + teamID, Sort: linkID}
}

func (m hiddenLink) put() table.Write {
	return table.Put(hiddenKind.Encode(hiddenKey(m.Team.ID, m.LinkID), m), table.AnyVersion)
}

// Hidden returns the ids of the erased links whose clicks a team's log and summaries may still have.
func Hidden(ctx context.Context, links table.Table, teamID string) (map[string]bool, error) {
	hidden := map[string]bool{}
	for item, err := range table.All(ctx, links, table.Query{Partition: Partition + teamID}) {
		if err != nil {
			return nil, fmt.Errorf("read the entries of erased links: %w", err)
		}
		hidden[item.Sort] = true
	}
	return hidden, nil
}

// Begin returns the writes that go with erasing a link. The sweep finishes the work at a time when no click can be on its way.
func Begin(linkID string, teams []named.Ref, finishAt time.Time) (writes []table.Write) {
	chore := due.Chore{Erase: linkID}
	for _, team := range teams {
		writes = append(writes, hiddenLink{LinkID: linkID, Team: team}.put())
		chore.Teams = append(chore.Teams, team.ID)
	}
	return append(writes, due.Erasures.Add(chore, finishAt))
}

// RemoveClicks takes the clicks of a chore's link out of its teams' logs and summaries, and returns the teams that have its entry.
func RemoveClicks(ctx context.Context, links table.Table, statistics *stats.Store, chore due.Chore) (teams []named.Ref, err error) {
	for _, teamID := range chore.Teams {
		found, version, err := hiddenKind.Load(ctx, links, hiddenKey(teamID, chore.Erase))
		if err != nil {
			return nil, err
		}
		if version == table.Absent {
			continue
		}
		found.LinkID, found.Team.ID = chore.Erase, teamID // A damaged entry has lost them.
		if err := removeFromTeam(ctx, links, statistics, found); err != nil {
			return nil, err
		}
		teams = append(teams, found.Team)
	}
	return teams, nil
}

// End removes a link's entries, once there is nothing left for them to hide.
func End(ctx context.Context, links table.Table, linkID string, teams []named.Ref) error {
	for _, team := range teams {
		if err := links.Write(ctx, table.Delete(hiddenKey(team.ID, linkID), table.AnyVersion)); err != nil {
			return fmt.Errorf("remove the entry of erased link %s: %w", linkID, err)
		}
	}
	return nil
}

// removeFromTeam takes the clicks of the team's other erased links too, so that its log and its summaries always lack the same.
func removeFromTeam(ctx context.Context, links table.Table, statistics *stats.Store, of hiddenLink) error {
	hidden, err := Hidden(ctx, links, of.Team.ID)
	if err != nil {
		return err
	}
	if of.Scrubbed == nil {
		of.Scrubbed = map[string]string{}
	}
	err = statistics.Erase(ctx, of.Team.ID, hidden, of.Scrubbed)
	if err != nil { // The position is saved even when the time is up.
		err = errors.Join(err, links.Write(context.WithoutCancel(ctx), of.put()))
	}
	return err
}
