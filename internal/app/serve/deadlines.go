package serve

import (
	"sync"
	"time"
)

const (
	// A deadline is armed once it is this near.
	armWithin = 3 * time.Second
	armEvery  = time.Second
)

// lazyDeadline sets a connection's timer only when its time is near. net/http moves the deadlines eight times for a request,
// and nearly all are replaced long before they pass.
type lazyDeadline struct {
	arm func(time.Time) error

	mu      sync.Mutex
	at      time.Time
	isArmed bool
	// horizon is where near ends. It moves once in every armEvery, so that setting a deadline need not read the clock.
	horizon time.Time
}

func (d *lazyDeadline) set(at time.Time) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.at = at
	if d.horizon.IsZero() {
		d.horizon = time.Now().Add(armWithin)
	}
	if d.isNear() {
		d.isArmed = true
		return d.arm(at)
	}
	if d.isArmed {
		d.isArmed = false
		return d.arm(time.Time{})
	}
	return nil
}

func (d *lazyDeadline) isNear() bool { return !d.at.IsZero() && d.at.Before(d.horizon) }

// armIfNear must be called once in every armEvery.
func (d *lazyDeadline) armIfNear() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.horizon = time.Now().Add(armWithin)
	if !d.isArmed && d.isNear() {
		d.isArmed = true
		_ = d.arm(d.at) // It fails only on a connection that is closed.
	}
}
