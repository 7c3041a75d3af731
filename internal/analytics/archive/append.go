package archive

import (
	"context"
	"maps"
	"slices"

	"hoplink/internal/analytics/clicklog"
	"hoplink/internal/link"
	"hoplink/internal/store/object"
	"hoplink/internal/store/table"
)

const (
	// monthsAtOnce and itemsPerStep bound the memory and the time of a step.
	monthsAtOnce = 4
	itemsPerStep = 100_000
)

// step is one round of appending. It ends when a part is full.
type step struct {
	*Team
	hidden  map[string]bool
	through clicklog.Positions
	drafts  map[month]*draft
	// latest is the month of the last click, which the next one most likely shares.
	latest *shelf
	items  int
	isFull bool
}

// Append takes one step towards some positions of the log, and reports whether there is more to do.
// It leaves out the clicks of the hidden links, and those that are too old.
func (t *Team) Append(ctx context.Context, until clicklog.Positions, hidden map[string]bool) (hasMore bool, err error) {
	s := &step{Team: t, hidden: hidden, through: maps.Clone(t.Through), drafts: map[month]*draft{}}
	for _, shard := range slices.Sorted(maps.Keys(until)) {
		if s.isFull || s.through.Reaches(shard, until[shard]) {
			continue
		}
		if err := s.readShard(ctx, shard, until); err != nil {
			return false, err
		}
	}
	if maps.Equal(s.through, t.Through) {
		return false, nil
	}
	for _, of := range slices.Sorted(maps.Keys(s.drafts)) {
		d := s.drafts[of]
		d.isSealed = d.rows >= t.archive.partRows
		if err := t.archive.store(ctx, d); err != nil {
			return false, err
		}
		delete(t.shelves, of)
		t.witness, t.witnessReached = of, d.reached
	}
	t.Through = s.through // Only now does every month have these clicks.
	return s.isFull, t.saveFloor(ctx)
}

func (s *step) readShard(ctx context.Context, shard string, until clicklog.Positions) error {
	horizon, last := s.archive.horizon(), until[shard]
	reached := s.through[shard]
	defer func() { s.through[shard] = reached }()
	for chunk, err := range s.archive.log.Read(ctx, s.id, shard, reached) {
		if err != nil {
			return err
		}
		for _, entry := range chunk.Entries {
			if s.isFull {
				return nil
			}
			if entry.Position.After(last) {
				reached = last
				return nil
			}
			if !entry.At.Before(horizon) && !s.hidden[entry.LinkID] {
				if err := s.add(ctx, shard, entry); err != nil {
					return err
				}
			}
			reached = entry.Position
		}
		if s.items++; s.items == itemsPerStep {
			s.isFull = true
			return nil
		}
	}
	reached = last
	return nil
}

func (s *step) add(ctx context.Context, shard string, entry clicklog.Entry) (err error) {
	if s.latest == nil || !s.latest.span.Has(entry.At) {
		if s.latest, err = s.shelf(ctx, monthOf(entry.At)); err != nil {
			return err
		}
	}
	if s.latest.reached().Reaches(shard, entry.Position) {
		return nil
	}
	d := s.drafts[s.latest.month]
	if d == nil {
		if d, err = s.continueMonth(ctx, s.latest); err != nil {
			return err
		}
		s.drafts[s.latest.month] = d
	}
	d.addClick(s.id, shard, entry, s.archive.domains)
	s.isFull = d.rows >= s.archive.partRows || len(s.drafts) == monthsAtOnce
	return nil
}

// continueMonth returns the draft of the month's last part, or of its successor.
// Nobody can add to a damaged part, so that is as good as sealed.
func (t *Team) continueMonth(ctx context.Context, in *shelf) (*draft, error) {
	domains := t.archive.domains
	main := domains.Main().Name
	if last := in.last; last != nil && !last.isSealed && !in.endsInDamage() {
		d, err := t.archive.rewrite(ctx, last, func(row *Row) bool {
			if row.Domain == last.mainDomain && row.Domain != main {
				row.Domain, row.ShortURL = main, domains.ShortURL(link.Name{Code: row.Code})
			}
			return true
		})
		if table.DamageIn(err) == nil {
			d.mainDomain = main
			return d, err
		}
	}
	var number int
	if len(in.files) > 0 {
		_, number, _ = parseKey(in.files[len(in.files)-1].Key)
	}
	return newDraft(partKey(in.month, t.id, number+1), object.Absent, footer{reached: in.reached(), mainDomain: main}), nil
}
