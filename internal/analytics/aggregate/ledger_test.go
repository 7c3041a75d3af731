package aggregate_test

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"hoplink/internal/analytics/click"
	"hoplink/internal/analytics/tally"
	"hoplink/internal/store/stream"
	"hoplink/internal/store/table"
	"hoplink/internal/testkit/storetest"
)

// unreliable is a table whose writes meet the fates in its list, and then succeed. A write that is held lands when it is told to.
type unreliable struct {
	mu    sync.Mutex
	fates []string
	held  []func() error
}

func (u *unreliable) intercept(isWrite bool, call func() error) error {
	u.mu.Lock()
	defer u.mu.Unlock()
	if !isWrite || len(u.fates) == 0 {
		return call()
	}
	fate := u.fates[0]
	u.fates = u.fates[1:]
	switch fate {
	case "succeeds":
		return call()
	case "loses its reply":
		_ = call()
	case "is held":
		u.held = append(u.held, call)
	case "follows the held ones":
		u.land()
		return call()
	}
	return errStopped
}

func (u *unreliable) land() {
	for _, call := range u.held {
		_ = call() // Most are refused by now.
	}
	u.held = nil
}

// oneLink returns the records of a link whose parts fill up, overflow and cross midnight, and its clicks by date.
func oneLink(r *rapid.T) (s *shard, want map[tally.Date]int64) {
	s = &shard{name: "s"}
	want = map[tally.Date]int64{}
	for range rapid.IntRange(1, 15).Draw(r, "records") {
		seen := teamClick()
		seen.At = noon.AddDate(0, 0, rapid.SampledFrom([]int{0, 0, 0, 0, 1, -1}).Draw(r, "day"))
		if rapid.IntRange(0, 7).Draw(r, "is of the first release") == 7 {
			seen.LinkFacts = click.LinkFacts{LinkID: "A"}
		}
		clicks := slices.Repeat([]click.Click{seen}, rapid.SampledFrom([]int{1, 2, 20, 30, 90, 250}).Draw(r, "clicks"))
		for i := range clicks {
			number := uint64(s.counted) + uint64(i)
			clicks[i].Visitor = number * 0x9e3779b97f4a7c15
			clicks[i].Referrer = fmt.Sprint(number%40, ".example")
		}
		s.batch(clicks)
		want[tally.DateOf(seen.At)] += int64(len(clicks))
	}
	return s, want
}

func clicksByDate(t *testing.T, statistics table.Table) map[tally.Date]int64 {
	got := map[tally.Date]int64{}
	today := tally.DateOf(noon)
	must(t, tally.ReadDays(t.Context(), statistics, "A", today-1, today+1, func(pieces []*tally.Day) error {
		if got[pieces[0].Date] > 0 {
			t.Errorf("%s is visited twice", pieces[0].Date)
		}
		for _, piece := range pieces {
			got[piece.Date] += piece.Clicks()
		}
		return nil
	}))
	return got
}

func TestAClickMovesFromItsLedgerToItsDayOnceThoughWritesLandLate(t *testing.T) {
	fates := rapid.SampledFrom([]string{"succeeds", "succeeds", "succeeds", "fails", "loses its reply", "is held", "follows the held ones"})
	rapid.Check(t, func(r *rapid.T) {
		var memory table.Table = storetest.NewMemory()
		statistics := storetest.Watch(&memory)
		faults := &unreliable{}
		statistics.Intercept(faults.intercept)
		s, want := oneLink(r)

		for acknowledged := 0; acknowledged < len(s.records); {
			faults.fates = rapid.SliceOfN(fates, 0, 5).Draw(r, "fates")
			to := rapid.IntRange(acknowledged+1, min(acknowledged+3, len(s.records))).Draw(r, "to")
			err := newAggregator(statistics).Handle(t.Context(), stream.Batch{Shard: s.name, Records: s.records[acknowledged:to]})
			if err == nil {
				acknowledged = to
			} else if !errors.Is(err, errStopped) && !errors.Is(err, table.ErrConflict) {
				r.Fatal(err)
			}
			for date, clicks := range clicksByDate(t, statistics) {
				if clicks > want[date] {
					r.Fatalf("%s has %d clicks of %d", date, clicks, want[date])
				}
			}
		}

		faults.land()
		totals, err := tally.ReadTotals(t.Context(), statistics, "A")
		total := totals["A"]
		must(t, err)
		if got := clicksByDate(t, statistics); fmt.Sprint(got) != fmt.Sprint(want) || total.Clicks != s.counted {
			r.Fatalf("the days have %v and the total %d, want %v", got, total.Clicks, want)
		}
	})
}

// The first release wrote a link's day and its total side by side, so it can have been stopped after either.
func TestADayThatTheFirstReleaseLeftAheadOfItsTotalGetsNoClickTwice(t *testing.T) {
	statistics := storetest.NewMemory()
	s := &shard{name: "s"}
	released := teamClick()
	released.LinkFacts = click.LinkFacts{LinkID: "A"}
	first := s.batch([]click.Click{released})
	day := tally.NewDay(tally.DateOf(noon))

	day.Add(&tally.Click{At: noon})
	must(t, statistics.Write(t.Context(), table.Put(day.Encode(tally.DayKey("A", day.Date, s.name), first.Records[0].Sequence), table.Absent)))

	must(t, newAggregator(statistics).Handle(t.Context(), first))
	must(t, newAggregator(statistics).Handle(t.Context(), s.batch([]click.Click{teamClick()})))
	totals, err := tally.ReadTotals(t.Context(), statistics, "A")
	total := totals["A"]
	if got := clicksByDate(t, statistics)[day.Date]; err != nil || got != 2 || total.Clicks != 2 {
		t.Errorf("the day has %d clicks and the total %d (%v)", got, total.Clicks, err)
	}
}

// In a file that release 8512fda left in a crash, a link can be as it was at any write since the checkpoint.
func TestCountingGoesOnFromALinkThatIsManyBatchesAheadOfTheCheckpoint(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		memory := storetest.NewMemory()
		var watched table.Table = memory
		statistics := storetest.Watch(&watched)
		s, want := oneLink(r)
		checkpointKey := table.Alone("checkpoint#" + s.name)

		var snapshots [][]table.Item
		snapshot := func() {
			items, _, err := memory.Scan(t.Context(), table.Key{}, 1000)
			must(t, err)
			snapshots = append(snapshots, items)
		}
		// goBack leaves the chosen items as they were in a snapshot.
		goBack := func(to int, isChosen func(table.Key) bool) {
			for _, item := range snapshots[len(snapshots)-1] {
				if isChosen(item.Key) {
					memory.Set(item, false)
				}
			}
			for _, item := range snapshots[to] {
				if isChosen(item.Key) {
					memory.Set(item, true)
				}
			}
		}
		statistics.Intercept(func(isWrite bool, call func() error) error {
			if isWrite {
				defer snapshot()
			}
			return call()
		})
		deliverAll := func() {
			for records := range slices.Chunk(s.records, rapid.IntRange(1, 4).Draw(r, "batch size")) {
				must(t, newAggregator(statistics).Handle(t.Context(), stream.Batch{Shard: s.name, Records: records}))
			}
		}

		for range 3 {
			snapshots = nil
			snapshot()
			deliverAll()
			link := rapid.IntRange(0, len(snapshots)-1).Draw(r, "the link's write")
			goBack(link, tally.IsOfALink)
			goBack(rapid.IntRange(0, link).Draw(r, "the checkpoint's write"), func(key table.Key) bool { return key == checkpointKey })
		}
		deliverAll()
		totals, err := tally.ReadTotals(t.Context(), statistics, "A")
		total := totals["A"]
		must(t, err)
		if got := clicksByDate(t, statistics); fmt.Sprint(got) != fmt.Sprint(want) || total.Clicks != s.counted {
			r.Fatalf("the days have %v and the total %d, want %v", got, total.Clicks, want)
		}
	})
}
