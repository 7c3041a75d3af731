package simulator

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"hoplink/internal/analytics/aggregate"
	"hoplink/internal/app/functions"
	"hoplink/internal/app/serve"
	"hoplink/internal/service"
	"hoplink/internal/store/table"
	"hoplink/internal/testkit/hoptest"
)

// spareInstances are started even when another is idle, so that a client meets caches that it has not filled.
const spareInstances = 3

// partRows is so few that most runs of the archive seal a part.
const partRows = 12

// Instance has every function, with its own caches and waiting clicks. As on Lambda, it does one thing at a time.
type Instance struct {
	// IsDead means that nothing the instance does has any effect.
	IsDead bool

	world *World
	name  string
	app   *serve.App
	parts service.Parts

	mu sync.Mutex
	// failedReads holds when a read of each partition last failed.
	failedReads map[string]time.Time
}

func (w *World) newInstance() *Instance {
	w.instances++
	started := &Instance{world: w, name: strconv.Itoa(w.instances), failedReads: map[string]time.Time{}}
	// Every other instance writes several ledgers at a time, as hop serve does with a large batch.
	var pace aggregate.Pace
	if w.instances%2 == 0 {
		pace = aggregate.Pace{Writers: 1, LedgersPerWrite: 3}
	}
	services := service.New(service.Parts{
		Table: tablePort{w.links, started}, Statistics: tablePort{w.statistics, started}, Settings: w.settings, Now: time.Now,
		Objects: objectPort{started}, PartRows: partRows, VisitorKey: []byte("visitor key"),
	})
	started.parts = services.Parts
	started.app = serve.NewApp(functions.Parts{
		Set: services, Clicks: streamPort{started}, Pace: pace, Receivers: receiverPort{started},
	})
	return started
}

func (w *World) acquire() *Instance {
	place := w.Random.IntN(max(len(w.idle), spareInstances))
	if place >= len(w.idle) {
		return w.newInstance()
	}
	taken := w.idle[place]
	w.idle = slices.Delete(w.idle, place, place+1)
	return taken
}

// awaitTurn follows any of Hop's own code, which a timer may have woken out of turn.
func (i *Instance) awaitTurn() { i.world.sleepAs(i.name, 0) }

func (i *Instance) release() {
	if !i.IsDead {
		i.world.idle = append(i.world.idle, i)
	}
}

func (i *Instance) settle() {
	i.app.Settle(context.Background())
	i.awaitTurn()
	i.release()
}

func (i *Instance) noteFailedRead(keys []table.Key) {
	i.mu.Lock()
	defer i.mu.Unlock()
	for _, key := range keys {
		i.failedReads[strings.ToLower(key.Partition)] = time.Now()
	}
}

// HasFailedToRead reports whether the instance has lately been unable to read a partition, in any letter case.
func (i *Instance) HasFailedToRead(partition string, since time.Time) bool {
	i.mu.Lock()
	defer i.mu.Unlock()
	return !i.failedReads[strings.ToLower(partition)].Before(since)
}

// Answer is what a client gets. Its Status is zero if the instance died first.
type Answer struct {
	hoptest.Response
	Began, Ended time.Time
	From         *Instance
}

// IsUnsure reports whether the request may or may not have had its effect.
func (a Answer) IsUnsure() bool { return a.Status == 0 || a.Status >= 500 }

// Do sends a request, as hoptest.Client does, to any instance. That then publishes its clicks, while the client goes on.
func (w *World) Do(key, route, body string, headers ...string) Answer {
	w.Report.Requests++
	answer := Answer{Began: time.Now(), From: w.acquire()}
	client := hoptest.Client{T: w.T, Base: hoptest.BaseURL, Key: key, Transport: hoptest.HandlerTransport{Handler: answer.From.app}}
	answer.Response = client.Do(route, body, headers...)
	answer.From.awaitTurn()
	answer.Ended = time.Now()
	if answer.From.IsDead {
		answer.Status = 0
	}
	w.record(answer.From.name+" "+route+" "+body, strconv.Itoa(answer.Status))
	w.Go(answer.From.settle)
	return answer
}

// Work has any instance do background work, and reports whether that succeeded.
func (w *World) Work(work func(context.Context, *serve.App) error) bool {
	return w.workOn(func(worker *Instance) error { return work(context.Background(), worker.app) })
}

// WorkWith is Work for a test that goes to the tables and the bucket by itself.
func (w *World) WorkWith(work func(context.Context, service.Parts) error) bool {
	return w.workOn(func(worker *Instance) error { return work(context.Background(), worker.parts) })
}

func (w *World) workOn(work func(*Instance) error) bool {
	w.Report.Runs++
	worker := w.acquire()
	err := work(worker)
	worker.awaitTurn()
	worker.release()
	return err == nil && !worker.IsDead
}

// SettleAll has each idle instance publish the clicks that it still holds, as its next request would.
func (w *World) SettleAll() {
	idle := w.idle
	w.idle = nil
	w.Together(len(idle), func(number int) { idle[number].settle() })
}
