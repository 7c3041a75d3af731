package sqlite

import (
	"context"
	"errors"
	"fmt"

	"hoplink/internal/store/table"
)

const (
	// groupItems is how many items fill a transaction. It bounds how long that keeps the next writer waiting.
	groupItems = 1024
	// logPages is the length of the write-ahead log at which a commit ends with a checkpoint, so that the log can begin anew.
	logPages = 8000
	// keptLogBytes is what the log's file shrinks to then, if a long read has let it grow further.
	keptLogBytes = 64 << 20
)

var (
	errClosed = errors.New("the database is closed")
	// errStartOver comes from a job that needs its changes undone, and to be run again. No job may return it twice.
	errStartOver = errors.New("start the transaction over")
)

// writer makes every change. Jobs that arrive together share a transaction,
// so they share the wait for the disk, and none is answered before that is over.
type writer struct {
	writing *connection

	jobs chan job
	// exclusiveJobs are jobs that run outside any transaction.
	exclusiveJobs chan job
	closing       chan struct{}
	closed        chan struct{}
}

// job is one caller's work. If it is refused, it must have changed nothing. It is run again if its transaction starts over.
type job struct {
	run func(*connection) error
	// items is how many it writes.
	items int
	done  chan error
}

// isRefusal reports whether a job has declined to do its work, which is no failure of the transaction that it shares.
func isRefusal(err error) bool {
	return errors.Is(err, table.ErrConflict) || errors.Is(err, table.ErrLimit)
}

func openWriter(path string) (*writer, error) {
	writing, err := connect(path, "journal_mode(WAL)", "synchronous(FULL)", "cache_size(-16000)",
		fmt.Sprintf("wal_autocheckpoint(%d)", logPages), fmt.Sprintf("journal_size_limit(%d)", keptLogBytes))
	if err != nil {
		return nil, err
	}
	w := &writer{
		writing:       writing,
		jobs:          make(chan job),
		exclusiveJobs: make(chan job),
		closing:       make(chan struct{}),
		closed:        make(chan struct{}),
	}
	go w.loop()
	return w, nil
}

// do runs a job, and returns once its transaction has been committed or has failed.
func (w *writer) do(ctx context.Context, run func(*connection) error) error {
	return w.doItems(ctx, 1, run)
}

// doItems is do for a job that writes several items.
func (w *writer) doItems(ctx context.Context, items int, run func(*connection) error) error {
	return w.queue(ctx, w.jobs, job{run: run, items: items})
}

// doAlone runs a job between two transactions.
func (w *writer) doAlone(ctx context.Context, run func(*connection) error) error {
	return w.queue(ctx, w.exclusiveJobs, job{run: run})
}

func (w *writer) queue(ctx context.Context, in chan<- job, next job) error {
	next.done = make(chan error, 1)
	select {
	case in <- next:
		return <-next.done
	case <-w.closing:
		return errClosed
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (w *writer) loop() {
	defer close(w.closed)
	for {
		select {
		case first := <-w.jobs:
			w.commit(first)
		case loner := <-w.exclusiveJobs:
			loner.done <- loner.run(w.writing)

		case <-w.closing:
			return
		}
	}
}

// commit runs the first job, and then those that arrive while it is at work.
func (w *writer) commit(first job) {
	group, refusals, failure := w.attempt([]job{first})
	for errors.Is(failure, errStartOver) {
		group, refusals, failure = w.attempt(group)
	}
	for i, member := range group {
		if failure != nil {
			member.done <- failure
		} else {
			member.done <- refusals[i]
		}
	}
}

// attempt returns the group with the jobs that have joined it. After a failure, nothing has changed.
func (w *writer) attempt(group []job) (grown []job, refusals []error, failure error) {
	failure = w.writing.inTransaction(func(tx *connection) error {
		items := 0
		for i := 0; i < len(group); i++ {
			err := group[i].run(tx)
			if err != nil && !isRefusal(err) {
				return err
			}
			refusals = append(refusals, err)
			items += group[i].items
			if i == len(group)-1 && items < groupItems {
				if next, isWaiting := w.takeWaiting(); isWaiting {
					group = append(group, next)
				}
			}
		}
		return nil
	})
	return group, refusals, failure
}

func (w *writer) takeWaiting() (next job, isWaiting bool) {
	select {
	case next = <-w.jobs:
		return next, true
	default:
		return job{}, false
	}
}

func (w *writer) close() error {
	close(w.closing)
	<-w.closed
	return w.writing.close()
}
