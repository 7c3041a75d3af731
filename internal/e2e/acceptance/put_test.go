package acceptance

import (
	"reflect"
	"testing"
	"time"

	"hoplink/internal/base/plainjson"
	"hoplink/internal/contract"
	"hoplink/internal/testkit/hoptest"
)

func wantPut(c hoptest.Client, path, body string, status int, outcome string) hoptest.Response {
	c.T.Helper()
	response := c.Do("PUT /links/"+path, body).Want(status)
	if got := response.Header.Get(contract.OutcomeHeader); got != outcome {
		c.T.Errorf("PUT %s %s: %s, want %s", path, body, got, outcome)
	}
	return response
}

func TestPutCreatesThenMatchesAndChangesNothingWhenSentAgain(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, h *hoptest.Hop) {
		const whole = `{"url":"a.org","title":"T","tags":["a"],"password":"pw","viewers":["admin"],"maxClicks":5,"redirectStatus":307,
			"forwardQuery":true,"forwardPath":true,"disabled":true,"expiredUrl":"b.org","utm":{"source":"s","medium":"m"},"card":{"title":"C"},
			"rules":[{"device":"ios","url":"c.org/{path}"}],"split":[{"url":"d.org","weight":1},{"url":"e.org","weight":1}],
			"activeFrom":"2032-01-01T00:00:00Z","expiresAt":"2032-06-01T00:00:00.5+02:00"}`
		etag := wantPut(h.Client, "eng~menu", whole, 201, "created").Header.Get("ETag")
		h.Clock.Advance(time.Hour)
		for _, body := range []string{whole, h.Do("GET /links/eng~menu", "").Body} {
			equal(t, "version", wantPut(h.Client, "ENG~menu", body, 200, "unchanged").Header.Get("ETag"), etag)
		}
		h.Do("GET /links/eng~menu/history", "").WantNo("edited")

		const bare = `{"url":"z.org","utm":{"source":"s"},"disabled":false,"activeFrom":null}`
		matched := hoptest.Read[contract.Link](wantPut(h.Client, "eng~menu", bare, 200, "changed"))
		fresh := hoptest.Read[contract.Link](wantPut(h.Client, "fresh", bare, 201, "created"))
		fresh.Code, fresh.Alias, fresh.ShortURL, fresh.CreatedAt = matched.Code, matched.Alias, matched.ShortURL, matched.CreatedAt
		fresh.ID = matched.ID
		fresh.ExpiresAt = new(fresh.ExpiresAt.Add(-time.Hour))
		fresh.HasPassword, fresh.MaxClicks, fresh.Viewers = true, 5, []string{"admin"} // Protection stays until null removes it.
		equal(t, "a link that was made to match, and a new one", matched, fresh)
		wantPut(h.Client, "eng~menu", bare, 200, "unchanged")
		wantPut(h.Client, "eng~menu", `{"url":"z.org","password":null}`, 200, "changed").WantNo("hasPassword")
	})
}

func TestPutTakesEveryFieldThatGetCanGive(t *testing.T) {
	t.Parallel()
	var l contract.Link
	for _, field := range reflect.ValueOf(&l).Elem().Fields() {
		switch value := field.Addr().Interface().(type) {
		case *string:
			*value = "x"
		case *bool:
			*value = true
		case *[]string:
			*value = []string{"x"}
		case **time.Time:
			*value = new(time.Now())
		}
	}
	_, err := contract.Decode[contract.WantedLink](plainjson.Bytes(l))
	must(t, err)
}

func TestPutNeverShortensALifeThatItDoesNotName(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	for alias, expiry := range map[string]string{"ever": "null", "long": `"2099-01-01T00:00:00Z"`} {
		h.Create(`{"url":"a.org","alias":"` + alias + `","expiresAt":` + expiry + `}`)
		wantPut(h.Client, alias, `{"url":"a.org"}`, 200, "unchanged")
	}
}

func TestPutSentManyTimesAtOnceCreatesOneLink(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	statuses, _ := atOnce(8, func(int) hoptest.Response { return h.Do("PUT /links/menu", `{"url":"a.org"}`) })
	equal(t, "statuses", statuses, map[int]int{201: 1, 200: 7})
}

func TestPutRefusesWhatWouldNotBeTheLinkAskedFor(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t, "--domains=a.example")
	ana := h.NewUser(`{"name":"ana"}`)
	h.Create(`{"url":"a.org","alias":"his"}`)
	ana.Create(`{"url":"a.org","alias":"hers"}`)
	ana.Do("PUT /links/his", plain).WantProblem(409, "alias_taken", "alias")
	h.Do("PUT /links/hers?team=admin", plain).WantProblem(409, "alias_taken", "team")
	ana.Do("PUT /links/new", `{"url":"a.org","alias":"other"}`).WantProblem(422, "name_mismatch", "alias")
	ana.Do("PUT /links/new?domain=a.example", `{"url":"a.org","domain":"hop.example"}`).WantProblem(422, "name_mismatch", "domain")
	ana.Do("PUT /links/new?domain=b.example", plain).WantProblem(422, "unknown_domain", "domain")
	ana.Do("PUT /links/api", plain).WantProblem(422, "reserved_alias", "alias")
	for _, alias := range []string{"new", "hers"} {
		ana.Do("PUT /links/"+alias, `{"title":"x"}`).WantProblem(422, "missing_url", "url")
		ana.Do("PUT /links/"+alias, `{"url":"a.org","hasPassword":true}`).WantProblem(422, "password_missing", "hasPassword")
		ana.Do("PUT /links/"+alias, plain, "If-Match", `"old"`).WantProblem(412, "link_changed", "If-Match")
	}
	wantPut(ana, "his", `{"url":"a.org","domain":"a.example"}`, 201, "created").WantText("//a.example/his")

	h.Do("POST /links/hers/block", "{}").Want(204)
	wantPut(ana, "hers", ana.Do("GET /links/hers", "").Body, 200, "unchanged").WantText(`"state":"blocked"`)
	ana.Do("PUT /links/copy", `{"url":"b.org","blocked":"Phishing"}`).WantProblem(422, "link_blocked", "blocked")
	ana.Do("PUT /links/hers", `{"url":"b.org"}`).WantProblem(403, "link_blocked", "")
}

func TestPutRevivesAnExpiredLinkOnlyWithANewExpiry(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	tomorrow := quote(h.Clock.Now().Add(24 * time.Hour).Format(time.RFC3339))
	h.Create(`{"url":"a.org","alias":"fair","expiredUrl":"b.org","expiresAt":` + tomorrow + `}`)
	h.Clock.Advance(100 * 24 * time.Hour)
	wantPut(h.Client, "fair", `{"url":"a.org","expiredUrl":"b.org"}`, 200, "unchanged").WantText(`"state":"expired"`)
	h.Sweep()
	wantPut(h.Client, "fair", h.Do("GET /links/fair", "").WantText(`"swept":true`).Body, 200, "unchanged")
	h.Do("PUT /links/fair", `{"url":"c.org"}`).WantProblem(409, "link_swept", "")
	wantPut(h.Client, "fair", `{"url":"c.org","expiresAt":null}`, 201, "created").WantText(`"state":"active"`)
}

func TestADocumentThatIsSilentLeavesALinkStopped(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(`{"url":"example.org","alias":"off","disabled":true,"activeFrom":"2032-01-01T00:00:00Z"}`)
	h.Do("PUT /links/off", plain).Want(200).WantText(`"disabled":true`, "2032-01-01")
	h.Do("PUT /links/off", `{"url":"example.org","disabled":false,"activeFrom":null}`).Want(200).WantText(`"state":"active"`)
}
