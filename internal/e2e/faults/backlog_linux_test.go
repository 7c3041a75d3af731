package faults

import (
	"fmt"
	"os"
	"testing"
	"time"

	"hoplink/internal/analytics/click"
	"hoplink/internal/analytics/clicklog"
	"hoplink/internal/analytics/tally"
	"hoplink/internal/store/sqlite"
	"hoplink/internal/store/stream"
	"hoplink/internal/store/table"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/processtest"
	"hoplink/internal/testkit/storetest"
)

const backlogTeam = "TEAM"

// A backlog has the server in the middle of a batch on a machine of any speed.
func TestKill9WhileCountingCountsEachClickOnce(t *testing.T) {
	hop := processtest.Build(t, "cmd/hop")
	dir := t.TempDir()
	random := newDice()
	want := map[string]int64{}
	clicks := shortOrLong(60_000, 1_000_000)
	publishBacklog(t, dir, clicks, func() string {
		id := fmt.Sprint("LINK", random.roll(1+random.roll(shortOrLong(5000, 100_000))))
		want[id]++
		return id
	})

	for i := range shortOrLong(4, 20) {
		server := processtest.Serve(t, hop, dir)
		time.Sleep(time.Duration(i*150+random.roll(150)) * time.Millisecond)
		server.Stop(os.Kill)
	}
	hoptest.Eventually(t, 5*time.Minute, "the backlog to be counted", func() bool {
		return processtest.Serve(t, hop, dir).Stop(os.Interrupt) == 0
	})

	db := storetest.SQLiteAt(t, dir)
	for id, visits := range want {
		if total, inDays := countedFor(t, db.Statistics, id); total != visits || inDays != visits {
			t.Fatalf("%s has a total of %d and %d in its days, want %d", id, total, inDays, visits)
		}
	}
	logged := 0
	for chunk, err := range clicklog.New(db.Statistics, 90, time.Now).Read(t.Context(), backlogTeam, "local", stream.Position{}) {
		must(t, err)
		logged += len(chunk.Entries)
	}
	if logged != clicks {
		t.Errorf("the log has %d clicks of %d", logged, clicks)
	}
}

// publishBacklog fills the stream with clicks of yesterday and then of today.
func publishBacklog(t *testing.T, dir string, clicks int, nextLink func() string) {
	const perRecord = 500
	db, err := sqlite.Open(dir)
	must(t, err)
	for first := 0; first < clicks; first += perRecord {
		record := click.Record{Producer: 1, First: int64(first) + 1}
		at := time.Now().Add(-24 * time.Hour / time.Duration(clicks) * time.Duration(clicks-first))
		for i := range perRecord {
			mark := click.LinkFacts{LinkID: nextLink(), TeamID: backlogTeam}
			visitor := uint64(first+i) * 0x9e3779b97f4a7c15
			record.Clicks = append(record.Clicks, click.Click{LinkFacts: mark, At: at, Visitor: visitor, UserAgent: hoptest.Desktop})
		}
		data, _ := record.Encode()
		must(t, db.Clicks.Publish(t.Context(), "", data))
	}
	must(t, db.Close())
}

func countedFor(t *testing.T, statistics table.Table, linkID string) (inTotal, inDays int64) {
	totals, err := tally.ReadTotals(t.Context(), statistics, linkID)
	total := totals[linkID]
	must(t, err)
	today := tally.DateOf(time.Now())
	must(t, tally.ReadDays(t.Context(), statistics, linkID, today-2, today, func(pieces []*tally.Day) error {
		for _, piece := range pieces {
			inDays += piece.Clicks()
		}
		return nil
	}))
	return total.Clicks, inDays
}
