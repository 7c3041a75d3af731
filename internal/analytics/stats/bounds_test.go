package stats

import (
	"errors"
	"strconv"
	"strings"
	"testing"
	"time"

	"hoplink/internal/analytics/clicklog"
	"hoplink/internal/analytics/tally"
	"hoplink/internal/contract"
	"hoplink/internal/store/stream"
	"hoplink/internal/testkit/storetest"
)

// busyTeam logs so many clicks on each of some days, which end with 2031-01-10. It is then the 11th.
func busyTeam(t *testing.T, perDay ...int) *Store {
	now := time.Date(2031, 1, 11, 0, 0, 0, 0, time.UTC)
	store := New(storetest.SQLite(t).Statistics, 90, func() time.Time { return now })
	_, err := store.log.Begin(t.Context(), 0)
	storetest.Must(t, err)

	writer := clicklog.NewWriter(store.log)
	for day, clicks := range perDay {
		seen := &tally.Click{LinkID: "A", LinkKey: "a", At: now.AddDate(0, 0, day-len(perDay)).Add(12 * time.Hour)}
		seen.Names[contract.Countries] = "DE"
		entries := make([]clicklog.Entry, clicks)
		for i := range entries {
			record := stream.Sequence(strconv.Itoa(1 + day*1000 + i/1000))
			entries[i] = clicklog.Entry{Click: seen, Position: stream.Position{Sequence: record, Index: i % 1000}}
		}
		storetest.Must(t, writer.Append(t.Context(), "TEAM", "s", entries))
	}
	return store
}

func ask(t *testing.T, store *Store, query contract.StatsQuery) (Answer, error) {
	period, err := ParsePeriod(query, store.now())
	storetest.Must(t, err)
	filter, err := ParseFilter(query)
	storetest.Must(t, err)
	return store.OfTeam(t.Context(), Question{TeamID: "TEAM", Period: period, Filter: filter})
}

func TestARequestNeverGivesAPartOfTooManyClicksAsTheWhole(t *testing.T) {
	if testing.Short() {
		t.Skip("it logs 1.6 million clicks")
	}
	store := busyTeam(t, 600_000, 500_000, 500_000)
	inGermany := map[string]string{"country": "DE"}

	unsummed, err := ask(t, store, contract.StatsQuery{})
	if err != nil || unsummed.Clicks != 0 || !strings.Contains(unsummed.Note, "left out") {
		t.Errorf("before the fold: %d clicks, %q, %v", unsummed.Clicks, unsummed.Note, err)
	}
	storetest.Must(t, store.Fold(t.Context()))
	whole, err := ask(t, store, contract.StatsQuery{})
	if err != nil || whole.Clicks != 1_600_000 || whole.Note != "" {
		t.Errorf("after the fold: %d clicks, %q, %v", whole.Clicks, whole.Note, err)
	}

	_, err = ask(t, store, contract.StatsQuery{Filters: inGermany})
	refusal, _ := errors.AsType[*RangeError](err)
	if refusal == nil || refusal.Code != "too_many_clicks" || !strings.Contains(refusal.Detail, "from 2031-01-09 to 2031-01-11") {
		t.Fatalf("a filter on all of them: %v", err)
	}
	shorter, err := ask(t, store, contract.StatsQuery{From: refusal.From, To: refusal.To, Filters: inGermany})
	if err != nil || shorter.Clicks != 1_000_000 || shorter.Previous != nil {
		t.Errorf("the range that was named: %d clicks, previous %v, %v", shorter.Clicks, shorter.Previous, err)
	}
}
