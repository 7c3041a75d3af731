package clicklog

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"hoplink/internal/analytics/tally"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/store/stream"
	"hoplink/internal/store/table"
	"hoplink/internal/testkit/storetest"
)

var must = storetest.Must

type testLog struct {
	*Log
	t  *testing.T
	at time.Time
}

func newTestLog(t *testing.T) *testLog {
	l := &testLog{t: t, at: time.Date(2031, 5, 10, 12, 0, 0, 0, time.UTC)}
	l.Log = New(storetest.NewMemory(), 30, func() time.Time { return l.at })
	return l
}

// add logs the clicks with the numbers from first to last. Even ones are on the link A, and odd ones on B.
func (l *testLog) add(shard string, first, last int) {
	var entries []Entry
	for n := first; n <= last; n++ {
		seen := &tally.Click{LinkID: string(rune('A' + n%2)), LinkKey: fmt.Sprint(n), At: l.at}
		entries = append(entries, Entry{Click: seen, Position: stream.Position{Sequence: stream.Sequence(fmt.Sprint(n))}})
	}
	must(l.t, NewWriter(l.Log).Append(l.t.Context(), "TEAM", shard, entries))
}

// want follows the feed to its end, two clicks at a time.
func (l *testLog) want(numbers string) {
	l.t.Helper()
	var got []string
	poll := Poll{TeamID: "TEAM", Limit: 2, Domains: link.NewDomains("https://hop.example")}
	for hasMore := true; hasMore; {
		page, err := l.Poll(l.t.Context(), poll)
		must(l.t, err)
		for _, seen := range page.Clicks {
			got = append(got, seen.Code)
		}
		poll.After, hasMore = page.Next, page.HasMore
	}
	if slices.Sort(got); strings.Join(got, "") != numbers {
		l.t.Errorf("the feed has %v, want %s", got, numbers)
	}
}

func TestBatchesThatOverlapGiveEachClickOnce(t *testing.T) {
	l := newTestLog(t)
	l.add("one", 1, 3)
	l.add("one", 2, 5)
	l.add("one", 1, 4)
	l.add("two", 6, 8)
	l.want("12345678")
}

func TestPackingChangesNothingForAReader(t *testing.T) {
	l := newTestLog(t)
	for n := 1; n <= 5; n++ {
		l.add("one", n, n)
	}
	packer := NewPacker(l.Log, "TEAM", "one")
	for chunk, err := range l.Read(t.Context(), "TEAM", "one", stream.Position{}) {
		must(t, errors.Join(err, packer.Add(t.Context(), chunk)))
	}
	must(t, packer.Flush(t.Context()))
	l.add("one", 6, 6)
	l.want("123456")

	must(t, table.DeleteAll(t.Context(), l.table, partition("TEAM", "one", freshTier))) // As its time to live does.
	l.want("12345")
}

func TestClicksLeaveAfterTheirDays(t *testing.T) {
	l := newTestLog(t)
	l.add("one", 1, 2)
	l.at = l.at.AddDate(0, 0, 20)
	l.add("one", 3, 3)
	l.at = l.at.AddDate(0, 0, 11)
	l.want("3")
}

func TestErasingALinkLeavesTheOthersClicks(t *testing.T) {
	l := newTestLog(t)
	l.add("one", 1, 5)
	l.add("one", 6, 6)
	must(t, l.Erase(t.Context(), "TEAM", map[string]bool{"A": true}, map[string]string{}))
	l.want("135")
}

func TestAClickFromBeforeADimensionIsUnknownInIt(t *testing.T) {
	var writer itemWriter
	writer.add(Entry{Click: &tally.Click{LinkID: "A"}, Position: stream.Position{Sequence: "1"}})
	item := writer.item("log", retention{logged: time.Unix(0, 0)}, 0)
	const widthAt = 2
	const dropped = textsPerClick - externalIDText + 1 // From the tenth dimension on.
	item.Data[widthAt] -= byte(dropped)
	item.Data = item.Data[:len(item.Data)-dropped]

	var chunk Chunk
	must(t, chunk.decode(item, stream.Position{}))
	if got := chunk.Entries[0].Names[contract.DimensionCount-1]; got != "unknown" {
		t.Errorf("the last dimension has %q", got)
	}
	if got := chunk.Entries[0].ExternalID; got != "" {
		t.Errorf("the external id is %q", got)
	}
}
