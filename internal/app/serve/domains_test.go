package serve_test

import (
	"context"
	"net/http"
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

func TestADomainThatWasRemovedGetsNoOtherDomainsLinks(t *testing.T) {
	dir := t.TempDir()
	db, err := sqlite.Open(dir)
	must(t, err)
	// No release before has kept a list of the domains, so this one is known only by its link.
	h := hoptest.On(t, storetest.Backend{Links: db.Links, Statistics: db.Statistics, Clicks: db.Clicks}, "--domains=tea.example")
	h.Create(`{"url":"example.org/main","alias":"sale"}`)
	h.Create(`{"url":"example.org/tea","alias":"sale","domain":"tea.example"}`)
	must(t, db.Close())

	visit := func(domains []string, statuses map[string]int) {
		chosen, _ := settings.Define()
		chosen.Domains = domains
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		must(t, serve.Run(ctx, serve.Options{Addr: "127.0.0.1:0", DataDir: dir, Settings: *chosen, Ready: func(running serve.Running) {
			defer stop()
			for host, status := range statuses {
				visitor := hoptest.Client{T: t, Base: running.Address, Host: host, Transport: http.DefaultTransport}
				visitor.Visit("/sale").Want(status)
				visitor.Visit("/open/sale").Want(map[int]int{302: 303, 404: 404}[status])
			}
		}}))
	}
	visit([]string{"empty.example"}, map[string]int{"tea.example": 404, "www.tea.example": 404, "localhost": 302})
	visit(nil, map[string]int{"tea.example": 404, "empty.example": 404, "localhost": 302})
	visit([]string{"tea.example"}, map[string]int{"tea.example": 302})
}
