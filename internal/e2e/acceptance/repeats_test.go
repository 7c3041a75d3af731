package acceptance

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"hoplink/internal/analytics/clicklog"
	"hoplink/internal/contract"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/storetest"
)

func TestEveryPostThatCreatesTakesAnIdempotencyKey(t *testing.T) {
	t.Parallel()
	backend := storetest.SQLite(t)
	h := hoptest.On(t, backend)
	h.Create(aliased("menu"))
	for route, body := range map[string]string{
		"POST /api/users":                  `{"name":"ana"}`,
		"POST /api/teams":                  `{"name":"sales"}`,
		"POST /api/users/admin/keys":       `{}`,
		"POST /api/teams/admin/keys":       `{}`,
		"POST /api/users/admin/invitation": ``,
		"POST /api/webhooks":               `{"url":"https://hooks.example/a"}`,
		"POST /api/shares":                 `{"code":"menu"}`,
		"POST /api/blocklist":              `{"domain":"bad.example"}`,
	} {
		first := h.Do(route, body, "Idempotency-Key", route).Want(201)
		equal(t, "the repeat of "+route, h.Another().Do(route, body, "Idempotency-Key", route).Want(201).Body, first.Body)
		h.Do(route, body+" ", "Idempotency-Key", route).WantProblem(422, "idempotency_key_reused", "Idempotency-Key")
	}
	equal(t, "webhooks", len(hoptest.Read[contract.Webhooks](h.Do("GET /api/webhooks", "")).Webhooks), 1)
	equal(t, "shares", len(hoptest.Read[contract.SharedReports](h.Do("GET /api/shares", "")).Shares), 1)

	key := hoptest.Read[contract.Key](h.Do("POST /api/users/admin/keys", "{}", "Idempotency-Key", "POST /api/users/admin/keys"))
	for _, item := range everything(t, backend.Links) {
		if strings.Contains(string(item.Data), key.Key) {
			t.Errorf("%v holds the secret", item.Key)
		}
	}
	for range 2 {
		h.Do("DELETE /links/menu", "", "Idempotency-Key", "delete").Want(204)
	}
}

func TestALimitOfWebhooksHoldsForRequestsAtOnce(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	var requests sync.WaitGroup
	for range 14 {
		requests.Go(func() { h.Do("POST /api/webhooks", `{"url":"https://hooks.example/a"}`) })
	}
	requests.Wait()
	equal(t, "webhooks", len(hoptest.Read[contract.Webhooks](h.Do("GET /api/webhooks", "")).Webhooks), 10)
}

func TestACursorFromBeforeARestoreIsRefused(t *testing.T) {
	t.Parallel()
	backend := storetest.SQLite(t)
	h := hoptest.On(t, backend)
	h.Create(aliased("news"))
	h.Visit("/news")
	h.Count()
	before := h.Feed("").Next
	must(t, clicklog.MarkRestored(t.Context(), backend.Statistics))
	h.Do("GET /api/clicks?after="+before, "").WantProblem(410, "cursor_expired", "after")
	after := h.Feed("").Next
	h.Visit("/news")
	h.Count()
	equal(t, "new clicks", len(h.Feed("after="+after).Clicks), 1)
}

func TestAReceiverIsTakenAsStandardWebhooksAdvises(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t, hoptest.LoopbackWebhooks)
	h.Create(aliased("news"))
	var sent []string
	answer := func(w http.ResponseWriter) {
		w.Header().Set("Retry-After", "600")
		w.WriteHeader(http.StatusTooManyRequests)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sent = append(sent, r.Header.Get("Authorization"))
		answer(w)
	}))
	defer server.Close()
	created := h.Do("POST /api/webhooks", `{"url":"`+server.URL+`","headers":{"Authorization":"Bearer hush"}}`).Want(201).WantNo("hush")
	hook := "/api/webhooks/" + hoptest.Read[contract.Webhook](created).ID
	deliverAfter := func(wait time.Duration) {
		h.Clock.Advance(wait)
		h.Deliver()
	}
	h.Clock.Advance(time.Minute)
	h.Visit("/news")
	h.Count()
	deliverAfter(0)
	deliverAfter(9 * time.Minute)
	equal(t, "attempts within Retry-After", sent, []string{"Bearer hush"})

	answer = func(w http.ResponseWriter) {
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(http.StatusFound)
	}
	deliverAfter(2 * time.Minute)
	h.Do("GET "+hook, "").WantText(`"headerNames":["Authorization"]`, `"problem":`, "follows no redirect").WantNo("hush")

	answer = func(w http.ResponseWriter) { w.WriteHeader(http.StatusGone) }
	deliverAfter(time.Hour)
	deliverAfter(aDay)
	equal(t, "attempts", len(sent), 3)
	h.Do("GET "+hook, "").WantText(`"paused":true`, "410")
	h.Do("POST /api/webhooks", `{"url":"https://a.example","headers":{"Webhook-Id":"x"}}`).Want(422)
}

func TestAWebhookSaysWhyNothingArrives(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t, hoptest.LoopbackWebhooks, "--click-log-days=0")
	receiver := h.NewReceiver(contract.LinkCreated)
	receiver.Misbehave(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) })
	h.Do("POST /api/webhooks/"+receiver.ID+"/test", "")
	h.Do("GET /api/webhooks/"+receiver.ID, "").WantText(`"problem":`, "500")

	h = hoptest.New(t, hoptest.LoopbackWebhooks)
	receiver = h.NewReceiver()
	h.Restarted("--click-log-days=0").Do("GET /api/webhooks/"+receiver.ID, "").WantText(`"problem":`, "click log")
}
