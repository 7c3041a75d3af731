package redirect

import "sync"

// entries holds links up to a number of bytes, in two generations. Once the young one has half the room, it takes the old one's place.
// A link in use is stored again every few seconds, so those that go are usually stale, and a visit need not keep any order.
type entries struct {
	maxYoungBytes int

	mu sync.RWMutex
	// A key is in one of the two at most.
	young, old map[string]entry
	youngBytes int
}

func newEntries(maxBytes int) *entries {
	return &entries{maxYoungBytes: maxBytes / 2, young: map[string]entry{}, old: map[string]entry{}}
}

func (e *entries) get(key string) (entry, bool) {
	e.mu.RLock()
	defer e.mu.RUnlock()
	found, isHeld := e.young[key]
	if !isHeld {
		found, isHeld = e.old[key]
	}
	return found, isHeld
}

func (e *entries) set(key string, value entry) {
	bytes := weigh(key, value)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.release(key)
	if e.youngBytes+bytes > e.maxYoungBytes {
		clear(e.old)
		e.young, e.old = e.old, e.young
		e.youngBytes = 0
	}
	e.young[key] = value
	e.youngBytes += bytes
}

func (e *entries) remove(key string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.release(key)
}

func (e *entries) release(key string) {
	if gone, isYoung := e.young[key]; isYoung {
		delete(e.young, key)
		e.youngBytes -= weigh(key, gone)
	}
	delete(e.old, key)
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
