package redirect

import (
	"container/list"
	"sync"
)

// entries holds links up to a number of bytes. Those that were stored longest ago make way. A link in use is stored again
// every few seconds, so they are usually stale, and a visit need not change the order.
type entries struct {
	maxBytes int

	mu    sync.RWMutex
	byKey map[string]*held
	// order has the keys, with the one that was stored last at its back.
	order list.List
	bytes int
}

type held struct {
	entry
	bytes int
	place *list.Element
}

func newEntries(maxBytes int) *entries {
	return &entries{maxBytes: maxBytes, byKey: map[string]*held{}}
}

func (e *entries) get(key string) (entry, bool) {
	e.mu.RLock()
	defer e.mu.RUnlock()
	if found := e.byKey[key]; found != nil {
		return found.entry, true
	}
	return entry{}, false
}

func (e *entries) set(key string, value entry) {
	added := &held{entry: value, bytes: weigh(key, value)}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.release(key)
	added.place = e.order.PushBack(key)
	e.byKey[key] = added
	e.bytes += added.bytes
	for e.bytes > e.maxBytes {
		oldest, _ := e.order.Front().Value.(string)
		e.release(oldest)
	}
}

func (e *entries) remove(key string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.release(key)
}

func (e *entries) release(key string) {
	if gone := e.byKey[key]; gone != nil {
		delete(e.byKey, key)
		e.order.Remove(gone.place)
		e.bytes -= gone.bytes
	}
}

func weigh(key string, e entry) int {
	const overhead = 1000
	size := overhead + len(key) + len(e.Title) + 64*(len(e.Tags)+len(e.Viewers))
	size += len(e.Card.Title) + len(e.Card.Description) + len(e.Card.Image)
	for _, address := range e.Destinations() {
		size += len(address)
	}
	return size
}
