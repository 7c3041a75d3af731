package bench

import (
	"fmt"
	"os"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"hoplink/internal/analytics/clicklog"
	"hoplink/internal/analytics/conversion"
	"hoplink/internal/analytics/stats"
	"hoplink/internal/contract"
	"hoplink/internal/store/sqlite"
	"hoplink/internal/store/stream"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/processtest"
)

// The processor time includes counting the clicks.
func BenchmarkATrackedRedirect(b *testing.B) {
	const links = 1000
	program := processtest.Build(b, "cmd/hop")
	plain, tracking := processtest.Serve(b, program, fill(b, links)), processtest.Serve(b, program, fill(b, links))
	for i := range links {
		tracking.Edit(codeOf(i), `{"trackConversions":true}`)
	}
	var each [2]float64
	var visits [2]int64
	servers := []processtest.Server{plain, tracking}
	for range 4 {
		for i, server := range servers {
			before := server.CPU()
			visits[i] += hammer(b, server.Base, 5*time.Second, evenly(links))
			time.Sleep(3 * time.Second)
			each[i] += float64(server.CPU() - before)
		}
	}
	plainEach, trackedEach := each[0]/float64(visits[0]), each[1]/float64(visits[1])
	report(b, map[string]float64{"x-plain": trackedEach / plainEach, "µs": trackedEach / 1000, "plain-µs": plainEach / 1000})
}

// Each conversion is a new customer's, whose click is in the log. The time runs until the feed has the last.
func BenchmarkConversions(b *testing.B) {
	const links, conversions, senders = 100, 30_000, 64
	server := processtest.Serve(b, processtest.Build(b, "cmd/hop"), b.TempDir(), "--calls-per-second=0")
	for i := range links {
		server.Create(fmt.Sprintf(`{"url":"shop.example","alias":"shop-%d","trackConversions":true}`, i))
	}
	each := func(do func(int)) {
		var group errgroup.Group
		for sender := range senders {
			group.Go(func() error {
				for i := sender; i < conversions; i += senders {
					do(i)
				}
				return nil
			})
		}
		must(b, group.Wait())
	}
	tokens := make([]string, conversions)
	each(func(i int) { tokens[i] = server.Token(fmt.Sprint("/shop-", i%links)) })
	hoptest.Eventually(b, time.Minute, "the clicks", func() bool { return server.TeamStats("").Clicks == conversions })

	shop, before := server.As(server.NewKey("admin", "convert").Key), server.CPU()
	took := timed(func() {
		each(func(i int) {
			shop.Convert(fmt.Sprintf(`"event":"sale","eventId":"%d","customerId":"%[1]d","hopId":%q,"amount":1999,"currency":"EUR"`, i, tokens[i])).
				Want(201)
		})
		for fed, page := 0, (contract.ConversionPage{}); fed < conversions; fed += len(page.Conversions) {
			if page = hoptest.Read[contract.ConversionPage](server.Do("GET /api/conversions?after="+page.Next, "")); !page.More {
				time.Sleep(20 * time.Millisecond)
			}
		}
	})()
	report(b, map[string]float64{
		"conversions/s": conversions / took.Seconds(), "cpu-ms/conversion": milliseconds(server.CPU()-before) / conversions,
		"MB": server.MemoryMB("VmHWM"),
	})
}

// convertEvery gives one in so many of the log's clicks a sale.
func convertEvery(c *clicker, clicks int) {
	ctx, teamID, statistics := c.b.Context(), c.links[0].TeamID, stats.New(c.storage)
	var group errgroup.Group
	group.SetLimit(200)
	seen := 0
	accept := func(entry clicklog.Entry) {
		sale := conversion.Conversion{At: entry.At, Event: "sale", EventID: fmt.Sprint(seen)}
		sale.Money = contract.Money{Currency: "EUR", Amount: 1999}
		sale.Click = conversion.Origin{ID: entry.ID(sqlite.Shard), Click: *entry.Click}
		group.Go(func() error { return statistics.Conversions.Accept(ctx, teamID, sale, "", nil) })
	}
	for chunk, err := range statistics.Log.Read(ctx, teamID, sqlite.Shard, stream.Position{}) {
		must(c.b, err)
		for _, entry := range chunk.Entries {
			if seen++; seen%clicks == 0 {
				accept(entry)
			}
		}
	}
	must(c.b, group.Wait())
	must(c.b, statistics.Conversions.Settle(ctx))
	must(c.b, c.db.Close())
}

func BenchmarkAnOverviewWithConversions(b *testing.B) {
	plain, selling := teamWith(b, teamLinks, func(c *clicker) { c.logDays(29, 10_345_000) }), b.TempDir()
	must(b, os.CopyFS(selling, os.DirFS(plain)))
	convertEvery(newClicker(b, selling, 1), 50)
	figures := map[string]float64{}
	for _, dir := range []string{plain, selling} {
		s := newStatistician(b, dir)
		time.Sleep(5 * time.Second) // The first run of archive is then over.
		s.ask("overview", "", 9_500_000)
		s.ask("filtered", "device=mobile", 6_000_000)
		if dir == selling && s.server.As(hoptest.AdminKey).TeamStats("").Conversions < 195_000 {
			b.Fatal("the conversions are missing")
		}
		for _, name := range []string{"overview", "filtered"} {
			if took := s.figures[name+"-ms"]; dir == selling {
				figures[name+"-x-without"] = took / figures[name+"-ms"]
			}
			figures[name+"-ms"] = s.figures[name+"-ms"]
		}
		s.server.Stop(os.Interrupt)
	}
	report(b, figures)
}
