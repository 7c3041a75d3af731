package cost

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"hoplink/internal/analytics/aggregate"
	"hoplink/internal/analytics/click"
	"hoplink/internal/base/settings"
	"hoplink/internal/store/stream"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/storetest"
)

// visitors makes records of one click each, as Lambda's producers do, with the long sequence numbers of Kinesis.
type visitors struct {
	random                      *rand.Rand
	links, countries, referrers *rand.Zipf
	published                   int64
}

func newVisitors(links float64) *visitors {
	random := rand.New(rand.NewPCG(1, 1))
	return &visitors{
		random:    random,
		links:     rand.NewZipf(random, 1.000001, 1, uint64(links-1)),
		countries: rand.NewZipf(random, 1.5, 1, 99),
		referrers: rand.NewZipf(random, 1.8, 1, 999),
	}
}

func (v *visitors) next(at time.Time) stream.Record {
	v.published++
	seen := click.Click{
		LinkFacts: click.LinkFacts{LinkID: fmt.Sprintf("L%019d", v.links.Uint64()), TeamID: "TEAM", Destination: "events.example.org"},
		At:        at,
		Visitor:   v.random.Uint64(),
		UserAgent: []string{hoptest.Desktop, hoptest.IPhone, hoptest.Android}[v.random.IntN(3)],
		Place:     click.Place{Country: fmt.Sprintf("%02d", v.countries.Uint64())},
		Referrer:  fmt.Sprint("site", v.referrers.Uint64(), ".example"),
		Trigger:   click.TriggerLink,
	}
	data, _ := click.Record{Producer: 1, First: v.published, Clicks: []click.Click{seen}}.Encode()
	return stream.Record{Sequence: stream.Sequence(fmt.Sprintf("4%055d", v.published)), Arrived: at, Data: data}
}

// The first days are not measured, since most links have no earlier day to store then.
func TestTheEstimateOfCountingMatchesWhatTheAggregatorUses(t *testing.T) {
	storetest.SkipIfShort(t)
	for name, c := range map[string]struct {
		traffic Traffic
		days    int
	}{
		"quiet": {Traffic{Redirects: 200_000, Active: 2000, WindowSeconds: 1}, 5},
		"busy":  {Traffic{Redirects: 3e6, Active: 300, WindowSeconds: 120}, 2},
	} {
		statistics := &storetest.Watched{Table: storetest.NewMemory()}
		clock := &hoptest.Clock{}
		aggregator := aggregate.New(aggregate.Options{Statistics: statistics, Settings: settings.Settings{}, Now: clock.Now})
		source := newVisitors(c.traffic.Active)
		window := time.Duration(c.traffic.WindowSeconds) * time.Second
		nextVisit := clock.Now()
		for range c.days {
			statistics.Take()
			for range settings.Day / window {
				clock.Advance(window)
				batch := stream.Batch{Shard: "us-east-1/shardId-000000000000"}
				for nextVisit.Before(clock.Now()) {
					batch.Records = append(batch.Records, source.next(nextVisit))
					nextVisit = nextVisit.Add(time.Duration(source.random.ExpFloat64() * monthSeconds / c.traffic.Redirects * 1e9))
				}
				if batch.Records != nil {
					storetest.Must(t, aggregator.Handle(t.Context(), batch))
				}
			}
		}

		usage := statistics.Take()
		used := Units{Reads: usage.ReadUnits, Writes: usage.WriteUnits}.dollars() * hoursAMonth / 24
		estimated := countingAndLog(c.traffic)
		t.Logf("%s: the aggregator uses %.2f of the estimate", name, used/estimated)
		if math.Abs(used/estimated-1) > 0.1 {
			t.Errorf("%s: the aggregator uses $%.3f a month, and the estimate is $%.3f", name, used, estimated)
		}
	}
}
