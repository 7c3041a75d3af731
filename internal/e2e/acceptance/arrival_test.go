package acceptance

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/link/linkstore"
	"hoplink/internal/store/table"
	"hoplink/internal/testkit/hoptest"
)

const day = 24 * time.Hour

func TestAHostNearADomainGetsThatDomainsLinks(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t, "--domains=tea.example,www.cocoa.example,example")
	h.Create(`{"url":"example.org/main","alias":"sale"}`)
	h.Create(`{"url":"example.org/tea","alias":"sale","domain":"tea.example"}`)
	h.Create(`{"url":"example.org/cocoa","alias":"sale","domain":"www.cocoa.example"}`)
	for host, page := range map[string]string{
		"www.tea.example": "tea", "WWW.Tea.Example.:443": "tea", "m.tea.example": "tea", "cocoa.example": "cocoa",
		"www.hop.example": "main", "inside.example": "main", "127.0.0.1:8080": "main", "nottea.test": "main",
	} {
		h.At(host).Visit("/sale").WantRedirect(302, "https://example.org/"+page)
	}
}

func TestAnAliasCannotTakeTheOtherSpellingsOfAnotherTeamsCode(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, h *hoptest.Hop) {
		ana, ben := h.NewUser(`{"name":"ana"}`), h.NewUser(`{"name":"ben"}`)
		importOne(h, `{"url":"example.org/ana","code":"Report-10","team":"ana"}`)
		importOne(h, `{"url":"example.org/ben","code":"REPORT-10","team":"ben"}`)
		importOne(h, `{"url":"example.org/ana","code":"Plan-9","team":"ana"}`)
		for _, c := range []hoptest.Client{ana, ben} {
			c.Do("POST /links", aliased("report-10")).WantProblem(409, "alias_taken", "alias")
		}
		h.Visit("/report-10").Want(404)

		// An earlier release noted nothing under the folded name.
		must(t, h.Backend.Links.Write(t.Context(), table.Delete(table.Alone("alias#plan-9"), table.AnyVersion)))
		h.Sweep()
		ben.Do("POST /links", aliased("plan-9")).WantProblem(409, "alias_taken", "alias")
		ana.Create(aliased("plan-9"))
		h.Visit("/Plan-9").WantRedirect(302, "https://example.org/ana")
	})
}

func TestAVisitorsPathIsEscapedWhereverItIsPut(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Do("PATCH /api/domains/hop.example", `{"fallbackUrl":"https://old.example/{code}/x?q={code}#{code}"}`).Want(200)
	h.Visit("/c++x").WantRedirect(302, "https://old.example/c++x/x?q=c%2B%2Bx#c++x")
	h.Visit("/tea&x=1").WantRedirect(302, "https://old.example/tea&x=1/x?q=tea%26x%3D1#tea&x=1")

	const ending = `,"forwardPath":true,"expiredUrl":"https://old.example/{path}?was={path}","expiresAt":"2031-01-02T00:00:00Z"`
	h.Create(onDomain("", "docs", menu, ending))
	h.Create(onDomain("", "once", menu, ending+`,"maxClicks":1`))
	h.Create(onDomain("", "plain", menu, `,"forwardPath":true,"expiredUrl":"https://old.example/","expiresAt":"2031-01-02T00:00:00Z"`))
	gate := h.Visit("/once/a&b").Want(303).Header.Get("Location")
	h.Press(gate).WantRedirect(303, menu+"/a&b")
	h.Visit(gate).WantRedirect(303, "https://old.example/a&b?was=a%26b")
	h.Clock.Advance(day)
	h.Visit("/docs/a&b").WantRedirect(302, "https://old.example/a&b?was=a%26b")
	h.Visit("/docs").WantRedirect(302, "https://old.example/?was=")
	h.Visit("/docs/%2e%2e/x").Want(410)
	h.Visit("/plain/a").WantRedirect(302, "https://old.example/")
	h.Do("POST /links", onDomain("", "host", menu, `,"forwardPath":true,"expiredUrl":"https://{path}.example/"`)).
		WantProblem(422, "invalid_url", "expiredUrl")
}

func TestALongerPathCanHaveItsOwnDestination(t *testing.T) {
	t.Parallel()
	onEach(t, func(_ *testing.T, h *hoptest.Hop) {
		h.Create(onDomain("", "notes", menu, `,"pathUrl":"https://notes.example/{path}"`))
		h.Create(onDomain("", "manual", menu, `,"pathUrl":"https://manual.example/start","password":"tea"`))
		h.Visit("/notes").WantRedirect(302, menu)
		h.Visit("/notes/a/b").WantRedirect(302, "https://notes.example/a/b")
		h.Submit(h.Visit("/manual/a").Header.Get("Location"), url.Values{"password": {"tea"}}).WantRedirect(303, "https://manual.example/start")
		h.NewUser(`{"name":"ben"}`).Do("POST /links", aliased("notes/mine")).WantProblem(409, "alias_taken", "alias")
		h.Do("POST /api/blocklist", `{"domain":"notes.example"}`).Want(201)
		h.Clock.Advance(time.Minute)
		h.Visit("/notes/a").Want(410)
	})
}

func TestAPreviewKeepsTheQueryAndSaysWhatTheLinkDoes(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(onDomain("", "fq", menu, `,"forwardQuery":true`))
	h.Create(onDomain("", "few", menu, `,"forwardQuery":true,"maxClicks":2`))
	h.Create(onDomain("", "old", menu, `,"expiresAt":"2031-01-02T00:00:00Z"`))
	h.Create(onDomain("", "soon", menu, `,"activeFrom":"2031-06-01T00:00:00Z"`))
	h.Visit("/fq+?ref=mail").WantText(`href="/fq?ref=mail"`)
	h.Send(h.Visit("/few+?ref=mail").Form("/open/few?")).WantRedirect(303, menu+"?ref=mail")

	h.Do("PATCH /api/domains/hop.example", `{"fallbackUrl":"https://old.example/","expiredUrl":"https://example.org/over"}`).Want(200)
	h.Clock.Advance(day)
	h.Visit("/old+").Want(200).WantText("https://example.org/over").WantNo("expired")
	for _, path := range []string{"/soon", "/soon+", "/never", "/never+"} {
		h.Visit(path).WantRedirect(302, "https://old.example/")
	}
}

func TestASuspendedTeamsLinkIsNotCalledUnsafe(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.NewUser(`{"name":"ana"}`).Create(aliased("menu"))
	h.Do("PATCH /api/teams/ana", `{"suspended":true}`).Want(200)
	for _, path := range []string{"/menu", "/menu+", "/open/menu"} {
		h.Visit(path).Want(410).WantText("no longer available").WantNo("unsafe", "blocked")
	}
}

func TestALifetimeThatNobodyChoseIsRenewedWhilePeopleClick(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, h *hoptest.Hop) {
		usual := *h.Create(aliased("printed")).ExpiresAt
		for _, alias := range []string{"late", "forgotten", "crawled", "released", "edited"} {
			h.Create(aliased(alias))
		}
		h.Create(onDomain("", "chosen", menu, `,"expiresAt":"`+usual.Format(time.RFC3339)+`"`))
		h.Edit("edited", `{"expiresAt":"`+usual.Add(time.Second).Format(time.RFC3339)+`"}`)
		released, err := h.Backend.Links.Get(t.Context(), table.Alone("link#released"), table.Consistent)
		must(t, err)
		released.Data = []byte(strings.Replace(string(released.Data), `"expiry":"usual",`, "", 1))
		must(t, h.Backend.Links.Write(t.Context(), table.Put(released, table.AnyVersion)))
		h.Visit("/forgotten")
		h.Count()

		at := func(before time.Duration, visited ...string) {
			h.Clock.Set(usual.Add(-before).Format(time.RFC3339))
			for _, code := range visited {
				h.Visit("/" + code).Want(302)
			}
			h.Visit("/crawled", "User-Agent", "curl/8")
			h.Count()
			h.Sweep()
		}
		at(200*day, "printed", "chosen", "released", "edited")
		equal(t, "the expiry long before it", *h.Link("printed").ExpiresAt, usual)
		at(89 * day)
		equal(t, "the expiry in good time", h.Link("printed").ExpiresAt.After(usual.AddDate(4, 0, 0)), true)
		at(3*time.Hour, "late")
		at(time.Hour)
		h.Clock.Advance(time.Hour + time.Minute)
		for code, status := range map[string]int{
			"printed": 302, "late": 302, "released": 302, "forgotten": 410, "crawled": 410, "chosen": 410, "edited": 410,
		} {
			h.Visit("/" + code).Want(status)
		}
		h.Do("GET /links/printed/history", "").WantText(`"by":"(sweep)"`, "expiresAt")
	})
}

func TestTheBlocklistJudgesTheFinalAddress(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t, "--root-url=https://bad.example/")
	h.Create(onDomain("", "form", "https://x.example/forms", `,"forwardQuery":true`))
	h.Create(onDomain("", "locked", "https://x.example/forms", `,"forwardQuery":true,"password":"tea"`))
	h.Create(onDomain("", "campaign", "https://x.example/c", `,"utm":{"source":"bad"}`))
	h.Do("PATCH /api/domains/hop.example", `{"fallbackUrl":"https://y.example/{code}"}`).Want(200)
	for _, ban := range []string{
		`"domain":"bad.example"`, `"prefix":"x.example/forms?id=bad"`, `"prefix":"y.example/forms/"`, `"prefix":"x.example/c?utm_source=bad"`,
	} {
		h.Do("POST /api/blocklist", "{"+ban+"}").Want(201)
	}
	h.Clock.Advance(time.Minute)
	for path, status := range map[string]int{
		"/": 404, "/forms/a": 404, "/fine": 302, "/campaign": 410,
		"/form?id=bad": 410, "/form?a=1&id=bad": 410, "/form?%69d=BAD&b": 410, "/form?id=good": 302, "/form": 302,
	} {
		h.Visit(path).Want(status)
	}
	h.Submit("/open/locked?id=bad", url.Values{"password": {"tea"}}).Want(410)
	for _, address := range []string{"//forms/a", "/%2Fforms/a", "/a/..%2Fforms/a", "/forms%5Ca", strings.Repeat("/", 6001) + "forms/a"} {
		h.Do("POST /links", `{"url":"https://y.example`+address+`"}`).WantProblem(422, "blocked_destination", "url")
	}
}

func TestABlockBarsItsTeamFromEveryWayToThePage(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, h *hoptest.Hop) {
		ana := h.NewUser(`{"name":"ana"}`)
		const page, video = "https://x.example/win/prize", "https://x.example/watch?v=bad"
		ana.Create(onDomain("", "prize", page, ""))
		ana.Create(onDomain("", "video", video, ""))
		ana.Create(onDomain("", "spare", page, `,"disabled":true`))
		ana.Create(onDomain("", "twin", page+"?b", ""))
		ana.Create(onDomain("", "above", "https://x.example/win", forwards))
		ana.Create(onDomain("", "beside", "https://x.example/win", ""))
		ana.Create(onDomain("", "gift", "https://gift.example/", forwards))
		for _, code := range []string{"prize", "video", "gift"} {
			h.Do("POST /links/"+code+"/block", "").Want(204)
		}
		ana.Do("DELETE /links/prize", "").Want(204)
		twins := hoptest.Read[contract.Twins](h.Do("GET /links/prize/twins", "").Want(200))
		equal(t, "twins", len(twins.Links), 2)
		h.Do("GET /links/prize/twins", "").WantText(`"twin"`, `"above"`)

		ana.Do("PATCH /links/spare", `{"disabled":false}`).WantProblem(422, "blocked_destination", "url")
		ana.Do("PATCH /links/beside", `{"forwardPath":true}`).WantProblem(422, "blocked_destination", "url")
		ana.Edit("twin", `{"title":"Still mine"}`)
		ana.Edit("twin", `{"disabled":true}`)
		ana.Do("POST /links", aliased("gift/claim")).WantText("blocked").WantProblem(409, "alias_taken", "alias")
		for body, status := range map[string]int{
			`"url":"` + page + `?a"`:                                   422,
			`"url":"https://x.example//win/prize/"`:                    422,
			`"url":"https://x.example/"` + forwards:                    422,
			`"url":"https://x.example/win/pr{path}"` + forwards:        422,
			`"url":"https://x.example/watch?t=1&v=bad"`:                422,
			`"url":"https://x.example/watch","forwardQuery":true`:      422,
			`"url":"https://x.example/watch?v={path}"` + forwards:      422,
			`"url":"https://x.example/watch?v=ok","forwardQuery":true`: 201,
			`"url":"https://x.example/watch"`:                          201,
			`"url":"https://x.example/lose"` + forwards:                201,
		} {
			ana.Do("POST /links", "{"+body+"}").Want(status)
		}
		h.Do("DELETE /links/prize/block", "").Want(204)
		h.Do("DELETE /links/video/block", "").Want(204)
		ana.Create(`{"url":"https://x.example/"` + forwards + `}`)
	})
}

func TestAReportHasTheAddressThatWasShown(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(onDomain("", "prize", "https://long-ago.example/", ""))
	h.Edit("prize", `{"url":"https://bad.example/","rules":[{"device":"ios","url":"https://bad.example/ios"}]}`)
	h.Clock.Advance(time.Minute)
	form := h.Visit("/prize+").Form("/open/prize/report")
	h.Clock.Advance(time.Minute)
	h.Edit("prize", `{"url":"https://harmless.example/","rules":null}`)
	h.Send(form.With("reason", "Phishing")).Want(200)
	equal(t, "addresses", hoptest.Read[contract.Reports](h.Do("GET /api/reports", "")).Reports[0].URLs,
		[]string{"https://harmless.example/", "https://bad.example/", "https://bad.example/ios"})
}

func TestPutKeepsProtectionUntilNullRemovesIt(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(onDomain("", "hr", menu, `,"viewers":["*"],"maxClicks":20`))
	wantPut(h.Client, "hr", `{"url":"`+menu+`"}`, 200, "unchanged")
	h.Visit("/open/hr").Want(401)
	wantPut(h.Client, "hr", `{"url":"`+menu+`","viewers":null,"maxClicks":null}`, 200, "changed")
	h.Visit("/hr").WantRedirect(302, menu)
}

func TestOnlyALinkWithANewFieldGetsTheNewFormat(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	for code, more := range map[string]string{"plain": "", "below": `,"pathUrl":"example.org/a"`, "lost": `,"needs":["password"]`} {
		h.Create(onDomain("", code, menu, more))
		item, err := h.Backend.Links.Get(t.Context(), table.Alone("link#"+code), table.Consistent)
		must(t, err)
		equal(t, code+" is in format 3", item.Format == 3, more != "")
	}
	_, err := linkstore.New(h.Backend.Links).Get(t.Context(), link.Name{Code: "lost"})
	must(t, err)
	h.Visit("/lost").Want(410)
}
