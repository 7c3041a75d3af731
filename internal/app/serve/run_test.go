package serve

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"hoplink/internal/base/settings"
	"hoplink/internal/store/sqlite"
	"hoplink/internal/store/stream"
	"hoplink/internal/store/table"
	"hoplink/internal/testkit/storetest"
)

// openWithALink returns an App that has the link /menu.
func openWithALink(t *testing.T) (*App, *sqlite.Database) {
	db, err := sqlite.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defaults, _ := settings.Define()
	app, key, err := open(t.Context(), db, Options{Settings: *defaults})
	if err != nil {
		t.Fatal(err)
	}
	create := httptest.NewRequest(http.MethodPost, "/links", strings.NewReader(`{"url":"example.org","alias":"menu"}`))
	create.Header.Set("Authorization", "Bearer "+key)
	app.ServeHTTP(httptest.NewRecorder(), create)
	return app, db
}

// The clock is synctest's, so this holds on any machine.
func TestAClickIsOnDiskWithinAQuarterSecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		app, db := openWithALink(t)
		stop := startWork(app, db, newMetrics(""))
		synctest.Wait()
		app.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/menu", nil))
		time.Sleep(250 * time.Millisecond)
		stop()

		records := 0
		err := db.Clicks.Deliver(t.Context(), func(_ context.Context, batch stream.Batch) error {
			records += len(batch.Records)
			return nil
		})
		if err := errors.Join(err, db.Close()); err != nil || records != 1 {
			t.Errorf("%d records: %v", records, err)
		}
	})
}

func TestAStopThatCannotCountItsClicksKeepsThemAndSaysSo(t *testing.T) {
	app, db := openWithALink(t)
	later := table.NewItem(table.Alone("checkpoint#local"), []byte("of a later release"))
	later.Format = 99
	storetest.Must(t, db.Statistics.Write(t.Context(), table.Put(later, table.AnyVersion)))
	app.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/menu", nil))

	stopErr := shutDown(&http.Server{ReadHeaderTimeout: time.Second}, func() {}, app, db)
	kept, err := db.Clicks.FirstArrival(t.Context())
	storetest.Must(t, errors.Join(err, db.Close()))
	if stopErr == nil || !strings.Contains(stopErr.Error(), "stored but not yet counted") || kept.IsZero() {
		t.Errorf("the stop gave %v, and kept a record of %v", stopErr, kept)
	}
}
