package acceptance

import (
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"hoplink/internal/contract"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/oidctest"
	"hoplink/internal/testkit/storetest"
)

func TestARoleThatAnOwnerHasLoweredStillEndsWithItsGroup(t *testing.T) {
	t.Parallel()
	o := newOffice(t, storetest.SQLite(t), "--oidc-domains=example.org", "--oidc-groups=pr=press:owner")
	o.signIn(oidctest.Person(anaAtWork, "pr"))
	o.Do("PUT /api/teams/press/members/"+anaAtWork, `{"role":"viewer"}`).Want(200)
	o.signIn(oidctest.Person(anaAtWork, "pr"))
	o.signIn(oidctest.Person(anaAtWork))
	o.Do("GET /api/teams/press/members", "").WantNo(anaAtWork)
}

func TestASuspensionEndsSessionsAndInvitationsForGood(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	ana := h.NewUser(`{"name":"ana"}`)
	invite := func() string {
		address := hoptest.Read[contract.Invitation](h.Do("POST /api/users/ana/invitation", "").Want(201)).URL
		return strings.TrimPrefix(address, "https://hop.example")
	}
	session := h.Submit("/app/login", url.Values{"key": {ana.Key}}).Cookie()
	invitation := invite()
	h.Do("GET /api/users", "").WantText("invitedUntil")
	h.Do("PATCH /api/users/ana", `{"suspended":true}`).Want(200)
	h.Do("PATCH /api/users/ana", `{"suspended":false}`).Want(200)
	h.Visit("/app", "Cookie", session).WantRedirect(303, "/app/login")
	h.Visit(invitation).WantText("did not work")
	h.Visit("/app", "Cookie", h.Submit("/app/login", url.Values{"key": {ana.Key}}).Cookie()).Want(200)

	invitation = invite()
	h.Do("DELETE /api/users/ana/invitation", "").Want(204)
	h.Visit(invitation).WantText("did not work")
	h.Do("GET /api/users", "").WantNo("invitedUntil")
}

func TestOfTwoOwnersWhoRemoveEachOtherOneStays(t *testing.T) {
	t.Parallel()
	for range 10 {
		h := hoptest.New(t)
		ana := h.NewUser(`{"name":"ana","team":"press","role":"owner"}`)
		bo := h.NewUser(`{"name":"bo","team":"press","role":"owner"}`)
		var requests sync.WaitGroup
		for name, other := range map[string]hoptest.Client{"ana": bo, "bo": ana} {
			other.Do("GET /api/me", "").Want(200)
			requests.Go(func() { other.Do("DELETE /api/teams/press/members/"+name, "") })
		}
		requests.Wait()
		equal(t, "owners", strings.Count(h.Do("GET /api/teams/press/members", "").Body, `"owner"`), 1)
	}
}

func TestAReportNamesOnlyWhatIsPublicNow(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(`{"url":"https://voucher.example/","alias":"limited","tags":["x"],"maxClicks":50}`)
	h.Create(`{"url":"example.org","alias":"split","tags":["x"],` +
		`"split":[{"url":"https://example.org/?token=hush","weight":1},{"url":"https://example.org/b?token=hush","weight":1}]}`)
	h.Create(`{"url":"example.org","alias":"locked","tags":["x"],"title":"Takeover plans","maxClicks":50,"utm":{"campaign":"merger"}}`)
	h.Visit("/open/limited").Want(303)
	h.Visit("/open/locked?utm_campaign=merger").Want(303)
	h.Visit("/split").Want(302)
	h.Count()
	h.Edit("limited", `{"url":"https://example.org/over","maxClicks":null}`)
	h.Edit("split", `{"split":null}`)

	report := h.Share(`{"tag":"x"}`).URL
	h.Visit(report).Want(200).WantText("locked", `id="clicks">3<`).WantNo("voucher", "hush", "Takeover", "merger")
}

func TestSeveralTabsAndAReloadAllReachTheirPages(t *testing.T) {
	t.Parallel()
	o := newOffice(t, storetest.SQLite(t), "--oidc-domains=example.org")
	jar := map[string]string{}
	var order []string
	visit := func(address string) hoptest.Response {
		var sent []string
		for _, name := range order {
			if jar[name] != "" {
				sent = append(sent, name+"="+jar[name])
			}
		}
		got := o.Visit(address, "Cookie", strings.Join(sent, "; "))
		for _, cookie := range (&http.Response{Header: got.Header}).Cookies() {
			if _, isKnown := jar[cookie.Name]; !isKnown {
				order = append(order, cookie.Name)
			}
			jar[cookie.Name] = cookie.Value
		}
		return got
	}
	callbacks := map[string]string{}
	for _, page := range []string{"/app/keys", "/app/analytics", "/app/transfer", "/app/deleted"} {
		callbacks[page] = o.provider.Authorize(visit("/app/login/sso?next="+page).Header.Get("Location"), oidctest.Person(anaAtWork))
	}
	for range 2 {
		for page, callback := range callbacks {
			visit(callback).WantRedirect(303, page)
		}
	}
}

func TestAUserinfoEndpointThatRefusesEveryTokenIsPassedOver(t *testing.T) {
	log := captureLog(t)
	o := newOffice(t, storetest.SQLite(t), "--oidc-domains=example.org", "--oidc-groups=pr=press:owner")
	o.provider.Instead = map[string]http.HandlerFunc{"/userinfo": func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusUnauthorized)
	}}
	o.signIn(oidctest.Person(anaAtWork))
	hoptest.Text(t, log.String()).WantText("the provider has sent no groups")
}

func TestWhatOtherSoftwareSendsIsCountedAsPeopleWouldReadIt(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(`{"url":"example.org","alias":"trip","title":"İstanbul guide"}`)
	const iPhone = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_1 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Mobile/15E148 "
	h.Visit("/trip?utm_source=mail&utm_campaign=50%off", "Referer", "https://www.pinterest.de/")
	h.Visit("/trip", "User-Agent",
		iPhone+"Barcelona 358.0.0.33.106 (iPhone15,2; iOS 18_1; en_US; en; scale=3.00; 1179x2556; 663992737) IABMV/1")
	h.Visit("/trip", "User-Agent", iPhone+"Safari/604.1 musical_ly_37.4.0 JsSdk/2.0 NetType/WIFI Channel/App Store ByteLocale/en Region/US")
	h.Visit("/trip", "User-Agent", hoptest.Desktop+"; Manus-User/1.0")
	h.Visit("/trip", "User-Agent", hoptest.Desktop+"; Fetchless/2.1")
	h.Visit("/trip", "User-Agent", hoptest.Desktop+" Mozilla/5.0 (X11)")
	h.Count()
	h.Clock.Advance(time.Minute)
	h.Do("GET /links/trip/stats", "").WantText(`"clicks":3`, `"bots":3`, `"50%off"`, `"pinterest.com"`, "Threads App", "TikTok App")
	for _, word := range []string{"istanbul", "İSTANBUL", "ıstanbul"} {
		h.Do("GET /links?q="+url.QueryEscape(word), "").WantText(`"code":"trip"`)
	}

	h.Edit("trip", `{"card":{"title":"Two days by the Bosphorus"}}`)
	for _, app := range []string{
		"Viber", "Mozilla/5.0 (compatible; Rocket.Chat/7.0; +https://rocket.chat)", "Mozilla/5.0 (compatible; SummalyBot/5.1.0)",
		"Misskey/2024.11.0 (https://misskey.example)", "Nextcloud Server Crawler",
	} {
		h.Visit("/trip", "User-Agent", app).Want(200).WantText("Two days by the Bosphorus")
	}
}
