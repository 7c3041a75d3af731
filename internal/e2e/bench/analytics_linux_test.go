package bench

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"hoplink/internal/analytics/agent"
	"hoplink/internal/analytics/click"
	"hoplink/internal/analytics/clicklog"
	"hoplink/internal/analytics/rollup"
	"hoplink/internal/analytics/tally"
	"hoplink/internal/base/lists"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/link/linkstore"
	"hoplink/internal/store/sqlite"
	"hoplink/internal/store/stream"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/processtest"
)

const (
	teamLinks      = 10_000
	clicksPerMonth = 1_000_000
)

// logYear gives the admin's team a year of clicks that ends now, and sums them up as the sweep would have.
//
// The clicks go straight into the log. The last hour's, which are not summed up yet, have an item each, as on a quiet server.
// Earlier ones go in by the hour, which makes no difference once the sweep has packed them.
func logYear(b *testing.B, dir string) {
	db, err := sqlite.Open(dir)
	must(b, err)
	links := make([]link.Link, teamLinks)
	for i := range links {
		links[i], err = linkstore.New(db.Links).Get(b.Context(), link.Name{Code: codeOf(i)})
		must(b, err)
	}

	end := time.Now()
	now := end.AddDate(-1, 0, 0)
	clock := func() time.Time { return now }
	log := clicklog.New(db.Statistics, 90, clock)
	_, err = log.Begin(b.Context(), 0)
	must(b, err)
	writer := clicklog.NewWriter(log)
	random := rand.New(rand.NewPCG(1, 1))
	nextReferrer := longTailed(1000)(random)
	parsed := lists.Convert(agents, agent.Parse)
	var records int
	nextEntry := func() clicklog.Entry {
		l := &links[random.IntN(len(links))] // An even spread gives the summaries as many links as they can have.
		seen := tally.Classify(&click.Click{
			LinkFacts: click.FactsOf(l, l.URL),
			At:        now.Add(-time.Duration(random.Int64N(int64(time.Hour)))),
			Visitor:   random.Uint64(),
			Referrer:  fmt.Sprint(nextReferrer(), ".example"),
			Country:   string([]byte{'A' + byte(random.IntN(8)), 'A' + byte(random.IntN(8))}),
			Trigger:   click.TriggerLink,
		}, &parsed[random.IntN(len(parsed))])
		records++
		return clicklog.Entry{Click: &seen, Position: stream.Position{Sequence: stream.Sequence(strconv.Itoa(records))}}
	}

	entries := make([]clicklog.Entry, clicksPerMonth/(30*24)+1)
	for hour := 1; now.Before(end); hour++ {
		now = now.Add(time.Hour)
		for i := range entries {
			entries[i] = nextEntry()
		}
		perItem := len(entries)
		if isLastHour := !now.Before(end); isLastHour {
			perItem = 1
		}
		if hour%24 == 0 || perItem == 1 {
			must(b, rollup.New(db.Statistics, log, clock).Fold(b.Context()))
			must(b, db.RemoveExpired(b.Context(), now))
		}
		for some := range slices.Chunk(entries, perItem) {
			must(b, writer.Append(b.Context(), links[0].Team.ID, "local", some))
		}
	}
	must(b, db.Close())
}

func BenchmarkATeamsOverview(b *testing.B) {
	dir := fill(b, teamLinks)
	logYear(b, dir)
	server := processtest.Serve(b, processtest.Build(b, "cmd/hop"), dir)
	admin := server.As(hoptest.AdminKey)
	ask := func(query string, atLeast int64) func() time.Duration {
		return timed(func() {
			if clicks := admin.TeamStats("tz=Asia/Tokyo&" + query).Clicks; clicks < atLeast {
				b.Fatalf("%s: %d clicks", query, clicks)
			}
		})
	}
	month := ask("", 950_000)
	_, filtered := inTurns(5, month, ask("device=mobile", 600_000))
	peak := server.MemoryMB("VmHWM")
	overview, year := inTurns(5, month, ask("interval=month&from="+time.Now().AddDate(-1, 0, 2).Format(time.DateOnly), 11_900_000))

	clicks := 0
	feed := timed(func() {
		for page := (contract.ClickPage{}); clicks < clicksPerMonth; clicks += len(page.Clicks) {
			page = admin.Feed("limit=5000&after=" + page.Next)
		}
	})()
	report(b, map[string]float64{
		"overview-ms":         milliseconds(overview),
		"filtered-ms":         milliseconds(filtered),
		"filtered-x-overview": float64(filtered) / float64(overview),
		"year-ms":             milliseconds(year),
		"year-x-overview":     float64(year) / float64(overview),
		"peak-MB":             peak,
		"feed-clicks/s":       float64(clicks) / feed.Seconds(),
	})
}
