package simulator

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"hoplink/internal/store/table"
	"hoplink/internal/testkit/storetest"
)

// store is a table with a replica, which gets each change a while later, and holds the indexes.
type store struct {
	world           *World
	name            string
	leader, replica *storetest.Memory
	// caughtUpAt is when the replica will have every change so far.
	caughtUpAt time.Time
}

func newStore(w *World, name string) *store {
	s := &store{world: w, name: name, leader: storetest.NewMemory(), replica: storetest.NewMemory()}
	s.leader.OnChange = s.replicate
	return s
}

func (s *store) replicate(item table.Item, exists bool) {
	lag := s.world.Under(10 * time.Millisecond)
	if s.world.Random.Float64() < s.world.FaultRate {
		lag = s.world.Under(MaxLag)
	}
	lag = max(lag, time.Until(s.caughtUpAt))
	s.caughtUpAt = time.Now().Add(lag)
	s.world.scheduler.after(lag, func() { s.replica.Set(item, exists) })
}

func (s *store) lagging() *storetest.Memory {
	if s.caughtUpAt.After(time.Now()) {
		s.world.Report.StaleReads++
	}
	return s.replica
}

// tablePort is an instance's way to a store.
type tablePort struct {
	*store
	from *Instance
}

func (p tablePort) label(action string, key table.Key) string {
	return p.name + " " + action + " " + key.Partition + " " + key.Sort
}

// read tells the instance of a failure, after which Hop may answer from what it has cached.
func read[Result any](ctx context.Context, p tablePort, keys []table.Key, effect func() (Result, error)) (Result, error) {
	result, err := call[Result]{label: p.label("read", keys[0]), effect: effect}.send(ctx, p.from)
	if err != nil && !errors.Is(err, table.ErrNotFound) {
		p.from.noteFailedRead(keys)
	}
	return result, err
}

func (p tablePort) Get(ctx context.Context, key table.Key, consistency table.Consistency) (table.Item, error) {
	return read(ctx, p, []table.Key{key}, func() (table.Item, error) {
		if consistency == table.Consistent || p.world.OneIn(3) {
			return p.leader.Get(ctx, key, consistency)
		}
		return p.lagging().Get(ctx, key, consistency)
	})
}

func (p tablePort) BatchGet(ctx context.Context, keys ...table.Key) (map[table.Key]table.Item, error) {
	if len(keys) == 0 {
		return map[table.Key]table.Item{}, nil
	}
	keys = slices.Clone(keys) // A call can outlast its caller, who is then free to change them.
	return read(ctx, p, keys, func() (map[table.Key]table.Item, error) { return p.leader.BatchGet(ctx, keys...) })
}

func (p tablePort) Query(ctx context.Context, query table.Query) ([]table.Item, error) {
	start := table.Key{Partition: query.Partition, Sort: query.From + query.After}
	return read(ctx, p, []table.Key{start}, func() ([]table.Item, error) {
		if query.Index == table.Primary {
			return p.leader.Query(ctx, query)
		}
		return p.lagging().Query(ctx, query)
	})
}

func (p tablePort) Scan(ctx context.Context, after table.Key, limit int) ([]table.Item, table.Key, error) {
	type page struct {
		items []table.Item
		next  table.Key
	}
	found, err := read(ctx, p, []table.Key{after}, func() (found page, err error) {
		found.items, found.next, err = p.lagging().Scan(ctx, after, limit)
		return found, err
	})
	return found.items, found.next, err
}

func (p tablePort) Write(ctx context.Context, writes ...table.Write) error {
	if len(writes) == 0 {
		return nil
	}
	writes = slices.Clone(writes)
	for i := range writes {
		writes[i].Item.Data = slices.Clone(writes[i].Item.Data)
	}
	_, err := call[struct{}]{
		label:        p.label("write", writes[0].Item.Key),
		isWrite:      true,
		isRepeatable: len(writes) == 1, // A transaction has a token, by which DynamoDB knows it again.
		effect:       func() (struct{}, error) { return struct{}{}, p.leader.Write(ctx, writes...) },
	}.send(ctx, p.from)
	return err
}

func (p tablePort) Add(ctx context.Context, add table.Addition) (int64, error) {
	return call[int64]{
		label:        p.label(fmt.Sprint("add ", add.Delta), add.Key),
		isWrite:      true,
		isRepeatable: add.Delta > 0,
		effect:       func() (int64, error) { return p.leader.Add(ctx, add) },
	}.send(ctx, p.from)
}

func (tablePort) Scrub(context.Context) error { return nil }

func (p tablePort) QueryEach(ctx context.Context, partitions []string, from, to string) ([]table.Item, error) {
	return table.QueryOneByOne(ctx, p, 25, partitions, from, to)
}
