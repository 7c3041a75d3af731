package sqlite

import (
	"errors"
	"fmt"
	"sync"
)

// logPages is the length of the write-ahead log at which a commit ends with a checkpoint, so that the log can begin anew.
const logPages = 8000

var checkpointAtLogPages = fmt.Sprintf("wal_autocheckpoint(%d)", logPages)

// bulk commits a long run of transactions without waiting for the disk, and copies the log into the file beside them.
// A power cut can undo the last ones, whole and from the end, until the writer's next change has made them durable too.
// It has connections of its own, so that the writer's never has to be switched to a weaker setting and back.
type bulk struct {
	writing *connection

	// checkpointing guards copying. Whoever needs a checkpoint to succeed holds it too, as SQLite refuses two at a time.
	checkpointing sync.Mutex
	copying       *connection
}

func openBulk(path string) (*bulk, error) {
	// The cache has room for a page of each item in a transaction.
	writing, err := connect(path, "synchronous(NORMAL)", "cache_size(-6000)", checkpointAtLogPages)
	if err != nil {
		return nil, err
	}
	copying, err := connect(path, "synchronous(FULL)")
	if err != nil {
		return nil, errors.Join(err, writing.close())
	}
	return &bulk{writing: writing, copying: copying}, nil
}

// commit is for the writer to call, between its own transactions. After a failure, nothing has changed.
func (b *bulk) commit(run func(*connection) error) error {
	if err := b.writing.inTransaction(run); err != nil {
		return err
	}
	if b.checkpointing.TryLock() {
		go func() {
			defer b.checkpointing.Unlock()
			_ = b.copyLog() // The checkpoint at logPages makes up for a failure.
		}()
	}
	return nil
}

// copyLog leaves a full log to the next commit. That could otherwise never get its turn, and the log would keep growing.
func (b *bulk) copyLog() error {
	state, err := b.copying.queryRow("PRAGMA wal_checkpoint(NOOP)")
	if err != nil {
		return err
	}
	if length := state.number(1); length >= logPages {
		return nil
	}
	return b.copying.exec("PRAGMA wal_checkpoint(PASSIVE)")
}

func (b *bulk) close() error {
	b.checkpointing.Lock()
	defer b.checkpointing.Unlock()
	return errors.Join(b.copying.close(), b.writing.close())
}
