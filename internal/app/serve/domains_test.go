package serve_test

import (
	"context"
	"strings"
	"testing"

	"hoplink/internal/app/serve"
	"hoplink/internal/base/settings"
	"hoplink/internal/store/sqlite"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/storetest"
)

func TestAFurtherDomainWithLinksCannotBecomeTheMainOne(t *testing.T) {
	dir := t.TempDir()
	db, err := sqlite.Open(dir)
	must(t, err)
	h := hoptest.On(t, storetest.Backend{Links: db.Links, Statistics: db.Statistics, Clicks: db.Clicks}, "--domains=a.example,b.example")
	h.Create(`{"url":"example.org","alias":"sale","domain":"a.example"}`)
	h.Create(`{"url":"example.org","alias":"sale","domain":"b.example"}`)
	h.Do("DELETE /links/sale?domain=b.example", "").Want(204)
	must(t, db.Close())

	for baseURL, isRefused := range map[string]bool{"https://a.example": true, "https://b.example": false, "https://a.ex": false} {
		chosen, _ := settings.Define()
		chosen.BaseURL = baseURL
		ctx, stop := context.WithCancel(t.Context())
		err := serve.Run(ctx, serve.Options{Addr: "127.0.0.1:0", DataDir: dir, Settings: *chosen, Ready: func(serve.Running) { stop() }})
		stop()
		if (err != nil) != isRefused || isRefused && !strings.Contains(err.Error(), "keep it in --domains") {
			t.Errorf("as the main domain, %s gives %v", baseURL, err)
		}
	}
}
