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

	"hoplink/internal/base/problem"
	"hoplink/internal/store/table"
)

// erasureDelay outlasts any run that has read a conversion before its customer's erasure, and may still write it somewhere.
const erasureDelay = 10 * time.Minute

// Erased is what readers hide until the sweep has removed it.
type Erased struct {
	// Links holds ids, and Ties the numbers of customers' ties.
	Links map[string]bool
	Ties  map[int64]bool
}

// Clean takes an erased customer out of a conversion, and reports false for one of an erased link.
func (e Erased) Clean(c *Conversion) (isKept bool) {
	if e.Ties[c.Tie] {
		c.CustomerID, c.Tie = "", 0
	}
	return !e.Links[c.Click.LinkID]
}

func (e Erased) touches(c Conversion) bool { return e.Ties[c.Tie] || e.Links[c.Click.LinkID] }

func (e Erased) cleanAll(rows []Conversion) (kept []Conversion) {
	for _, c := range rows {
		if e.Clean(&c) {
			kept = append(kept, c)
		}
	}
	return kept
}

// Erased returns a team's erased customers, together with its erased links.
func (s *Store) Erased(ctx context.Context, teamID string, links map[string]bool) (Erased, error) {
	erased := Erased{Links: links, Ties: map[int64]bool{}}
	for entry, err := range table.All(ctx, s.table, ofTeam(erasedPartition, teamID)) {
		if err != nil {
			return erased, fmt.Errorf("read the erased customers of team %s: %w", teamID, err)
		}
		erased.Ties[entry.Count] = true
	}
	return erased, nil
}

// EraseCustomer ends a customer's tie, and hides their id at once.
// The refusals go too, since an event's id can hold a customer's.
func (s *Store) EraseCustomer(ctx context.Context, teamID, customerID string) error {
	err := table.Retry(func() error {
		tie, err := s.Tie(ctx, teamID, customerID)
		if err != nil || !tie.Exists() {
			return err
		}
		return s.endTie(ctx, teamID, tie)
	})
	return problem.Wrap(err, "erase a customer of team %s", teamID)
}

func (s *Store) endTie(ctx context.Context, teamID string, tie *Tie) error {
	sort := teamID + "#" + table.SortTime(s.now()) + "#" + strconv.FormatInt(tie.Number, 36)
	entry := table.NewItem(table.Key{Partition: erasedPartition, Sort: sort}, nil)
	entry.Count = tie.Number
	return s.table.Write(ctx,
		table.Delete(tie.key, tie.version), table.Put(entry, table.AnyVersion), table.Delete(refusalsKey(teamID), table.AnyVersion))
}

// Files removes what is erased from a team's files. It notes in reached how far it has got.
type Files func(ctx context.Context, teamID string, erased Erased, reached map[string]string) error

// pass is how far the removal of some of a team's erased customers has come.
type pass struct {
	// Through is the last of their entries.
	Through string            `json:"through"`
	Reached map[string]string `json:"reached"`
}

var passKind = table.RecordKind[pass]{Name: "progress of erasing customers", Newest: 1, IsDisposable: true}

// RemoveCustomers takes the erased customers out of every team's conversions for good. The erasures of a team share one pass.
func (s *Store) RemoveCustomers(ctx context.Context, files Files) error {
	teams, err := s.teamsIn(ctx, erasedPartition)
	for _, teamID := range teams {
		err = errors.Join(err, problem.Wrap(s.removeCustomers(ctx, teamID, files), "remove the erased customers of team %s", teamID))
	}
	return err
}

func (s *Store) removeCustomers(ctx context.Context, teamID string, files Files) error {
	key := table.Key{Partition: passPartition, Sort: teamID + "#"}
	progress, _, err := passKind.Load(ctx, s.table, key)
	if err != nil {
		return err
	}
	if progress.Through == "" || progress.Reached == nil {
		progress = pass{Through: teamID + "#" + table.SortTime(s.now().Add(-erasureDelay)), Reached: map[string]string{}}
	}
	erased, done := Erased{Ties: map[int64]bool{}}, []table.Write{}
	for entry, err := range table.All(ctx, s.table, table.Query{Partition: erasedPartition, From: key.Sort, To: progress.Through}) {
		if err != nil {
			return err
		}
		erased.Ties[entry.Count], done = true, append(done, table.Delete(entry.Key, table.AnyVersion))
	}
	if len(done) > 0 {
		if err := s.remove(ctx, teamID, erased, progress.Reached, files); err != nil { // The place is saved even when the time is up.
			return errors.Join(err, s.table.Write(context.WithoutCancel(ctx), table.Put(passKind.Encode(key, progress), table.AnyVersion)))
		}
		if err := s.table.Scrub(ctx); err != nil {
			return err
		}
	} else if len(progress.Reached) == 0 {
		return nil
	}
	for some := range slices.Chunk(slices.Insert(done, 0, table.Delete(key, table.AnyVersion)), table.MaxWrites) {
		if err := s.table.Write(ctx, some...); err != nil {
			return err
		}
	}
	return nil
}

// remove goes the way that conversions do, so none can slip past it.
func (s *Store) remove(ctx context.Context, teamID string, erased Erased, reached map[string]string, files Files) error {
	for _, query := range []table.Query{ofTeam(waitingPartition, teamID), {Partition: logPrefix + teamID}} {
		if err := s.rewriteAll(ctx, query, reached, erased.rewrite); err != nil {
			return err
		}
	}
	return files(ctx, teamID, erased, reached)
}

// rewrite gives up a damaged item, since nobody can tell whose conversions it has.
func (e Erased) rewrite(item table.Item) ([]table.Write, error) {
	rows, err := decodeAll(item)
	if table.DamageIn(err) == nil && (err != nil || !slices.ContainsFunc(rows, e.touches)) {
		return nil, err
	}
	if rows = e.cleanAll(rows); rows == nil && !strings.HasPrefix(item.Partition, logPrefix) {
		return []table.Write{table.Delete(item.Key, item.Version)}, nil
	}
	return []table.Write{table.Put(rewritten(item, rows), item.Version)}, nil
}

// RemoveLinks takes the conversions, receipts and ties of some erased links out of a team's. It notes in reached how far it has got.
// The pages go last, since they tell whether there is anything to do.
func (s *Store) RemoveLinks(ctx context.Context, teamID string, linkIDs map[string]bool, reached map[string]string, files Files) error {
	erased, pages := Erased{Links: linkIDs}, table.Query{Partition: pagesPrefix + teamID, Limit: 60}
	if hasAny, err := s.hasAny(ctx, erased, ofTeam(waitingPartition, teamID), pages); err != nil || !hasAny {
		return problem.Wrap(err, "look for the conversions of erased links")
	}
	steps := []func() error{
		func() error {
			return s.rewriteAll(ctx, table.Query{Partition: tiesPrefix + teamID}, reached, erased.rewriteTie)
		},
		func() error {
			return s.rewriteAll(ctx, table.Query{Partition: receiptsPrefix + teamID}, reached, erased.rewriteReceipt)
		},
		func() error { return s.remove(ctx, teamID, erased, reached, files) },
		func() error { return s.rewriteAll(ctx, pages, reached, erased.rewrite) },
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) hasAny(ctx context.Context, erased Erased, queries ...table.Query) (hasAny bool, err error) {
	for _, query := range queries {
		for item, err := range table.All(ctx, s.table, query) {
			if err != nil {
				return false, err
			}
			if err := decode(item, func(c *Conversion) { hasAny = hasAny || erased.Links[c.Click.LinkID] }); err != nil || hasAny {
				return true, nil
			}
		}
	}
	return false, nil
}

// rewriteTie leaves a tie with no click if other links have the customer's id, which must still be found to be erased.
func (e Erased) rewriteTie(item table.Item) ([]table.Write, error) {
	tie, err := decodeTie(item)
	switch {
	case err != nil || tie.Damage == nil && (tie.Click == nil || !e.Links[tie.Click.LinkID]):
		return nil, err
	case !tie.hasOtherLinks:
		return []table.Write{table.Delete(item.Key, item.Version)}, nil
	}
	tie.Click = nil
	return []table.Write{tie.put()}, nil
}

func (e Erased) rewriteReceipt(item table.Item) ([]table.Write, error) {
	if receipt, _ := receiptKind.Decode(item); !e.Links[receipt.LinkID] { // A damaged one must go on keeping its event from counting twice.
		return nil, nil
	}
	return []table.Write{table.Delete(item.Key, item.Version)}, nil
}

// rewriteAll makes the writes that change returns for each item of a query. It notes in reached how far it has got, and goes on from there.
func (s *Store) rewriteAll(
	ctx context.Context, query table.Query, reached map[string]string, change func(table.Item) ([]table.Write, error),
) error {
	query.After, query.Limit = reached[query.Partition], cmp.Or(query.Limit, 200)
	return problem.Wrap(table.Retry(func() error {
		for item, err := range table.All(ctx, s.table, query) {
			if err != nil {
				return err
			}
			writes, err := change(item)
			if err == nil && writes != nil {
				err = s.table.Write(ctx, writes...)
			}
			if err != nil {
				return err
			}
			query.After, reached[query.Partition] = item.Sort, item.Sort
		}
		return nil
	}), "rewrite %s", query.Partition)
}
