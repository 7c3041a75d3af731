// Package simulator runs instances of Hop in one process, on tables, a stream and a network that fail as AWS's can.
// The clock is that of testing/synctest, and every choice follows from one seed, so a run can be repeated exactly.
//
// A test's goroutines, started by World.Go, run one at a time, and so share their data without locks.
package simulator

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"testing"
	"testing/cryptotest"
	"testing/synctest"
	"time"

	"hoplink/internal/base/settings"
	"hoplink/internal/store/stream"
	"hoplink/internal/store/table"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/storetest"
)

// World is one run.
type World struct {
	T      *testing.T
	Random *rand.Rand
	// FaultRate is the share of calls that meet a fault.
	FaultRate float64
	// Shards hold all that has been published.
	Shards [2][]stream.Record
	// Objects hold the archive.
	Objects *storetest.Objects
	// Receiver answers every webhook message that arrives.
	Receiver http.Handler
	Report   Report

	scheduler  *scheduler
	settings   settings.Settings
	links      *store
	statistics *store
	idle       []*Instance
	instances  int
	trace      io.Writer
}

// Report says what happened in a run.
type Report struct {
	// Requests counts those over HTTP, and Runs those of the functions that work in the background.
	Requests, Runs int
	// Calls counts those to the tables, the stream, the bucket and the receiver, by their fate.
	Calls map[Fate]int
	// StaleReads counts the eventual reads that were answered while a change was still on its way.
	StaleReads int
	// Damaged counts the items that were cut.
	Damaged int
}

// Options describe a run.
type Options struct {
	Seed uint64
	// Flags are Hop's settings.
	Flags []string
	// Trace gets a line for every call and every answer.
	Trace io.Writer
}

// Run plays a script in a new world.
func Run(t *testing.T, o Options, script func(*World)) (report Report) {
	cryptotest.SetGlobalRandom(t, o.Seed)
	chosen, set := settings.Define()
	storetest.Must(t, set.Parse(append([]string{"--base-url", hoptest.BaseURL}, o.Flags...)))
	synctest.Test(t, func(t *testing.T) {
		w := &World{
			T:         t,
			Random:    rand.New(rand.NewPCG(o.Seed, 0)),
			Report:    Report{Calls: map[Fate]int{}},
			Objects:   storetest.NewObjects(),
			scheduler: newScheduler(),
			settings:  *chosen,
			trace:     o.Trace,
		}
		w.links = newStore(w, "links")
		w.statistics = newStore(w, "statistics")

		isDone := false
		w.Go(func() {
			defer w.scheduler.submit("", func() { isDone = true })
			script(w)
		})
		w.scheduler.runUntil(func() bool { return isDone })
		report = w.Report
	})
	return report
}

// Go starts a goroutine, which has its first turn when its caller next waits.
func (w *World) Go(work func()) {
	w.scheduler.submit("", func() { w.scheduler.after(0, func() { go work() }) })
}

// Together runs the same work on several goroutines, and waits for them all.
func (w *World) Together(goroutines int, work func(number int)) {
	var group sync.WaitGroup
	group.Add(goroutines)
	for number := range goroutines {
		w.Go(func() {
			defer group.Done()
			work(number)
		})
	}
	group.Wait()
	w.Sleep(0)
}

// Sleep lets the others run.
func (w *World) Sleep(length time.Duration) { w.sleepAs("", length) }

func (w *World) sleepAs(label string, length time.Duration) {
	over := make(chan struct{})
	w.scheduler.submit(label, func() { w.scheduler.after(length, func() { close(over) }) })
	<-over
}

// Damage cuts the data of one item in half, among those of either table that a test chooses from.
func (w *World) Damage(isCandidate func(table.Item) bool) {
	in := Pick(w, w.links, w.statistics)
	items, _, _ := in.leader.Scan(w.T.Context(), table.Key{}, math.MaxInt) // Memory never fails.
	items = slices.DeleteFunc(items, func(item table.Item) bool { return len(item.Data) == 0 || !isCandidate(item) })
	if len(items) == 0 {
		return
	}
	cut := Pick(w, items...)
	cut.Data = cut.Data[:len(cut.Data)/2]
	in.leader.Set(cut, true)
	in.replicate(cut, true)
	w.Report.Damaged++
}

// Under returns a random duration below the limit.
func (w *World) Under(limit time.Duration) time.Duration {
	return time.Duration(w.Random.Int64N(int64(limit)))
}

// OneIn is true once in so many times.
func (w *World) OneIn(times int) bool { return w.Random.IntN(times) == 0 }

// Pick returns one of the choices.
func Pick[T any](w *World, choices ...T) T { return choices[w.Random.IntN(len(choices))] }

func (w *World) record(what, outcome string) {
	fmt.Fprintf(w.trace, "%s %s: %s\n", time.Now().UTC().Format(time.StampNano), what, outcome)
}
