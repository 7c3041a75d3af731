package simulation

import (
	"flag"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"testing"

	"hoplink/internal/testkit/simulator"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the seed of the first world")
	requests  = flag.Int("requests", 0, "run worlds until they have had this many requests; by default only one")
	isTraced  = flag.Bool("calls", false, "print every call, with its time, its instance and its fate")
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	os.Exit(m.Run())
}

func simulate(t *testing.T, seed uint64, trace io.Writer) (report simulator.Report) {
	options := simulator.Options{Seed: seed, Flags: flags, Trace: trace}
	isKept := t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { report = simulator.Run(t, options, play) })
	if !isKept {
		t.Fatalf("to repeat this: go test ./internal/e2e/simulation -run Promise -seed %d", seed)
	}
	return report
}

func TestEveryPromiseIsKept(t *testing.T) {
	sum := simulator.Report{Calls: map[simulator.Fate]int{}}
	trace := io.Discard
	if *isTraced {
		trace = os.Stdout
	}
	seed := *firstSeed
	for ; seed == *firstSeed || sum.Requests < *requests; seed++ {
		report := simulate(t, seed, trace)
		sum.Requests += report.Requests
		sum.Runs += report.Runs
		sum.Damaged += report.Damaged
		sum.StaleReads += report.StaleReads
		for fate, calls := range report.Calls {
			sum.Calls[fate] += calls
		}
	}
	t.Logf("seeds %d to %d: %d requests, %d background runs, %d damaged items, %d reads of a replica that lags, and calls that were %v",
		*firstSeed, seed-1, sum.Requests, sum.Runs, sum.Damaged, sum.StaleReads, sum.Calls)
	const fates = 8
	if len(sum.Calls) != fates || sum.StaleReads == 0 || sum.Damaged == 0 {
		t.Error("some kind of fault never happened")
	}
}

func TestASeedRepeatsItsWorldExactly(t *testing.T) {
	var first, second strings.Builder
	simulate(t, *firstSeed+1, &first)
	simulate(t, *firstSeed+1, &second)
	again := strings.Split(second.String(), "\n")
	for i, line := range strings.Split(first.String(), "\n") {
		if line != again[i] {
			t.Fatalf("the runs part at line %d:\n%s\n%s", i+1, line, again[i])
		}
	}
}
