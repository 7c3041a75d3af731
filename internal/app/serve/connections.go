package serve

import (
	"net"
	"net/http"
	"sync"
	"sync/atomic"
)

// maxConnections keeps the memory that connections take to about 150 MB, with the longest headers on each.
const maxConnections = 3000

// otherFiles is how many descriptors are left for the database and for calls to the reputation service.
const otherFiles = 128

// boundedListener keeps the number of connections within a limit. At the limit, a new one takes the place
// of the one that has had nothing to do for longest, so that idle and silent clients keep no visitor out.
type boundedListener struct {
	*net.TCPListener
	limit int
	// events numbers the changes of the connections' states.
	events atomic.Int64

	mu   sync.Mutex
	open map[*connection]struct{}
}

type connection struct {
	*net.TCPConn
	listener *boundedListener
	// since is the number of the event at which the connection's state last changed.
	since atomic.Int64
	// isIdle is true between requests, and until a request's headers have arrived.
	isIdle atomic.Bool
}

func bound(listener *net.TCPListener, limit int) *boundedListener {
	return &boundedListener{TCPListener: listener, limit: limit, open: map[*connection]struct{}{}}
}

// connectionLimit leaves room under the process's limit on open files.
func connectionLimit() int {
	files := fileLimit()
	reserved := min(otherFiles, files/2)
	return min(maxConnections, files-reserved)
}

func (l *boundedListener) Accept() (net.Conn, error) {
	accepted, err := l.AcceptTCP()
	if err != nil {
		return nil, err
	}
	c := &connection{TCPConn: accepted, listener: l}

	l.noteState(c, http.StateNew)
	if evicted := l.add(c); evicted != nil {
		_ = evicted.Close() // Its client sees what any closed keep-alive looks like.
	}
	return c, nil
}

// add returns the connection that must make way for the new one, or nil.
// If none is idle, that is the one whose request began first: most likely one whose sender is stalling.
func (l *boundedListener) add(added *connection) (evicted *connection) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.open) >= l.limit {
		for c := range l.open {
			if evicted == nil || c.rank() < evicted.rank() {
				evicted = c
			}
		}
	}
	l.open[added] = struct{}{}
	return evicted
}

// rank is lowest for the connection that is to go first. An idle one counts as older than it is, but not so much
// older that a connection which has just been made goes before requests that have stalled.
func (c *connection) rank() int64 {
	if c.isIdle.Load() {
		return c.since.Load() - int64(c.listener.limit/2)
	}
	return c.since.Load()
}

// noteState is the server's ConnState.
func (l *boundedListener) noteState(conn net.Conn, state http.ConnState) {
	if c, ok := conn.(*connection); ok {
		c.since.Store(l.events.Add(1))
		c.isIdle.Store(state != http.StateActive)
	}
}

func (c *connection) Close() error {
	c.listener.mu.Lock()
	delete(c.listener.open, c)
	c.listener.mu.Unlock()
	return c.TCPConn.Close()
}
