package acceptance

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"hoplink/internal/base/named"
	"hoplink/internal/contract"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/web/routes"
)

const menu = "https://example.org/menu"

func aliased(alias string) string { return `{"url":"` + menu + `","alias":` + quote(alias) + `}` }

func TestAliasesAreStoredAsTypedAndFoundHoweverSpelled(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, h *hoptest.Hop) {
		for alias, spellings := range map[string][]string{
			"BakeSale": {"bakesale", "BAKESALE"}, "メニュー": nil, "תפריט": nil, "notes-v2.1": nil, "मेनू": nil,
			"café": {"cafe\u0301", "CAFÉ"}, "Straße": {"STRASSE"}, "linkedin": nil, "apple": nil, "opening": nil, "a_b-": nil,
		} {
			made := h.Create(aliased(alias))
			equal(t, "code", made.Code, alias)
			h.Visit(strings.TrimPrefix(made.ShortURL, hoptest.BaseURL)).WantRedirect(302, menu)
			for _, spelling := range spellings {
				h.Visit("/"+url.PathEscape(spelling)).WantRedirect(302, menu)
				h.Do("POST /links", aliased(spelling)).WantProblem(409, "alias_taken", "alias")
			}
		}
	})
}

func TestBadAliasesAreRefusedWithTheRule(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	for _, alias := range []string{"🎈fair", "end./a", "end.", ".env", "a b", "a+b", "a%41", " abc", strings.Repeat("x", 65)} {
		h.Do("POST /links", aliased(alias)).WantText("1 to 64").WantProblem(422, "invalid_alias", "alias")
	}
	reserved := []string{"Links", "robots.txt", "ping", "sping", "favicon.ico"}
	for _, prefix := range routes.Prefixes {
		reserved = append(reserved, prefix.Segment)
	}
	for _, alias := range reserved {
		h.Do("POST /links", aliased(alias)).WantProblem(422, "reserved_alias", "alias")
	}
}

func TestWhatFollowsALinkInASentenceIsForgiven(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(aliased("rota"))
	endings := []string{"/", ".", ",", ")", ").", "!", "%22", "%E3%80%82", "%20", "/."}
	for _, ending := range endings {
		h.Visit("/rota"+ending).WantRedirect(302, menu)
	}
	h.Count()
	equal(t, "clicks", h.Link("rota").Clicks, int64(len(endings)))
}

func TestOddPathsAreNotFound(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(aliased("menu"))
	paths := []string{
		"/menu%23old",
		"/50%25",
		"/menu/x",
		"//",
		"/%00",
		"/%ff",
		"/..",
		"/+",
		"/" + strings.Repeat("é", 4000),
		"/open/%ff",
		"/open/",
		"/open/a/b/c",
	}
	for _, path := range paths {
		h.Visit(path).Want(404).WantText("does not exist")
	}
	h.As("").Do("POST /menu", "").Want(405)
	h.Visit("/robots.txt").Want(200).WantText("Disallow: /app/")
	h.Visit("/").WantRedirect(302, "/app")
}

func TestRacingCreatesOfOneAliasHaveOneWinner(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, h *hoptest.Hop) {
		instances := []*hoptest.Hop{h, h.Another()}
		spellings := []string{"raffle", "Raffle", "RAFFLE"}
		statuses, responses := atOnce(64, func(i int) hoptest.Response {
			return instances[i%2].Do("POST /links", fmt.Sprintf(`{"url":"https://example.org/%d","alias":%q}`, i, spellings[i%3]))
		})
		equal(t, "statuses", statuses, map[int]int{201: 1, 409: 63})
		for i, response := range responses {
			if response.Status == 201 {
				h.Visit("/raffle").WantRedirect(302, fmt.Sprintf("https://example.org/%d", i))
			}
		}
	})
}

func importOne(h *hoptest.Hop, entry string) contract.Result {
	return hoptest.Read[contract.BatchResults](h.Do("POST /api/import", `{"links":[`+entry+`]}`).Want(200)).Results[0]
}

func TestNothingTakesAnAddressFromALink(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, h *hoptest.Hop) {
		generated := h.Create(`{"url":"https://example.org/generated"}`)
		h.Do("POST /links", aliased(generated.Code)).Want(409)
		if other := named.Fold(generated.Code); other != generated.Code {
			h.Visit("/" + other).Want(404)
			h.Create(aliased(other))
		}
		h.Visit("/"+generated.Code).WantRedirect(302, "https://example.org/generated")

		h.Create(aliased("Choir"))
		equal(t, "importing a code that an alias folds to", importOne(h, `{"url":"example.com","code":"choir"}`).Status, 409)
		for _, code := range []string{"k", "K"} {
			equal(t, "import", importOne(h, `{"url":"https://example.com/`+code+`","code":"`+code+`"}`).Status, 201)
		}
		h.Visit("/k").WantRedirect(302, "https://example.com/k")
		h.Visit("/K").WantRedirect(302, "https://example.com/K")
	})
}

func TestATombstoneKeepsItsCodeForItsTeam(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, h *hoptest.Hop) {
		ana := h.NewUser(`{"name":"ana"}`)
		ben := h.NewUser(`{"name":"ben"}`)
		for _, alias := range []string{"poster", "flyer"} {
			ana.Create(aliased(alias))
			h.Visit("/" + alias).Want(302)
			ana.Do("DELETE /links/"+alias, "").Want(204)
		}
		h.Count()
		h.Clock.Advance(5 * time.Second)
		h.Visit("/POSTER").Want(410)
		ana.Do("GET /links/poster", "").Want(404)
		ben.Do("POST /links", aliased("Poster")).WantProblem(409, "alias_taken", "alias")

		ana.Create(`{"url":"https://example.org/new","alias":"Poster"}`)
		h.Visit("/poster").WantRedirect(302, "https://example.org/new")
		equal(t, "clicks of the link made again", ana.Link("poster").Clicks, 0)

		importOne(h, `{"url":"example.org","code":"Old","team":"ana"}`)
		ana.Do("DELETE /links/Old", "").Want(204)
		ben.Do("POST /links", aliased("old")).WantProblem(409, "alias_taken", "alias")
		ana.Create(aliased("old"))
		h.Visit("/Old").Want(410)

		h.Clock.Advance(366 * 24 * time.Hour)
		h.Visit("/flyer").Want(410)
		ben.Create(aliased("flyer"))
	})
}
