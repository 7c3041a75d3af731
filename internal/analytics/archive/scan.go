package archive

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"hoplink/internal/analytics/clicklog"
	"hoplink/internal/analytics/tally"
	"hoplink/internal/store/object"
	"hoplink/internal/store/table"
)

const (
	concurrentFooters = 32
	// concurrentParts is enough to keep the processor busy while others wait for their bytes. Each takes about 12 MB.
	concurrentParts = 3
)

var (
	errLost  = errors.New("its rows were given up")
	counters = sync.Pool{New: func() any { return new(counter) }}
)

// Scan gives a search the rows of the parts. The caller adds the log's clicks past the floor that the archive does not have.
func (t *Team) Scan(ctx context.Context, search *Search) error {
	files, err := t.filesFor(ctx, search)
	if err != nil {
		return err
	}
	if isLacking, err := t.lacksFiles(ctx); err != nil {
		return err
	} else if isLacking { // The log stands in for them, until the next writer has made them again.
		t.Through = clicklog.Positions{}
	}
	turns := make(chan struct{}, concurrentParts)
	group, reading := errgroup.WithContext(ctx)
	group.SetLimit(concurrentFooters)
	for _, file := range files {
		group.Go(func() error {
			err := t.archive.scanPart(reading, file, search, turns)
			if !table.Skip(ctx, err) {
				return err
			}
			search.mu.Lock()
			defer search.mu.Unlock()
			search.IsDamaged = true
			return nil
		})
	}
	return group.Wait()
}

// filesFor lists the months of a search side by side.
func (t *Team) filesFor(ctx context.Context, search *Search) (files []object.Info, err error) {
	wanted := map[month]bool{}
	for date := range search.Dates {
		wanted[monthOf(date.Start())] = true
	}
	months := slices.Sorted(maps.Keys(wanted))
	shelves := make([]*shelf, len(months))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrentFooters)
	for i, of := range months {
		if shelves[i] = t.shelves[of]; shelves[i] == nil {
			group.Go(func() (err error) {
				shelves[i], err = t.archive.loadShelf(ctx, of, t.id)
				return err
			})
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for _, s := range shelves {
		t.shelves[s.month] = s
		files = append(files, s.files...)
	}
	slices.Reverse(files) // The last parts are the ones that get replaced, so they are read first.
	return files, nil
}

func (a *Archive) scanPart(ctx context.Context, file object.Info, search *Search, turns chan struct{}) error {
	p, err := a.open(ctx, file)
	switch {
	case err != nil || !search.touches(p.span):
		return err
	case p.isLost:
		return &table.Damage{Kind: partKind.Name, Item: itemOf(file), Cause: errLost}
	}
	turns <- struct{}{}
	defer func() { <-turns }()
	c, _ := counters.Get().(*counter)
	defer counters.Put(c)
	return c.count(ctx, &columns{part: p, from: a.objects}, search)
}

// DatesOf returns the days of a span as Search.Dates has them.
func DatesOf(span tally.Span) map[tally.Date]map[string]bool {
	dates := map[tally.Date]map[string]bool{}
	for date, last := span.Dates(); date <= last; date++ {
		dates[date] = nil
	}
	return dates
}
