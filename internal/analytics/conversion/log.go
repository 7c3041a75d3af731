package conversion

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"hoplink/internal/store/table"
)

// An item of a log is under the number of its last conversion and the time of its writing. Its Count is the number of its first.
// An erasure changes none of these.

func countKey(teamID string) table.Key {
	return table.Key{Partition: countsPartition, Sort: teamID + "#"}
}

func spellNumber(number int64) string { return fmt.Sprintf("%016d", number) }

func parseLogKey(item table.Item) (last int64, logged time.Time) {
	number, at, _ := strings.Cut(item.Sort, "#")
	last, _ = strconv.ParseInt(number, 10, 64) // They are digits.
	return last, table.ParseSortTime(at)
}

func (s *Store) logItem(teamID string, rows []Conversion) table.Item {
	sort := spellNumber(rows[len(rows)-1].Number) + "#" + table.SortTime(s.now())
	item := rowsKind.NewItem(table.Key{Partition: logPrefix + teamID, Sort: sort}, encode(rows))
	item.Count, item.Expires = rows[0].Number, s.now().AddDate(0, 0, s.clicks.Days())
	return item
}

// hasLapsed goes by the shorter of today's setting and that which the item was written under.
func (s *Store) hasLapsed(item table.Item) bool {
	_, logged := parseLogKey(item)
	return !item.Expires.After(s.now()) || !logged.After(s.clicks.Horizon())
}

// shortenLog removes what was logged under a longer setting, and has lapsed. It leaves the rest to the table's time to live.
func (s *Store) shortenLog(ctx context.Context, teamID string) error {
	for item, err := range table.All(ctx, s.table, table.Query{Partition: logPrefix + teamID, Limit: 10}) {
		if err != nil || !s.hasLapsed(item) {
			return err
		}
		if item.Expires.After(s.now()) {
			if err := s.table.Write(ctx, table.Delete(item.Key, table.AnyVersion)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Store) count(ctx context.Context, teamID string) (count int64, version string, err error) {
	item, err := s.table.Get(ctx, countKey(teamID), table.Consistent)
	if err != nil && !errors.Is(err, table.ErrNotFound) {
		return 0, "", fmt.Errorf("read how many conversions team %s has: %w", teamID, err)
	}
	return item.Count, item.Version, nil
}

// Count returns the number of a team's latest conversion.
func (s *Store) Count(ctx context.Context, teamID string) (int64, error) {
	count, _, err := s.count(ctx, teamID)
	return count, err
}

// Counts returns Count for each team that has conversions, by its id.
func (s *Store) Counts(ctx context.Context) (map[string]int64, error) {
	counts := map[string]int64{}
	for item, err := range table.All(ctx, s.table, table.Query{Partition: countsPartition}) {
		if err != nil {
			return nil, fmt.Errorf("list the teams that have conversions: %w", err)
		}
		counts[strings.TrimSuffix(item.Sort, "#")] = item.Count
	}
	return counts, nil
}

// Poll asks for the conversions of a team whose numbers follow one.
type Poll struct {
	TeamID string
	// Until, unless it is zero, is the last number that is wanted.
	After, Until int64
	Limit        int
	// MaxBytes, unless it is zero, ends the page once it has so much text.
	MaxBytes int
	// ErasedLinks holds the ids of the links whose conversions are left out.
	ErasedLinks map[string]bool
}

// Page is the answer to a Poll.
type Page struct {
	Conversions []Conversion
	// Next is the last number that has been read.
	Next    int64
	HasMore bool
	// Oldest is when the first of the conversions was logged.
	Oldest time.Time
	// Count is that of the team. It is less than the poll's After if a restore has taken the log back.
	Count int64
	// Missed, unless it is zero, is the last number that was passed over because it has left the log.
	Missed int64
}

// Poll returns the next conversions. Following Next gives each once.
func (s *Store) Poll(ctx context.Context, poll Poll) (Page, error) {
	count, err := s.Count(ctx, poll.TeamID)
	page := Page{Next: min(poll.After, count), Count: count}
	if err != nil || poll.After >= count {
		return page, err
	}
	erased, err := s.Erased(ctx, poll.TeamID, poll.ErasedLinks)
	if err != nil {
		return page, err
	}
	bytes := 0
	query := table.Query{Partition: logPrefix + poll.TeamID, From: spellNumber(poll.After + 1), Limit: min(poll.Limit, 100)}
	for item, err := range table.All(ctx, s.table, query) {
		if err != nil {
			return page, fmt.Errorf("read the conversions of team %s: %w", poll.TeamID, err)
		}
		rows, err := decodeAll(item)
		if err := table.UnlessDamaged(ctx, err); err != nil {
			return page, err
		}
		last, logged := parseLogKey(item)
		if s.hasLapsed(item) {
			page.Missed, rows = last, nil
		} else if item.Count > page.Next+1 {
			page.Missed = item.Count - 1
		}
		for _, c := range rows {
			if poll.Until > 0 && c.Number > poll.Until {
				break
			}
			if c.Number <= page.Next || !erased.Clean(&c) {
				continue
			}
			if page.HasMore = len(page.Conversions) == poll.Limit || poll.MaxBytes > 0 && bytes > poll.MaxBytes; page.HasMore {
				return page, nil
			}
			page.Conversions, page.Next, page.Oldest = append(page.Conversions, c), c.Number, cmp.Or(page.Oldest, logged)
			for _, text := range c.texts() {
				bytes += len(*text)
			}
		}
		if page.Next = last; poll.Until > 0 && page.Next >= poll.Until {
			page.Next = poll.Until
			break
		}
	}
	return page, nil
}

// Latest returns a team's last so many conversions, newest first, with those that wait.
func (s *Store) Latest(ctx context.Context, teamID string, most int, erasedLinks map[string]bool) ([]Conversion, error) {
	query := ofTeam(waitingPartition, teamID)
	query.Descending, query.Limit = true, most
	latest, err := s.waitingOf(ctx, query)
	count, countErr := s.Count(ctx, teamID)
	if err := errors.Join(err, countErr); err != nil {
		return nil, err
	}
	page, err := s.Poll(ctx, Poll{TeamID: teamID, After: max(count-int64(most), 0), Limit: 2 * most, ErasedLinks: erasedLinks})
	erased, erasedErr := s.Erased(ctx, teamID, erasedLinks)
	slices.Reverse(page.Conversions)
	latest = slices.DeleteFunc(erased.cleanAll(latest), func(waits Conversion) bool {
		return slices.ContainsFunc(page.Conversions, func(settled Conversion) bool { return settled.serial == waits.serial })
	})
	latest = append(latest, page.Conversions...)
	slices.SortStableFunc(latest, func(a, b Conversion) int { return b.At.Compare(a.At) })
	return latest[:min(len(latest), most)], errors.Join(err, erasedErr)
}
