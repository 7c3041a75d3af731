package serve

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"hoplink/internal/app/functions"
	"hoplink/internal/store/sqlite"
)

const (
	// publishEvery bounds the clicks that a crash can lose.
	publishEvery = 200 * time.Millisecond
	// countEvery shows a click within three seconds, and lets each write of a link's statistics carry many.
	countEvery = 2 * time.Second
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
	count := func(ctx context.Context) error { return db.Clicks.Deliver(ctx, app.Count) }
	every(countEvery, "count clicks", watching.tracked("count", count))
	for _, function := range functions.All {
		if function.EveryInServe == 0 {
			continue
		}
		run := watching.tracked(function.Name, func(ctx context.Context) error { return runOnce(ctx, app, db, function) })
		every(function.EveryInServe, function.Name, func(ctx context.Context) error {
			if !function.Has(functions.Overlaps) {
				return run(ctx)
			}
			group.Go(func() { logFailure(ctx, function.Name, run(ctx)) })
			return nil
		})
	}

	return func() {
		cancel()
		group.Wait()
	}
}

func runOnce(ctx context.Context, app *App, db *sqlite.Database, function functions.Function) error {
	if function.Has(functions.Overlaps) {
		return app.Run(ctx, function.Name)
	}
	inTime, cancel := context.WithTimeout(ctx, function.EveryInServe) // A long walk must make way for the work that is due.
	defer cancel()
	err := app.Run(inTime, function.Name)
	if function.Name == functions.Sweep { // DynamoDB does these by itself.
		err = errors.Join(err, db.RemoveExpired(ctx, time.Now()), db.ScrubIfDue(ctx, time.Now()))
	}
	return err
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
