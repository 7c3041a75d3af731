package conversion

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"hoplink/internal/analytics/click"
	"hoplink/internal/analytics/tally"
	"hoplink/internal/base/problem"
	"hoplink/internal/store/table"
)

const (
	// A click that has not come after patience is lost. It gets lastChance from when that is first seen,
	// so that a server which was stopped can count what waits in its stream.
	patience, lastChance = 3 * click.MaxWait, 5 * time.Minute
	// perTurn is how many of a team's conversions are looked at before the next team's.
	perTurn = 500
	// perWrite keeps an item of the log within the table's limit, and with the pages of their days a transaction.
	perWrite = 48
)

// waiting is a conversion and its item.
type waiting struct {
	Conversion
	item table.Item
}

// Settle moves the conversions whose clicks are known, or lost, into their teams' logs and pages. It goes on past a team that fails.
func (s *Store) Settle(ctx context.Context) error {
	if !s.settling.TryLock() {
		return nil
	}
	defer s.settling.Unlock()
	teams, err := s.teamsIn(ctx, waitingPartition)
	errs := []error{err}
	reached := map[string]string{}
	for len(teams) > 0 && ctx.Err() == nil {
		teams = slices.DeleteFunc(teams, func(teamID string) (isDone bool) {
			query := ofTeam(waitingPartition, teamID)
			query.After, query.Limit = reached[teamID], perTurn
			items, err := s.table.Query(ctx, query)
			if err == nil {
				err = s.settle(ctx, teamID, items)
			}
			if !errors.Is(err, table.ErrConflict) { // Another run is at work on the team, or an erasure.
				errs = append(errs, problem.Wrap(err, "settle the conversions of team %s", teamID))
			}
			if isDone = err != nil || len(items) < perTurn; !isDone {
				reached[teamID] = items[len(items)-1].Sort
			}
			return isDone
		})
	}
	return errors.Join(errs...)
}

// teamsIn returns the teams that have items in a shared partition. It reads one of each.
func (s *Store) teamsIn(ctx context.Context, partition string) (teams []string, err error) {
	for query := (table.Query{Partition: partition, Limit: 1}); ; {
		items, err := s.table.Query(ctx, query)
		if err != nil || len(items) == 0 {
			return teams, problem.Wrap(err, "list the teams in %s", partition)
		}
		teamID, _, _ := strings.Cut(items[0].Sort, "#")
		teams, query.From = append(teams, teamID), teamID+"#~"
	}
}

func (s *Store) settle(ctx context.Context, teamID string, items []table.Item) error {
	var ready []waiting
	for _, item := range items {
		rows, err := decodeAll(item)
		if err := table.UnlessDamaged(ctx, err); err != nil {
			return err
		}
		for _, c := range rows {
			next := waiting{c, item}
			if isReady, err := s.prepare(ctx, teamID, &next); err != nil {
				return err
			} else if isReady {
				ready = append(ready, next)
			}
		}
	}
	for some := range slices.Chunk(ready, perWrite) {
		if err := s.append(ctx, teamID, some); err != nil {
			return err
		}
	}
	return nil
}

// prepare looks for a conversion's click. The item's Count is when its last chance ends.
func (s *Store) prepare(ctx context.Context, teamID string, next *waiting) (isReady bool, err error) {
	if next.Click.ID != "" {
		return true, nil
	}
	now := s.now()
	switch err := s.Match(ctx, teamID, &next.Click); {
	case err != nil:
		return false, err
	case next.Click.ID != "" && next.CustomerID != "":
		return true, s.completeTie(ctx, teamID, &next.Conversion)
	case next.Click.ID != "":
		return true, nil
	case now.Sub(next.Click.At) < patience:
		return false, nil
	case next.item.Count != 0:
		return now.Unix() >= next.item.Count, nil
	}
	item := rewritten(next.item, []Conversion{next.Conversion})
	item.Count = now.Add(lastChance).Unix()
	return false, s.table.Write(ctx, table.Put(item, next.item.Version))
}

// append is the one transaction that settles conversions. The team's count makes any other conflict with it.
func (s *Store) append(ctx context.Context, teamID string, some []waiting) error {
	count, version, err := s.count(ctx, teamID)
	if err != nil {
		return err
	}
	var writes []table.Write
	rows, byDate := make([]Conversion, len(some)), map[tally.Date][]Conversion{}
	for i, next := range some {
		rows[i] = next.Conversion
		rows[i].Number = count + int64(i) + 1
		byDate[tally.DateOf(next.At)] = append(byDate[tally.DateOf(next.At)], rows[i])
		writes = append(writes, table.Take(next.item.Key, next.item.Version))
	}
	for _, date := range slices.Sorted(maps.Keys(byDate)) {
		write, err := s.addToPage(ctx, teamID, date, byDate[date])
		if err != nil {
			return fmt.Errorf("add to the page of %s: %w", date, err)
		}
		writes = append(writes, write)
	}
	counted := table.NewItem(countKey(teamID), nil)
	counted.Count = count + int64(len(rows))
	return s.table.Write(ctx, append(writes, table.Put(s.logItem(teamID, rows), table.Absent), table.Put(counted, version))...)
}

// waitingOf returns a team's conversions that have not been settled, but no more than a limit.
func (s *Store) waitingOf(ctx context.Context, query table.Query) (all []Conversion, err error) {
	items, err := s.table.Query(ctx, query)
	if err != nil {
		return nil, fmt.Errorf("read the conversions that wait: %w", err)
	}
	for _, item := range items {
		rows, err := decodeAll(item)
		if err := table.UnlessDamaged(ctx, err); err != nil {
			return nil, err
		}
		all = append(all, rows...)
	}
	return all, nil
}
