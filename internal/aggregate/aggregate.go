// Package aggregate folds batches of clicks into statistics, each click once.
//
// Any error fails the batch, which the stream then delivers again. That is safe at any point and however the batch
// is cut: each item knows the last record folded into it, and the checkpoint, which drops the clicks that a
// producer sent twice, moves only after all the items have.
package aggregate

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"hoplink/internal/agent"
	"hoplink/internal/click"
	"hoplink/internal/metric"
	"hoplink/internal/stream"
	"hoplink/internal/table"
	"hoplink/internal/tally"
)

const (
	concurrentWrites = 64
	itemsPerRead     = 100
	maxKnownAgents   = 20_000
)

// Aggregator writes to the statistics table.
type Aggregator struct {
	table table.Table
	key   click.VisitorKey

	mu     sync.Mutex
	agents map[string]*agent.Agent
}

// New returns an aggregator. It needs the visitor key for lines of the edge's log, which hold addresses.
func New(statistics table.Table, key click.VisitorKey) *Aggregator {
	return &Aggregator{table: statistics, key: key, agents: map[string]*agent.Agent{}}
}

// arrival is a click that is to be counted.
type arrival struct {
	click    *click.Click
	agent    *agent.Agent
	sequence stream.Sequence
}

// place is a link's item for a date, or for all time.
type place struct {
	linkID string
	date   tally.Date
}

const allTime tally.Date = -1

// Handle implements stream.Handler.
func (a *Aggregator) Handle(ctx context.Context, batch stream.Batch) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	mark, err := loadCheckpoint(ctx, a.table, batch.Shard)
	if err != nil {
		return err
	}
	start := slices.IndexFunc(batch.Records, func(record stream.Record) bool { return record.Sequence.After(mark.through) })
	if start < 0 {
		return nil
	}
	arrivals, counted := map[place][]arrival{}, 0
	for _, record := range batch.Records[start:] {
		clicks, err := a.read(record, mark)
		if err != nil {
			slog.Error("record skipped", "shard", batch.Shard, "sequence", record.Sequence, "err", err, metric.Count(metric.SkippedRecords, 1))
		}
		for i := range clicks {
			seen := &clicks[i]
			next := arrival{seen, a.classify(seen.UserAgent), record.Sequence}
			for _, at := range [...]place{{seen.LinkID, allTime}, {seen.LinkID, tally.DateOf(seen.At)}} {
				arrivals[at] = append(arrivals[at], next)
			}
		}
		counted += len(clicks)
	}
	if err := a.store(ctx, batch.Shard, arrivals); err != nil {
		return err
	}
	if err := mark.save(ctx, a.table, batch.Records[len(batch.Records)-1]); err != nil {
		return err
	}
	slog.Debug("batch counted", "shard", batch.Shard, metric.Count(metric.ClicksCounted, counted))
	return nil
}

// read returns the new clicks in a producer's record or in a line of the edge's log.
func (a *Aggregator) read(record stream.Record, mark *checkpoint) ([]click.Click, error) {
	if click.IsRecord(record.Data) {
		var decoded click.Record
		if err := decoded.Decode(record.Data); err != nil {
			return nil, err
		}
		return mark.admit(&decoded, record.Arrived), nil
	}
	seen, isClick, err := a.key.ParseEdgeLine(string(record.Data))
	if !isClick {
		return nil, err
	}
	return []click.Click{seen}, nil
}

func (a *Aggregator) classify(header string) *agent.Agent {
	known := a.agents[header]
	if known == nil {
		if len(a.agents) == maxKnownAgents {
			clear(a.agents)
		}
		known = new(agent.Parse(header))
		a.agents[header] = known
	}
	return known
}

func (a *Aggregator) store(ctx context.Context, shard string, arrivals map[place][]arrival) error {
	// A failed write does not cancel the others: what they achieve is work that the retry need not do.
	var writes errgroup.Group
	writes.SetLimit(concurrentWrites)
	for places := range slices.Chunk(slices.Collect(maps.Keys(arrivals)), itemsPerRead) {
		keys := make([]table.Key, len(places))
		for i, at := range places {
			keys[i] = at.key(shard)
		}
		items, err := a.table.BatchGet(ctx, keys...)
		if err != nil {
			_ = writes.Wait() // The batch fails whatever they say.
			return err
		}
		for i, at := range places {
			writes.Go(func() error { return a.fold(ctx, keys[i], items[keys[i]], at.sum(), arrivals[at]) })
		}
	}
	return writes.Wait()
}

func (p place) key(shard string) table.Key {
	if p.date == allTime {
		return tally.TotalKey(p.linkID, shard)
	}
	return tally.DayKey(p.linkID, p.date, shard)
}

func (p place) sum() tally.Sum {
	if p.date == allTime {
		return &tally.Total{}
	}
	return tally.NewDay(p.date)
}

// fold adds the arrivals that the stored item, which may be the zero Item, does not have yet.
func (a *Aggregator) fold(ctx context.Context, key table.Key, stored table.Item, sum tally.Sum, arrivals []arrival) (err error) {
	var through stream.Sequence
	if stored.Version != table.Absent {
		if through, err = sum.Decode(stored); err != nil {
			return err
		}
	}
	first := slices.IndexFunc(arrivals, func(next arrival) bool { return next.sequence.After(through) })
	if first < 0 {
		return nil
	}
	for _, next := range arrivals[first:] {
		sum.Add(next.click, next.agent)
	}
	return a.table.Write(ctx, table.Put(table.NewItem(key, sum.Encode(arrivals[len(arrivals)-1].sequence)), stored.Version))
}
