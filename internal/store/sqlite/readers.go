package sqlite

import (
	"database/sql/driver"
	"errors"
	"sync"
)

const readerCount = 4

// readers lends out the reading connections. The one that came back last goes out first, as its cache is the warmest.
type readers struct {
	// turns has a token for each connection that is out.
	turns chan struct{}

	mu   sync.Mutex
	idle []*connection
}

func openReaders(path string) (*readers, error) {
	r := &readers{turns: make(chan struct{}, readerCount)}
	for range readerCount {
		// Every commit empties a reader's cache, so a larger one would only be filled and freed.
		opened, err := connect(path, "query_only(1)", "cache_size(-400)")
		if err != nil {
			return nil, errors.Join(err, r.close())
		}
		r.idle = append(r.idle, opened)
	}
	return r, nil
}

// query is connection.query, once one is free.
func (r *readers) query(query string, args []driver.Value, take func(row)) error {
	r.turns <- struct{}{}
	defer func() { <-r.turns }()
	lent := r.lend()
	if lent == nil {
		return errClosed
	}
	defer r.takeBack(lent)
	return lent.query(query, args, take)
}

func (r *readers) lend() *connection {
	r.mu.Lock()
	defer r.mu.Unlock()
	last := len(r.idle) - 1
	if last < 0 {
		return nil
	}
	lent := r.idle[last]
	r.idle = r.idle[:last]
	return lent
}

func (r *readers) takeBack(lent *connection) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.idle = append(r.idle, lent)
}

// close waits for the reads under way. Later ones fail.
func (r *readers) close() error {
	for range readerCount {
		r.turns <- struct{}{}
	}
	var errs []error
	for next := r.lend(); next != nil; next = r.lend() {
		errs = append(errs, next.close())
	}
	for range readerCount {
		<-r.turns
	}
	return errors.Join(errs...)
}
