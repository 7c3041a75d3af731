package serve

import (
	"context"
	"net/http"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"hoplink/internal/store/table"
	"hoplink/internal/web/routes"
)

const (
	spareCount  = 2
	reviewEvery = 100 * time.Millisecond
	// manyReads is how many reads between two reviews count as long work.
	manyReads = 100
)

// spares is global because GOMAXPROCS is.
var spares spareProcessors

// spareProcessors gives Go more processors than there are cores while long work is under way. Such work can keep all busy,
// and Go would then leave a visitor waiting for up to 10 ms. With threads to spare, the operating system runs the visitor's at once.
// They are dropped in between, because redirects from the cache would keep waking them in vain.
type spareProcessors struct {
	reads, working atomic.Int64

	// changing is held for a change, which waits for the garbage collector and then pauses the process.
	changing sync.Mutex
	// usual is the number without the spares, or 0 while there are none.
	usual int
}

// begin marks long work as under way, until end. It waits for no change but its own: the next review makes up for one that it misses.
func (s *spareProcessors) begin() {
	s.working.Add(1)
	if s.changing.TryLock() {
		defer s.changing.Unlock()
		s.add()
	}
}

func (s *spareProcessors) end() { s.working.Add(-1) }

// review is called on a schedule, so that a run of requests does not cause two changes each.
func (s *spareProcessors) review() {
	s.changing.Lock()
	defer s.changing.Unlock()
	if s.reads.Swap(0) >= manyReads || s.working.Load() > 0 {
		s.add()
	} else {
		s.drop()
	}
}

// release is for a server that has stopped.
func (s *spareProcessors) release() {
	s.reads.Store(0)
	s.review()
}

func (s *spareProcessors) add() {
	if s.usual == 0 {
		s.usual = runtime.GOMAXPROCS(0)
		runtime.GOMAXPROCS(s.usual + spareCount)
	}
}

func (s *spareProcessors) drop() {
	if s.usual > 0 {
		runtime.GOMAXPROCS(s.usual)
		s.usual = 0
	}
}

// withSpares marks background work as long.
func withSpares(work func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		spares.begin()
		defer spares.end()
		return work(ctx)
	}
}

// sparesForAllButRedirects marks every other request as long work.
func sparesForAllButRedirects(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if routes.For(r.Method, r.URL.Path) != routes.Redirect {
			spares.begin()
			defer spares.end()
		}
		next.ServeHTTP(w, r)
	})
}

// sparesForReads is a table whose reads are counted, since redirects that miss the cache add up to long work.
type sparesForReads struct{ table.Table }

func (t sparesForReads) Get(ctx context.Context, key table.Key, read table.Consistency) (table.Item, error) {
	spares.reads.Add(1)
	return t.Table.Get(ctx, key, read)
}
