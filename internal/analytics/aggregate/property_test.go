package aggregate_test

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"hoplink/internal/analytics/aggregate"
	"hoplink/internal/analytics/archive"
	"hoplink/internal/analytics/archiver"
	"hoplink/internal/analytics/click"
	"hoplink/internal/analytics/clicklog"
	"hoplink/internal/analytics/stats"
	"hoplink/internal/analytics/tally"
	"hoplink/internal/base/lists"
	"hoplink/internal/base/named"
	"hoplink/internal/link"
	"hoplink/internal/store/stream"
	"hoplink/internal/store/table"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/storetest"
)

// world is one run of the property test: two teams with three links each, on an empty table.
type world struct {
	t          *testing.T
	r          *rapid.T
	statistics *storetest.Watched
	objects    *storetest.Objects
	clock      *hoptest.Clock
	log        *clicklog.Log

	// want holds each link's clicks. Each click has a number of its own as its campaign, and published lists them by team.
	want      map[string]tally.Counts
	published map[string][]string
	// polled lists the campaigns that each team's poller has been given.
	polled  map[string][]string
	cursors map[string]string
}

var teams = []string{"RED", "BLUE"}

func TestEachClickCountsOnceWhateverIsRepeatedRecutOrInterrupted(t *testing.T) {
	backend := storetest.SQLite(t)
	statistics := storetest.Watch(&backend.Statistics)
	rapid.Check(t, func(r *rapid.T) {
		w := newWorld(t, r, statistics)
		var shards []*shard
		for number := range rapid.IntRange(1, 3).Draw(r, "shards") {
			shards = append(shards, w.fill(number))
		}

		acknowledged := make([]int, len(shards))
		for {
			var waiting []int
			for i, s := range shards {
				if acknowledged[i] < len(s.records) {
					waiting = append(waiting, i)
				}
			}
			if waiting == nil {
				break
			}
			i := rapid.SampledFrom(waiting).Draw(r, "shard")
			acknowledged[i] = w.deliver(shards[i], acknowledged[i])
			if rapid.Bool().Draw(r, "a sweep runs") {
				w.fold()
			}
			w.poll(rapid.SampledFrom(teams).Draw(r, "polled team"), rapid.IntRange(1, 4).Draw(r, "limit"))
		}

		w.checkLinks()
		for _, team := range teams {
			w.checkFeed(team)
			w.checkTeam(team)
		}
	})
}

func newWorld(t *testing.T, r *rapid.T, statistics *storetest.Watched) *world {
	statistics.Intercept(nil)
	left, _, err := statistics.Scan(t.Context(), table.Key{}, 100_000)
	must(t, err)
	for some := range slices.Chunk(left, table.MaxWrites) {
		remove := func(item table.Item) table.Write { return table.Delete(item.Key, table.AnyVersion) }
		must(t, statistics.Write(t.Context(), lists.Convert(some, remove)...))
	}

	clock := &hoptest.Clock{}
	clock.Set("2031-01-03T00:00:00Z")
	return &world{
		t: t, r: r, statistics: statistics, clock: clock, log: clicklog.New(statistics, 90, clock.Now),
		want: map[string]tally.Counts{}, published: map[string][]string{}, polled: map[string][]string{}, cursors: map[string]string{},
	}
}

// fill publishes as producers do: each record holds all their unacknowledged clicks, and an old attempt may land late.
func (w *world) fill(number int) *shard {
	s := &shard{name: fmt.Sprint("shard", number)}
	producers := []click.Record{{Producer: 1, First: 1}, {Producer: 2, First: 1}}
	for range rapid.IntRange(1, 12).Draw(w.r, "records") {
		p := &producers[rapid.IntRange(0, 1).Draw(w.r, "producer")]
		for range rapid.IntRange(1, 3).Draw(w.r, "clicks") {
			p.Clicks = append(p.Clicks, w.newClick(s.name))
		}
		data, _ := p.Encode()
		s.add(data)
		switch rapid.SampledFrom([]string{"acknowledged", "unacknowledged", "late copy", "rubbish"}).Draw(w.r, "then") {
		case "acknowledged":
			p.First += int64(len(p.Clicks))
			p.Clicks = nil
		case "late copy":
			s.add(s.records[rapid.IntRange(0, len(s.records)-1).Draw(w.r, "copy")].Data)
		case "rubbish":
			s.add(data[:len(data)-1])
		}
	}
	return s
}

func (w *world) newClick(shardName string) click.Click {
	team := rapid.SampledFrom(teams).Draw(w.r, "team")
	id := fmt.Sprint(team, rapid.IntRange(0, 2).Draw(w.r, "link"))
	campaign := fmt.Sprintf("%s-%03d", shardName, len(w.published[team]))
	seen := click.Click{
		LinkFacts: click.LinkFacts{LinkID: id, TeamID: team, LinkKey: id, UTM: click.UTM{Campaign: campaign}},
		At:        noon.AddDate(0, 0, rapid.IntRange(-1, 1).Draw(w.r, "day")), // The first day is in a month that is over.
		Trigger:   click.TriggerLink,
	}
	counts := w.want[id]
	if rapid.Bool().Draw(w.r, "is a person") {
		seen.UserAgent = hoptest.Desktop
		counts.Clicks++
	} else {
		counts.Bots++
	}
	w.want[id] = counts
	w.published[team] = append(w.published[team], campaign)
	return seen
}

// interrupted runs work that may be stopped at one of its writes, which may then have happened unseen.
func (w *world) interrupted(work func() error) error {
	var writesLeft atomic.Int64
	writesLeft.Store(rapid.SampledFrom([]int64{math.MaxInt64, 0, 1, 2, 3, 5, 8, 13}).Draw(w.r, "writes before the stop"))
	losesReply := rapid.Bool().Draw(w.r, "the last write happens unseen")
	w.statistics.Intercept(func(isWrite bool, call func() error) error {
		if !isWrite {
			return call()
		}
		left := writesLeft.Add(-1)
		if left >= 0 {
			return call()
		}
		if left == -1 && losesReply {
			_ = call()
		}
		return errStopped
	})
	defer w.statistics.Intercept(nil)
	err := work()
	if err != nil && !errors.Is(err, errStopped) {
		w.r.Fatal(err)
	}
	return err
}

var errStopped = errors.New("stopped")

// deliver starts at or before the first record that is not acknowledged, and ends anywhere.
func (w *world) deliver(s *shard, acknowledged int) (nowAcknowledged int) {
	from := rapid.IntRange(0, acknowledged).Draw(w.r, "from")
	to := rapid.IntRange(acknowledged+1, len(s.records)).Draw(w.r, "to")
	paced := options(w.statistics, w.clock.Now)
	paces := []aggregate.Pace{{}, {Writers: 1, LedgersPerWrite: 4}, {Writers: 2, LedgersPerWrite: 2}}
	paced.Pace = rapid.SampledFrom(paces).Draw(w.r, "pace")
	aggregator := aggregate.New(paced)
	batch := stream.Batch{Shard: s.name, Records: s.records[from:to]}
	if w.interrupted(func() error { return aggregator.Handle(w.t.Context(), batch) }) != nil {
		return acknowledged
	}
	return to
}

func (w *world) storage() archive.Storage {
	in := storage(w.statistics, w.clock.Now)
	w.objects = cmp.Or(w.objects, storetest.NewObjects())
	in.Objects = w.objects
	return in
}

func (w *world) stats() *stats.Store { return stats.New(w.storage()) }

func (w *world) archive() error {
	return archiver.New(storetest.NewMemory(), w.storage()).Run(w.t.Context())
}

func (w *world) fold() {
	w.clock.Advance(time.Hour)
	_ = w.interrupted(w.archive) // A later fold carries on.
}

func (w *world) poll(team string, limit int) (hasMore bool) {
	after, err := clicklog.ParseCursor(team, w.cursors[team])
	must(w.t, err)
	poll := clicklog.Poll{Domains: link.NewDomains("https://hop.example"), TeamID: team, After: after, Limit: limit}
	page, err := w.log.Poll(w.t.Context(), poll)
	must(w.t, err)
	w.cursors[team] = page.Next.Spell(team)
	for _, seen := range page.Clicks {
		w.polled[team] = append(w.polled[team], seen.Campaign)
	}
	return page.HasMore
}

func (w *world) checkLinks() {
	for id, counts := range w.want {
		total, err := w.stats().Total(w.t.Context(), id)
		must(w.t, err)
		days := read(w.t, w.statistics, id)
		if total.Counts != counts || (tally.Counts{Clicks: days.Clicks, Bots: days.Bots}) != counts {
			w.r.Fatalf("%s: total %+v, days %d and %d, want %+v", id, total.Counts, days.Clicks, days.Bots, counts)
		}
	}
}

// checkFeed checks the poller that ran meanwhile, and a new one. A stable sort by shard leaves each shard's order as it was.
func (w *world) checkFeed(team string) {
	for _, poller := range []string{"the poller", "the log"} {
		for hasMore := true; hasMore; {
			hasMore = w.poll(team, 5)
		}
		got := w.polled[team]
		slices.SortStableFunc(got, func(a, b string) int { return strings.Compare(a[:len("shard0")], b[:len("shard0")]) })
		if !slices.Equal(got, w.published[team]) {
			w.r.Fatalf("%s of %s has %v, want %v", poller, team, got, w.published[team])
		}
		delete(w.polled, team)
		delete(w.cursors, team)
	}
}

// checkTeam asks with and without a filter that every click meets, before and after a last fold.
func (w *world) checkTeam(team string) {
	want := maps.Clone(w.want)
	maps.DeleteFunc(want, func(id string, _ tally.Counts) bool { return !strings.HasPrefix(id, team) })
	var wantSum tally.Counts
	for _, counts := range want {
		wantSum.Merge(counts)
	}

	for _, filters := range []map[string]string{nil, {"trigger": "link"}, nil, {"trigger": "link"}} {
		answer, err := w.stats().Answer(w.t.Context(), question(w.t, filters), stats.Subject{Team: named.Ref{ID: team}})
		must(w.t, err)
		got := map[string]tally.Counts{}
		for _, counts := range answer.Links {
			got[counts.ID] = counts.Counts
		}
		if sum := (tally.Counts{Clicks: answer.Clicks, Bots: answer.Bots}); sum != wantSum || !maps.Equal(got, want) {
			w.r.Fatalf("%s with %v: %+v of %v, want %v", team, filters, sum, got, want)
		}
		if filters != nil {
			w.clock.Advance(time.Hour)
			must(w.t, w.archive())
		}
	}
	w.checkNothingIsLeftOver(team)
}

// checkNothingIsLeftOver counts the summaries: the head, and two items for each of three days and one month at most.
func (w *world) checkNothingIsLeftOver(team string) {
	items, err := w.statistics.Query(w.t.Context(), table.Query{Partition: "summaries#" + team, Limit: 1000})
	must(w.t, err)
	const lastReplaced = 2 * 4 // A fold that is stopped after its switch leaves these to the next that has clicks.
	if len(items) > 1+2*4+lastReplaced {
		w.r.Fatalf("%s has %d items of summaries", team, len(items))
	}
}
