package sqlite

import (
	"errors"
	"fmt"
	"sync"
)

const (
	// logPages is the length of the write-ahead log at which a commit ends with a checkpoint, so that the log can begin anew.
	logPages = 8000
	// keptLogBytes is what the log's file shrinks to then, if a long read has let it grow further.
	keptLogBytes = 64 << 20
)

// Every connection that writes has these pragmas.
var (
	checkpointAtLogPages = fmt.Sprintf("wal_autocheckpoint(%d)", logPages)
	trimLongLog          = fmt.Sprintf("journal_size_limit(%d)", keptLogBytes)
)

// aheadLog makes the checkpoints of the write-ahead log that are not part of a commit.
type aheadLog struct {
	// mu guards copying.
	mu      sync.Mutex
	copying *connection
}

func openLog(path string) (*aheadLog, error) {
	copying, err := connect(path, "synchronous(FULL)")
	if err != nil {
		return nil, err
	}
	// No write gets through while empty waits for readers, so it waits only for those that are as short as Hop's own.
	if err := copying.exec("PRAGMA busy_timeout = 100"); err != nil {
		return nil, errors.Join(err, copying.close())
	}
	return &aheadLog{copying: copying}, nil
}

// copyMeanwhile begins to copy the log into the file, unless that is under way.
func (l *aheadLog) copyMeanwhile() {
	if l.mu.TryLock() {
		go func() {
			defer l.mu.Unlock()
			_ = l.copyUnlessFull() // The checkpoint at logPages makes up for a failure.
		}()
	}
}

// copyUnlessFull leaves a full log to the next commit. SQLite makes one checkpoint at a time, so that commit
// could otherwise never get its turn, and the log would keep growing.
func (l *aheadLog) copyUnlessFull() error {
	state, err := l.copying.queryRow("PRAGMA wal_checkpoint(NOOP)")
	if err != nil {
		return err
	}
	if length := state.number(1); length >= logPages {
		return nil
	}
	return l.copying.exec("PRAGMA wal_checkpoint(PASSIVE)")
}

// empty copies the log and truncates it, unless a reader still needs it. It is for the writer to call, between two transactions.
func (l *aheadLog) empty() (isEmpty bool, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	outcome, err := l.copying.queryRow("PRAGMA wal_checkpoint(TRUNCATE)")
	if err != nil {
		return false, err
	}
	isBusy := outcome.number(0) != 0
	return !isBusy, nil
}

func (l *aheadLog) close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.copying.close()
}
