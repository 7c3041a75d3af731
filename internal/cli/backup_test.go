package cli

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"hoplink/internal/analytics/archive"
	"hoplink/internal/store/directory"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/storetest"
)

func clickAndArchive(h *hoptest.Hop, times int) {
	for range times {
		h.Visit("/menu").Want(302)
	}
	h.Count()
	h.Clock.Advance(time.Hour)
	h.Sweep()
}

// wantToGoOnCounting restores a copy, and returns the clicks that it has. Its summaries and its archive must have the same.
func wantToGoOnCounting(t *testing.T, s *shell, copied string, now time.Time) (restored int64) {
	t.Helper()
	s.ok("admin restored --no-carry-over --data " + copied)
	h := hoptest.Reopen(t, storetest.SQLiteAt(t, copied))
	h.Clock.Set(now.Format(time.RFC3339))
	h.Count()
	const all = "from=2031-01-01"
	restored = h.TeamStats(all).Clicks
	for _, narrower := range []string{"&device=desktop", "&code=menu", "&code=menu&device=desktop"} {
		if filtered := h.TeamStats(all + narrower).Clicks; filtered != restored {
			t.Errorf("the copy has %d clicks, and %d with %s, which all meet", restored, filtered, narrower)
		}
	}
	clickAndArchive(h, 30)
	ids, rows := map[string]bool{}, 0
	for _, file := range storetest.Files(t, h.Backend.Objects, archive.Folder) {
		some, err := parquet.Read[archive.Row](bytes.NewReader(file), int64(len(file)))
		must(t, err)
		for _, row := range some {
			ids[row.ID] = true
			rows++
		}
	}
	got := fmt.Sprint(h.TeamStats(all).Clicks, h.TeamStats(all+"&device=desktop").Clicks, rows, len(ids))
	if n := restored + 30; got != fmt.Sprint(n, n, n, n) {
		t.Errorf("clicks, with a filter, rows and their ids: %s, want %d", got, n)
	}
	return restored
}

func TestABackupUnderLoadRestoresWholeAndGoesOnCounting(t *testing.T) {
	s, dir := newShell(t), t.TempDir()
	live := hoptest.On(t, storetest.SQLiteAt(t, dir))
	live.Create(`{"url":"example.org","alias":"menu"}`)
	clickAndArchive(live, 150)
	var isOver atomic.Bool
	var load sync.WaitGroup
	load.Go(func() {
		for !isOver.Load() {
			clickAndArchive(live, 7)
		}
	})
	var copies []string
	for n := range 3 {
		copies = append(copies, filepath.Join(t.TempDir(), fmt.Sprint(n)))
		s.ok("backup --data " + dir + " " + copies[n])
	}
	isOver.Store(true)
	load.Wait()
	for _, copied := range copies {
		if restored := wantToGoOnCounting(t, s, copied, live.Clock.Now()); restored < 150 || restored > live.Link("menu").Clicks {
			t.Errorf("the copy has %d clicks of %d", restored, live.Link("menu").Clicks)
		}
	}
}

func TestARestoreTakesUpWhatOnlyTheArchiveHas(t *testing.T) {
	s, dir, copied := newShell(t), t.TempDir(), t.TempDir()
	live := hoptest.On(t, storetest.SQLiteAt(t, dir))
	live.Create(`{"url":"example.org","alias":"menu"}`)
	clickAndArchive(live, 50)
	live.Visit("/menu") // This one is in the copy's log, and the next in its stream.
	live.Count()
	live.Visit("/menu")
	live.App.Settle(t.Context())
	s.ok("backup --data " + dir + " " + copied)
	clickAndArchive(live, 120)
	live.Clock.Set("2031-02-02T00:00:00Z")
	clickAndArchive(live, 8)
	must(t, os.RemoveAll(directory.In(copied).Root()))
	must(t, directory.In(dir).CopyTo(t.Context(), directory.In(copied)))
	if restored := wantToGoOnCounting(t, s, copied, live.Clock.Now()); restored != 180 {
		t.Errorf("the copy has %d clicks", restored)
	}
}
