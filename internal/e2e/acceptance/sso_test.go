package acceptance

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/oidctest"
	"hoplink/internal/testkit/storetest"
)

const anaAtWork = "ana@example.org"

// office is Hop with a provider.
type office struct {
	*hoptest.Hop
	provider *oidctest.Fake
}

func newOffice(t *testing.T, backend storetest.Backend, flags ...string) office {
	provider := oidctest.NewFake(t)
	h := hoptest.On(t, backend, provider.Flags(flags...)...)
	provider.Now = h.Clock.Now
	return office{Hop: h, provider: provider}
}

// begin goes to the provider, and returns where that sends the browser back to, and the browser's cookie.
func (o office) begin(as oidctest.Claims, next string) (callback, cookie string) {
	o.T.Helper()
	start := o.Visit("/app/login/sso?next=" + url.QueryEscape(next)).Want(303)
	return o.provider.Authorize(start.Header.Get("Location"), as), start.CookieNamed("hop_sso")
}

func (o office) try(as oidctest.Claims) hoptest.Response {
	callback, cookie := o.begin(as, "")
	return o.Visit(callback, "Cookie", cookie)
}

func (o office) signIn(as oidctest.Claims) (cookie string) {
	o.T.Helper()
	return o.try(as).WantRedirect(303, "/app").CookieNamed("hop_session")
}

func wantRefusal(t *testing.T, answer hoptest.Response, status int, words string) {
	t.Helper()
	answer.Want(status).WantText(words, "Sign in with your company account").WantNo("hop_session", hoptest.ClientSecret)
}

func TestASignInReturnsToItsPageAndLastsTwelveHours(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, backend storetest.Backend) {
		o := newOffice(t, backend, "--oidc-domains=example.org")
		var session string
		for next, want := range map[string]string{
			"/app/analytics?range=7d": "/app/analytics?range=7d", "/open/a~b?x=1": "/open/a~b?x=1",
			"//evil.example/app": "/app", "https://evil.example/open/a": "/open/a", `/\evil.example`: "/app", "/app/login/sso": "/app",
		} {
			callback, cookie := o.begin(oidctest.Person("Ana@Example.org"), next)
			session = o.Another().Visit(callback, "Cookie", cookie).WantRedirect(303, want).CookieNamed("hop_session")
			o.provider.ChangeKey()
		}
		equal(t, "the new user", rolesOf(o.Hop, anaAtWork), anaAtWork+": "+anaAtWork+"=editor")
		o.Clock.Advance(12*time.Hour - time.Second)
		o.Send(o.Visit("/app", "Cookie", session).Form("/app").With("url", "example.org"), "Cookie", session).Want(303)
		o.Clock.Advance(time.Second)
		o.Visit("/app", "Cookie", session).WantRedirect(303, "/app/login")
	})
}

func TestOneInstanceFollowsAChangeOfTheProvidersKeys(t *testing.T) {
	t.Parallel()
	o := newOffice(t, storetest.SQLite(t), "--oidc-domains=example.org")
	o.signIn(oidctest.Person(anaAtWork))
	o.provider.ChangeKey()
	o.signIn(oidctest.Person(anaAtWork))
}

func TestAWrongOrReusedStateOrCodeGivesNoSession(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, backend storetest.Backend) {
		o := newOffice(t, backend, "--oidc-domains=example.org")
		ana := oidctest.Person(anaAtWork)
		callback, cookie := o.begin(ana, "")
		otherCallback, otherCookie := o.begin(ana, "")
		code, state, _ := strings.Cut(callback, "&")
		_, otherState, _ := strings.Cut(otherCallback, "&")

		wantRefusal(t, o.Visit(callback), 403, "another browser")
		wantRefusal(t, o.Visit(callback, "Cookie", otherCookie), 403, "another browser")
		wantRefusal(t, o.Visit(code, "Cookie", cookie), 403, "another browser")
		wantRefusal(t, o.Visit(code+"x&"+state, "Cookie", cookie), 403, "refused this sign-in")
		wantRefusal(t, o.Visit(code+"&"+otherState, "Cookie", otherCookie), 403, "refused this sign-in")
		wantRefusal(t, o.Visit(callback+"&iss=https://evil.example", "Cookie", cookie), 403, "another provider")
		wantRefusal(t, o.Visit(callback+"&error=access_denied", "Cookie", cookie), 403, "did not let you in")
		o.Visit(callback+"&error=Call+555", "Cookie", cookie).Want(403).WantNo("555")

		o.Visit(callback, "Cookie", cookie+"; "+otherCookie).Want(303)
		wantRefusal(t, o.Visit(callback, "Cookie", cookie), 403, "used already")
		o.Clock.Advance(30 * time.Minute)
		wantRefusal(t, o.Visit(otherCallback, "Cookie", otherCookie), 403, "over 30 minutes ago")
	})
}

func TestAWrongTokenOrPersonGivesNoSession(t *testing.T) {
	t.Parallel()
	o := newOffice(t, storetest.SQLite(t), "--oidc-domains=example.org")
	o.signIn(oidctest.Person("known@example.org"))
	o.Do("POST /api/users", `{"name":"away@example.org","suspended":true}`).Want(201)
	o.Do("POST /api/users", `{"name":"kim@example.org"}`).Want(201)
	for words, spoil := range map[string]func(*oidctest.Claims){
		"belongs to another sign-in":    func(c *oidctest.Claims) { c.Nonce = "an earlier one" },
		"meant for another application": func(c *oidctest.Claims) { c.Audience = []string{"other"} },
		"for another application than":  func(c *oidctest.Claims) { c.Audience = []string{"other", hoptest.ClientID} },
		"issued by another provider":    func(c *oidctest.Claims) { c.Issuer = "https://evil.example" },
		"has expired":                   func(c *oidctest.Claims) { c.Expiry = o.Clock.Now().Unix() - 1 },
		"names nobody":                  func(c *oidctest.Claims) { c.Subject = "" },
		"has not confirmed":             func(c *oidctest.Claims) { c.Verified = false },
		"has no access":                 func(c *oidctest.Claims) { c.Email = "ana@example.org.evil.example" },
		"has not told Hop":              func(c *oidctest.Claims) { c.Email = "admin" },
		"belongs to another account":    func(c *oidctest.Claims) { c.Email = "known@example.org" },
		"has signs that a name cannot":  func(c *oidctest.Claims) { c.Email = "\u212aim@example.org" },
		"suspended":                     func(c *oidctest.Claims) { c.Email = "away@example.org" },
	} {
		claims := oidctest.Person(anaAtWork)
		spoil(&claims)
		wantRefusal(t, o.try(claims), 403, words)
	}
	for _, forge := range []func(parts []string){
		func(parts []string) {
			parts[0], parts[2] = base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`)), ""
		},
		func(parts []string) { parts[2] = strings.Repeat("A", len(parts[2])) },
	} {
		o.provider.Forge = func(token string) string {
			parts := strings.Split(token, ".")
			forge(parts)
			return strings.Join(parts, ".")
		}
		wantRefusal(t, o.try(oidctest.Person(anaAtWork)), 403, "not signed")
	}
	o.Do("GET /api/users", "").WantNo(anaAtWork)
	equal(t, "linked users", strings.Count(o.Do("GET /api/users", "").Body, `"linked":true`), 1)
}

func TestAProviderThatFailsGivesAPageAndNoSecret(t *testing.T) {
	log := captureLog(t)
	echo := func(status int, code string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(status)
			_, _ = fmt.Fprintf(w, `{"error":%q,"error_description":%q}`, code, hoptest.ClientSecret)
		}
	}
	for _, c := range []struct {
		path   string
		answer http.HandlerFunc
		words  string
	}{
		{"/token", echo(401, "invalid_client"), "client id or secret"},
		{"/token", echo(500, hoptest.ClientSecret), "not answering"},
		{"/token", http.RedirectHandler("/keys", http.StatusTemporaryRedirect).ServeHTTP, "not answering"},
		{"/keys", echo(500, "server_error"), "not answering"},
		{"/userinfo", echo(500, "server_error"), "not answering"},
	} {
		o := newOffice(t, storetest.SQLite(t), "--oidc-domains=example.org")
		o.provider.IsThin = true
		o.provider.Instead[c.path] = c.answer
		wantRefusal(t, o.try(oidctest.Person(anaAtWork)), 503, c.words)
		clear(o.provider.Instead)
		o.signIn(oidctest.Person(anaAtWork))
	}
	hoptest.Text(t, log.String()).WantText("single sign-on").WantNo(hoptest.ClientSecret)

	down := newOffice(t, storetest.SQLite(t))
	down.provider.Close()
	wantRefusal(t, down.Visit("/app/login/sso"), 503, "not answering")
	signIn(down.Hop, down.Key)
}

func TestNobodyIsSentToAProviderThatHasGoneDown(t *testing.T) {
	t.Parallel()
	o := newOffice(t, storetest.SQLite(t), "--oidc-domains=example.org")
	o.signIn(oidctest.Person(anaAtWork))
	o.provider.Close()
	o.Clock.Advance(5 * time.Second)
	wantRefusal(t, o.Visit("/app/login/sso"), 503, "not answering")
}

func TestAProviderThatHangsIsGivenUp(t *testing.T) {
	storetest.SkipIfShort(t)
	t.Parallel()
	o := newOffice(t, storetest.SQLite(t), "--oidc-domains=example.org")
	o.provider.Instead["/token"] = func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}
	wantRefusal(t, o.try(oidctest.Person(anaAtWork)), 503, "not answering")
}

func TestAPersonIsTheirSubjectAndNotTheirAddress(t *testing.T) {
	t.Parallel()
	o := newOffice(t, storetest.SQLite(t))
	ana := oidctest.Person(anaAtWork)
	wantRefusal(t, o.try(ana), 403, "has no access")
	o.Do("POST /api/users", `{"name":"Ana@example.org","team":"news"}`).Want(201)
	o.signIn(ana)
	ana.Email, ana.Verified = "married@example.org", false
	session := o.signIn(ana)
	o.Visit("/app", "Cookie", session).WantText("Ana@example.org")

	successor := oidctest.Person(anaAtWork)
	successor.Subject = "a new account"
	wantRefusal(t, o.try(successor), 403, "belongs to another account")
	o.Do("PATCH /api/users/"+anaAtWork, `{"linked":false}`).Want(200)
	o.Visit("/app", "Cookie", session).Want(303)
	session = o.signIn(successor)
	wantRefusal(t, o.try(oidctest.Person(anaAtWork)), 403, "belongs to another account")
	o.Do("PATCH /api/users/"+anaAtWork, `{"suspended":true}`).Want(200)
	o.Visit("/app", "Cookie", session).Want(403)
}

func TestGroupsGiveRolesAndTakeAwayOnlyThose(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, backend storetest.Backend) {
		o := newOffice(t, backend, "--oidc-groups=pr=news:editor,leads=News:owner,cn=sales=sales:viewer,it=admin")
		wantRefusal(t, o.try(oidctest.Person(anaAtWork, "other")), 403, "has no access")
		o.signIn(oidctest.Person(anaAtWork, "pr", "leads", "cn=sales", "it"))
		equal(t, "at first", rolesOf(o.Hop, anaAtWork), "news: news=owner sales=viewer")
		o.Do("GET /api/users/"+anaAtWork, "").WantText(`"admin":true`)

		setRole(o.Client, "sales", anaAtWork, "editor")
		o.provider.IsThin = true
		o.signIn(oidctest.Person(anaAtWork, "pr"))
		equal(t, "with fewer groups", rolesOf(o.Hop, anaAtWork), "news: news=editor sales=editor")
		o.Do("GET /api/users/"+anaAtWork, "").WantText(`"admin":false`)

		overflowing := oidctest.Person(anaAtWork)
		overflowing.Elsewhere = map[string]string{"groups": "src1"}
		overflowing.Sources = map[string]struct{}{"src1": {}}
		wantRefusal(t, o.try(overflowing), 403, "too many groups")
		o.Do("PATCH /api/users/"+anaAtWork, `{"admin":true}`).Want(200)
		o.signIn(oidctest.Person(anaAtWork))
		equal(t, "with none", rolesOf(o.Hop, anaAtWork), "sales: sales=editor")
		o.Do("GET /api/users/"+anaAtWork, "").WantText(`"admin":true`)
	})
}

func TestALeaversKeysPause(t *testing.T) {
	t.Parallel()
	for flag, olderStatus := range map[string]int{"--oidc-groups-claim=groups": 200, "--sso-key-days=30": 401} {
		o := newOffice(t, storetest.SQLite(t), flag)
		older := o.NewUser(`{"name":"` + anaAtWork + `"}`)
		o.signIn(oidctest.Person(anaAtWork))
		o.Clock.Advance(29 * aDay)
		newer := o.As(newKey(older, anaAtWork, "{}").Key)
		cookie := signIn(o.Hop, newer.Key)

		o.Clock.Advance(aDay)
		newer.Do("GET /links", "").WantText("/app/login/sso").WantProblem(401, "key_paused", "")
		o.Visit("/app", "Cookie", cookie).WantRedirect(303, "/app/login")
		older.Do("GET /links", "").Want(olderStatus)
		o.Do("GET /api/users/"+anaAtWork+"/keys", "").WantText(`"state":"paused"`)
		o.Restarted().As(newer.Key).Do("GET /links", "").Want(200)
		o.signIn(oidctest.Person(anaAtWork))
		newer.Do("GET /links", "").Want(200)
	}
}

func TestABrokenProviderDoesNotPauseTheLastAdminKey(t *testing.T) {
	t.Parallel()
	o := newOffice(t, storetest.SQLite(t), "--oidc-groups=it=admin")
	o.signIn(oidctest.Person(anaAtWork, "it"))
	o.Clock.Advance(time.Second)
	ana := o.As(newKey(o.Client, anaAtWork, "{}").Key)
	ana.Do("DELETE /api/users/admin", "").Want(204)
	o.signIn(oidctest.Person(anaAtWork))
	o.Clock.Advance(400 * aDay)
	ana.Do("GET /api/users", "").Want(200)
}

func TestAPrivateLinkOnAFurtherDomainIsOpenedThroughTheProvider(t *testing.T) {
	t.Parallel()
	o := newOffice(t, storetest.SQLite(t), twoBrands, "--oidc-domains=example.org")
	o.Create(onDomain("a.example", "hr", "https://example.org/hr", `,"viewers":["*"],"forwardPath":true`))
	brand := o.At("a.example")
	pathOf := func(answer hoptest.Response) string {
		address, err := url.Parse(answer.Want(303).Header.Get("Location"))
		must(t, err)
		return address.RequestURI()
	}
	handOver := brand.Visit(pathOf(brand.Visit("/hr/leave")))
	button := regexp.MustCompile(`/app/login/sso\?next=([^"]+)`).FindStringSubmatch(o.Visit(pathOf(handOver)).Want(401).Body)
	next, err := url.QueryUnescape(button[1])
	must(t, err)
	callback, cookie := o.begin(oidctest.Person(anaAtWork), next)
	back := o.Visit(callback, "Cookie", cookie)
	ticket := brand.Visit(pathOf(o.Visit(pathOf(back), "Cookie", back.CookieNamed("hop_session"))), "Cookie", handOver.Cookie())
	brand.Visit(pathOf(ticket), "Cookie", ticket.Cookie()).WantRedirect(303, "https://example.org/hr/leave")
}

func TestWithoutAProviderNoPageOffersOne(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(`{"url":"example.org","alias":"hr","viewers":[]}`)
	for _, path := range []string{"/app/login", "/open/hr"} {
		h.Visit(path).WantNo("company account")
	}
	h.Visit("/app/login/sso").Want(404)
	h.Visit("/app/login/callback?code=a&state=b").Want(404)
}

func TestNobodyMakesWhatTheirGroupsGiveThemLast(t *testing.T) {
	t.Parallel()
	o := newOffice(t, storetest.SQLite(t), "--oidc-groups=leads=news:owner,it=admin")
	o.signIn(oidctest.Person(anaAtWork, "leads", "it"))
	ana := o.As(newKey(o.Client, anaAtWork, "{}").Key)
	setRole(ana, "news", anaAtWork, "owner")
	ana.Do("PUT /api/teams/news/members/"+anaAtWork, `{"role":"editor"}`).Want(403)
	ana.Do("PATCH /api/users/"+anaAtWork, `{"admin":true,"role":"owner"}`).Want(200)
	o.signIn(oidctest.Person(anaAtWork))
	o.Do("GET /api/users/"+anaAtWork, "").WantText(`"teams":[]`, `"admin":false`)
}
