package shortener

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"hoplink/internal/account"
	"hoplink/internal/base/lists"
	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
)

// Entry is one request of a batch. One that could not be read has Err, and keeps its place in the results.
type Entry[Request any] struct {
	Request Request
	Err     error
}

// Order is one call's requests for links.
type Order[Request any] struct {
	Entries        []Entry[Request]
	IdempotencyKey string
	// DryRun stores nothing, and leaves the reputation service alone.
	DryRun bool
}

func (o Order[Request]) checkSize() error {
	if len(o.Entries) == 0 || len(o.Entries) > contract.MaxBatchLinks {
		return problem.Invalid("links", "invalid_batch", "A batch has 1 to %d links.", contract.MaxBatchLinks)
	}
	return nil
}

// Batch creates each link that it can.
func (s *Creator) Batch(ctx context.Context, caller account.Caller, order Order[contract.NewLink]) ([]contract.Result, error) {
	// Where no entry names a team, the batch is refused as a whole.
	target := account.Own
	if slices.ContainsFunc(order.Entries, func(entry Entry[contract.NewLink]) bool { return entry.Request.Team != "" }) {
		target = account.AnyTeam
	}
	if err := caller.Authorize(account.CreateLinks, target); err != nil {
		return nil, err
	}
	begin := func(request contract.NewLink) *creation { return s.newCreation(caller, request) }
	return runBatch(ctx, s, caller, "batch", order, begin)
}

// runBatch answers each entry of an order with the creation that begin returns for it.
func runBatch[Request any](
	ctx context.Context, s *Creator, caller account.Caller, operation string, order Order[Request], begin func(Request) *creation,
) ([]contract.Result, error) {
	if err := order.checkSize(); err != nil {
		return nil, err
	}
	if order.DryRun {
		order.IdempotencyKey = ""
	}
	requests := lists.Convert(order.Entries, func(entry Entry[Request]) Request { return entry.Request })
	key, err := newRequestKey(caller, order.IdempotencyKey, operation, requests...)
	if err != nil {
		return nil, err
	}

	creations := make([]*creation, len(order.Entries))
	for i, entry := range order.Entries {
		c := begin(entry.Request)
		c.receipt = s.receiptFor(key.forEntry(i))
		c.policy.isDryRun = order.DryRun
		c.err = entry.Err
		creations[i] = c
	}
	leave := s.limits.awaitIdenticalRequests(ctx, caller, order.IdempotencyKey, creations...)
	defer leave()
	if err := s.createAll(ctx, caller, s.receiptFor(key), creations); err != nil {
		return nil, err
	}

	results := make([]contract.Result, len(creations))
	concurrently(creations, func(i int, c *creation) { results[i] = s.answer(ctx, c) })
	return results, nil
}

// createAll first settles what takes only reads (refusals, repeats and reuse), then counts the rest against the caller's
// limits, and only then stores anything or does what is slow or billed. The receipt is that of the batch as a whole.
func (s *Creator) createAll(ctx context.Context, caller account.Caller, whole *receipt, creations []*creation) error {
	if _, err := whole.read(ctx); err != nil {
		return err
	}
	// One reading of the clock, and a microsecond for each position, keeps a batch in its order when it is listed.
	now := s.now().UTC().Truncate(time.Microsecond)
	concurrently(creations, func(i int, c *creation) { c.prepare(ctx, now.Add(time.Duration(i)*time.Microsecond)) })
	queues := groupByConflict(creations)
	if len(queues) == 0 {
		return nil
	}

	releaseUnused, err := s.limits.charge(ctx, caller, slices.Concat(queues...)...)
	if err != nil {
		return err
	}
	defer releaseUnused()
	if err := whole.claim(ctx); err != nil {
		return err
	}
	// Writes that arrive together share a commit on SQLite. Passwords and look-ups would only crowd their own queues.
	atOnce := contract.MaxBatchLinks
	if s.checker.reputation != nil || slices.ContainsFunc(creations, func(c *creation) bool { return c.request.Password.Given() }) {
		atOnce = concurrency
	}
	inWorkers(atOnce, queues, func(_ int, queue []*creation) {
		for _, c := range queue {
			c.commit(ctx)
		}
	})
	if slices.ContainsFunc(creations, (*creation).mayHaveLink) {
		return nil
	}
	// Every link was refused, so the key can be used for the corrected batch.
	return whole.release(ctx)
}

func concurrently[T any](items []T, do func(int, T)) { inWorkers(concurrency, items, do) }

// inWorkers gives each goroutine one item after another, since a new one would first have to grow its stack.
func inWorkers[T any](workers int, items []T, do func(int, T)) {
	if len(items) == 1 {
		do(0, items[0])
		return
	}
	var next atomic.Int64
	var group sync.WaitGroup
	for range min(len(items), workers) {
		group.Go(func() {
			for i := int(next.Add(1)) - 1; i < len(items); i = int(next.Add(1)) - 1 {
				do(i, items[i])
			}
		})
	}
	group.Wait()
}

// groupByConflict puts the creations that compete for one link behind one another, so that the first in the batch wins.
// It leaves out those that are over.
func groupByConflict(creations []*creation) (queues [][]*creation) {
	positions := map[string]int{}
	for _, c := range creations {
		if c.isOver() {
			continue
		}
		wanted := c.conflictKey()
		position, hasQueue := positions[wanted]
		if !hasQueue {
			position = len(queues)
			positions[wanted] = position
			queues = append(queues, nil)
		}
		queues[position] = append(queues[position], c)
	}
	return queues
}
