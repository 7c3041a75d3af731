package bench

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"hoplink/internal/analytics/agent"
	"hoplink/internal/analytics/archive"
	"hoplink/internal/analytics/archiver"
	"hoplink/internal/analytics/click"
	"hoplink/internal/analytics/clicklog"
	"hoplink/internal/analytics/stats"
	"hoplink/internal/analytics/tally"
	"hoplink/internal/base/lists"
	"hoplink/internal/base/settings"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/link/linkstore"
	"hoplink/internal/store/directory"
	"hoplink/internal/store/object"
	"hoplink/internal/store/sqlite"
	"hoplink/internal/store/stream"
	"hoplink/internal/testkit/duckdbtest"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/processtest"
	"hoplink/internal/testkit/storetest"
)

const teamLinks = 10_000

var keptIn = flag.String("keep", "", "a directory in which the benchmarks of statistics keep their data for the next run")

// clicker writes clicks straight into the log of the admin's team, evenly over its links.
type clicker struct {
	b       *testing.B
	db      *sqlite.Database
	storage archive.Storage
	now     time.Time
	links   []click.LinkFacts
	writer  *clicklog.Writer
	random  *rand.Rand
	records int
}

func newClicker(b *testing.B, dir string, links int) *clicker {
	db, err := sqlite.Open(dir)
	must(b, err)
	c := &clicker{b: b, db: db, random: rand.New(rand.NewPCG(1, 1)), now: time.Now()}
	for i := range links {
		l, err := linkstore.New(db.Links).Get(b.Context(), link.Name{Code: codeOf(i)})
		must(b, err)
		c.links = append(c.links, click.FactsOf(&l, l.URL))
	}
	c.storage = archive.Storage{
		Statistics: db.Statistics, Objects: directory.In(dir), Now: func() time.Time { return c.now },
		Settings: settings.Settings{ClickLogDays: 90, BaseURL: hoptest.BaseURL},
	}
	log := stats.New(c.storage).Log
	_, err = log.Begin(b.Context(), 0)
	must(b, err)
	c.writer = clicklog.NewWriter(log)
	return c
}

// logHour logs the clicks of the hour that has just ended, so many to an item.
func (c *clicker) logHour(clicks, perItem int) {
	nextReferrer, nextCity := longTailed(1000)(c.random), longTailed(5000)(c.random)
	parsed := lists.Convert(agents, agent.Parse)
	entries := make([]clicklog.Entry, clicks)
	for i := range entries {
		city := nextCity()
		country := string([]byte{'A' + byte(city%8), 'A' + byte(city/8%8)})
		seen := tally.Classify(&click.Click{
			LinkFacts: c.links[c.random.IntN(len(c.links))],
			At:        c.now.Add(-time.Hour + time.Hour/time.Duration(clicks)*time.Duration(i)),
			Visitor:   c.random.Uint64(),
			Referrer:  fmt.Sprint(nextReferrer(), ".example"),
			Place:     click.Place{Country: country, Region: fmt.Sprint(country, "-", city%9), City: fmt.Sprint("City ", city)},
			Trigger:   click.TriggerLink,
		}, &parsed[c.random.IntN(len(parsed))])
		c.records++
		entries[i] = clicklog.Entry{Click: &seen, Position: stream.Position{Sequence: stream.Sequence(strconv.Itoa(c.records))}}
	}
	for some := range slices.Chunk(entries, perItem) {
		must(c.b, c.writer.Append(c.b.Context(), c.links[0].TeamID, sqlite.Shard, some))
	}
}

func (c *clicker) archive() { must(c.b, archiver.New(c.db.Links, c.storage).Run(c.b.Context())) }

// logDays gives the team some days of clicks that end now, and archives them but for the tail that is usual at their rate.
// That has an item for each click, as on a quiet server.
func (c *clicker) logDays(days, clicksPerMonth int) {
	end, perHour := c.now, clicksPerMonth/(30*24)+1
	c.now = end.AddDate(0, 0, -days)
	for hour := 1; c.now.Add(time.Hour).Before(end); hour++ {
		c.now = c.now.Add(time.Hour)
		if c.logHour(perHour, perHour); hour%(5*24) == 0 {
			c.archive()
			must(c.b, c.db.RemoveExpired(c.b.Context(), c.now))
		}
	}
	c.now = end
	c.archive()
	c.logHour(perHour, max(perHour/1800, 1))
	must(c.b, c.db.Close())
}

// countedObjects counts what S3 would be asked for.
type countedObjects struct {
	object.Store
	requests, bytes atomic.Int64
}

func (o *countedObjects) List(ctx context.Context, prefix string) ([]object.Info, error) {
	o.requests.Add(1)
	return o.Store.List(ctx, prefix)
}

func (o *countedObjects) Read(ctx context.Context, of object.Info, offset int64, into []byte) error {
	o.requests.Add(1)
	o.bytes.Add(int64(len(into)))
	return o.Store.Read(ctx, of, offset, into)
}

func (o *countedObjects) Put(ctx context.Context, key string, data []byte, expected string) (object.Info, error) {
	o.requests.Add(1)
	o.bytes.Add(int64(len(data)))
	return o.Store.Put(ctx, key, data, expected)
}

// statistician asks a hop serve, and notes what each question costs.
type statistician struct {
	*testing.B
	dir     string
	figures map[string]float64
	asked   map[string]string
	server  processtest.Server
}

func newStatistician(b *testing.B, dir string) *statistician {
	return &statistician{B: b, dir: dir, figures: map[string]float64{}, asked: map[string]string{},
		server: processtest.Serve(b, processtest.Build(b, "cmd/hop"), dir)}
}

// ask returns the server's processor time for a question.
func (s *statistician) ask(name, query string, atLeast int64) time.Duration {
	const turns = 5
	s.asked[name] = "tz=Asia/Tokyo&" + query
	var times []time.Duration
	s.server.ResetPeak()
	before := s.server.CPU()
	for range turns {
		times = append(times, timed(func() {
			if clicks := s.server.As(hoptest.AdminKey).TeamStats(s.asked[name]).Clicks; clicks < atLeast {
				s.Fatalf("%s: %d clicks", query, clicks)
			}
		})())
	}
	cpu := (s.server.CPU() - before) / turns
	s.figures[name+"-ms"], s.figures[name+"-cpu-ms"] = milliseconds(quantile(times, 0.5)), milliseconds(cpu)
	s.figures[name+"-MB"] = s.server.MemoryMB("VmHWM")
	return cpu
}

// report asks each question once more of a new instance, as a cold function would, and counts what that fetches.
func (s *statistician) report() {
	s.server.Stop(os.Interrupt)
	backend := storetest.SQLiteAt(s, s.dir)
	for name, query := range s.asked {
		counted := &countedObjects{Store: directory.In(s.dir)}
		backend.Objects = counted
		h := hoptest.Reopen(s, backend)
		h.Clock.Set(time.Now().Format(time.RFC3339))
		h.TeamStats(query)
		s.figures[name+"-requests"], s.figures[name+"-fetched-MB"] = float64(counted.requests.Load()), float64(counted.bytes.Load())/1e6
	}
	report(s.B, s.figures)
}

// teamWith returns the directory of a team that prepare has given its clicks.
func teamWith(b *testing.B, links int, prepare func(*clicker)) string {
	kept := filepath.Join(*keptIn, b.Name())
	if _, err := os.Stat(kept); *keptIn != "" && err == nil {
		return kept
	}
	dir := fill(b, links)
	prepare(newClicker(b, dir, links))
	if *keptIn != "" {
		must(b, os.CopyFS(kept, os.DirFS(dir)))
	}
	return dir
}

func BenchmarkATeamsOverview(b *testing.B) {
	const clicksPerMonth = 1_000_000
	s := newStatistician(b, teamWith(b, teamLinks, func(c *clicker) { c.logDays(365, clicksPerMonth) }))
	s.ask("overview", "", 950_000)
	s.ask("filtered", "device=mobile", 600_000)
	s.ask("year", "interval=month&from="+time.Now().AddDate(-1, 0, 2).Format(time.DateOnly), 11_900_000)
	clicks := 0
	feed := timed(func() {
		for page := (contract.ClickPage{}); clicks < clicksPerMonth; clicks += len(page.Clicks) {
			page = s.server.As(hoptest.AdminKey).Feed("limit=5000&after=" + page.Next)
		}
	})()
	s.figures["feed-clicks/s"] = float64(clicks) / feed.Seconds()
	s.report()
}

// sameFigures has DuckDB work out what a filtered overview shows.
const sameFigures = `
SELECT (epoch_ms("at") + 32400000) // 86400000 AS day, link_id, country, referrer, device, browser, system, campaign,
  source, medium, trigger, destination, count(*) FILTER (NOT bot), count(*) FILTER (bot)
FROM read_parquet('archive/clicks/*/*.parquet') WHERE device = 'mobile'
GROUP BY GROUPING SETS (day, link_id, country, referrer, device, browser, system, campaign, source, medium, trigger, destination);
SELECT approx_count_distinct(visitor) FROM read_parquet('archive/clicks/*/*.parquet') WHERE device = 'mobile' AND NOT bot;`

func BenchmarkTenMillionClicks(b *testing.B) {
	dir := teamWith(b, teamLinks, func(c *clicker) { c.logDays(29, 10_345_000) })
	s := newStatistician(b, dir)
	s.ask("overview", "", 9_500_000)
	cpu := s.ask("filtered", "device=mobile", 6_000_000)
	s.ask("cities", "include=regions,cities", 9_500_000)

	s.figures["filtered-x-duckdb"] = float64(cpu) / float64(duckdbtest.CPU(b, dir, sameFigures))
	var bytes int
	for _, file := range storetest.Files(b, directory.In(dir), archive.Folder) {
		bytes += len(file)
	}
	s.figures["bytes/click"] = float64(bytes) / 10e6
	s.report()
}

func BenchmarkALargeTag(b *testing.B) {
	const links = 250_000
	s := newStatistician(b, teamWith(b, links, func(c *clicker) {
		store := linkstore.New(c.db.Links)
		var tagging errgroup.Group
		tagging.SetLimit(200)
		for i := range links {
			tagging.Go(func() error {
				plain, err := store.Get(b.Context(), link.Name{Code: codeOf(i)})
				tagged := plain
				if tagged.Tags = []string{"campaign"}; err == nil {
					_, err = store.Update(b.Context(), plain, tagged, "admin", c.now)
				}
				return err
			})
		}
		must(b, tagging.Wait())
		_, err := store.AddPointers(b.Context(), time.Now, 0)
		must(b, err)
		c.logDays(29, 1_000_000)
	}))
	s.ask("tag", "tag=campaign", 900_000)
	s.ask("filtered", "tag=campaign&device=mobile", 500_000)
	s.ask("team", "", 900_000)
	s.report()
}

// BenchmarkArchiving takes two million clicks from the log into summaries and files, on one core.
func BenchmarkArchiving(b *testing.B) {
	const hours, perHour = 20, 100_000
	c := newClicker(b, fill(b, teamLinks), teamLinks)
	defer func() { must(b, c.db.Close()) }()
	for range hours {
		c.now = c.now.Add(time.Hour)
		c.logHour(perHour, 2000)
	}
	counted := &countedObjects{Store: c.storage.Objects}
	c.storage.Objects = counted
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	took := timed(c.archive)()
	report(b, map[string]float64{
		"clicks/s": hours * perHour / took.Seconds(), "requests": float64(counted.requests.Load()),
		"written-MB": float64(counted.bytes.Load()) / 1e6,
	})
}
