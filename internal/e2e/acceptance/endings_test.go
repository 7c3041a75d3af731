package acceptance

import (
	"testing"
	"time"

	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/storetest"
)

const (
	over       = "https://example.org/over"
	endsInADay = `,"expiresAt":"2031-01-02T00:00:00Z"`
	leadsOn    = endsInADay + `,"expiredUrl":"` + over + `"`
	aDay       = 24 * time.Hour
)

func TestAnExpiredLinkLeadsToItsOwnAddressOrElseItsDomains(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t, twoBrands)
	h.Do("PATCH /api/domains/a.example", `{"expiredUrl":"example.org/offers"}`).Want(200)
	a := withTwoSales(h, endsInADay)
	h.Create(onDomain("a.example", "own", menu, leadsOn+`,"redirectStatus":301`))
	h.Create(onDomain("a.example", "off", menu, leadsOn+`,"disabled":true`))
	h.Clock.Advance(aDay)

	h.Visit("/sale").Want(410)
	a.Visit("/sale").WantRedirect(302, "https://example.org/offers")
	equal(t, "Cache-Control", a.Visit("/own").WantRedirect(302, over).Header.Get("Cache-Control"), "no-store")
	a.Visit("/off").Want(410)
	h.Count()
	equal(t, "clicks", h.TeamStats("").Clicks, 0)
}

// withSweptLink returns Hop after the grace period of ana's link "fair", which leads on.
func withSweptLink(t *testing.T, backend storetest.Backend) (h *hoptest.Hop, ana hoptest.Client) {
	h = hoptest.On(t, backend, "--grace-days=1")
	ana = h.NewUser(`{"name":"ana"}`)
	ana.Create(onDomain("", "fair", menu, leadsOn+`,"title":"Secret plan"`))
	h.Clock.Advance(3 * aDay)
	h.Sweep()
	return h, ana
}

func TestTheAddressOutlivesTheSweep(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, backend storetest.Backend) {
		h, ana := withSweptLink(t, backend)
		h.Clock.Advance(1000 * aDay)
		h.Sweep()
		h.Visit("/fair").WantRedirect(302, over)
		ana.Do("GET /links", "").WantText(`"code":"fair"`, `"swept":true`, over).WantNo(menu, "Secret plan")
		h.NewUser(`{"name":"ben"}`).Do("POST /links", aliased("fair")).Want(409)

		ana.Do("PATCH /links/fair", `{"expiresAt":null}`).Want(409).WantText("link_swept")
		ana.Edit("fair", `{"expiredUrl":"example.org/next"}`)
		h.Clock.Advance(time.Minute)
		h.Visit("/fair").WantRedirect(302, "https://example.org/next")
	})
}

func TestWhatStopsALinkStopsItsAddressAfterTheSweep(t *testing.T) {
	t.Parallel()
	for name, stop := range map[string]func(h *hoptest.Hop){
		"a deletion":   func(h *hoptest.Hop) { h.Do("DELETE /links/fair", "").Want(204) },
		"a block":      func(h *hoptest.Hop) { h.Do("POST /links/fair/block", "").Want(204) },
		"a ban":        func(h *hoptest.Hop) { h.Do("POST /api/blocklist", `{"prefix":"`+over+`"}`).Want(201) },
		"a suspension": func(h *hoptest.Hop) { h.Do("PATCH /api/teams/ana", `{"suspended":true}`).Want(200) },
		"the team's end": func(h *hoptest.Hop) {
			h.Do("DELETE /api/users/ana", "").Want(204)
			h.Do("DELETE /api/teams/ana?confirm=ana", "").Want(204)
		},
	} {
		t.Run(name, func(t *testing.T) {
			h, _ := withSweptLink(t, storetest.SQLite(t))
			stop(h)
			for _, wait := range []time.Duration{time.Minute, 400 * aDay} {
				h.Clock.Advance(wait)
				h.Sweep()
				h.Visit("/fair").WantNo(over)
			}
		})
	}
}

func TestTheAddressIsVettedLikeADestination(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	ana := h.NewUser(`{"name":"ana"}`)
	h.Do("POST /api/blocklist", `{"domain":"bad.example"}`).Want(201)
	for address, code := range map[string]string{"javascript:alert(1)": "scheme_not_allowed", "bad.example/a": "blocked_destination"} {
		ana.Do("POST /links", onDomain("", "fair", menu, `,"expiredUrl":`+quote(address))).WantProblem(422, code, "expiredUrl")
		h.Do("PATCH /api/domains/hop.example", `{"expiredUrl":`+quote(address)+`}`).WantProblem(422, code, "expiredUrl")
	}
}

func TestAnAliasInAnotherCaseTakesThePlaceOfASweptLink(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, backend storetest.Backend) {
		h, ana := withSweptLink(t, backend)
		ana.Create(aliased("FAIR"))
		ana.Do("GET /links", "").WantText(`"code":"FAIR"`).WantNo(`"code":"fair"`)
		ana.Do("DELETE /links/FAIR", "").Want(204)
		h.Clock.Advance(400 * aDay)
		h.Visit("/fair").Want(410)
		h.NewUser(`{"name":"ben"}`).Create(aliased("fair"))
	})
}

func TestALinkThatLeadsOnCanBePreviewedAndReported(t *testing.T) {
	t.Parallel()
	h, ana := withSweptLink(t, storetest.SQLite(t))
	ana.Create(onDomain("", "show", menu, `,"expiresAt":"2031-01-05T00:00:00Z","expiredUrl":"example.org/next"`))
	h.Clock.Advance(aDay)
	for code, address := range map[string]string{"fair": over, "show": "https://example.org/next"} {
		preview := h.Visit("/" + code + "+").Want(200).WantText(address).WantNo(menu)
		h.Send(preview.Form("/open/"+code+"/report").With("reason", "Scam")).Want(200)
		h.Do("GET /api/reports", "").WantText(address)
	}
}
