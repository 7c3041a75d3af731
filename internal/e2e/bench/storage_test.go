package bench

import (
	"context"
	"fmt"
	"hash/maphash"
	"math/rand/v2"
	"runtime"
	"strconv"
	"sync"
	"testing"
	"time"

	"hoplink/internal/analytics/aggregate"
	"hoplink/internal/analytics/click"
	"hoplink/internal/base/settings"
	"hoplink/internal/link"
	"hoplink/internal/link/linkstore"
	"hoplink/internal/store/stream"
	"hoplink/internal/store/table"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/storetest"
)

// feed makes batches as Lambda's producers would: a record for each click.
type feed struct {
	random  *rand.Rand
	records int64
}

func (f *feed) batch(clicks int, next func() click.Click) (batch stream.Batch) {
	for range clicks {
		seen := next()
		seen.Visitor = f.random.Uint64()
		seen.Destination = "example.org"
		f.records++
		data, _ := click.Record{Producer: 1, First: f.records, Clicks: []click.Click{seen}}.Encode()
		batch.Records = append(batch.Records, stream.Record{
			Sequence: stream.Sequence(strconv.FormatInt(f.records, 10)),
			Arrived:  seen.At,
			Data:     data,
		})
	}
	return batch
}

func BenchmarkATableTenTimesTheSize(b *testing.B) {
	open := func(links int) *hoptest.Hop {
		h := hoptest.Reopen(b, storetest.SQLiteAt(b, fill(b, links)))
		for i := range links {
			h.Visit("/" + codeOf(i))
			if i%10_000 == 0 {
				h.Count()
			}
		}
		h.Count()
		return h
	}
	small := open(10_000)
	large := open(100_000)
	figures := map[string]float64{}
	for name, work := range map[string]func(*hoptest.Hop){
		"x-list":  func(h *hoptest.Hop) { h.Do("GET /links", "").Want(200) },
		"x-stats": func(h *hoptest.Hop) { h.Stats(codeOf(rand.N(10_000)), "") },
		"x-sweep": (*hoptest.Hop).Sweep,
	} {
		onSmall, onLarge := inTurns(300, timed(func() { work(small) }), timed(func() { work(large) }))
		figures[name] = float64(onLarge) / float64(onSmall)
	}
	report(b, figures)
}

func BenchmarkAYearOfStatistics(b *testing.B) {
	h := hoptest.New(b)
	f := &feed{random: rand.New(rand.NewPCG(1, 1))}
	busy, err := linkstore.New(h.Backend.Links).Get(b.Context(), link.Name{Code: h.Create(`{"url":"example.org"}`).Code})
	must(b, err)
	for day := range 365 {
		must(b, h.App.Count(b.Context(), f.batch(10_000, func() click.Click {
			return click.Click{
				LinkFacts: click.LinkFacts{LinkID: busy.ID},
				At:        h.Clock.Now().AddDate(0, 0, -day).Add(rand.N(24 * time.Hour)), UserAgent: agents[rand.N(3)],
				Referrer: fmt.Sprint(rand.N(500), ".example"),
				Place:    click.Place{Country: string([]byte{'A' + rand.N[byte](12), 'A' + rand.N[byte](12)})},
			}
		})))
	}
	readMonth := timed(func() { h.Stats(busy.Code, "tz=Europe/Berlin") })
	readYear := timed(func() { h.Stats(busy.Code, "from=2030-01-02&tz=Europe/Berlin") })
	month, year := inTurns(20, readMonth, readYear)
	report(b, map[string]float64{"ms": milliseconds(year), "x-month": float64(year) / float64(month)})
}

// memory keeps items in a map, so that the benchmark of the aggregator times nothing else.
type memory struct {
	table.Table
	mu    sync.Mutex
	items map[uint64]memoryItem
}

type memoryItem struct {
	format int
	data   []byte
}

var keySeed = maphash.MakeSeed()

func (m *memory) Get(_ context.Context, key table.Key, _ table.Consistency) (table.Item, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if stored, ok := m.items[maphash.Comparable(keySeed, key)]; ok {
		return table.Item{Key: key, Version: "1", Format: stored.format, Data: stored.data}, nil
	}
	return table.Item{}, table.ErrNotFound
}

func (m *memory) BatchGet(ctx context.Context, keys ...table.Key) (map[table.Key]table.Item, error) {
	found := make(map[table.Key]table.Item, len(keys))
	for _, key := range keys {
		found[key], _ = m.Get(ctx, key, table.Consistent) // The aggregator takes the zero Item for an absent one.
	}
	return found, nil
}

func (m *memory) Scan(context.Context, table.Key, int) ([]table.Item, table.Key, error) {
	return nil, table.Key{}, nil // The aggregator scans only before its first write.
}

func (m *memory) Write(_ context.Context, writes ...table.Write) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	item := writes[0].Item
	if item.Expires.IsZero() { // Keeping the click log would count as the aggregator's memory.
		m.items[maphash.Comparable(keySeed, item.Key)] = memoryItem{format: item.Format, data: item.Data}
	}
	return nil
}

func BenchmarkAggregateOnOneCore(b *testing.B) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	const batches = 50
	const clicks = 10_000
	f := &feed{random: rand.New(rand.NewPCG(1, 1))}
	nextLink := longTailed(100_000)(f.random)
	nextAgent := longTailed(5000)(f.random)
	nextReferrer := longTailed(1000)(f.random)
	defaults, _ := settings.Define()
	aggregator := aggregate.New(aggregate.Options{Statistics: &memory{items: map[uint64]memoryItem{}}, Settings: *defaults, Now: time.Now})
	var folding, decoding time.Duration
	var peak uint64
	for range batches {
		batch := f.batch(clicks, func() click.Click {
			agent := nextAgent()
			code := codeOf(nextLink())
			return click.Click{
				LinkFacts: click.LinkFacts{LinkID: code, TeamID: fmt.Sprint("TEAM", code[len(code)-1]), LinkKey: code},
				Trigger:   click.TriggerLink,
				At:        time.Now(),
				UserAgent: fmt.Sprint(agents[agent%3], agent),
				Referrer:  fmt.Sprint(nextReferrer(), ".example"),
				Place:     click.Place{Country: "DE"},
			}
		})
		decoding += timed(func() {
			for _, record := range batch.Records {
				must(b, new(click.Record).Decode(record.Data))
			}
		})()
		folding += timed(func() { must(b, aggregator.Handle(b.Context(), batch)) })()
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		peak = max(peak, memory.HeapInuse+memory.StackInuse)
	}
	report(b, map[string]float64{
		"clicks/s":   batches * clicks / folding.Seconds(),
		"x-decoding": float64(folding) / float64(decoding),
		"heap-MB":    float64(peak) / 1e6,
	})
}
