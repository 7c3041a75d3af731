package simulator

import (
	"cmp"
	"slices"
	"sort"
	"sync"
	"testing/synctest"
	"time"
)

// scheduler lets one thing happen at a time, in an order that does not depend on how Go runs goroutines.
//
// Goroutines submit what they want to do, and wait. Once all of them wait, the scheduler plans the submissions in the order
// of their labels. A plan schedules events, and only an event lets a goroutine go on.
type scheduler struct {
	mu        sync.Mutex
	submitted []submission
	wake      chan struct{}

	// events has the next one last.
	events []event
}

type submission struct {
	label string
	plan  func()
}

type event struct {
	at     time.Time
	happen func()
}

func newScheduler() *scheduler { return &scheduler{wake: make(chan struct{}, 1)} }

// submit is for any goroutine.
func (s *scheduler) submit(label string, plan func()) {
	s.mu.Lock()
	s.submitted = append(s.submitted, submission{label, plan})
	s.mu.Unlock()
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// after is only for plans and events. Of two events at one time, the one that was scheduled first happens first.
func (s *scheduler) after(delay time.Duration, happen func()) {
	at := time.Now().Add(delay)
	place := sort.Search(len(s.events), func(i int) bool { return !s.events[i].at.After(at) })
	s.events = slices.Insert(s.events, place, event{at, happen})
}

// runUntil goes on until the work is done and no event is left.
func (s *scheduler) runUntil(isDone func() bool) {
	for {
		synctest.Wait()
		s.planSubmitted()
		if len(s.events) == 0 {
			if isDone() {
				return
			}
			<-s.wake
			continue
		}

		next := s.events[len(s.events)-1]
		if wait := time.Until(next.at); wait > 0 {
			select {
			case <-time.After(wait):
			case <-s.wake: // One of Hop's own timers has come first.
			}
			continue
		}
		s.events = s.events[:len(s.events)-1]
		next.happen()
	}
}

func (s *scheduler) planSubmitted() {
	s.mu.Lock()
	submitted := s.submitted
	s.submitted = nil
	s.mu.Unlock()
	select {
	case <-s.wake:
	default:
	}

	slices.SortStableFunc(submitted, func(a, b submission) int { return cmp.Compare(a.label, b.label) })
	for _, next := range submitted {
		next.plan()
	}
}
