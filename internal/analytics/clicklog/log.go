// Package clicklog keeps each click for some days, in a log for each team and shard of the stream.
//
// An item holds consecutive clicks, and its key is the position of the last one. A log's items are written in order,
// so whatever precedes an item is in the log too. A batch that is cut differently on its second delivery leaves items
// that overlap. A reader therefore asks for the items past its position, and drops the clicks in them that are not past it.
//
// A log has two tiers, which both keep those rules. The aggregator writes the fresh one, often an item for each click.
// The sweep copies that into the large items of the packed one. A reader goes through the packed tier, and then on in the fresh.
package clicklog

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"hoplink/internal/analytics/tally"
	"hoplink/internal/base/problem"
	"hoplink/internal/base/settings"
	"hoplink/internal/store/stream"
	"hoplink/internal/store/table"
)

// TeamsPartition lists the teams that have a log.
const TeamsPartition = "logged-teams"

const (
	itemsPrefix  = "log#"
	shardsPrefix = "shards#"
)

// Partitions holds the starts of the keys that Poll and Find read.
var Partitions = []string{itemsPrefix, shardsPrefix, tokensPrefix}

// Log is the logs of all teams, in the statistics table.
type Log struct {
	table table.Table
	days  int
	now   func() time.Time
}

// New returns the logs that keep a click for so many days. With 0, they take none and show none.
func New(statistics table.Table, days int, now func() time.Time) *Log {
	return &Log{table: statistics, days: days, now: now}
}

// Entry is a click in the log.
type Entry struct {
	*tally.Click
	Position stream.Position
}

// Positions holds a position for each shard.
type Positions map[string]stream.Position

// ErrOff refuses what needs the log.
var ErrOff = problem.New(http.StatusConflict, "click_log_off",
	`This needs the click log, which is off. Ask whoever runs Hop to set "clickLogDays".`)

// IsOn reports whether clicks are kept.
func (l *Log) IsOn() bool { return l.days > 0 }

// Days returns for how long a click is kept.
func (l *Log) Days() int { return l.days }

// Horizon returns the time before which clicks have left the log.
func (l *Log) Horizon() time.Time { return l.now().Add(-l.lifetime()) }

// Today returns the UTC day.
func (l *Log) Today() tally.Date { return tally.DateOf(l.now()) }

func (l *Log) retentionFromNow() retention { return retention{logged: l.now(), days: l.days} }

func (l *Log) isOver(t retention) bool { return !t.end(l.days).After(l.now()) }

func (l *Log) lifetime() time.Duration { return time.Duration(l.days) * settings.Day }

// tier is the end of the key of a partition.
type tier string

const (
	packedTier tier = "#packed"
	freshTier  tier = "#fresh"
)

// tiers is in the order in which they are read.
var tiers = []tier{packedTier, freshTier}

// freshDays is how long the sweep has to copy a click.
const freshDays = 14

func partition(teamID, shard string, in tier) string {
	return itemsPrefix + teamID + "#" + shard + string(in)
}

// put adds an item to a log. One that is there already ends in the same click, and does as well.
func (l *Log) put(ctx context.Context, item table.Item) error {
	err := l.table.Write(ctx, table.Put(item, table.Absent))
	if err != nil && !errors.Is(err, table.ErrConflict) {
		return fmt.Errorf("append to %s: %w", item.Partition, err)
	}
	return nil
}

func shardsPartition(teamID string) string { return shardsPrefix + teamID }

// sortKey spells a position so that text order is stream order: of two sequence numbers, the longer is the later.
func sortKey(p stream.Position) string {
	return fmt.Sprintf("%03d%s#%06d", len(p.Sequence), p.Sequence, p.Index)
}

// positionOf is the way back from sortKey.
func positionOf(sortKey string) stream.Position {
	sequence, index, _ := strings.Cut(sortKey[min(3, len(sortKey)):], "#")
	n, _ := strconv.Atoi(index) // They are digits.
	return stream.Position{Sequence: stream.Sequence(sequence), Index: n}
}

// Inspectors are for hop admin check.
func Inspectors() []table.Inspector {
	items := table.Inspector{Prefix: itemsPrefix, Decode: func(_ context.Context, _ table.Table, item table.Item) error {
		return new(Chunk).decode(item, stream.Position{})
	}}
	return []table.Inspector{items, tokensInspector(), coverageKind.Under(coverageKey.Partition), restoreKind.Under(restoreKey.Partition)}
}

// Teams returns the ids of the teams that have a log, or had one lately.
func (l *Log) Teams(ctx context.Context) ([]string, error) { return l.list(ctx, TeamsPartition) }

// Shards returns the shards on which a team has a log, in order.
func (l *Log) Shards(ctx context.Context, teamID string) ([]string, error) {
	return l.list(ctx, shardsPartition(teamID))
}

func (l *Log) list(ctx context.Context, partition string) (names []string, err error) {
	for item, err := range table.All(ctx, l.table, table.Query{Partition: partition}) {
		if err != nil {
			return nil, fmt.Errorf("list %s: %w", partition, err)
		}
		names = append(names, item.Sort)
	}
	return names, nil
}

// Purge removes a team's log.
func (l *Log) Purge(ctx context.Context, teamID string) error {
	shards, err := l.Shards(ctx, teamID)
	if err != nil {
		return err
	}
	for _, shard := range shards {
		for _, in := range tiers {
			if err := table.DeleteAll(ctx, l.table, partition(teamID, shard, in)); err != nil {
				return fmt.Errorf("purge the log of team %s: %w", teamID, err)
			}
		}
	}
	if err := table.DeleteAll(ctx, l.table, shardsPartition(teamID)); err != nil {
		return fmt.Errorf("purge the shards of team %s: %w", teamID, err)
	}
	return l.table.Write(ctx, table.Delete(table.Key{Partition: TeamsPartition, Sort: teamID}, table.AnyVersion))
}
