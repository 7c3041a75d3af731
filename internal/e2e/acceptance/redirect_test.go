package acceptance

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"hoplink/internal/analytics/click"
	"hoplink/internal/contract"
	"hoplink/internal/store/stream"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/storetest"
	"hoplink/internal/web/visitor"
)

func TestBrowsersKeepOnlyPermanentRedirectsAndNeverPastTheExpiry(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	for _, c := range []struct {
		fields string
		status int
		cache  string
	}{
		{`"title":""`, 302, "no-store"}, {`"redirectStatus":307`, 307, "no-store"}, {`"redirectStatus":301`, 301, "private, max-age=86400"},
		{`"redirectStatus":308,"expiresAt":"2031-01-01T00:10:00Z"`, 308, "private, max-age=600"},
	} {
		response := h.Visit("/"+h.Create(`{"url":"`+menu+`",`+c.fields+`}`).Code).WantRedirect(c.status, menu)
		equal(t, c.fields, response.Header.Get("Cache-Control"), c.cache)
	}
}

func TestTheCacheSavesCallsAndHidesNoNewLink(t *testing.T) {
	t.Parallel()
	h, links := watched(t)
	h.Visit("/soon").Want(404)
	h.Create(aliased("soon"))
	h.Count()
	links.Take()
	statuses, _ := atOnce(50, func(int) hoptest.Response { return h.Visit("/soon") })
	equal(t, "statuses", statuses, map[int]int{302: 50})
	links.Take()
	h.Visit("/soon").Want(302)
	equal(t, "a cached redirect", links.Take(), storetest.Usage{})
	h.Clock.Advance(5 * time.Second)
	h.Visit("/soon").Want(302)
	equal(t, "an uncached redirect", links.Take(), storetest.Usage{Calls: 1, ReadUnits: 0.5})
}

func TestWhileTheTableFailsCachedLinksWorkAndOthersGet503(t *testing.T) {
	t.Parallel()
	h, links := watched(t)
	h.Create(aliased("cached"))
	h.Create(aliased("cold"))
	h.Visit("/cached").Want(302)
	links.Intercept(down)
	h.Clock.Advance(4*time.Minute + 59*time.Second)
	h.Visit("/cached").WantRedirect(302, menu)
	for _, path := range []string{"/cold", "/unknown", "/open/cold"} {
		equal(t, "Retry-After", h.Visit(path).Want(503).WantNo(errOutage.Error()).Header.Get("Retry-After"), "5")
	}
	h.Do("GET /healthz", "").WantProblem(503, "unavailable", "")
	h.Clock.Advance(time.Second)
	h.Visit("/cached").Want(503)
	links.Intercept(nil)
	h.Visit("/cold").Want(302)
}

func TestEveryEditShowsWithinFiveSeconds(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(aliased("door"))
	for _, step := range []struct {
		patch    string
		status   int
		location string
	}{
		{`{}`, 302, menu},
		{`{"url":"example.com/new"}`, 302, "https://example.com/new"},
		{`{"disabled":true}`, 410, ""},
		{`{"disabled":false,"redirectStatus":307}`, 307, "https://example.com/new"},
		{`{"password":"p"}`, 303, "/open/door"},
		{`{"password":null,"redirectStatus":null,"activeFrom":"2031-02-01T00:00:00Z"}`, 404, ""},
		{`{"activeFrom":null}`, 302, "https://example.com/new"},
	} {
		h.Edit("door", step.patch)
		h.Clock.Advance(5 * time.Second)
		h.Visit("/door").WantRedirect(step.status, step.location)
	}
}

// flakyStream stores what it is given even while it reports failure, like a stream whose replies are lost.
type flakyStream struct {
	stream.Publisher
	failing  atomic.Bool
	attempts atomic.Int64
}

func (s *flakyStream) Publish(ctx context.Context, key string, data []byte) error {
	if s.attempts.Add(1)%2 == 0 && s.failing.Load() {
		return errOutage
	}
	err := s.Publisher.Publish(ctx, key, data)
	if err != nil || !s.failing.Load() {
		return err
	}
	return errOutage
}

func TestClicksWaitOutAStreamOutage(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, b storetest.Backend) {
		flaky := &flakyStream{Publisher: b.Clicks}
		flaky.failing.Store(true)
		b.Clicks = flaky
		h := hoptest.On(t, b)
		h.Create(aliased("busy"))
		for range 200 { // 20 seconds, settling after each response as on Lambda.
			h.Visit("/busy").Want(302)
			h.App.Settle(t.Context())
			h.Clock.Advance(100 * time.Millisecond)
		}
		equal(t, "attempts, one for each pause", flaky.attempts.Load(), 4)
		flaky.failing.Store(false)
		h.Count()
		equal(t, "clicks", h.Link("busy").Clicks, 200)
	})
}

func TestRulesSendEachVisitorToTheFirstMatch(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(`{"url":"example.org/else","alias":"get","rules":[
		{"device":"ios","country":"de","url":"example.org/ios-de"},
		{"device":"ios","url":"example.org/ios"},
		{"device":"android","url":"example.org/play"},
		{"language":"pt-BR","url":"example.org/br"},
		{"language":"pt","device":"desktop","url":"example.org/pt"}]}`)
	for want, headers := range map[string][]string{
		"ios-de": {"User-Agent", hoptest.IPhone, visitor.CountryHeader, "DE"}, "ios": {"User-Agent", hoptest.IPhone, visitor.CountryHeader, "FR"},
		"play": {"User-Agent", hoptest.Android, "Accept-Language", "pt-BR"}, "br": {"Accept-Language", "en;q=0.5, pt-br"},
		"pt": {"Accept-Language", "pt-PT,en;q=0.9"}, "else": {"Accept-Language", "en,pt;q=0.9"},
	} {
		h.Visit("/get", headers...).WantRedirect(302, "https://example.org/"+want)
	}
}

func TestASplitKeepsEachVisitorOnOneSide(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(`{"url":"example.org","alias":"test","split":[{"url":"example.org/a","weight":3},{"url":"example.org/b","weight":1}]}`)
	sides := map[string]int64{}
	for i := range 2000 {
		address := fmt.Sprintf("198.51.%d.%d", i/250, i%250)
		side := h.Visit("/test", hoptest.AddressHeader, address).Header.Get("Location")
		h.Visit("/test", hoptest.AddressHeader, address).WantRedirect(302, side)
		sides[side] += 2
	}
	a := sides["https://example.org/a"]
	b := sides["https://example.org/b"]
	if b < 800 || b > 1200 { // A quarter of 4,000, give or take five standard deviations.
		t.Errorf("sides: %v", sides)
	}
	h.Count()
	equal(t, "destinations", h.Stats("test", "").Destinations, []contract.Share{
		{Name: "https://example.org/a", Clicks: a},
		{Name: "https://example.org/b", Clicks: b},
	})
}

func TestOnlyRedirectsThatAreTheSameForEveryoneAreLeftToTheEdge(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	for fields, want := range map[string]string{
		`"title":""`:                                     "s-maxage=30, stale-if-error=0",
		`"expiresAt":"2031-01-01T00:00:11Z"`:             "s-maxage=10, stale-if-error=0",
		`"expiresAt":"2031-01-01T00:00:01Z"`:             "no-store",
		`"forwardQuery":true`:                            "no-store",
		`"rules":[{"device":"ios","url":"example.com"}]`: "no-store",
	} {
		code := h.Create(`{"url":"` + menu + `",` + fields + `}`).Code
		response := h.Visit("/"+code, click.EdgeHeader, "30").WantRedirect(302, menu)
		equal(t, fields, response.Header.Get("Cache-Control"), want)
		h.Count()
		isMarked := strings.Contains(response.Header.Get("Content-Type"), "hop=2")
		isPublished := h.Link(code).Clicks == 1
		if isMarked == isPublished || isMarked == (want == "no-store") {
			t.Errorf("%s: marked %v, published %v", fields, isMarked, isPublished)
		}
	}
}

func TestUnknownCodesGoToTheFallback(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t, "--fallback-url=https://old.example.org/{code}", "--root-url=https://example.org/")
	h.Visit("/caf%C3%A9?a=1").WantRedirect(302, "https://old.example.org/caf%C3%A9?a=1")
	h.Visit("/").WantRedirect(302, "https://example.org/")
	h.Create(`{"url":"example.org","alias":"off","disabled":true}`)
	h.Visit("/off").Want(410)
}

func TestLogsHoldNoKeyAddressOrQuery(t *testing.T) {
	log := captureLog(t)
	h, links := watched(t, "--reputation-provider=web-risk", "--reputation-url=http://127.0.0.1:1")
	code := h.Create(`{"url":"https://example.org/?token=hush"}`).Code
	h.Visit("/"+code+"?mine=hush", hoptest.AddressHeader, "203.0.113.9").Want(302)
	must(t, h.Backend.Clicks.Publish(t.Context(), "edge", []byte("1\t203.0.113.9\t/x?hush")))
	h.Count()
	links.Intercept(down)
	h.Clock.Advance(time.Minute)
	h.Visit("/"+code+"?mine=hush", hoptest.AddressHeader, "203.0.113.9").Want(302)
	h.Do("POST /links", `{"url":"https://example.org/?token=hush"}`).Want(503)
	for _, line := range []string{"check a destination", "record skipped", "serving it from the cache", "request failed"} {
		if !strings.Contains(log.String(), line) {
			t.Errorf("the log lacks %q", line)
		}
	}
	for _, secret := range []string{"hush", "203.0.113.9", hoptest.AdminKey, "the-reputation-key"} {
		if strings.Contains(log.String(), secret) {
			t.Errorf("the log holds %q:\n%s", secret, log)
		}
	}
}

func TestLanguagesMatchByTheirMeaning(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	for rule, visitors := range map[string]map[string]bool{
		"zh-TW":   {"zh-Hant-TW": true, "zh-tw": true, "zh-Hant": true, "zh-Hans-TW": false, "zh-HK": false, "zh": false},
		"zh-Hant": {"zh-TW": true, "zh-HK": true, "zh-CN": false, "zh": false},
		"zh-CN":   {"zh-Hans-CN": true, "zh-Hant-TW": false},
		"he":      {"iw-IL": true, "ar": false},
		"es-419":  {"es-MX": true, "es-ES": false},
		"pt-BR":   {"pt": false, "pt-PT": false, "*": false, "": false},
	} {
		code := h.Create(`{"url":"example.org/else","rules":[{"language":"` + rule + `","url":"example.org/match"}]}`).Code
		for asked, want := range visitors {
			location := h.Visit("/"+code, "Accept-Language", asked).Header.Get("Location")
			equal(t, rule+" for "+asked, strings.HasSuffix(location, "match"), want)
		}
	}
}

func TestFacebooksBareAppTakesItsOwnDevicesRule(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(`{"url":"example.org/desktop","alias":"get","rules":[{"device":"android","url":"example.org/play"}]}`)
	h.Visit("/get", "User-Agent", "[FBAN/FB4A;FBAV/442.0.0.33.113;FBPN/com.facebook.katana;]").WantRedirect(302, "https://example.org/play")
}

func TestAPrefetchIsNoClickAndIsNotLeftToTheEdge(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(aliased("menu"))
	for _, header := range visitor.PrefetchHeaders {
		h.Visit("/menu", header, "prefetch", click.EdgeHeader, "30").Want(425).WantNo("s-maxage", menu)
	}
	h.Count()
	equal(t, "clicks and bots", []int64{h.Link("menu").Clicks, h.Link("menu").Bots}, []int64{0, 0})
}

func TestALinkThatIsNotActiveYetLooksLikeNoneAndThePageIsTrueOfBoth(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(`{"url":"example.org","alias":"soon","activeFrom":"2031-02-01T00:00:00Z"}`)
	equal(t, "page", h.Visit("/soon").Want(404).WantText("or is not active yet").Body, h.Visit("/never").Want(404).Body)
}
