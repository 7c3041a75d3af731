package fuzz

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"testing"
	"time"

	"hoplink/internal/base/plainjson"
	"hoplink/internal/link"
	"hoplink/internal/link/linkstore"
	"hoplink/internal/store/table"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/storetest"
)

// A damaged link may be refused, but must not crash its readers. Fields that encoding/json has written must read back the same.
func FuzzStoredLinks(f *testing.F) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	links := storetest.NewMemory()
	backend := storetest.SQLite(f)
	backend.Links = links
	h := hoptest.On(f, backend)
	h.Create(`{"url":"example.org","alias":"menu","expiresAt":null}`)
	var whole table.Item
	for _, edit := range []string{
		`{"title":"Menü","tags":["food"],"utm":{"campaign":"spring"},"forwardQuery":true,"redirectStatus":301}`,
		`{"rules":[{"country":"FR","url":"example.org/fr"}],"split":[{"url":"a.org","weight":1},{"url":"b.org","weight":2}]}`,
		`{"maxClicks":5,"forwardPath":true,"expiredUrl":"example.org/over","card":{"title":"Lunch"}}`,
	} {
		h.Do("PATCH /links/menu", edit).Want(200)
		var err error
		whole, err = links.Get(f.Context(), table.Alone("link#menu"), table.Consistent)
		storetest.Must(f, err)
		f.Add(whole.Data)
		f.Add(bytes.ReplaceAll(whole.Data, []byte(`"weight"`), []byte(`"wright"`)))
		f.Add(bytes.ReplaceAll(whole.Data, []byte(`"status":301`), []byte(`"status":31`)))
	}
	store := func(data []byte) {
		item := whole
		item.Data = data
		links.Set(item, true)
	}

	f.Fuzz(func(t *testing.T, data []byte) {
		store(data)
		h.Clock.Advance(6 * time.Minute) // The cache no longer serves the last input's link, even in place of one that fails.
		_, err := linkstore.New(links).Get(t.Context(), link.Name{Code: "menu"})
		isDamaged := table.DamageIn(err) != nil
		for _, status := range []int{h.In(t).Visit("/menu").Status, h.In(t).Do("GET /links/menu", "").Status} {
			leadsOn := link.IsRedirectStatus(status) || status == 303 // A link with maxClicks sends its visitors to the gate.
			if status >= 500 && !isDamaged || status/100 == 3 && !leadsOn {
				t.Errorf("status %d", status)
			}
		}

		var fields link.Fields
		if json.Unmarshal(data, &fields) != nil || fields.URL == "" {
			return
		}
		fields.RedirectStatus = 302 // Reading fills it in.
		written := plainjson.Bytes(fields)
		store(written)
		found, err := linkstore.New(links).Get(t.Context(), link.Name{Code: "menu"})
		if read := plainjson.Bytes(found.Fields); err != nil || !bytes.Equal(read, written) {
			t.Errorf("%s reads as %s (%v)", written, read, err)
		}
	})
}
