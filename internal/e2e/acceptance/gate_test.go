package acceptance

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"hoplink/internal/contract"
	"hoplink/internal/testkit/hoptest"
)

const secret = "https://hush.example.org/plan"

func gated(fields string) string { return `{"url":"` + secret + `","alias":"plan",` + fields + `}` }

func TestOnlyTheTeamAndTheViewersGetAPrivateLink(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, h *hoptest.Hop) {
		ana := h.NewUser(`{"name":"ana"}`)
		ben := h.NewUser(`{"name":"ben"}`)
		cy := h.NewUser(`{"name":"cy"}`)
		ana.Create(gated(`"viewers":["Ben"],"forwardQuery":true`))
		h.Visit("/PLAN?a=1").WantRedirect(303, "/open/plan?a=1").WantNo("hush")
		h.Visit("/plan+").Want(200).WantNo("hush")
		h.Visit("/open/plan").Want(401).WantText(`name="key"`).WantNo("hush")
		h.Submit("/open/plan", url.Values{"key": {"wrong"}}).Want(401).WantNo("hush")
		h.Submit("/open/plan", url.Values{"key": {ben.Key}}, "Sec-Fetch-Site", "cross-site").Want(403)
		cy.Do("GET /open/plan", "").Want(403).WantNo("hush")
		h.As(h.NewKey("ben", "create").Key).Do("GET /open/plan", "").Want(403).WantNo("hush")
		ana.Do("GET /open/plan", "").WantRedirect(303, secret)

		signedIn := h.Submit("/open/plan?a=1", url.Values{"key": {ben.Key}}).WantRedirect(303, "/open/plan?a=1").WantNo(ben.Key)
		for _, attribute := range []string{"__Host-", "HttpOnly", "Secure", "SameSite=Lax"} {
			if !strings.Contains(signedIn.Header.Get("Set-Cookie"), attribute) {
				t.Errorf("the cookie lacks %s", attribute)
			}
		}
		revealed := h.Visit("/open/plan?a=1", "Cookie", signedIn.Cookie()).WantRedirect(303, secret+"?a=1")
		equal(t, "Cache-Control", revealed.Header.Get("Cache-Control"), "no-store")
		h.Count()
		equal(t, "clicks", ana.Link("plan").Clicks, 2)

		h.Do("DELETE /api/users/ben", "").Want(204)
		h.NewUser(`{"name":"ben"}`).Do("GET /open/plan", "").Want(403)
	})
}

func TestPasswordAttemptsAreLimitedPerLinkAndAddress(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Do("POST /links", gated(`"password":"café 1"`)).Want(201).WantNo("café 1", "argon")
	form := h.Visit("/open/plan").Want(200).WantText(`type="password"`).WantNo("hush")
	if policy := form.Header.Get("Content-Security-Policy"); policy == "" || strings.Contains(policy, "form-action") {
		t.Errorf("policy: %q", policy)
	}
	right := url.Values{"password": {"cafe\u0301 1"}}
	wrong := url.Values{"password": {"guess"}}
	h.Visit("/open/plan?" + right.Encode()).Want(200)
	for range 12 {
		h.Submit("/open/plan", right).WantRedirect(303, secret)
	}
	statuses, _ := atOnce(15, func(int) hoptest.Response { return h.Submit("/open/plan", wrong).WantNo("hush") })
	equal(t, "guesses", statuses, map[int]int{403: 10, 429: 5})
	h.Submit("/open/plan", right).Want(429).WantNo("hush")
	h.Submit("/open/plan", right, hoptest.AddressHeader, "203.0.113.5").Want(303)
	h.Clock.Advance(10 * time.Minute)
	h.Submit("/open/plan", right).Want(303)
	for _, item := range everything(t, h.Backend.Links) {
		stored := item.Partition + string(item.Data)
		if strings.Contains(stored, "café 1") || strings.Contains(stored, "203.0.113") || strings.Contains(stored, h.Key) {
			t.Errorf("stored: %s", stored)
		}
	}
}

func TestBotsAndPreviewsUseNoClickUp(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(gated(`"maxClicks":1`))
	for range 2 {
		h.Visit("/open/plan", "User-Agent", "facebookexternalhit/1.1").Want(200).WantNo("hush")
		h.Visit("/open/plan", "Sec-Purpose", "prefetch").Want(200).WantNo("hush")
		h.As("").Do("HEAD /open/plan", "").Want(200).WantNo("hush")
		h.Visit("/open/plan").Want(200).WantNo("hush") // A mail scanner can pass for a browser.
	}
	h.Send(h.Visit("/open/plan").Form("/open/")).WantRedirect(303, secret)
	h.Visit("/open/plan").Want(410).WantNo("hush")
	equal(t, "state", h.Link("plan").State, "used-up")
}

func TestExactlyMaxClicksGetThroughAtOnce(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, h *hoptest.Hop) {
		h.Create(gated(`"maxClicks":10`))
		instances := []*hoptest.Hop{h, h.Another()}
		visit := func(i int) hoptest.Response { return instances[i%2].Press("/open/plan") }
		statuses, _ := atOnce(200, visit)
		equal(t, "statuses", statuses, map[int]int{303: 10, 410: 190})
		h.Edit("plan", `{"maxClicks":12}`)
		statuses, _ = atOnce(5, visit)
		equal(t, "after raising the limit", statuses, map[int]int{303: 2, 410: 3})
		instances[1].Count()
		h.Count()
		equal(t, "clicks", h.Link("plan").Clicks, 12)
	})
}

func TestTheButtonAlwaysLetsAPersonThroughOnce(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, h *hoptest.Hop) {
		h.Create(gated(`"maxClicks":1`))
		const odd = "SomeApp/1.0"
		instances := []*hoptest.Hop{h, h.Another()}
		button := h.Visit("/open/plan", "User-Agent", odd).Form("/open/")
		another := h.Visit("/open/plan", "User-Agent", odd).Form("/open/")
		_, responses := atOnce(4, func(i int) hoptest.Response { return instances[i%2].Send(button, "User-Agent", odd) })
		for _, response := range responses {
			response.WantRedirect(303, secret)
		}
		h.Send(another).Want(410)
		h.Clock.Advance(2 * time.Minute)
		h.Send(button).Want(410)
		instances[1].Count()
		h.Count()
		equal(t, "visits", h.Link("plan").Clicks+h.Link("plan").Bots, 1)
		h.Visit("/plan+").Want(410).WantText("used up")
	})
}

func TestManyAtOneAddressWithTheRightPasswordAllPass(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(gated(`"password":"p"`))
	instances := []*hoptest.Hop{h, h.Another()}
	send := func(password string) func(int) hoptest.Response {
		return func(i int) hoptest.Response {
			for {
				// An overloaded machine answers some attempts with 503. That says nothing about the password, so try again.
				if response := instances[i%2].Submit("/open/plan", url.Values{"password": {password}}); response.Status != 503 {
					return response
				}
			}
		}
	}
	statuses, _ := atOnce(30, send("p"))
	equal(t, "the right password", statuses, map[int]int{303: 30})
	statuses, _ = atOnce(30, send("guess"))
	equal(t, "guesses", statuses, map[int]int{403: 10, 429: 20})
	send("p")(0).Want(429).WantText(`name="password"`, "10 minutes")
}

func TestAHiddenOriginOpensALinkAndSignsNobodyIn(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(gated(`"password":"p"`))
	h.Submit("/open/plan", url.Values{"password": {"p"}}, "Origin", "null").WantRedirect(303, secret)
	h.Submit("/open/plan", url.Values{"password": {"p"}}, "Origin", "https://elsewhere.example").Want(403).WantText("<html")
	h.Submit("/open/plan", url.Values{"key": {h.Key}}, "Origin", "null").Want(403).WantNo("hop_session")
}

func TestTheReferrerSurvivesTheGate(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(gated(`"password":"p","viewers":[],"forwardQuery":true`))
	hop := []string{"Referer", hoptest.BaseURL + "/open/plan"}
	signIn := h.Visit("/open/plan?a=1", "Referer", "https://news.example.com/today").WantText("dashboard too, for 30 days").Form("/open/")
	signedIn := h.Send(signIn.With("key", h.Key), hop...).Want(303)
	hop = append(hop, "Cookie", signedIn.Cookie())
	form := h.Visit(signedIn.Header.Get("Location"), hop...).Form("/open/")
	form = h.Send(form.With("password", "guess"), hop...).Want(403).Form("/open/")
	h.Send(form.With("password", "p"), hop...).WantRedirect(303, secret+"?a=1")
	h.Send(h.Visit("/open/plan", "Cookie", signedIn.Cookie()).Form("/open/").With("password", "p"), hop...).WantRedirect(303, secret)
	h.Count()
	equal(t, "referrers", shares(h.Stats("plan", "").Referrers), "direct=1 news.example.com=1")
}

func TestARefusedReportComesBackWithItsText(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(aliased("odd"))
	form := h.Visit("/odd+.").Want(200).Form("/open/odd/report")
	form = h.Send(form.With("reason", " ")).Want(422).Form("/open/odd/report")
	for i := range 5 {
		for range 2 {
			h.Send(form.With("reason", fmt.Sprint("Spam ", i))).Want(200)
		}
	}
	before := len(everything(t, h.Backend.Links))
	again := h.Send(form.With("reason", "One <more>")).Want(429).Form("/open/odd/report")
	equal(t, "the reason", again.Values.Get("reason"), "One <more>")
	equal(t, "items", len(everything(t, h.Backend.Links)), before)
	equal(t, "reports", len(hoptest.Read[contract.Reports](h.Do("GET /api/reports", "")).Reports), 5)
}

func TestASecondTapOnAnyFormOfALimitedLinkArrives(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(`{"url":"example.org","alias":"private","maxClicks":1,"viewers":[]}`)
	h.Create(`{"url":"example.org","alias":"ticket","maxClicks":1}`)
	forms := []hoptest.Form{
		h.Visit("/open/private").Form("/open/private").With("key", h.Key),
		h.Visit("/ticket+").Form("/open/ticket", "Continue"),
	}
	for _, form := range forms {
		for range 2 {
			h.Send(form).WantRedirect(303, "https://example.org/")
		}
	}
	h.Visit("/open/private").Want(410)
	h.Visit("/open/ticket").Want(410)
}

func TestALinkThatWasDisabledMeanwhileCanStillBeReported(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(aliased("odd"))
	form := h.Visit("/odd+").Want(200).Form("/open/odd/report").With("reason", "Phishing")
	h.Edit("odd", `{"disabled":true}`)
	h.Submit("/open/odd", form.Values).Want(410)
	h.Send(form.With("link", "")).Want(410)
	h.Send(form).Want(200)
	equal(t, "reports", len(hoptest.Read[contract.Reports](h.Do("GET /api/reports", "")).Reports), 1)
}
