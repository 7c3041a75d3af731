package sqlite

import (
	"errors"
	"sync"
	"testing"
	"testing/synctest"

	"hoplink/internal/store/table"
)

func TestJobsThatShareATransactionApplyOnceWhenOneHasItStartedOver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db, err := Open(t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		counter := table.Addition{Key: table.Alone("counter"), Delta: 1}
		kept := table.NewItem(table.Alone("kept"), nil)
		undone := table.NewItem(table.Alone("undone"), nil)
		stale := table.NewItem(table.Alone("stale"), nil)
		add := func() error {
			_, err := db.Links.Add(t.Context(), counter)
			return err
		}
		putKept := func() error { return db.Links.Write(t.Context(), table.Put(kept, table.Absent)) }
		conflict := func() error {
			return db.Links.Write(t.Context(), table.Put(undone, table.Absent), table.Put(stale, "V"))
		}
		release := make(chan struct{})
		runs := 0
		hold := func() error {
			return db.writer.do(t.Context(), func(*connection) error {
				<-release
				runs++
				return nil
			})
		}

		steps := []struct {
			call func() error
			want error
		}{{hold, nil}, {add, nil}, {putKept, nil}, {conflict, table.ErrConflict}, {add, nil}, {conflict, table.ErrConflict}}
		var callers sync.WaitGroup
		for i, step := range steps {
			callers.Go(func() {
				if err := step.call(); !errors.Is(err, step.want) {
					t.Errorf("job %d gave %v, want %v", i, err, step.want)
				}
			})
			synctest.Wait()
		}
		close(release)
		callers.Wait()

		found, err := db.Links.BatchGet(t.Context(), counter.Key, kept.Key, undone.Key, stale.Key)
		if err := errors.Join(err, db.Close()); err != nil {
			t.Fatal(err)
		}
		if runs != 3 || len(found) != 2 || found[counter.Key].Count != 2 || found[kept.Key].Version != kept.Version {
			t.Errorf("after %d runs of the first job, the table has %+v", runs, found)
		}
	})
}
