package tally

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"hoplink/internal/analytics/packed"
	"hoplink/internal/contract"
	"hoplink/internal/store/table"
	"hoplink/internal/testkit/storetest"
)

var noon = time.Date(2031, 5, 10, 12, 0, 0, 0, time.UTC)

// someClicks returns clicks of one day. Every fifth is a bot's, and each dimension has so many names.
func someClicks(count, names int) (clicks []Click) {
	random := rand.New(rand.NewPCG(uint64(count), uint64(names)))
	for i := range count {
		seen := Click{LinkID: "A", At: noon.Add(time.Duration(random.IntN(600)) * time.Minute), Visitor: random.Uint64(), IsBot: i%5 == 4}
		for dimension := range seen.Names {
			seen.Names[dimension] = fmt.Sprint("name", random.IntN(names))
		}
		clicks = append(clicks, seen)
	}
	return clicks
}

func dayOf(clicks []Click) *Day {
	day := NewDay(DateOf(noon))
	for i := range clicks {
		day.Add(&clicks[i])
	}
	return day
}

func wantFiguresOf(t *testing.T, clicks []Click, got *Figures) {
	t.Helper()
	want := NewFigures()
	for i := range clicks {
		want.Add(&clicks[i])
	}
	for dimension := range dayDimensions {
		if !slices.Equal(got.Ranked(dimension), want.Ranked(dimension)) {
			t.Errorf("dimension %d has %v, want %v", dimension, got.Ranked(dimension), want.Ranked(dimension))
		}
	}
	if got.Clicks != want.Clicks || got.Visitors.Estimate() != want.Visitors.Estimate() {
		t.Errorf("%d clicks and %d visitors, want %d and %d", got.Clicks, got.Visitors.Estimate(), want.Clicks, want.Visitors.Estimate())
	}
}

func TestADayIsTheSameAfterItIsStored(t *testing.T) {
	clicks := someClicks(500, 20)
	stored := NewDay(0)
	through, err := stored.Decode(dayOf(clicks).Encode(DayKey("A", DateOf(noon), "s"), "42"))
	figures := NewFigures()
	storetest.Must(t, errors.Join(err, figures.AddDay(stored)))
	wantFiguresOf(t, clicks, figures)
	if through != "42" || stored.Date != DateOf(noon) || stored.Buckets != dayOf(clicks).Buckets {
		t.Errorf("the day is of %s, through %s, with the buckets %v", stored.Date, through, stored.Buckets)
	}
}

func TestADayKeepsTenBreakdownsWhateverTheRegistryGains(t *testing.T) {
	if len(NewDay(0).Breakdowns) != 10 {
		t.Error("stored days have no count of their breakdowns, so they would all be misread")
	}
}

func TestAnItemThatIsCutAnywhereIsDamaged(t *testing.T) {
	day := dayOf(someClicks(3, 2))
	whole := day.Encode(DayKey("A", day.Date, "s"), "1")
	for length := range len(whole.Data) {
		cut := whole
		cut.Data = whole.Data[:length]
		if _, err := NewDay(0).Decode(cut); table.DamageIn(err) == nil {
			t.Fatalf("%d of %d bytes give %v", length, len(whole.Data), err)
		}
	}
}

func TestClicksThatWaitInALedgerAreReadOnceBeforeAndAfterTheyMove(t *testing.T) {
	clicks := someClicks(3, 1)
	day := dayOf(clicks)
	ledger := Ledger{Through: "7", Open: day.Pack("7")}
	statistics := storetest.NewMemory()
	for _, item := range []table.Item{ledger.Encode(LedgerKey("A", "s")), day.Encode(DayKey("A", day.Date, "s"), "7")} {
		statistics.Set(item, true)
		figures := NewFigures()
		storetest.Must(t, ReadDays(t.Context(), statistics, "A", day.Date, day.Date, func(pieces []*Day) (err error) {
			for _, piece := range pieces {
				err = errors.Join(err, figures.AddDay(piece))
			}
			return err
		}))
		wantFiguresOf(t, clicks, figures)
	}
	if !dayOf(someClicks(500, 20)).Pack("7").IsEmpty() {
		t.Error("a part that is too large for one write unit was packed")
	}
}

func TestFiguresAddUpWhenTheyAreStoredApart(t *testing.T) {
	clicks := someClicks(400, 100)
	sum := NewFigures()
	for some := range slices.Chunk(clicks, 150) {
		part := NewFigures()
		for i := range some {
			part.Add(&some[i])
		}
		storetest.Must(t, sum.MergeEncoded(part.Encode()))
	}
	wantFiguresOf(t, clicks, sum)
}

func TestFiguresFromBeforeADimensionHaveItsClicksAsUnknown(t *testing.T) {
	sketch, _ := NewFigures().Visitors.MarshalBinary()
	const noDimensionsAndNoLinks = "\x00\x00\x00"
	sum := NewFigures()
	storetest.Must(t, sum.MergeEncoded(append(packed.AppendText(packed.AppendCount(nil, 3), sketch), noDimensionsAndNoLinks...)))
	if got := sum.Ranked(contract.SummedDimensions - 1); !slices.Equal(got, []Entry{{Name: "unknown", Clicks: 3}}) {
		t.Errorf("the last dimension has %v", got)
	}
}
