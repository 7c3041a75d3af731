// Package rollup sums each team's click log up by UTC day and by month, in summaries that outlive the log.
//
// A team's head names its summaries, and holds the position on each shard up to which they have the log's clicks.
// A summary is never changed. Its successor is written beside it, and one write of the head switches to that.
// A reader adds the log's tail to the summaries, so it misses no click, however late that comes.
package rollup

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"hoplink/internal/analytics/archive"
	"hoplink/internal/analytics/clicklog"
	"hoplink/internal/analytics/packed"
	"hoplink/internal/analytics/tally"
	"hoplink/internal/base/problem"
	"hoplink/internal/store/table"
)

var headKind = table.Kind{Name: "head of summaries", Newest: 1}

// Store is the summaries of all teams, in the statistics table.
type Store struct {
	table   table.Table
	log     *clicklog.Log
	archive *archive.Archive
	now     func() time.Time
}

// New returns the summaries of a log, which has its single clicks in an archive too.
func New(statistics table.Table, log *clicklog.Log, clicks *archive.Archive, now func() time.Time) *Store {
	return &Store{table: statistics, log: log, archive: clicks, now: now}
}

// period is the day or the month that a summary is of.
type period struct {
	first   tally.Date
	isMonth bool
}

func monthOf(date tally.Date) period {
	return period{first: date - tally.Date(date.Start().Day()-1), isMonth: true}
}

func (p period) last() tally.Date {
	if p.isMonth {
		return tally.DateOf(p.first.Start().AddDate(0, 1, -1))
	}
	return p.first
}

// stored says where a summary is.
type stored struct {
	period
	generation int64
	// parts is the number of items that its figures take.
	parts int
}

type head struct {
	teamID, version string
	// generation rises with each attempt to write summaries, so that no two attempts share a key.
	generation int64
	// caughtUp is when a fold last reached the end of the log.
	caughtUp  time.Time
	through   clicklog.Positions
	summaries map[period]stored
	// garbage lists summaries that are not in use, and may be in the table.
	garbage []stored
}

func newHead(teamID string) *head {
	return &head{teamID: teamID, through: clicklog.Positions{}, summaries: map[period]stored{}}
}

// Partition starts the key of every item.
const Partition = "summaries#"

func partition(teamID string) string { return Partition + teamID }

func headKey(teamID string) table.Key { return table.Key{Partition: partition(teamID), Sort: "head"} }

func (s *Store) loadHead(ctx context.Context, teamID string) (*head, error) {
	h := newHead(teamID)
	item, err := s.table.Get(ctx, headKey(teamID), table.Consistent)
	if errors.Is(err, table.ErrNotFound) {
		return h, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read the head of the summaries of team %s: %w", teamID, err)
	}

	h.version = item.Version
	if err = h.decode(item); table.DamageIn(err) != nil {
		return s.rebuildHead(ctx, teamID, item.Version)
	}
	return h, err
}

func (h *head) decode(item table.Item) error {
	reader := packed.NewReader(item.Data)
	h.generation = reader.Count()
	h.caughtUp = time.Unix(reader.Change(), 0)
	h.through = clicklog.ReadPositions(reader)
	for _, summary := range readList(reader) {
		h.summaries[summary.period] = summary
	}
	h.garbage = readList(reader)
	return headKind.DecodeError(item, reader.Err())
}

// saveHead fails with table.ErrConflict if another fold has written the head since it was read.
func (s *Store) saveHead(ctx context.Context, h *head) error {
	data := packed.AppendCount(nil, h.generation)
	data = packed.AppendChange(data, h.caughtUp.Unix())
	data = h.through.Append(data)
	data = appendList(data, slices.Collect(maps.Values(h.summaries)))
	data = appendList(data, h.garbage)

	item := table.NewItem(headKey(h.teamID), data)
	if err := s.table.Write(ctx, table.Put(item, h.version)); err != nil {
		return fmt.Errorf("write the head of the summaries of team %s: %w", h.teamID, err)
	}
	h.version = item.Version
	return nil
}

func appendList(data []byte, summaries []stored) []byte {
	data = packed.AppendCount(data, len(summaries))
	for _, summary := range summaries {
		data = packed.AppendCount(data, int64(summary.first))
		data = packed.AppendFlag(data, summary.isMonth)
		data = packed.AppendCount(data, summary.generation)
		data = packed.AppendCount(data, summary.parts)
	}
	return data
}

func readList(reader *packed.Reader) (summaries []stored) {
	for range reader.Length() {
		of := period{first: tally.Date(reader.Count()), isMonth: reader.Flag()}
		summaries = append(summaries, stored{period: of, generation: reader.Count(), parts: int(reader.Count())})
	}
	return summaries
}

// covering returns the fewest summaries that hold the days from first to last.
func (h *head) covering(first, last tally.Date) (summaries []stored) {
	for date := first; date <= last; date++ {
		month, hasMonth := h.summaries[period{first: date, isMonth: true}]
		if hasMonth && month.last() <= last {
			summaries = append(summaries, month)
			date = month.last()
		} else if day, hasDay := h.summaries[period{first: date}]; hasDay {
			summaries = append(summaries, day)
		}
	}
	return summaries
}

// Purge removes a team's summaries.
func (s *Store) Purge(ctx context.Context, teamID string) error {
	return problem.Wrap(table.DeleteAll(ctx, s.table, partition(teamID)), "purge the summaries of team %s", teamID)
}
