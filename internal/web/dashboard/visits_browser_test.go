package dashboard_test

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"hoplink/internal/store/table"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/oidctest"
	"hoplink/internal/testkit/storetest"
)

func TestInABrowserAPrefetchedLinkIsOneClick(t *testing.T) {
	for _, rule := range []string{"prefetch", "prerender"} {
		t.Run(rule, func(t *testing.T) {
			b := openBrowserOn(t, "https", httptest.NewTLSServer)
			b.Create(`{"url":"https://shop.example/","alias":"sale"}`)
			var prefetches atomic.Int64
			b.intercept(func(w http.ResponseWriter, r *http.Request) bool {
				switch {
				case r.URL.Path == "/newsletter":
					_, _ = w.Write([]byte(`<!doctype html><title>News</title><a id=go href=/sale>Sale</a>` +
						`<script type=speculationrules>{"` + rule + `":[{"urls":["/sale"]}]}</script>`))
				case r.URL.Path == "/sale" && r.Header.Get("Sec-Purpose") != "":
					b.App.ServeHTTP(w, r)
					prefetches.Add(1)
				default:
					return false
				}
				return true
			})
			b.Open("/newsletter")
			hoptest.Eventually(t, time.Minute, "the prefetch", func() bool { return prefetches.Load() > 0 })
			b.Press("#go")
			b.See("#arrived", "Arrived")
			b.Count()
			if counted := b.Link("sale"); counted.Clicks != 1 || counted.Bots != 0 {
				t.Errorf("%d clicks and %d bots", counted.Clicks, counted.Bots)
			}
		})
	}
}

func TestInABrowserTheQueryAndTheFragmentPassEveryPage(t *testing.T) {
	provider := oidctest.NewFake(t)
	b := openBrowser(t, provider.Flags("--oidc-domains=example.org")...)
	provider.Now = b.Clock.Now
	provider.Instead = map[string]http.HandlerFunc{"/authorize": func(w http.ResponseWriter, r *http.Request) {
		callback := provider.Authorize(provider.URL+r.URL.RequestURI(), oidctest.Person("ana@example.org"))
		http.Redirect(w, r, "http://"+publicName+callback, http.StatusFound)
	}}
	for alias, fields := range map[string]string{
		"plain": "", "locked": `,"password":"open sesame"`, "once": `,"maxClicks":1`, "staff": `,"viewers":["*"]`,
	} {
		b.Create(`{"url":"http://slides.example/deck","forwardQuery":true,"alias":"` + alias + `"` + fields + `}`)
	}
	const asked = "?ref=mail#page=4"
	arrive := func() {
		t.Helper()
		b.See("#arrived", "Arrived")
		b.Want("location.href", "http://slides.example/deck"+asked)
	}

	b.Open("/plain+" + asked)
	b.Press("a.button")
	arrive()
	b.Open("/locked" + asked)
	b.Enter("[name=password]", "open sesame")
	arrive()
	b.Open("/once" + asked)
	b.Press("button")
	arrive()
	b.Open("/staff" + asked)
	b.Press("a.button")
	arrive()
}

func TestInABrowserAReloadDoesNotShowASecretAgain(t *testing.T) {
	b := openBrowser(t)
	b.SignIn(hoptest.AdminKey)
	b.Open("/app/webhooks")
	b.Enter("#url", "https://hooks.example/")
	b.See("#new-secret", "whsec_")
	b.LeaveByScript("location.reload()")
	b.Want(`String(document.querySelectorAll("#new-secret, .rows li").length)`, "1")
}

func TestInABrowserThePagesOfTroubleCanBeRead(t *testing.T) {
	b := openBrowser(t, hoptest.LoopbackWebhooks)
	for _, alias := range []string{"cut", "prize", "twin"} {
		b.Create(`{"url":"example.org/win","tags":["Smith, J."],"alias":"` + alias + `"}`)
	}
	b.Create(`{"url":"example.org","alias":"once","maxClicks":1}`)
	b.Do("POST /links/prize/block", `{"reason":"Phishing"}`).Want(204)
	b.NewUser(`{"name":"ana"}`)
	b.Do("POST /api/users/ana/invitation", "").Want(201)
	b.Do("POST /api/blocklist", `{"domain":"bad.example"}`).Want(201)
	receiver := b.NewReceiver()
	receiver.Misbehave(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })
	b.Do("POST /api/webhooks/"+receiver.ID+"/test", "")
	for item, err := range table.Everything(t.Context(), b.Backend.Links) {
		storetest.Must(t, err)
		if item.Partition == "link#cut" || item.Partition == "bans" {
			item.Data = item.Data[:len(item.Data)/2]
			storetest.Must(t, b.Backend.Links.Write(t.Context(), table.Put(item, table.AnyVersion)))
		}
	}

	b.SignIn(hoptest.AdminKey)
	for _, page := range []struct{ name, path, words string }{
		{"damaged-list", "/app", "link cut"}, {"damaged-link", "/app/links/cut", "Delete the damaged link"},
		{"damaged-ban", "/app/blocklist", "damaged"}, {"twins", "/app/links/prize", "twin"}, {"invited", "/app/users", "Cancel invitation"},
		{"hooks-in-trouble", "/app/webhooks", "needs attention"}, {"hook-in-trouble", "/app/webhooks/" + receiver.ID, "401"},
		{"limited-settings", "/app/links/twin/settings", "Title"}, {"visitor-button", "/once", "only so often"},
	} {
		b.Open(page.path)
		b.See("main", page.words)
		b.Inspect(page.name)
	}
}
