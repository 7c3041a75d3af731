package sqlite

import (
	"runtime"
	"sync"
	"time"

	"hoplink/internal/store/table"
)

// A table counts as busy when two reads begin less than busyGap apart.
const busyGap = time.Millisecond

// gatherer lets the Gets of a busy table share a statement, as writes share a transaction.
// A Get only joins a group whose read has not begun, so it sees every write that came before it.
type gatherer struct {
	// read is Table.readKeys.
	read func([]table.Key) ([]table.Item, error)

	mu sync.Mutex
	// open is the group that can still be joined, if there is one.
	open      *readGroup
	lastBegun time.Time
}

type readGroup struct {
	keys []table.Key
	// items is set before done is, and only if the read has succeeded.
	items []table.Item
	done  sync.WaitGroup
}

// get returns the zero Item if the key has none.
func (g *gatherer) get(key table.Key) (table.Item, error) {
	if group, place := g.join(key); group != nil {
		if place == 0 {
			g.lead(group)
		}
		group.done.Wait()
		if group.items != nil {
			return group.items[place], nil
		}
	}
	// This also follows a group's failure, so that one damaged page fails only the Gets that need it.
	items, err := g.read([]table.Key{key})
	if err != nil {
		return table.Item{}, err
	}
	return items[0], nil
}

// join returns no group while the table is quiet.
func (g *gatherer) join(key table.Key) (group *readGroup, place int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.open == nil || len(g.open.keys) == keysPerRead {
		previous := g.lastBegun
		g.lastBegun = time.Now()
		if g.lastBegun.Sub(previous) >= busyGap {
			return nil, 0
		}
		g.open = &readGroup{keys: make([]table.Key, 0, 4)}
		g.open.done.Add(1)
	}
	g.open.keys = append(g.open.keys, key)
	return g.open, len(g.open.keys) - 1
}

// lead yields its processor once, and then reads for those that have joined. It waits for no timer.
func (g *gatherer) lead(group *readGroup) {
	defer group.done.Done()
	runtime.Gosched()
	g.mu.Lock()
	if g.open == group {
		g.open = nil
	}
	g.mu.Unlock()
	group.items, _ = g.read(group.keys) // Each member meets the error again by itself.
}
