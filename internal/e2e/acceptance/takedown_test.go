package acceptance

import (
	"net/url"
	"testing"
	"time"

	"hoplink/internal/contract"
	"hoplink/internal/testkit/hoptest"
)

func TestTheBlocklistCoversEveryDestinationHoweverSpelled(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Do("POST /api/shorten", `{"long_url":"bad.example"}`).Want(201)
	defer func() {
		h.Do("POST /api/shorten", `{"long_url":"bad.example"}`).WantProblem(422, "blocked_destination", "long_url")
	}()
	for _, entry := range []string{`{"domain":"Bad.example"}`, `{"domain":"böse.example"}`, `{"prefix":"example.net/forms/x"}`} {
		h.Do("POST /api/blocklist", entry).Want(201)
	}
	h.Do("POST /api/blocklist", `{"domain":"https://example.org/x"}`).WantProblem(422, "invalid_ban", "domain")
	for _, address := range []string{
		"bad.example", "https://a.b.BAD.example.:8443/x", "https://%62ad.example", "xn--bse-sna.example",
		"http://example.net/forms/x1", "example.net/a/../Forms/%78?50%",
	} {
		h.Do("POST /links", `{"url":`+quote(address)+`}`).WantProblem(422, "blocked_destination", "url")
	}
	for _, address := range []string{"notbad.example", "example.net/forms/y", "example.org/bad.example"} {
		h.Create(`{"url":` + quote(address) + `}`)
	}
	h.Create(aliased("fine"))
	h.Do("PATCH /links/fine", `{"rules":[{"device":"ios","url":"bad.example"}]}`).WantProblem(422, "blocked_destination", "rules[0].url")
	h.Do("PATCH /links/fine", `{"split":[{"url":"a.org","weight":1},{"url":"bad.example","weight":1}]}`).
		WantProblem(422, "blocked_destination", "split[1].url")
}

func TestBansStopOldLinksWithin30SecondsAndCanBeLifted(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, h *hoptest.Hop) {
		h.NewUser(`{"name":"ana"}`).Create(aliased("hers"))
		h.Create(`{"url":"example.com","alias":"ruled","rules":[{"device":"ios","url":"www.bad.example"}]}`)
		h.Create(`{"url":"bad.example","alias":"gated","maxClicks":9}`)
		frozen := h.Another() // It never settles, like a function that Lambda has frozen.
		check := func(status, atGate int) {
			h.Clock.Advance(30 * time.Second)
			frozen.Visit("/hers").Want(status)
			frozen.Visit("/ruled").Want(status)
			frozen.Press("/open/gated").Want(atGate)
		}
		check(302, 303)
		h.Do("POST /api/blocklist", `{"domain":"bad.example"}`).Want(201)
		h.Do("PATCH /api/teams/ana", `{"suspended":true}`).Want(200)
		check(410, 410)
		equal(t, "state", h.Link("ruled").State, "blocked")
		h.Do("DELETE /api/blocklist/bad.example", "").Want(204)
		h.Do("PATCH /api/teams/ana", `{"suspended":false}`).Want(200)
		check(302, 303)
	})
}

func TestATeamCannotUndoABlock(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, h *hoptest.Hop) {
		ana := h.NewUser(`{"name":"ana"}`)
		ana.Create(aliased("prize"))
		h.Do("POST /links/prize/block", `{"reason":"Phishing"}`).Want(204)
		h.Visit("/prize").Want(410).WantText("blocked")
		h.Do("DELETE /links/prize/block", "").Want(204)
		ana.Create(plain)

		h.Do("POST /links/prize/block", "").Want(204)
		ana.Do("PATCH /links/prize", `{"url":"example.com","disabled":false}`).WantProblem(403, "link_blocked", "")
		ana.Do("DELETE /links/prize", "").Want(204)
		h.Clock.Advance(2 * 366 * 24 * time.Hour)
		ana.Do("POST /links", `{"url":"example.com","alias":"PRIZE"}`).Want(409)
		for _, spelling := range []string{menu, menu + "#", menu + "?", "http://example.org/%4Denu/"} {
			ana.Do("POST /links", `{"url":"`+spelling+`"}`).WantProblem(422, "blocked_destination", "url")
		}
		equal(t, "an import of the code", importOne(h, `{"url":"example.com","alias":"prize","team":"ana"}`).Status, 409)
		equal(t, "an import of the URL", importOne(h, `{"url":"`+menu+`","team":"ana"}`).Status, 422)
		h.Visit("/prize").Want(410).WantText("blocked")
		h.Do("DELETE /links/prize/block", "").Want(204)
		ana.Create(aliased("prize"))
	})
}

func TestVisitorsPreviewAndReportALink(t *testing.T) {
	log := captureLog(t)
	h := hoptest.New(t)
	h.Create(`{"url":"example.org/?a=1&b='x'#\"><b>","alias":"odd"}`)
	h.Visit("/odd+").Want(200).WantText("https://example.org/?a=1&amp;b=%27x%27", `action="/open/odd/report"`).WantNo("<b>")
	h.Submit("/open/odd/report", nil).Want(422)
	for range 5 {
		h.Submit("/open/odd/report", url.Values{"reason": {"Asks for\r\nmy password"}}).Want(200)
	}
	h.Submit("/open/odd/report", url.Values{"reason": {"Again"}}).Want(429)
	hoptest.Text(t, log.String()).WantText(`"AbuseReports":1`)

	h.Do("POST /links/odd/block", "").Want(204)
	reports := hoptest.Read[contract.Reports](h.Do("GET /api/reports", "")).Reports
	if len(reports) != 5 || reports[0].Reason != "Asks for my password" || reports[0].Code != "odd" || !reports[0].Blocked {
		t.Fatalf("reports: %+v", reports)
	}
	h.Do("DELETE /api/reports/"+reports[0].ID, "").Want(204)
	equal(t, "reports left", len(hoptest.Read[contract.Reports](h.Do("GET /api/reports", "")).Reports), 4)
}
