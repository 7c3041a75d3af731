package sqlite

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"sync"

	"hoplink/internal/store/table"
)

// heldOverhead is about what an item takes in memory besides its data.
const heldOverhead = 200

// held is the plain items that wait in memory, by partition. It shares no data with its callers.
type held struct {
	mu         sync.RWMutex
	partitions map[string][]heldItem
	bytes      int
}

// heldItem is less than half the size of a table.Item.
type heldItem struct {
	sort, version string
	// replaces is the version in the file.
	replaces string
	format   int
	data     []byte
}

func (h *heldItem) in(partition string) table.Item {
	key := table.Key{Partition: partition, Sort: h.sort}
	return table.Item{Key: key, Version: h.version, Format: h.format, Data: bytes.Clone(h.data)}
}

func (h *held) get(key table.Key) (item table.Item, isHeld bool) {
	h.mu.RLock()
	defer h.mu.RUnlock()
	if found := h.find(key); found != nil {
		return found.in(key.Partition), true
	}
	return table.Item{}, false
}

// find returns nil if the key is not held. Its caller has the lock.
func (h *held) find(key table.Key) *heldItem {
	items := h.partitions[key.Partition]
	for i := range items {
		if items[i].sort == key.Sort {
			return &items[i]
		}
	}
	return nil
}

// query returns every held item within a query's bounds, in no order.
func (h *held) query(query table.Query) (items []table.Item) {
	from, to := query.Bounds()
	h.mu.RLock()
	defer h.mu.RUnlock()
	for _, next := range h.partitions[query.Partition] {
		if from <= next.sort && next.sort <= to && next.sort != query.After {
			items = append(items, next.in(query.Partition))
		}
	}
	return items
}

// put holds all the items or none. It can check a condition only on an item that it holds already.
func (h *held) put(writes []table.Write) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, write := range writes {
		if earlier := h.find(write.Item.Key); earlier != nil && !write.IsAllowedOn(earlier.version, true) {
			return table.ErrConflict
		}
	}
	for _, write := range writes {
		place := h.find(write.Item.Key)
		if place == nil {
			place = h.add(write.Item.Key, write.Expect)
		}
		h.bytes -= cap(place.data)
		place.version = write.Item.Version
		place.format = write.Item.Format
		place.data = append(place.data[:0], write.Item.Data...)
		h.bytes += cap(place.data)
	}
	return nil
}

// add makes room for an item. Its caller has the lock.
func (h *held) add(key table.Key, replaces string) *heldItem {
	if h.partitions == nil {
		h.partitions = map[string][]heldItem{}
	}
	items := append(h.partitions[key.Partition], heldItem{sort: key.Sort, replaces: replaces})
	h.partitions[strings.Clone(key.Partition)] = items // The name would otherwise keep its whole record in memory.
	h.bytes += heldOverhead
	return &items[len(items)-1]
}

// size is zero only if nothing is held.
func (h *held) size() int {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return h.bytes
}

// names returns those of the partitions, in order.
func (h *held) names() []string {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return slices.Sorted(maps.Keys(h.partitions))
}

// puts returns the writes that store some partitions.
func (h *held) puts(names []string) []table.Write {
	h.mu.RLock()
	defer h.mu.RUnlock()
	writes := make([]table.Write, 0, len(names))
	for _, name := range names {
		for _, next := range h.partitions[name] {
			writes = append(writes, table.Put(next.in(name), next.replaces))
		}
	}
	return writes
}

func (h *held) release(names []string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, name := range names {
		for _, gone := range h.partitions[name] {
			h.bytes -= heldOverhead + cap(gone.data)
		}
		delete(h.partitions, name)
	}
}
