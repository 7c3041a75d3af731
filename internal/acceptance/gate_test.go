package acceptance

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"hoplink/internal/hoptest"
)

const secret = "https://hush.example.org/plan"

func gated(fields string) string { return `{"url":"` + secret + `","alias":"plan",` + fields + `}` }

func TestOnlyTheTeamAndTheViewersGetAPrivateLink(t *testing.T) {
	onEach(t, func(t *testing.T, h *hoptest.Hop) {
		ana, ben, cy := h.NewUser(`{"name":"ana"}`), h.NewUser(`{"name":"ben"}`), h.NewUser(`{"name":"cy"}`)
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
	h := hoptest.New(t)
	h.Do("POST /links", gated(`"password":"café 1"`)).Want(201).WantNo("café 1", "argon")
	form := h.Visit("/open/plan").Want(200).WantText(`type="password"`).WantNo("hush")
	if policy := form.Header.Get("Content-Security-Policy"); policy == "" || strings.Contains(policy, "form-action") {
		t.Errorf("policy: %q", policy)
	}
	right, wrong := url.Values{"password": {"cafe\u0301 1"}}, url.Values{"password": {"guess"}}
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
		if stored := item.Partition + string(item.Data); strings.Contains(stored, "café 1") || strings.Contains(stored, "203.0.113") || strings.Contains(stored, h.Key) {
			t.Errorf("stored: %s", stored)
		}
	}
}

func TestBotsAndPreviewsUseNoClickUp(t *testing.T) {
	h := hoptest.New(t)
	h.Create(gated(`"maxClicks":1`))
	for range 2 {
		h.Visit("/open/plan", "User-Agent", "facebookexternalhit/1.1").Want(200).WantNo("hush")
		h.Visit("/open/plan", "Sec-Purpose", "prefetch").Want(200).WantNo("hush")
		h.As("").Do("HEAD /open/plan", "").Want(200).WantNo("hush")
	}
	h.Visit("/open/plan").WantRedirect(303, secret)
	h.Visit("/open/plan").Want(410).WantNo("hush")
	equal(t, "state", h.Link("plan").State, "used-up")
}

func TestExactlyMaxClicksGetThroughAtOnce(t *testing.T) {
	onEach(t, func(t *testing.T, h *hoptest.Hop) {
		h.Create(gated(`"maxClicks":10`))
		instances := []*hoptest.Hop{h, h.Another()}
		visit := func(i int) hoptest.Response { return instances[i%2].Visit("/open/plan") }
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
