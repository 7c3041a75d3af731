package fuzz

import (
	"log/slog"
	"slices"
	"testing"
	"time"

	"hoplink/internal/analytics/tally"
	"hoplink/internal/store/table"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/storetest"
)

// fuzzItems damages one of the chosen statistics items at a time. Its readers may fail, but must neither crash nor hang.
func fuzzItems(f *testing.F, isChosen func(table.Key) bool, paths ...string) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	statistics := storetest.NewMemory()
	backend := storetest.SQLite(f)
	backend.Statistics = statistics
	h := hoptest.On(f, backend)
	h.Create(`{"url":"example.org","alias":"menu"}`)
	for range 3 {
		h.Sweep()
		h.Clock.Advance(24 * time.Hour)
		h.Visit("/menu?utm_campaign=spring", "Referer", "https://t.co/")
		h.Count()
	}
	items, _, err := statistics.Scan(f.Context(), table.Key{}, 1000)
	storetest.Must(f, err)
	items = slices.DeleteFunc(items, func(item table.Item) bool { return !isChosen(item.Key) })
	for i, item := range items {
		f.Add(uint8(i), item.Data)
	}

	f.Fuzz(func(t *testing.T, choice uint8, data []byte) {
		whole := items[int(choice)%len(items)]
		damaged := whole
		damaged.Data = data
		statistics.Set(damaged, true)
		defer statistics.Set(whole, true)
		for _, path := range paths {
			status := h.In(t).Do("GET "+path, "").Status
			// A summary that seems to have been replaced gives 409, and a filter on a log that seems to lack clicks 422.
			isExplained := status == 503 || status == 409 || status == 422
			if status != 200 && (slices.Equal(data, whole.Data) || !isExplained) {
				t.Errorf("%s: status %d", path, status)
			}
		}
	})
}

func FuzzLedgersAndDays(f *testing.F) { fuzzItems(f, tally.IsOfALink, "/links/menu/stats") }

func FuzzLogsAndSummaries(f *testing.F) {
	fuzzItems(f, func(key table.Key) bool { return !tally.IsOfALink(key) }, "/api/stats", "/api/stats?trigger=link", "/api/clicks")
}
