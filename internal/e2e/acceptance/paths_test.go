package acceptance

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"
	"time"

	"hoplink/internal/link"
	"hoplink/internal/testkit/hoptest"
)

const forwards = `,"forwardPath":true`

func TestAliasesCanBeShortAndNested(t *testing.T) {
	t.Parallel()
	onEachWithDomains(t, func(t *testing.T, h *hoptest.Hop) {
		for _, alias := range []string{"a", "hr", "eng/oncall", "eng/on/call/now", "日本/東京", "v1.2/notes"} {
			created := h.Create(onDomain("go", alias, menu, ""))
			equal(t, "the short link", link.Unescape(created.ShortURL), "http://go/"+alias)
			h.At("go").Visit(strings.TrimPrefix(created.ShortURL, "http://go")).WantRedirect(302, menu)
			equal(t, "the code", h.Link(url.PathEscape(strings.ReplaceAll(alias, "/", "~"))+"?domain=go").Code, alias)
		}
		h.At("go").Visit("/ENG/OnCall/").WantRedirect(302, menu)
		h.At("go").Visit("/eng").Want(404)
		h.At("go").Visit("/hr/more").Want(404)
	})
}

func TestABadNameIsRefusedWithItsCause(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t, twoBrands)
	for alias, want := range map[string]struct{ code, cause string }{
		"/a":        {"invalid_alias", "empty segment"},
		"a/":        {"invalid_alias", "empty segment"},
		"a//b":      {"invalid_alias", "empty segment"},
		"a/./b":     {"invalid_alias", "dot segment"},
		"a/../b":    {"invalid_alias", "dot segment"},
		"..":        {"invalid_alias", "dot segment"},
		"a/b/c/d/e": {"invalid_alias", "4 segments"},
		"a~b":       {"invalid_alias", "1 to 64"},
		"API/keys":  {"reserved_alias", "reserved"},
		"open/day":  {"reserved_alias", "reserved"},
		"go/hr":     {"reserved_alias", "one of Hop's domains"},
	} {
		h.Do("POST /links", aliased(alias)).WantText(want.cause).WantProblem(422, want.code, "alias")
	}
}

func TestAFirstSegmentBelongsToOneTeam(t *testing.T) {
	t.Parallel()
	onEachWithDomains(t, func(_ *testing.T, h *hoptest.Hop) {
		ana := h.NewUser(`{"name":"ana"}`)
		ben := h.NewUser(`{"name":"ben"}`)
		ana.Create(onDomain("", "jira", menu, forwards))
		ana.Create(aliased("eng/oncall"))
		for i, alias := range []string{"jira/login", "JIRA/login", "eng/other", "eng"} {
			ben.Do("POST /links", aliased(alias)).WantProblem(409, "alias_taken", "alias")
			ben.Create(onDomain("go", fmt.Sprint(alias, "-", i), menu, ""))
		}
		ana.Create(aliased("jira/login"))

		ana.Do("DELETE /links/eng~oncall", "").Want(204)
		ben.Do("POST /links", aliased("eng/other")).Want(409)
		h.Clock.Advance(367 * 24 * time.Hour)
		ben.Create(aliased("eng/other"))
	})
}

func TestTeamsThatRaceForASegmentLeaveItToOne(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, h *hoptest.Hop) {
		teams := []hoptest.Client{h.NewUser(`{"name":"ana"}`), h.NewUser(`{"name":"ben"}`), h.NewUser(`{"name":"cyd"}`)}
		for round := range 5 {
			aliases := []string{fmt.Sprint("s", round), fmt.Sprint("s", round, "/b"), fmt.Sprint("s", round, "/c")}
			statuses, _ := atOnce(3, func(i int) hoptest.Response { return teams[i].Do("POST /links", aliased(aliases[i])) })
			equal(t, "statuses", statuses, map[int]int{201: 1, 409: 2})
		}
	})
}

func TestTheLongestNameForwardsTheRestOfThePath(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(onDomain("", "jira", "https://example.org/browse/?a=1#top", forwards))
	h.Create(onDomain("", "jira/find", "https://example.org/search?q={path}", forwards))
	h.Create(onDomain("", "jira/board", "https://example.org/board", ""))
	h.Create(onDomain("", "wiki", "https://example.org/{path}/view", forwards))

	for path, want := range map[string]string{
		"/jira":                "https://example.org/browse/?a=1#top",
		"/JIRA/ABC-12":         "https://example.org/browse/ABC-12?a=1#top",
		"/jira/Go_(game).":     "https://example.org/browse/Go_(game).?a=1#top",
		"/jira%2FABC-12":       "https://example.org/browse/ABC-12?a=1#top", // A browser's search keyword may encode the slash.
		"/jira/C++":            "https://example.org/browse/C++?a=1#top",
		"/jira/a%3Fb%23c%20d/": "https://example.org/browse/a%3Fb%23c%20d/?a=1#top",
		"/jira//evil.example":  "https://example.org/browse/evil.example?a=1#top",
		"/jira/find/a&b=c":     "https://example.org/search?q=a%26b%3Dc",
		"/jira/find":           "https://example.org/search?q=",
		"/jira/board":          "https://example.org/board",
		"/jira/board/7":        "https://example.org/browse/board/7?a=1#top",
		"/wiki/東京":             "https://example.org/%E6%9D%B1%E4%BA%AC/view",
	} {
		h.Visit(path).WantRedirect(302, want)
	}
	for _, path := range []string{"/jira/a/../../b", "/jira/%2e%2e/b", "/jira/..%5Cb", "/jira/%252e%252e/b", "/jira/..;/b"} {
		h.Visit(path).Want(404)
	}
	h.Visit("/jira/" + strings.Repeat("a", 3000)).Want(414)
	h.Do("POST /links", onDomain("", "any", "https://{path}.example.org/", forwards)).WantProblem(422, "invalid_url", "url")
}

func TestTheRestOfAPathSurvivesTheGateAndMeetsTheBlocklist(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(onDomain("", "eng/docs", menu, forwards+`,"password":"tea"`))
	h.Create(onDomain("", "open-docs", menu, forwards))
	h.Do("POST /api/blocklist", `{"prefix":"`+menu+`/forms/"}`).Want(201)
	h.Clock.Advance(time.Minute)
	through := func(path string) hoptest.Response {
		gate := h.Visit(path).Want(303).Header.Get("Location")
		return h.Send(h.Visit(gate).Want(200).Form("/open/").With("password", "tea"))
	}

	through("/eng/docs/a+b/c&d%20e!").WantRedirect(303, menu+"/a+b/c&d%20e!")
	through("/eng/docs/forms/1").Want(410)
	h.Visit("/open-docs/forms/1").Want(410)
	h.Submit("/open/eng~docs?hop-path=../admin", url.Values{"password": {"tea"}}).Want(404)
}

func TestNoVisitorsPathGivesAServerError(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t, twoBrands)
	h.Create(onDomain("go", "a", menu+"/{path}", forwards))
	h.Create(onDomain("go", "b/c", menu, forwards+`,"maxClicks":1000000`))
	pieces := []string{
		"/", "/", "/", "a", "b", "c", "~", ".", "..", "+", ":", "%00", "%ff", "%2F", "%25", "%0d%0a", "%5C", "é", "%E2%80%8B", "open",
		".well-known", "sign-in", "ticket", "report", "go", "?hop-path=", strings.Repeat("x", 700),
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		path := []string{"/", "/a/", "/open/", "/open/b~c/", "/open/b~c?hop-path="}[random.IntN(5)]
		for range random.IntN(8) {
			path += pieces[random.IntN(len(pieces))]
		}
		for _, host := range []string{"go", "hop.example"} {
			if answer := h.At(host).Visit(path); answer.Status == 0 || answer.Status >= 500 {
				t.Fatalf("%s%s gives %d: %s", host, path, answer.Status, answer.Body)
			}
		}
	}
}

func TestARestOfPunctuationAloneIsForwardedToo(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(`{"url":"example.org/?q={path}","alias":"q","forwardPath":true}`)
	for path, query := range map[string]string{"/q/%3F": "%3F", "/q/": "", "/q.": "", "/q/!": "%21"} {
		h.Visit(path).WantRedirect(302, "https://example.org/?q="+query)
	}
	h.Visit("/q/..").Want(404)
}

func TestARestAddsNoParameterToAFragment(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(`{"url":"example.org/#/{path}?q={path}&safe=1","alias":"f","forwardPath":true}`)
	h.Visit("/f/a/C++&safe=0").WantRedirect(302, "https://example.org/#/a/C++&safe=0?q=a%2FC%2B%2B%26safe%3D0&safe=1")
}

func TestAFilesNameIsNoPictureAndNullNoAppLink(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Do("POST /links", `{"url":"example.org","card":{"image":"fair.png"}}`).WantProblem(422, "scheme_not_allowed", "card.image")
	h.Do("PATCH /api/domains/hop.example", `{"assetLinks":[null]}`).WantProblem(422, "invalid_json", "assetLinks")
}
