package serve_test

import (
	"bytes"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"hoplink/internal/analytics/click"
	"hoplink/internal/analytics/tally"
	"hoplink/internal/app/functions"
	"hoplink/internal/app/serve"
	"hoplink/internal/base/settings"
	"hoplink/internal/link"
	"hoplink/internal/link/linkstore"
	"hoplink/internal/store/sqlite"
	"hoplink/internal/store/table"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/storetest"
)

var must = storetest.Must

func openApp(t *testing.T, dir string, flags ...string) (*serve.App, *sqlite.Database) {
	db, err := sqlite.Open(dir)
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	chosen, set := settings.Define()
	must(t, set.Parse(flags))
	chosen.BaseURL = hoptest.BaseURL
	app, _, err := serve.Open(t.Context(), db, serve.Options{Settings: *chosen})
	must(t, err)
	return app, db
}

func clicksOf(t *testing.T, db *sqlite.Database, linkID string) int64 {
	totals, err := tally.ReadTotals(t.Context(), db.Statistics, linkID)
	total := totals[linkID]
	must(t, err)
	return total.Clicks
}

// sweepAroundCounting lets the sweep go first, as it may at a start.
func sweepAroundCounting(t *testing.T, app *serve.App, db *sqlite.Database) {
	must(t, app.Run(t.Context(), functions.Sweep))
	must(t, db.Clicks.Deliver(t.Context(), app.Count))
	must(t, app.Run(t.Context(), functions.Sweep))
}

func TestABackupCountsTheClicksThatWereInTheStream(t *testing.T) {
	const clicks = 4000
	dir, backup := t.TempDir(), t.TempDir()
	app, db := openApp(t, dir)
	seen := click.Click{LinkFacts: click.LinkFacts{LinkID: "LINK", TeamID: "TEAM"}, At: time.Now(), UserAgent: hoptest.Desktop}

	for _, record := range []click.Record{
		{Producer: 1, First: 1, Clicks: []click.Click{seen}},
		{Producer: 1, First: 2, Clicks: slices.Repeat([]click.Click{seen}, clicks-1)},
	} {
		data, _ := record.Encode()
		must(t, db.Clicks.Deliver(t.Context(), app.Count))
		must(t, db.Clicks.Publish(t.Context(), "", data))
	}
	must(t, sqlite.Copy(dir, backup))
	must(t, db.Clicks.Deliver(t.Context(), app.Count))

	restoredApp, restored := openApp(t, backup)
	atStart := clicksOf(t, restored, "LINK")
	must(t, restored.Clicks.Deliver(t.Context(), restoredApp.Count))
	if shown, caughtUp := clicksOf(t, db, "LINK"), clicksOf(t, restored, "LINK"); shown != clicks || atStart != 1 || caughtUp != clicks {
		t.Errorf("the server shows %d clicks, and its backup %d and then %d", shown, atStart, caughtUp)
	}
}

func TestClicksThatAreCountedLongAfterTheirLinksEndAreStillPurged(t *testing.T) {
	dir := t.TempDir()
	links := map[string]link.Link{}
	synctest.Test(t, func(t *testing.T) { // Here it is the year 2000, for the stream too.
		backend := storetest.SQLiteAt(t, dir)
		h := hoptest.On(t, backend, "--undo-days=0")
		h.Clock.Set(time.Now().UTC().Format(time.RFC3339))
		h.Do("POST /api/teams", `{"name":"gone"}`).Want(201)
		for code, team := range map[string]string{"kept": "", "deleted": "", "erased": "", "ofteam": `,"team":"gone"`} {
			h.Create(`{"url":"example.org","alias":"` + code + `"` + team + `}`)
			h.Visit("/" + code).Want(302)
			found, err := linkstore.New(backend.Links).Get(t.Context(), link.Name{Code: code})
			must(t, err)
			links[code] = found
		}
		h.App.Settle(t.Context())
		h.Do("DELETE /links/deleted", "").Want(204)
		h.Do("DELETE /links/erased?erase=true", "").Want(204)
		h.Do("DELETE /api/teams/gone?confirm=gone", "").Want(204)
		for range 2 {
			h.Sweep()
			h.Clock.Advance(2 * time.Minute)
		}
	})

	// The purges are due by the retention of 24 hours that held when the links ended.
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(27 * time.Hour)
		wantPurged(t, dir, links)
	})
}

func wantPurged(t *testing.T, dir string, links map[string]link.Link) {
	app, db := openApp(t, dir, "--stream-retention-hours=48")
	sweepAroundCounting(t, app, db)
	for code, want := range map[string]int64{"kept": 1, "deleted": 0, "erased": 0, "ofteam": 0} {
		if got := clicksOf(t, db, links[code].ID); got != want {
			t.Errorf("%s has %d clicks, want %d", code, got, want)
		}
	}
	items, _, err := db.Statistics.Scan(t.Context(), table.Key{}, 1000)
	must(t, err)
	for _, item := range items {
		for _, code := range []string{"erased", "ofteam"} {
			if bytes.Contains(item.Data, []byte(links[code].ID)) {
				t.Errorf("item %s still has a click on %s", item.Key, code)
			}
		}
	}
}

func TestALinkWhoseClickWaitsInTheStreamIsNotIdle(t *testing.T) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		h := hoptest.On(t, storetest.SQLiteAt(t, dir))
		h.Clock.Set(time.Now().UTC().Format(time.RFC3339))
		h.Create(`{"url":"example.org","alias":"clicked"}`)
		h.Create(`{"url":"example.org","alias":"idle"}`)
		h.Clock.Advance(29 * settings.Day)
		time.Sleep(29 * settings.Day)
		h.Visit("/clicked").Want(302)
		h.App.Settle(t.Context())
	})

	var log bytes.Buffer
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewJSONHandler(&log, nil)))
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(31 * settings.Day)
		app, db := openApp(t, dir, "--idle-days=30")
		sweepAroundCounting(t, app, db)
		for code, want := range map[string]link.State{"clicked": link.Active, "idle": link.Expired} {
			found, err := linkstore.New(db.Links).Get(t.Context(), link.Name{Code: code})
			must(t, err)
			if got := found.OwnState(time.Now()); got != want {
				t.Errorf("%s is %s, want %s", code, got, want)
			}
		}
	})
	if strings.Count(log.String(), "sweep is behind") != 1 {
		t.Errorf("only the sweep that waited should say that it is behind:\n%s", &log)
	}
}
