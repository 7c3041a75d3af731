package acceptance

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"hoplink/internal/base/lists"
	"hoplink/internal/contract"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/storetest"
)

const (
	twoBrands = "--domains=a.example,b.example,go"
	onA       = "?domain=a.example"
	saleOfA   = "https://example.org/sale-of-a"
)

// onDomain returns the request for a link. The further fields each start with a comma.
func onDomain(domain, alias, address, further string) string {
	return fmt.Sprintf(`{"domain":%q,"alias":%q,"url":%q%s}`, domain, alias, address, further)
}

// withTwoSales has the alias sale on the main domain and on a.example.
func withTwoSales(h *hoptest.Hop, further string) (a hoptest.Client) {
	h.Create(onDomain("", "sale", menu, further))
	h.Create(onDomain("a.example", "sale", saleOfA, further))
	return h.At("a.example")
}

func onEachWithDomains(t *testing.T, test func(*testing.T, *hoptest.Hop)) {
	storetest.Each(t, func(t *testing.T, b storetest.Backend) { test(t, hoptest.On(t, b, twoBrands)) })
}

func TestOneCodeOnTwoDomainsIsTwoLinks(t *testing.T) {
	t.Parallel()
	onEachWithDomains(t, func(t *testing.T, h *hoptest.Hop) {
		a := withTwoSales(h, "")
		for _, path := range []string{"/sale", "/SALE", "/sale"} {
			h.Visit(path).WantRedirect(302, menu)
			a.Visit(path).WantRedirect(302, saleOfA)
		}
		h.At("A.Example.:443").Visit("/sale").WantRedirect(302, saleOfA)
		h.At("unknown.example").Visit("/sale").WantRedirect(302, menu)
		h.At("b.example").Visit("/sale").Want(404)
		a.Visit("/sale+").Want(200).WantText("https://a.example/sale", saleOfA).WantNo(menu)

		h.Edit("sale"+onA, `{"title":"Of A"}`)
		equal(t, "the main link's title", h.Link("sale").Title, "")
		h.Do("GET /links/sale/history", "").WantNo("Of A")
		if h.Do("GET /links/sale/qr", "").Want(200).Body == h.Do("GET /links/sale/qr"+onA, "").Want(200).Body {
			t.Error("both links have one QR code")
		}

		h.Do("DELETE /links/sale"+onA, "").Want(204)
		h.Clock.Advance(time.Minute)
		a.Visit("/sale").Want(410)
		h.Visit("/sale").WantRedirect(302, menu)
		ana := h.NewUser(`{"name":"ana"}`)
		ana.Do("POST /links", onDomain("a.example", "sale", menu, "")).Want(409)
		ana.Create(onDomain("b.example", "sale", menu, ""))
	})
}

func TestEachDomainHasItsOwnStatisticsAndClicks(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t, twoBrands, hoptest.LoopbackWebhooks)
	receiver := h.NewReceiver()
	a := withTwoSales(h, `,"tags":["spring"]`)
	h.Visit("/sale")
	a.Visit("/sale")
	a.Visit("/sale")
	h.Count()
	h.Clock.Advance(time.Minute)
	h.Deliver()

	clicks := []int64{
		h.Stats("sale", "").Clicks, h.Stats("sale", "domain=a.example").Clicks,
		h.TeamStats("").Clicks, h.TeamStats("domain=a.example").Clicks, h.TeamStats("code=sale").Clicks,
		h.TeamStats("tag=spring").Clicks, h.TeamStats("tag=spring&domain=*").Clicks,
	}
	equal(t, "clicks", clicks, []int64{1, 2, 3, 2, 1, 1, 3})
	hoptest.Text(t, h.TeamStats("tag=spring").Note).WantText("other domains")

	shortURLs := func(clicks []contract.Click) []string {
		return slices.Sorted(slices.Values(lists.Convert(clicks, func(c contract.Click) string { return c.ShortURL })))
	}
	want := []string{"https://a.example/sale", "https://a.example/sale", "https://hop.example/sale"}
	equal(t, "the feed", shortURLs(h.Feed("").Clicks), want)
	equal(t, "the webhook", shortURLs(receiver.Clicks()), want)
	equal(t, "the feed of a domain", shortURLs(h.Feed("domain=a.example").Clicks), want[:2])
	h.Visit(h.Share(`{"code":"sale","domain":"a.example"}`).URL).Want(200).WantText(saleOfA).WantNo(menu)
}

func TestEachDomainHasItsOwnGate(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t, twoBrands)
	a := withTwoSales(h, `,"maxClicks":1`)
	a.Visit("/sale").WantRedirect(303, "/open/sale")
	a.Press("/open/sale").WantRedirect(303, saleOfA)
	a.Visit("/open/sale").Want(410)
	h.Press("/open/sale").WantRedirect(303, menu)
}

func TestReuseAndReceiptsGoByTheDomain(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t, twoBrands)
	const reusedOnA = `{"url":"example.org","reuse":true,"domain":"a.example"}`
	main := h.Create(`{"url":"example.org","reuse":true}`)
	brand := h.Create(reusedOnA)
	h.Do("POST /links", reusedOnA).Want(200).WantText(brand.ShortURL)
	h.Do("POST /links", `{"url":"example.org","reuse":true,"domain":"hop.example"}`).Want(200).WantText(main.ShortURL)

	h.Create(onDomain("", "sale", menu, ""))
	for range 2 {
		h.Do("POST /links", onDomain("a.example", "sale", saleOfA, ""), "Idempotency-Key", "k").Want(201).WantText("https://a.example/sale")
	}
	h.Do("POST /links", onDomain("b.example", "sale", saleOfA, ""), "Idempotency-Key", "k").WantText("Idempotency-Key").Want(422)
}

func TestBlocksAndReportsGoByTheDomain(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t, twoBrands)
	a := withTwoSales(h, "")
	a.Submit("/open/sale/report", url.Values{"reason": {"Spam"}}).Want(200)
	h.Do("GET /api/reports", "").Want(200).WantNo("Spam")
	reports := hoptest.Read[contract.Reports](h.Do("GET /api/reports?domain=*", "").WantText(`"domain":"a.example"`, saleOfA)).Reports

	aboutReport := `{"report":"` + reports[0].ID + `"}`
	h.Do("POST /links/sale/block", aboutReport).Want(409)
	h.Do("POST /links/sale/block"+onA, aboutReport).Want(204)
	a.Visit("/sale").Want(410)
	h.Visit("/sale").WantRedirect(302, menu)
	h.Do("GET /api/blocks", "").Want(200).WantNo("sale")
	h.Do("GET /api/blocks"+onA, "").WantText(`"code":"sale","domain":"a.example"`)
}

func TestAClientThatNamesNoDomainSeesOnlyTheMainOne(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t, twoBrands)
	h.Do("PATCH /api/teams/admin", `{"defaultDomain":"a.example"}`).Want(200)
	h.Clock.Advance(time.Minute)
	withTwoSales(h, "")
	h.Create(onDomain("b.example", "only-b", menu, ""))

	for query, want := range map[string]int{"": 1, "domain=a.example": 1, "domain=go": 0, "domain=*": 3, "domain=*&q=sale": 2} {
		equal(t, "links for "+query, len(list(h.Client, query).Links), want)
	}
	h.Do("GET /links/only-b", "").Want(404)
	equal(t, "a new link's domain", h.Create(plain).Domain, "hop.example")
	h.Do("POST /api/shorten", `{"long_url":"example.org"}`).WantText(`"short_url":"https://hop.example/`)
}

func TestYOURLSGetsTheTeamsDefaultDomain(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t, twoBrands)
	h.Create(onDomain("", "sale", menu, ""))
	h.Do("PATCH /api/teams/admin", `{"defaultDomain":"a.example"}`).Want(200)
	h.Clock.Advance(time.Minute)
	ask := func(query string) hoptest.Response {
		return h.Visit("/yourls-api.php?format=simple&signature=" + h.Key + "&" + query).Want(200)
	}
	equal(t, "the short link", ask("action=shorturl&keyword=sale&url="+saleOfA).Body, "https://a.example/sale")
	equal(t, "the keyword's link", ask("action=expand&shorturl=sale").Body, saleOfA)
	equal(t, "a whole short link", ask("action=expand&shorturl=https://hop.example/sale").Body, menu)
}

func TestADomainThatIsUnknownOrNotTheTeamsIsRefused(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t, twoBrands)
	ana := h.NewUser(`{"name":"ana"}`)
	earlier := ana.Create(onDomain("a.example", "hers", menu, ""))
	h.Do("PATCH /api/domains/a.example", `{"teams":["admin"]}`).Want(200)

	ana.Do("POST /links", onDomain("a.example", "new", menu, "")).WantText("may not use").WantProblem(422, "domain_not_allowed", "domain")
	h.Do("PATCH /api/teams/ana", `{"defaultDomain":"a.example"}`).WantProblem(422, "domain_not_allowed", "defaultDomain")
	ana.Do("GET /api/domains/a.example", "").WantText(`"usable":false`).WantNo("admin")
	ana.Edit(earlier.Code+onA, `{"title":"Still hers"}`)
	h.Do("PATCH /api/domains/a.example", `{"teams":["nobody"]}`).WantProblem(422, "unknown_team", "teams")

	for route, body := range map[string]string{
		"POST /links":                       onDomain("c.example", "new", menu, ""),
		"GET /links?domain=c.example":       "",
		"GET /links/hers?domain=c.example":  "",
		"GET /links/hers?domain=a.example:": "",
		"GET /api/stats?domain=c.example":   "",
		"PATCH /api/domains/c.example":      "{}",
	} {
		h.Do(route, body).WantText("hop.example, a.example, b.example, go").WantProblem(422, "unknown_domain", "domain")
	}
}

func TestAShortLinkOfAnyDomainIsNoDestination(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t, twoBrands)
	for _, address := range []string{"https://a.example/sale", "B.example/sale", "http://go/hr", "https://hop.example/sale"} {
		h.Do("POST /links", onDomain("a.example", "loop", address, "")).WantProblem(422, "own_short_link", "url")
		h.Do("POST /links", onDomain("", "loop", menu, `,"expiredUrl":`+quote(address))).WantProblem(422, "own_short_link", "expiredUrl")
		h.Do("PATCH /api/domains/go", `{"fallbackUrl":`+quote(address)+`}`).WantProblem(422, "own_short_link", "fallbackUrl")
	}
}

func TestTheAPIAndTheDashboardAreOnTheMainDomainOnly(t *testing.T) {
	t.Parallel()
	a := hoptest.New(t, twoBrands).At("a.example")
	for _, route := range []string{"GET /links", "POST /links", "GET /api/me", "POST /app/login", "GET /yourls-api.php"} {
		a.Do(route, plain).WantProblem(404, "not_main_domain", "")
	}
	a.Visit("/app/keys?user=a").WantRedirect(302, "https://hop.example/app/keys?user=a")
}

func TestLinksOutliveTheRemovalOfTheirDomainAndFollowTheMainOne(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t, twoBrands)
	withTwoSales(h, "")

	without := h.Restarted("--base-url=https://new.example")
	equal(t, "the main link", without.Link("sale").ShortURL, "https://new.example/sale")
	without.Do("GET /links?domain=*", "").WantText(`"shortUrl":"https://a.example/sale"`, `"domainRemoved":true`)
	without.Do("POST /links", onDomain("a.example", "new", menu, "")).WantProblem(422, "unknown_domain", "domain")
	without.Sweep()

	without.Restarted(twoBrands).At("a.example").Visit("/sale").WantRedirect(302, saleOfA)
}

func TestARedirectOnAnyDomainTakesOneCallAndThenNone(t *testing.T) {
	t.Parallel()
	h, links := watched(t, twoBrands)
	withTwoSales(h, "")
	h.Create(onDomain("go", "eng/oncall", menu, ""))
	h.Create(onDomain("go", "jira", menu, `,"forwardPath":true`))
	h.Do("PATCH /api/domains/a.example", `{"brand":{"name":"A"}}`).Want(200)
	h.Visit("/" + h.Create(plain).Code) // Loads the bans.

	callsOf := func(host, path string) int {
		links.Take()
		h.At(host).Visit(path)
		return links.Take().Calls
	}
	for host, path := range map[string]string{"hop.example": "/sale", "a.example": "/sale", "go": "/eng/oncall"} {
		equal(t, "calls for "+host+path, []int{callsOf(host, path), callsOf(host, path)}, []int{1, 0})
	}
	callsOf("go", "/jira/ABC-12")
	equal(t, "calls for a forwarded path that is cached", callsOf("go", "/jira/ABC-12"), 0)

	callsOf("go", "/none") // Loads the domain's settings.
	if calls := callsOf("go", strings.Repeat("/a", 500)); calls > 3 {
		t.Errorf("an unknown path takes %d calls", calls)
	}
}
