package bench

import (
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"hoplink/internal/store/sqlite"
	"hoplink/internal/testkit/processtest"
)

const (
	sliceLasts    = 100 * time.Millisecond
	slicesInRound = 150
)

// Each new copy of the two files gets two rounds. The last copy gets more, in which ever more of its links have statistics.
func BenchmarkServeLongTail(b *testing.B) {
	const copies = 4
	program := processtest.Build(b, "cmd/hop")
	small := &longTail{program: program, links: 100_000, filled: fill(b, 100_000)}
	large := &longTail{program: program, links: 1_000_000, filled: fill(b, 1_000_000)}
	var fresh comparison
	for range copies {
		small.renew(b)
		large.renew(b)
		fresh.addTwoRounds(b, small, large)
	}
	var ageing, aged comparison
	ageing.addTwoRounds(b, small, large)
	aged.addTwoRounds(b, small, large)
	aged.addTwoRounds(b, small, large)
	b.Logf("the rounds gave %.3f on new copies, and then %.3f and %.3f", fresh.ratios, ageing.ratios, aged.ratios)
	report(b, map[string]float64{
		"x-rate-of-100k": fresh.large.rate() / fresh.small.rate(),
		"x-aged":         aged.large.rate() / aged.small.rate(),
		"redirects/s":    fresh.large.rate(),
		"peak-MB":        large.peakMB,
	})
}

// comparison adds up rounds.
type comparison struct {
	small, large throughput
	ratios       []float64
}

// addTwoRounds lets each server go first once.
func (c *comparison) addTwoRounds(b *testing.B, small, large *longTail) {
	for _, order := range [][]*longTail{{small, large}, {large, small}} {
		runRound(b, order)
		c.small.add(small.round)
		c.large.add(large.round)
		c.ratios = append(c.ratios, large.round.rate()/small.round.rate())
	}
}

// runRound takes short turns, as a machine's speed can drift within seconds by more than the difference that is sought.
func runRound(b *testing.B, order []*longTail) {
	for _, next := range order {
		next.start(b)
	}
	for range slicesInRound {
		for _, next := range order {
			next.runSlice(b)
		}
	}
	for _, next := range order {
		next.finish(b)
	}
}

type throughput struct {
	visits int64
	took   time.Duration
}

func (t *throughput) add(other throughput) {
	t.visits += other.visits
	t.took += other.took
}

func (t *throughput) rate() float64 { return float64(t.visits) / t.took.Seconds() }

// longTail is the server for one number of links. It is frozen between its slices, so that it cannot count in the other's.
type longTail struct {
	program string
	links   int
	// dir is a copy of filled.
	filled, dir string

	server   processtest.Server
	visitors crowd

	round  throughput
	peakMB float64
}

func (l *longTail) renew(b *testing.B) {
	must(b, os.RemoveAll(l.dir))
	l.dir = b.TempDir()
	must(b, os.CopyFS(l.dir, os.DirFS(l.filled)))
}

func (l *longTail) start(b *testing.B) {
	settleInPageCache(b, filepath.Join(l.dir, sqlite.FileName))
	l.server = processtest.Serve(b, l.program, l.dir)
	l.visitors = newCrowd(b, l.server.Base, longTailed(l.links))
	l.round = throughput{}
	must(b, syscall.Kill(l.server.PID(), syscall.SIGSTOP))
}

func (l *longTail) runSlice(b *testing.B) {
	began := time.Now()
	must(b, syscall.Kill(l.server.PID(), syscall.SIGCONT))
	l.round.visits += l.visitors.hammer(b, sliceLasts)
	must(b, syscall.Kill(l.server.PID(), syscall.SIGSTOP))
	l.round.took += time.Since(began)
}

// finish lasts until every click is counted, so that a backlog is charged to the server that made it.
func (l *longTail) finish(b *testing.B) {
	l.peakMB = max(l.peakMB, l.server.MemoryMB("VmHWM"))
	began := time.Now()
	must(b, syscall.Kill(l.server.PID(), syscall.SIGCONT))
	if l.server.Stop(os.Interrupt) != 0 {
		b.Error("the server did not count its last clicks in time")
	}
	l.round.took += time.Since(began)
}

// settleInPageCache keeps two things out of a round: writing a new copy to disk, and reading back pages that the machine
// has dropped while they were idle, which some do although they have memory to spare.
func settleInPageCache(b *testing.B, path string) {
	file, err := os.Open(path)
	must(b, err)
	defer file.Close()
	must(b, file.Sync())
	_, err = io.Copy(io.Discard, file)
	must(b, err)
}
