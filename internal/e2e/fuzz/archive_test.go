package fuzz

import (
	"maps"
	"slices"
	"testing"

	"hoplink/internal/analytics/archive"
	"hoplink/internal/contract"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/storetest"
)

// Whatever a part holds, a filter gets at most the clicks that there are, and any other answer gets them all.
func FuzzPartOfTheArchive(f *testing.F) {
	const clicks = 20
	h := hoptest.New(f)
	h.Create(`{"url":"example.org","alias":"menu"}`)
	for range clicks {
		h.Visit("/menu")
	}
	h.Count()
	h.Sweep()
	files := storetest.Files(f, h.Backend.Objects, archive.Folder)
	key := slices.Collect(maps.Keys(files))[0]
	for place := 0; place < len(files[key]); place += 97 {
		f.Add(uint(place), []byte{0xff})
	}
	f.Fuzz(func(t *testing.T, place uint, wrong []byte) {
		spoiled := slices.Clone(files[key])
		copy(spoiled[place%uint(len(spoiled)):], wrong)
		storetest.Overwrite(t, h.Backend.Objects, key, spoiled)
		asking := h.Another().In(t) // It has no footers yet.
		if got := asking.TeamStats("include=cities").Clicks; got != clicks {
			t.Errorf("%d clicks", got)
		}
		if filtered := asking.Do("GET /api/stats?device=desktop", ""); filtered.Status != 422 {
			if got := hoptest.Read[contract.Stats](filtered.Want(200)); got.Clicks > clicks || got.Clicks < clicks && got.Note == "" {
				t.Errorf("%d clicks with a filter, and the note %q", got.Clicks, got.Note)
			}
		}
	})
}
