package sqlite

import "context"

// openBulk returns the connection for long runs of transactions, which do not wait for the disk.
// It is one of its own, so that the writer's usual one never has to be switched to a weaker setting and back.
func openBulk(path string) (*connection, error) {
	// The cache has room for a page of each item in a transaction.
	return connect(path, "synchronous(NORMAL)", "cache_size(-6000)", checkpointAtLogPages, trimLongLog)
}

// doInBulk runs a job in a transaction of its own, and has the log copied into the file beside the next one.
// A power cut can undo the last such transactions, whole and from the end, until another job's change has made them durable too.
func (w *writer) doInBulk(ctx context.Context, run func(*connection) error) error {
	return w.doAlone(ctx, func(*connection) error {
		if err := w.bulk.inTransaction(run); err != nil {
			return err
		}
		w.log.copyMeanwhile()
		return nil
	})
}
