package aggregate_test

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"hoplink/internal/analytics/aggregate"
	"hoplink/internal/analytics/archive"
	"hoplink/internal/analytics/click"
	"hoplink/internal/analytics/intake"
	"hoplink/internal/analytics/stats"
	"hoplink/internal/analytics/tally"
	"hoplink/internal/base/settings"
	"hoplink/internal/contract"
	"hoplink/internal/link/linkstore"
	"hoplink/internal/store/stream"
	"hoplink/internal/store/table"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/storetest"
)

var (
	must  = storetest.Must
	noon  = time.Date(2031, 1, 1, 12, 0, 0, 0, time.UTC)
	quiet = slog.New(slog.DiscardHandler)
)

func TestMain(m *testing.M) {
	slog.SetDefault(quiet)
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// shard builds the records of one shard. Its sequence numbers gain a digit early on, and are too long for any integer.
type shard struct {
	name    string
	records []stream.Record
	counted int64
}

func (s *shard) add(data []byte) {
	sequence := strconv.Itoa(95+len(s.records)) + strings.Repeat("0", 54)
	s.records = append(s.records, stream.Record{Sequence: stream.Sequence(sequence), Arrived: noon, Data: data})
}

// batch returns a batch of just these clicks, from one producer.
func (s *shard) batch(clicks []click.Click) stream.Batch {
	first := len(s.records)
	for len(clicks) > 0 {
		data, n := click.Record{Producer: 1, First: s.counted + 1, Clicks: clicks}.Encode()
		s.add(data)
		clicks, s.counted = clicks[n:], s.counted+int64(n)
	}
	return stream.Batch{Shard: s.name, Records: s.records[first:]}
}

func options(statistics table.Table, now func() time.Time) aggregate.Options {
	defaults, _ := settings.Define()
	return aggregate.Options{Statistics: statistics, Settings: *defaults, Now: now}
}

func atNoon() time.Time { return noon }

func newAggregator(statistics table.Table) *intake.Reader {
	return aggregate.New(options(statistics, atNoon))
}

func storage(statistics table.Table, now func() time.Time) archive.Storage {
	return archive.Storage{
		Statistics: statistics, Objects: storetest.NewObjects(), Settings: options(statistics, now).Settings, Now: now, PartRows: 7,
	}
}

func newStats(statistics table.Table) *stats.Store { return stats.New(storage(statistics, atNoon)) }

func question(t *testing.T, filters map[string]string) stats.Question {
	asked, err := stats.ParseQuestion(contract.StatsQuery{To: "2031-01-05", Filters: filters}, noon.AddDate(0, 0, 4))
	must(t, err)
	asked.Erased = func(context.Context, string) (map[string]bool, error) { return nil, nil }
	return asked
}

func read(t *testing.T, from table.Table, linkID string) contract.Stats {
	one := stats.Subject{Links: []linkstore.Member{{ID: linkID}}, IsWholeHistory: true}
	answer, err := newStats(from).Answer(t.Context(), question(t, nil), one)
	must(t, err)
	return answer.Stats
}

func TestAnUndecodableRecordIsLoggedAndHoldsNothingUp(t *testing.T) {
	var log bytes.Buffer
	slog.SetDefault(slog.New(slog.NewJSONHandler(&log, nil)))
	defer slog.SetDefault(quiet)
	statistics, s := storetest.SQLite(t).Statistics, &shard{name: "s"}
	for _, rubbish := range []string{"", "hop\x01", "hop\x00", "\xff\xfe"} {
		s.add([]byte(rubbish))
	}
	s.batch([]click.Click{{LinkFacts: click.LinkFacts{LinkID: "A"}, At: noon, UserAgent: hoptest.Desktop}})
	must(t, newAggregator(statistics).Handle(t.Context(), stream.Batch{Shard: s.name, Records: s.records}))
	if skipped := strings.Count(log.String(), `"SkippedRecords":1`); skipped != 4 || read(t, statistics, "A").Clicks != 1 {
		t.Errorf("%d skipped, %d clicks", skipped, read(t, statistics, "A").Clicks)
	}
}

func TestAHotLinkCostsTwoWritesAndTheCheckpoint(t *testing.T) {
	backend := storetest.SQLite(t)
	statistics := storetest.Watch(&backend.Statistics)
	clicks := make([]click.Click, 10_000)
	for i := range clicks {
		clicks[i] = click.Click{LinkFacts: click.LinkFacts{LinkID: "HOT"}, At: noon, Visitor: rand.Uint64(), UserAgent: hoptest.Desktop}
	}
	aggregator := newAggregator(statistics)
	s := &shard{}
	must(t, aggregator.Handle(t.Context(), s.batch(clicks[:1]))) // The first batch also records that the log has begun.
	statistics.Take()

	must(t, aggregator.Handle(t.Context(), s.batch(clicks)))
	if usage := statistics.Take(); usage.Writes != 3 || usage.Calls != 6 || read(t, statistics, "HOT").Clicks != 10_001 {
		t.Errorf("usage %+v", usage)
	}
}

func TestVisitorsAreEstimatedWithin3PercentAcrossShardsAndDays(t *testing.T) {
	statistics, random := storetest.SQLite(t).Statistics, rand.New(rand.NewPCG(1, 1))
	clicks := make([]click.Click, 100_000)
	for i := range clicks {
		clicks[i] = click.Click{LinkFacts: click.LinkFacts{LinkID: "A"}, Visitor: random.Uint64(), UserAgent: hoptest.Desktop}
	}
	for day, part := range [][]click.Click{clicks[:70_000], clicks[40_000:], clicks[:500]} {
		for i := range part {
			part[i].At = noon.AddDate(0, 0, day)
		}
		must(t, newAggregator(statistics).Handle(t.Context(), (&shard{name: fmt.Sprint(day)}).batch(part)))
	}
	if got := read(t, statistics, "A"); got.Clicks != 130_500 || got.Visitors < 97_000 || got.Visitors > 103_000 {
		t.Errorf("%d clicks by %d visitors", got.Clicks, got.Visitors)
	}
}

func TestAMillionNamesLeaveTotalsExactLeadersOnTopAndItemsSmall(t *testing.T) {
	storetest.SkipIfShort(t)
	statistics, s := storetest.SQLite(t).Statistics, &shard{}
	aggregator, padding := newAggregator(statistics), strings.Repeat("x", 80)
	for batch := range 100 {
		var clicks []click.Click
		add := func(name string) {
			clicks = append(clicks, click.Click{
				LinkFacts: click.LinkFacts{LinkID: "A", Destination: name + padding + padding[:70], UTM: click.UTM{Campaign: name}},
				At:        noon, Visitor: rand.Uint64(), UserAgent: hoptest.Desktop, Referrer: name,
			})
		}
		for i := range 10_000 {
			if add(fmt.Sprint(padding, batch, "-", i)); i%500 == 0 {
				add("steady.example")
			}
			if batch >= 90 && i%100 == 0 {
				add("late.example")
			}
		}
		must(t, aggregator.Handle(t.Context(), s.batch(clicks)))
	}
	got := read(t, statistics, "A")
	for _, shares := range [][]contract.Share{got.Referrers, got.Campaigns} {
		var sum int64
		for _, share := range shares {
			sum += share.Clicks
		}
		leaders := storetest.Sprint(shares[:2])
		isInOrder := leaders == "[{steady.example 2000} {late.example 1000}]" && shares[len(shares)-1].Name == "other"
		if got.Clicks != 1_003_000 || sum != got.Clicks || !isInOrder {
			t.Errorf("%d clicks, %d in the breakdown, led by %s", got.Clicks, sum, leaders)
		}
	}
	day, err := statistics.Get(t.Context(), tally.DayKey("A", tally.DateOf(noon), ""), table.Consistent)
	if err != nil || day.Size() > 50_000 {
		t.Errorf("the day's item has %d bytes (%v)", day.Size(), err)
	}
}

func TestTheCheckpointForgetsProducersAndStaysWithinAnItem(t *testing.T) {
	statistics, s := storetest.SQLite(t).Statistics, &shard{}
	size := func(producers int, arrived time.Time) int {
		first := len(s.records)
		for range producers {
			data, _ := click.Record{Producer: rand.Uint64(), First: 1 << 40, Clicks: []click.Click{{LinkFacts: click.LinkFacts{LinkID: "A"},
				At: noon}}}.Encode()
			s.add(data)
			s.records[len(s.records)-1].Arrived = arrived
		}
		must(t, newAggregator(statistics).Handle(t.Context(), stream.Batch{Records: s.records[first:]}))
		item, err := statistics.Get(t.Context(), table.Alone("checkpoint#"), table.Consistent)
		must(t, err)
		return item.Size()
	}
	if crowded, later := size(30_000, noon), size(1, noon.Add(2*time.Hour+time.Second)); crowded > 350_000 || later > 200 {
		t.Errorf("the checkpoint has %d bytes, and %d two hours later", crowded, later)
	}
}
