package sqlite

import (
	"context"
	"database/sql"
	"errors"

	"hoplink/internal/store/table"
)

// MaxGroup is how many writes can share a transaction. It bounds how long that keeps the next writer waiting.
const MaxGroup = 256

var errClosed = errors.New("the database is closed")

// writer owns the one writing connection. Jobs that arrive together share a transaction,
// so they share the wait for the disk, and none is answered before that is over.
type writer struct {
	db   *sql.DB
	tx   transaction
	jobs chan job
	// loners are jobs that run outside any transaction.
	loners  chan job
	closing chan struct{}
	closed  chan struct{}
}

// job is one caller's work. If it is refused, it must have changed nothing.
type job struct {
	run  func(*transaction) error
	done chan error
}

// isRefusal reports whether a job has declined to do its work, which is no failure of the transaction that it shares.
func isRefusal(err error) bool {
	return errors.Is(err, table.ErrConflict) || errors.Is(err, table.ErrLimit)
}

func startWriter(db *sql.DB) (*writer, error) {
	connection, err := db.Conn(context.Background())
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	w := &writer{
		db:      db,
		tx:      transaction{connection, map[string]*sql.Stmt{}},
		jobs:    make(chan job),
		loners:  make(chan job),
		closing: make(chan struct{}),
		closed:  make(chan struct{}),
	}
	go w.loop()
	return w, nil
}

// do runs a job, and returns once its transaction has been committed or has failed.
func (w *writer) do(ctx context.Context, run func(*transaction) error) error {
	return w.queue(ctx, w.jobs, run)
}

// doAlone runs a job between two transactions.
func (w *writer) doAlone(ctx context.Context, run func(*transaction) error) error {
	return w.queue(ctx, w.loners, run)
}

func (w *writer) queue(ctx context.Context, in chan<- job, run func(*transaction) error) error {
	next := job{run, make(chan error, 1)}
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
		case loner := <-w.loners:
			loner.done <- loner.run(&w.tx)
		case <-w.closing:
			return
		}
	}
}

// commit runs the first job, and then those that arrive while it is at work.
func (w *writer) commit(first job) {
	group := []job{first}
	var refusals []error
	failure := w.tx.exec("BEGIN IMMEDIATE")
	for i := 0; failure == nil && i < len(group); i++ {
		err := group[i].run(&w.tx)
		refusals = append(refusals, err)
		if err != nil && !isRefusal(err) {
			failure = err
		} else if len(group) < MaxGroup {
			select {
			case next := <-w.jobs:
				group = append(group, next)
			default:
			}
		}
	}

	if failure == nil {
		failure = w.tx.exec("COMMIT")
	}
	if failure != nil {
		_ = w.tx.script("ROLLBACK") // SQLite has rolled back by itself after some failures, such as a full disk.
	}

	for i, member := range group {
		if failure != nil {
			member.done <- failure
		} else {
			member.done <- refusals[i]
		}
	}
}

func (w *writer) close() error {
	close(w.closing)
	<-w.closed
	var errs []error
	for _, statement := range w.tx.prepared {
		errs = append(errs, statement.Close())
	}
	errs = append(errs, w.tx.connection.Close(), w.db.Close())
	return errors.Join(errs...)
}
