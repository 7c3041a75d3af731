package acceptance

import (
	"testing"
	"time"

	"hoplink/internal/testkit/hoptest"
)

func TestTwoInstancesKeepOneRateLimit(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, h *hoptest.Hop) {
		ana := h.NewUser(`{"name":"ana","linksPerMinute":10}`)
		clients := []hoptest.Client{ana, h.Another().As(ana.Key)}
		h.Clock.Advance(15 * time.Second)
		statuses, _ := atOnce(30, func(i int) hoptest.Response { return clients[i%2].Do("POST /links", plain) })
		equal(t, "statuses", statuses, map[int]int{201: 10, 429: 20})
		equal(t, "Retry-After", ana.Do("POST /links", plain).Header.Get("Retry-After"), "45")
		h.Clock.Advance(45 * time.Second)
		ana.Create(plain)
	})
}

func TestABatchCountsEachLinkAndAdminsAreExempt(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t, "--address-links-per-minute=150")
	ana := h.NewUser(`{"name":"ana"}`)
	ben := h.NewUser(`{"name":"ben"}`)
	ana.Do("POST /api/batch", repeat(99, plain)).Want(200)
	ana.Do("POST /api/batch", repeat(2, plain)).WantProblem(429, "rate_limited", "")
	ana.Create(plain)
	ana.Do("POST /links", plain).Want(429)
	ben.Do("POST /api/batch", repeat(60, plain)).Want(429).WantText("each address")
	ben.Do("POST /api/batch", repeat(100, plain), hoptest.AddressHeader, "203.0.113.5").Want(200)
	for range 3 {
		h.Do("POST /api/batch", repeat(100, plain)).Want(200)
	}
}

func TestACallerOverItsLimitCostsNoWritesAndIsBlockedIfItGoesOn(t *testing.T) {
	t.Parallel()
	h, links := watched(t)
	ana := h.NewUser(`{"name":"ana"}`)
	for range 50 {
		ana.Do("GET /api/me", "").Want(200)
	}
	links.Take()
	for range 499 {
		ana.Do("GET /api/me", "").WantProblem(429, "rate_limited", "")
	}
	equal(t, "writes", links.Take().Writes, 1)
	ana.Do("GET /api/me", "").Want(429)
	h.Clock.Advance(4 * time.Minute)
	h.Another().As(ana.Key).Do("GET /api/me", "").WantProblem(429, "key_blocked", "")
	h.Clock.Advance(time.Minute)
	ana.Do("GET /api/me", "").Want(200)
}

func TestTheQuotaCountsLinksThatExist(t *testing.T) {
	t.Parallel()
	onEach(t, func(_ *testing.T, h *hoptest.Hop) {
		ana := h.NewUser(`{"name":"ana","maxLinks":2}`)
		ana.Create(aliased("first"))
		ana.Do("POST /links", aliased("first")).Want(409)
		ana.Do("POST /api/shorten", `{"long_url":"a.org"}`).Want(201)
		ana.Do("POST /api/shorten", `{"long_url":"a.org"}`).Want(200)
		ana.Do("POST /links", plain).WantProblem(403, "quota_exceeded", "")
		ana.Do("DELETE /links/first", "").Want(204)
		ana.Create(plain)
	})
}

func TestCreatingWithoutAKeyIsLimitedPerNetwork(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t, "--anonymous-links-per-minute=2")
	anyone := h.As("")
	anyone.Do("POST /links", aliased("mine")).WantProblem(422, "key_required", "alias")
	for _, c := range []struct {
		address string
		want    int
	}{{"[2001:db8::1]", 201}, {"[2001:db8::2]", 201}, {"[2001:db8::ffff:3]", 429}, {"[2001:db8:0:1::1]", 201}, {"192.0.2.7", 201}} {
		anyone.Do("POST /links", plain, hoptest.AddressHeader, c.address).Want(c.want)
	}
	equal(t, "links that an admin sees", len(list(h.Client, "team=anonymous").Links), 4)
}
