package bench

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"hoplink/internal/contract"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/processtest"
)

func startBare(b *testing.B) processtest.Server {
	return processtest.Listen(b, exec.Command(processtest.Build(b, "internal/e2e/bench/bare")))
}

// The clicks of each turn are stored and aggregated before the processor time is read.
func BenchmarkServeCPUPerRedirect(b *testing.B) {
	program := processtest.Build(b, "cmd/hop")
	b.Run("1000-links", func(b *testing.B) { measureRedirects(b, program, 1000, evenly(1000)) })
	b.Run("100000-links", func(b *testing.B) { measureRedirects(b, program, 100_000, longTailed(100_000)) })
}

func measureRedirects(b *testing.B, program string, links int, pick picker) {
	hop := processtest.Serve(b, program, fill(b, links))
	bare := startBare(b)
	var hopVisits, bareVisits int64
	before := hop.CPU()
	for range 6 {
		hopVisits += hammer(b, hop.Base, 10*time.Second, pick)
		bareVisits += hammer(b, bare.Base, 10*time.Second, pick)
	}
	hopEach := float64(hop.CPU()-before) / float64(hopVisits)
	bareEach := float64(bare.CPU()) / float64(bareVisits)
	var counted int64
	for cursor, hasMore := "", true; hasMore; hasMore = cursor != "" {
		page := hoptest.Read[contract.LinkPage](hop.Do("GET /links?limit=1000&cursor="+cursor, ""))
		for _, l := range page.Links {
			counted += l.Clicks
		}
		cursor = page.Next
	}
	if counted != hopVisits {
		b.Errorf("%d clicks for %d visits", counted, hopVisits)
	}
	report(b, map[string]float64{
		"x-bare":  hopEach / bareEach,
		"µs":      hopEach / 1000,
		"bare-µs": bareEach / 1000,
		"counted": float64(counted) / float64(hopVisits),
	})
}

// A link that nobody else visits is opened now and then, while the server is given all the long-tailed visits that it can take.
func BenchmarkServeClickDelay(b *testing.B) {
	const links = 100_000
	const lasting = 30 * time.Second
	hop := processtest.Serve(b, processtest.Build(b, "cmd/hop"), fill(b, links))
	code := hoptest.Read[contract.Link](hop.Do("POST /links", `{"url":"https://example.org/watched"}`)).Code
	var others sync.WaitGroup
	others.Go(func() { hammer(b, hop.Base, lasting, longTailed(links)) })
	defer others.Wait()

	visitor := dial(b, hop.Base)
	random := rand.New(rand.NewPCG(seeds.Add(1), 1))
	var visited []time.Time
	var delays []time.Duration
	for end := time.Now().Add(lasting); time.Now().Before(end) || len(delays) < len(visited); time.Sleep(50 * time.Millisecond) {
		if time.Now().Before(end) {
			if !visitor.visit(code, random) {
				b.Fatal("a visit was not redirected")
			}
			visited = append(visited, time.Now())
		}
		shown := hoptest.Read[contract.Link](hop.Do("GET /links/"+code, "")).Clicks
		if int(shown) < len(delays) || int(shown) > len(visited) || time.Since(end) > lasting {
			b.Fatalf("%d clicks are shown for %d visits, and %d were before", shown, len(visited), len(delays))
		}
		for _, at := range visited[len(delays):shown] {
			delays = append(delays, time.Since(at))
		}
	}
	report(b, map[string]float64{"median-s": quantile(delays, 0.5).Seconds(), "longest-s": quantile(delays, 1).Seconds()})
}

func BenchmarkServeLatency(b *testing.B) {
	program := processtest.Build(b, "cmd/hop")
	for _, perSecond := range []int{1000, 5000} {
		b.Run(fmt.Sprint(perSecond, "-redirects-and-200-creates"), func(b *testing.B) {
			const lasting = 8 * time.Second
			hop := processtest.Serve(b, program, fill(b, 1000))
			bare := startBare(b)
			visitors := func(server processtest.Server) (senders []func()) {
				for _, visit := range newCrowd(b, server.Base, evenly(1000)) {
					senders = append(senders, func() {
						if !visit() {
							b.Error("a visit was not redirected")
						}
					})
				}
				return senders
			}
			var creators []func()
			for range 8 {
				creators = append(creators, func() {
					if hop.Do("POST /links", `{"url":"https://example.org/new"}`).Status != 201 {
						b.Error("a link was not made")
					}
				})
			}
			var redirects, bareRedirects, creates []time.Duration
			for range 2 {
				made := make(chan []time.Duration)
				go func() { made <- steadily(200, lasting, creators) }()
				redirects = append(redirects, steadily(perSecond, lasting, visitors(hop))...)
				creates = append(creates, <-made...)
				bareRedirects = append(bareRedirects, steadily(perSecond, lasting, visitors(bare))...)
			}
			p99 := milliseconds(quantile(redirects, 0.99))
			report(b, map[string]float64{
				"p99-ms":        p99,
				"x-bare":        p99 / milliseconds(quantile(bareRedirects, 0.99)),
				"create-p99-ms": milliseconds(quantile(creates, 0.99)),
				"peak-MB":       hop.MemoryMB("VmHWM"),
			})
		})
	}
}

func BenchmarkImport(b *testing.B) {
	program := processtest.Build(b, "cmd/hop")
	run := func(rows int) (took time.Duration, clientMB float64) {
		file, err := os.Create(filepath.Join(b.TempDir(), "links.csv"))
		must(b, err)
		defer file.Close()
		fmt.Fprintln(file, "keyword,url,title,timestamp,clicks")
		for i := range rows {
			created := time.Unix(1.6e9+int64(i), 0).UTC().Format(time.DateTime)
			fmt.Fprintf(file, "%s,https://example.org/articles/%d,Article %[2]d,%s,12\n", codeOf(i), i, created)
		}
		server := processtest.Serve(b, program, b.TempDir())
		defer server.Stop(os.Kill)
		command := exec.Command(program, "import", file.Name())
		command.Env = []string{"HOP_URL=" + server.Base, "HOP_KEY=" + server.Key}
		began := time.Now()
		clientMB = processtest.PeakMB(b, command)
		return time.Since(began), clientMB
	}
	took, small := run(100_000)
	_, large := run(1_000_000)
	report(b, map[string]float64{"s/100k-rows": took.Seconds(), "client-MB": large, "x-memory-of-100k": large / small})
}
