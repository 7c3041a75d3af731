package sqlite

import (
	"errors"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

func TestReadsWaitForAConnectionAndClosingWaitsForThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool, err := openReaders(filepath.Join(t.TempDir(), FileName))
		if err != nil {
			t.Fatal(err)
		}
		release := make(chan struct{})
		var reading atomic.Int64
		var isClosed atomic.Bool
		var callers sync.WaitGroup
		hold := func(row) {
			reading.Add(1)
			<-release
		}
		for range readerCount + 2 {
			callers.Go(func() {
				if err := pool.query("SELECT 1", nil, hold); err != nil {
					t.Error(err)
				}
			})
		}
		synctest.Wait()
		callers.Go(func() { isClosed.Store(pool.close() == nil) })
		synctest.Wait()
		if reading.Load() != readerCount || isClosed.Load() {
			t.Errorf("%d reads are under way, and closed is %t", reading.Load(), isClosed.Load())
		}

		close(release)
		callers.Wait()
		if err := pool.query("SELECT 1", nil, hold); !errors.Is(err, errClosed) || !isClosed.Load() {
			t.Errorf("a read after closing gave %v, and closed is %t", err, isClosed.Load())
		}
	})
}
