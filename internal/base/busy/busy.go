// Package busy bounds the costly work that one process does at a time, and with it the memory that the work takes.
//
// Work past a bound waits in a short queue. It is refused with 503 when the queue is full or the wait is long,
// and is dropped when its caller has gone.
package busy

import (
	"context"
	"net/http"
	"sync"
	"time"

	"hoplink/internal/base/problem"
)

// Kind is one kind of costly work. Each has its own bound, so that a flood of one holds up no other.
type Kind struct {
	doing   string
	turns   chan struct{}
	maxHeld int64

	// share is how many turns one owner may have. It may fill half of the queue besides.
	share int

	mu sync.Mutex
	// held counts those that are at work and those that wait.
	held   int64
	owners map[string]*owner
}

// owner is someone's part of a kind, while they are at work or wait.
type owner struct {
	turns chan struct{}
	held  int64
}

type ownerKey struct{}

// For returns a context whose costly work is someone's, such as a team's. No one of those can keep all others out.
func For(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, ownerKey{}, name)
}

// The kinds of costly work. The bounds are the whole process's, as its memory is.
var (
	// Passwords take 19 MB each.
	Passwords = newKind("checking passwords", 2, 256).brief()
	// Pictures take up to 17 MB each.
	Pictures = newKind("drawing QR codes", 2, 64).brief()
	// Statistics take about 20 MB each for 10,000 links, and more for a larger team.
	Statistics = newKind("adding up statistics", 3, 64)
	// Listings take up to 10 MB each.
	Listings = newKind("listing links", 4, 128)
	// Batches take up to 10 MB each.
	Batches = newKind("working on batches", 4, 32)
	// Changes are the steps of bulk edits, which take up to 15 MB each.
	Changes = newKind("changing many links", 2, 32)
	// Uploads are the files of the dashboard's import, which take up to 40 MB each.
	Uploads = newKind("reading uploaded files", 2, 4)
)

// maxWait leaves work that has waited time to finish within API Gateway's 30 seconds.
const maxWait = 15 * time.Second

func newKind(doing string, atOnce, waiting int) *Kind {
	kind := &Kind{doing: doing, turns: make(chan struct{}, atOnce), maxHeld: int64(atOnce + waiting), owners: map[string]*owner{}}
	kind.share = max(atOnce-1, 1)
	return kind
}

// brief lets one owner have all turns of work that is over in a moment. Others then still wait for no more than those.
func (k *Kind) brief() *Kind {
	k.share = cap(k.turns)
	return k
}

// Begin waits for a turn. Unless it returns an error, the caller must call end when the work is over.
func (k *Kind) Begin(ctx context.Context) (end func(), err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	name, _ := ctx.Value(ownerKey{}).(string)
	own, isLetIn := k.enter(name)
	if !isLetIn {
		return nil, refusal(k.doing)
	}
	giveUp := time.After(maxWait)
	if err := k.take(ctx, own.turns, giveUp); err != nil {
		k.leave(name)
		return nil, err
	}
	if err := k.take(ctx, k.turns, giveUp); err != nil {
		<-own.turns
		k.leave(name)
		return nil, err
	}
	return func() {
		<-k.turns
		<-own.turns
		k.leave(name)
	}, nil
}

// enter finds a place in the queue. Work with no owner's name has no bound but the kind's.
func (k *Kind) enter(name string) (own *owner, isLetIn bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	share, maxHeld := k.share, int64(k.share)+k.maxHeld/2
	if name == "" {
		share, maxHeld = cap(k.turns), k.maxHeld
	}
	if own = k.owners[name]; own == nil {
		own = &owner{turns: make(chan struct{}, share)}
	}
	if k.held == k.maxHeld || own.held == maxHeld {
		return nil, false
	}
	k.owners[name] = own
	own.held++
	k.held++
	return own, true
}

func (k *Kind) leave(name string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.held--
	if k.owners[name].held--; k.owners[name].held == 0 {
		delete(k.owners, name)
	}
}

func (k *Kind) take(ctx context.Context, turns chan<- struct{}, giveUp <-chan time.Time) error {
	select {
	case turns <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-giveUp:
		return refusal(k.doing)
	}
}

func refusal(doing string) error {
	return problem.New(http.StatusServiceUnavailable, "busy", "Hop is busy %s. Try again in a moment.", doing).After(2 * time.Second)
}
