package acceptance

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"hoplink/internal/analytics/webhook"
	"hoplink/internal/app/functions"
	"hoplink/internal/base/settings"
	"hoplink/internal/contract"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/storetest"
)

func hookOf(h *hoptest.Hop, receiver *hoptest.Receiver) contract.Webhook {
	return hoptest.Read[contract.Webhook](h.Do("GET /api/webhooks/"+receiver.ID, "").Want(200).WantNo(receiver.Secret))
}

func answering(status int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }
}

// hang has a receiver take its next message and not answer. The function that it returns drops the connection.
func hang(receiver *hoptest.Receiver) (drop func()) {
	dropped := make(chan struct{})
	receiver.Misbehave(func(http.ResponseWriter, *http.Request) {
		<-dropped
		panic(http.ErrAbortHandler)
	})
	return func() { close(dropped) }
}

func TestAReceiverThatFailsHangsRedirectsAndComesBackGetsEveryClickInOrder(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, backend storetest.Backend) {
		h := hoptest.On(t, backend, hoptest.LoopbackWebhooks)
		h.Create(aliased("news"))
		visitNumbered(h, "news", 1, nil) // This is before the hooks, and is not sent.
		shaky := h.NewReceiver()
		steady := h.NewReceiver()
		sent := visitNumbered(h, "news", 3, nil)
		h.Deliver()

		shaky.Misbehave(answering(500))
		sent = visitNumbered(h, "news", 130, sent)
		h.Deliver()
		h.Deliver()
		equal(t, "attempts before the wait is over", len(shaky.Attempts()), 2)

		shaky.Misbehave(func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, steady.URL, http.StatusTemporaryRedirect)
		})
		sweepInAnHour(h)
		h.Deliver()

		drop := hang(shaky)
		sweepInAnHour(h)
		var run sync.WaitGroup
		run.Go(func() { equal(t, "the run that hangs", h.App.Run(t.Context(), functions.Deliver), nil) })
		hoptest.Eventually(t, time.Minute, "the attempt that hangs", func() bool { return len(shaky.Attempts()) >= 4 })
		sent = visitNumbered(h, "news", 120, sent)
		h.Another().Deliver()
		equal(t, "the other receiver meanwhile", campaignsOf(steady.Clicks()), sent)
		drop()
		run.Wait()
		behind := hookOf(h, shaky)
		equal(t, "failures and lag", []int64{int64(behind.Failures), behind.LagSeconds}, []int64{3, 7200})

		shaky.Misbehave(nil)
		sweepInAnHour(h)
		h.Deliver()
		equal(t, "the clicks", campaignsOf(shaky.Clicks()), sent)
		equal(t, "the same as in the feed", shaky.Clicks(), h.Feed("").Clicks[1:])
		attempts := shaky.Attempts()
		for _, retry := range attempts[1 : len(attempts)-2] {
			equal(t, "a retry", []string{retry.ID, retry.Body}, []string{attempts[1].ID, attempts[1].Body})
		}
		equal(t, "the message", fmt.Sprint(attempts[1].Type, len(attempts[1].Data.Clicks)), "link.clicked100")
		h.Do("GET /api/webhooks/"+shaky.ID+"/deliveries", "").WantText("answered 500.", "follows no redirect", `"status":204`)
		h.Do("GET /api/webhooks/"+shaky.ID, "").WantText(`"lagSeconds":0,"failures":0`)
	})
}

func TestADeliveryThatDiesIsRepeatedOnceItsLeaseIsOver(t *testing.T) {
	t.Parallel()
	h, links := watched(t, hoptest.LoopbackWebhooks)
	h.Create(aliased("news"))
	receiver := h.NewReceiver()
	visitNumbered(h, "news", 2, nil)
	receiver.Misbehave(func(http.ResponseWriter, *http.Request) { links.Intercept(down) })
	if err := h.App.Run(t.Context(), functions.Deliver); !errors.Is(err, errOutage) {
		t.Fatalf("the run gave %v", err)
	}
	links.Intercept(nil)
	receiver.Misbehave(nil)
	visitNumbered(h, "news", 1, []string{"", ""})
	h.Deliver()
	equal(t, "attempts during the lease", len(receiver.Attempts()), 1)

	h.Clock.Advance(time.Minute)
	h.Deliver()
	attempts := receiver.Attempts()
	equal(t, "the repeat", []string{attempts[1].ID, attempts[1].Body}, []string{attempts[0].ID, attempts[0].Body})
	equal(t, "the clicks", campaignsOf(receiver.Clicks()), []string{"0", "1", "2"})
}

func TestAHookCanBePausedTestedAndDeleted(t *testing.T) {
	log := captureLog(t)
	h := hoptest.New(t, hoptest.LoopbackWebhooks)
	h.Create(aliased("news"))
	h.NewUser(`{"name":"ana"}`).Create(aliased("hers"))
	receiver := h.NewReceiver()
	route := " /api/webhooks/" + receiver.ID
	h.Do("PATCH"+route, `{"paused":true}`).Want(200).WantText(`"paused":true`)
	sent := visitNumbered(h, "news", 2, nil)
	visitNumbered(h, "hers", 2, nil)
	h.Clock.Advance(time.Hour)
	h.Deliver()
	equal(t, "attempts while paused", len(receiver.Attempts()), 0)
	hoptest.Text(t, log.String()).WantNo("WebhooksBehind")

	receiver.Misbehave(answering(503))
	h.Do("PATCH"+route, `{"paused":false}`).Want(200)
	h.Deliver()
	hoptest.Text(t, log.String()).WantText(`"WebhooksBehind":1`).WantNo(receiver.URL, receiver.Secret)
	h.Do("POST"+route+"/test", "").Want(200).WantText(`"status":503,"error":"The receiver answered 503."`)
	receiver.Misbehave(nil)
	h.Do("POST"+route+"/test", "").Want(200).WantText(`"type":"webhook.test","clicks":0,"status":204`)
	h.Deliver()
	equal(t, "the team's own clicks, with no wait after the test", campaignsOf(receiver.Clicks()), sent)

	h.Do("DELETE"+route, "").Want(204)
	visitNumbered(h, "news", 1, sent)
	h.Deliver()
	equal(t, "clicks after the deletion", len(receiver.Clicks()), 2)
	h.Do("GET"+route, "").Want(404)
}

func TestAHookGivesUpOnlyClicksThatHaveLeftTheLog(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t, hoptest.LoopbackWebhooks, "--click-log-days=2")
	h.Create(aliased("news"))
	receiver := h.NewReceiver()
	receiver.Misbehave(answering(500))
	sent := visitNumbered(h, "news", 2, nil)
	for range 47 {
		h.Deliver()
		h.Clock.Advance(time.Hour)
	}
	equal(t, "attempts", len(receiver.Attempts()), 47)
	sent = visitNumbered(h, "news", 2, sent)
	h.Clock.Advance(2 * time.Hour)
	receiver.Misbehave(nil)
	h.Deliver()
	equal(t, "the clicks", campaignsOf(receiver.Clicks()), sent[2:])
	h.Do("GET /api/webhooks/"+receiver.ID+"/deliveries", "").WantText("left the click log before they could be delivered")
}

// The receiver may have taken the message and failed to say so. Under another id, it would count the rest twice.
func TestAMessageKeepsItsIDWhenAnErasureTakesSomeOfItsClicks(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t, hoptest.LoopbackWebhooks)
	h.Create(aliased("news"))
	h.Create(aliased("doomed"))
	receiver := h.NewReceiver()
	receiver.Misbehave(answering(500))
	visitNumbered(h, "doomed", 1, visitNumbered(h, "news", 2, nil))
	h.Deliver()
	h.Do("DELETE /links/doomed?erase=true", "").Want(204)
	receiver.Misbehave(nil)
	h.Clock.Advance(time.Minute)
	h.Deliver()

	attempts := receiver.Attempts()
	equal(t, "the clicks of each attempt", []int{len(attempts[0].Data.Clicks), len(attempts[1].Data.Clicks)}, []int{3, 2})
	equal(t, "the id of the second", attempts[1].ID, attempts[0].ID)
}

func TestAPauseOrASendThatOutlastsTheLogIsReported(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t, hoptest.LoopbackWebhooks, "--click-log-days=2")
	h.Create(aliased("news"))
	receiver := h.NewReceiver()
	route := " /api/webhooks/" + receiver.ID
	visitNumbered(h, "news", 1, nil)
	receiver.Misbehave(func(http.ResponseWriter, *http.Request) {
		h.Clock.Advance(49 * time.Hour)
		equal(t, "the run that takes over", h.Another().App.Run(t.Context(), functions.Deliver), nil)
	})
	h.Deliver()

	h.Do("PATCH"+route, `{"paused":true}`).Want(200)
	h.Clock.Advance(49 * time.Hour)
	h.Do("PATCH"+route, `{"paused":false}`).Want(200)
	h.Do("GET"+route+"/deliveries", "").WantText("left the click log", "The pause was longer than the 2 days")
}

func TestBadWebhooksAreRefused(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	for address, code := range map[string]string{
		"":                         "invalid_url",
		"example.org/hook":         "invalid_url",
		"ftp://example.org":        "invalid_url",
		"https://a:b@example.org/": "invalid_url",
		"http://127.0.0.1:8080/":   "private_address",
		"http://[::1]/":            "private_address",
	} {
		h.Do("POST /api/webhooks", `{"url":"`+address+`"}`).WantProblem(422, code, "url")
	}
	const hook = `{"url":"https://hooks.example/","events":["link.clicked"]}` // Nothing is delivered in this test.
	h.Do("POST /api/webhooks", strings.Replace(hook, "clicked", "eaten", 1)).WantProblem(422, "unknown_event", "events")
	for range 10 {
		h.Do("POST /api/webhooks", hook).Want(201)
	}
	h.Do("POST /api/webhooks", hook).WantProblem(409, "too_many_webhooks", "")
	h.Do("GET /api/webhooks/"+strings.Repeat("A", 3000), "").Want(404)
}

// The receivers are a function, and the time is simulated.
func TestSlowReceiversAreWaitedForButOnlySoManyAtOnce(t *testing.T) {
	const teams, hooksEach, mostAtOnce = 8, 10, 64
	synctest.Test(t, func(t *testing.T) {
		h := hoptest.New(t)
		for n := range teams {
			member := h.NewUser(fmt.Sprintf(`{"name":"user%d","role":"owner"}`, n))
			for range hooksEach {
				member.Do("POST /api/webhooks", `{"url":"https://hooks.example/","events":["link.created"]}`).Want(201)
			}
			h.Clock.Advance(time.Minute)
			member.Create(plain)
		}
		h.Clock.Advance(time.Minute)
		var taken atomic.Int64
		deliverer := webhook.NewDeliverer(h.Backend.Links, h.Backend.Statistics, settings.Settings{}, h.Clock.Now)
		deliverer.SendThrough(hoptest.HandlerTransport{Handler: http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			select {
			case <-time.After(12 * time.Second):
				taken.Add(1)
			case <-r.Context().Done():
			}
		})})
		done := make(chan error)
		go func() { done <- deliverer.Run(t.Context()) }()
		time.Sleep(13 * time.Second)
		equal(t, "messages taken in the first turn", taken.Load(), mostAtOnce)
		must(t, <-done)
		equal(t, "messages taken", taken.Load(), teams*hooksEach)
	})
}
