package sqlite

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"hoplink/internal/store/table"
)

// Holding says which of the items that a stream's handler puts may wait in memory, and for how long.
//
// The stream keeps its records until those items are in the file, and after a crash it delivers them again. So the handler must
// be able to go on from any mixture of partitions that are up to date and behind. It alone may put these items, each on condition
// of the version that it has read in the same batch.
type Holding struct {
	// IsSum picks the items that the handler adds to.
	IsSum func(table.Key) bool
	// IsProgress picks the partitions that say which records the handler is done with. They reach the file last.
	IsProgress func(partition string) bool
	// BusyBytes is the least size of a batch whose items wait.
	BusyBytes int
	// The items are stored after a batch that passes either limit, and within one that passes twice MaxBytes.
	MaxBytes int
	MaxAge   time.Duration
}

func (h *Holding) covers(write table.Write) bool {
	return h.IsSum(write.Item.Key) || h.IsProgress(write.Item.Partition)
}

// HoldingTable is a Table that can keep a busy stream's sums in memory, and store those of many batches in one pass.
// A batch alone would have a page read, logged and checkpointed for nearly every link. Reads see the held items at once.
type HoldingTable struct {
	file *Table
	held held
	// rules is nil for a table that holds nothing.
	rules *Holding

	// gate is shared by the writes that the rules cover. It is taken alone to store the held items, or to change isHolding.
	gate      sync.RWMutex
	isHolding bool
}

// Allow sets the rules, before the database is used.
func (t *HoldingTable) Allow(rules Holding) { t.rules = &rules }

// Write implements table.Table. A covered write that cannot be held, such as a delete, ends the holding until the next batch.
// The file then checks the condition of every put that may have been overtaken.
func (t *HoldingTable) Write(ctx context.Context, writes ...table.Write) error {
	if t.rules == nil || !slices.ContainsFunc(writes, t.rules.covers) {
		return t.file.Write(ctx, writes...)
	}
	if err := table.CheckLimits(writes); err != nil {
		return err
	}
	for {
		if isDone, err := t.tryWrite(ctx, writes); isDone {
			return err
		}
		if err := t.store(ctx); err != nil {
			return err
		}
	}
}

// tryWrite is not done if the held items must be stored first.
func (t *HoldingTable) tryWrite(ctx context.Context, writes []table.Write) (isDone bool, err error) {
	needsFile := func(write table.Write) bool { return needsCheck(write) || !t.rules.covers(write) }
	t.gate.RLock()
	defer t.gate.RUnlock()
	switch size := t.held.size(); {
	case !t.isHolding && size == 0:
		return true, t.file.Write(ctx, writes...)
	case !t.isHolding || size >= 2*t.rules.MaxBytes || slices.ContainsFunc(writes, needsFile):
		return false, nil
	case ctx.Err() != nil:
		return true, ctx.Err()
	default:
		return true, t.held.put(writes)
	}
}

// beginBatch starts holding if the batch is large enough, and reports whether it is.
func (t *HoldingTable) beginBatch(bytes int) (isBusy bool) {
	if t.rules == nil || bytes < t.rules.BusyBytes {
		return false
	}
	t.gate.Lock()
	defer t.gate.Unlock()
	t.isHolding = true
	return true
}

// canWait reports whether the items that have been held since a time can stay for another batch.
func (t *HoldingTable) canWait(since time.Time) bool {
	return t.held.size() < t.rules.MaxBytes && time.Since(since) < t.rules.MaxAge
}

// store ends the holding, and moves the items into the file. Each partition goes whole, and other writes get their turns in between.
func (t *HoldingTable) store(ctx context.Context) error {
	t.gate.Lock()
	defer t.gate.Unlock()
	t.isHolding = false

	var sums, progress []string
	for _, name := range t.held.names() {
		if t.rules.IsProgress(name) {
			progress = append(progress, name)
		} else {
			sums = append(sums, name)
		}
	}
	for _, names := range [][]string{sums, progress} {
		if err := t.storeAll(ctx, names); err != nil {
			return fmt.Errorf("store the held items of table %s: %w", t.file.name, err)
		}
	}
	return nil
}

// storeAll has one transaction ready while another is written.
func (t *HoldingTable) storeAll(ctx context.Context, names []string) error {
	transactions, ctx := errgroup.WithContext(ctx)
	transactions.SetLimit(2)
	for some := range slices.Chunk(names, groupItems) {
		transactions.Go(func() error {
			if err := t.file.overwrite(ctx, t.held.puts(some)); err != nil {
				return err
			}
			t.held.release(some)
			return nil
		})
	}
	return transactions.Wait()
}

// Add implements table.Table. No counter is ever held.
func (t *HoldingTable) Add(ctx context.Context, add table.Addition) (int64, error) {
	return t.file.Add(ctx, add)
}

// Scrub implements table.Table.
func (t *HoldingTable) Scrub(ctx context.Context) error { return t.file.Scrub(ctx) }
