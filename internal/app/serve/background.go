package serve

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"hoplink/internal/store/sqlite"
)

const (
	// publishEvery bounds the clicks that a crash can lose.
	publishEvery = 200 * time.Millisecond
	// countEvery shows a click within three seconds, and lets each write of a link's statistics carry many.
	countEvery = 2 * time.Second
	// deliverEvery has a click at its webhook within five seconds.
	deliverEvery = time.Second
	sweepEvery   = time.Minute
)

// startWork runs what the stream's mapping and the schedules run on AWS.
func startWork(app *App, db *sqlite.Database, watching *metrics) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var group sync.WaitGroup
	every := func(period time.Duration, name string, work func(context.Context) error) {
		group.Go(func() { repeat(ctx, period, name, work) })
	}

	every(publishEvery, "publish clicks", func(ctx context.Context) error {
		app.Settle(context.WithoutCancel(ctx))
		return nil
	})
	count := func(ctx context.Context) error { return db.Clicks.Deliver(ctx, app.Aggregator.Handle) }
	every(countEvery, "count clicks", watching.tracked("count", count))
	deliver := watching.tracked("deliver", app.Deliverer.Run)
	every(deliverEvery, "deliver clicks", func(ctx context.Context) error {
		// A run lasts as long as its slowest receiver, so the next does not wait for it.
		group.Go(func() { logFailure(ctx, "deliver clicks", deliver(ctx)) })
		return nil
	})
	every(sweepEvery, "sweep", watching.tracked("sweep", func(ctx context.Context) error {
		inTime, cancel := context.WithTimeout(ctx, sweepEvery) // A long walk must make way for links that have expired.
		defer cancel()
		return errors.Join(app.Sweeper.Run(inTime), db.RemoveExpired(ctx, time.Now()), db.ScrubIfDue(ctx, time.Now()))
	}))
	every(sweepEvery, "rescan", watching.tracked("rescan", func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, sweepEvery) // A long walk must make way for new rechecks.
		defer cancel()
		return app.Scanner.Run(ctx)
	}))
	return func() {
		cancel()
		group.Wait()
	}
}

// repeat runs work now, and then once in each period, until the context ends.
func repeat(ctx context.Context, period time.Duration, name string, work func(context.Context) error) {
	ticker := time.NewTicker(period)
	defer ticker.Stop()
	for ctx.Err() == nil {
		logFailure(ctx, name, work(ctx))
		select {
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
}

// logFailure ignores the error of work that a shutdown has interrupted.
func logFailure(ctx context.Context, name string, err error) {
	if err != nil && ctx.Err() == nil {
		slog.Error(name, "err", err)
	}
}
