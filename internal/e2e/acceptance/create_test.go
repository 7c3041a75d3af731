package acceptance

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"hoplink/internal/contract"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/storetest"
)

const plain = `{"url":"` + menu + `"}`

func batchOf(entries ...string) string { return `{"links":[` + strings.Join(entries, ",") + `]}` }

func repeat(n int, entry string) string {
	return batchOf(strings.Split(strings.TrimSuffix(strings.Repeat(entry+"\n", n), "\n"), "\n")...)
}

func list(c hoptest.Client, query string) contract.LinkPage {
	c.T.Helper()
	return hoptest.Read[contract.LinkPage](c.Do("GET /links?"+query, "").Want(200))
}

func TestANewLinkHasTheDefaults(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	body := "\ufeff" + `{"url":"example.org/menu","title":" Menu ","tags":["a","A","b"]}`
	response := h.Do("POST /links", body, "Host", "gateway.example").Want(201)
	got := hoptest.Read[contract.Link](response)
	equal(t, "link", got, contract.Link{
		ID:         got.ID,
		Renews:     true,
		LinkDomain: contract.LinkDomain{Domain: "hop.example"},
		Code:       got.Code, ShortURL: hoptest.BaseURL + "/" + got.Code, URL: menu, Title: "Menu", Tags: []string{"a", "b"}, State: "active",
		CreatedAt: h.Clock.Now(), ExpiresAt: new(h.Clock.Now().AddDate(5, 0, 0)), Team: "admin", CreatedBy: "admin", RedirectStatus: 302,
	})
	equal(t, "read back", h.Link(got.Code), got)
	equal(t, "Location", response.Header.Get("Location"), "/links/"+got.Code)
	h.Do("POST /links", `{"url":"example.org","expiresAt":null}`).Want(201).WantText(`"expiresAt":null`)
}

func TestRefusalsNameTheFieldAndStoreNothing(t *testing.T) {
	t.Parallel()
	h, links := watched(t)
	h.Do("GET /api/me", "").Want(200) // This records the key's use for the day.
	links.Take()
	links.Take()
	for fields, want := range map[string]struct{ code, field string }{
		`"colour":"red"`:           {"unknown_field", "colour"},
		`"code":"abc"`:             {"unknown_field", "code"},
		`"utm":{"sauce":"x"}`:      {"unknown_field", "sauce"},
		`"title":5`:                {"wrong_type", "title"},
		`"tags":"a,b"`:             {"wrong_type", "tags"},
		`"maxClicks":1.5`:          {"wrong_type", "maxClicks"},
		`"split":[{"weight":"1"}]`: {"wrong_type", "split.weight"},
		`"title":"a\u001b[0m"`:     {"control_character", "title"},
		`"title":"` + strings.Repeat("é", 513) + `"`:    {"too_long", "title"},
		`"tags":["` + strings.Repeat("é", 33) + `"]`:    {"too_long", "tags"},
		`"tags":[` + strings.Repeat(`"a",`, 10) + `""]`: {"too_many_tags", "tags"},
		`"expiresAt":"2030-01-01T00:00:00Z"`:            {"expiry_in_past", "expiresAt"},
		`"expiresAt":"2032-01-01T00:00:00"`:             {"invalid_time", "expiresAt"},
		`"expiresAt":"0001-01-01T00:00:00Z"`:            {"invalid_time", "expiresAt"},
		`"expiresAt":"9999-12-31T23:59:59-05:00"`:       {"invalid_time", "expiresAt"},
		`"expiresAt":""`:                             {"invalid_time", "expiresAt"},
		`"activeFrom":"2040-01-01T00:00:00Z"`:        {"never_active", "activeFrom"},
		`"redirectStatus":303`:                       {"invalid_status", "redirectStatus"},
		`"maxClicks":0`:                              {"invalid_limit", "maxClicks"},
		`"password":""`:                              {"invalid_password", "password"},
		`"viewers":["nobody"]`:                       {"unknown_user", "viewers"},
		`"reuse":true,"alias":"abc"`:                 {"reuse_not_possible", "reuse"},
		`"reuse":true,"password":"p"`:                {"reuse_not_possible", "reuse"},
		`"rules":[{"url":"example.org"}]`:            {"invalid_rule", "rules[0]"},
		`"rules":[{"device":"ios","url":"data:,"}]`:  {"scheme_not_allowed", "rules[0].url"},
		`"split":[{"url":"example.org","weight":1}]`: {"invalid_split", "split"},
	} {
		h.Do("POST /links", `{"url":"example.org",`+fields+`}`, "Idempotency-Key", "k").WantProblem(422, want.code, want.field)
	}
	h.Do("POST /links", `{"url":"example.org","expiresAt":"tomorrow"}`).WantText("2031-05-10T18:00:00+05:30")
	for _, body := range []string{`{"url":`, `url=example.org`, plain + plain, "{\"url\":\"example.org/\xe9\"}"} {
		h.Do("POST /links", body).WantProblem(400, "malformed_json", "")
	}
	h.Do("POST /links", `[]`).WantProblem(422, "wrong_type", "")
	h.Do("POST /links", `{}`).WantProblem(422, "missing_url", "url")
	h.Do("POST /api/shorten", `{"long_url":"menu"}`).WantProblem(422, "invalid_url", "long_url")
	h.Do("POST /links", plain+strings.Repeat(" ", 64<<10)).WantProblem(413, "body_too_large", "")
	h.Do("POST /api/batch", batchOf(plain)+strings.Repeat(" ", 1<<20)).WantProblem(413, "body_too_large", "")
	h.Do("POST /api/batch", repeat(101, plain)).WantProblem(422, "invalid_batch", "links")
	h.Do("PUT /links", plain).WantProblem(405, "method_not_allowed", "")
	h.As("").Do("POST /links", plain).WantProblem(401, "key_required", "Authorization")
	h.As("wrong").Do("POST /links", plain).WantProblem(401, "invalid_key", "Authorization")
	equal(t, "writes", links.Take().Writes, 0)
}

func TestABatchAnswersEachLinkInOrder(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, h *hoptest.Hop) {
		reused := `{"url":"example.org/r","reuse":true}`
		body := batchOf(plain, `{"url":"menu"}`, aliased("twice"), `{"url":7}`, aliased("TWICE"), reused, reused, `{"url":"a.org","x":1}`)
		var statuses []int
		for _, result := range hoptest.Read[contract.BatchResults](h.Do("POST /api/batch", body).Want(200)).Results {
			statuses = append(statuses, result.Status)
			if (result.Link == nil) == (result.Error == nil) {
				t.Errorf("result %+v has both or neither", result)
			}
		}
		equal(t, "statuses", statuses, []int{201, 422, 201, 422, 409, 201, 200, 422})
		equal(t, "links", len(list(h.Client, "").Links), 3)
	})
}

func TestReuseGoesByTheLiveLink(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, h *hoptest.Hop) {
		const reuse = `{"url":"` + menu + `","reuse":true}`
		h.Create(plain)
		statuses, responses := atOnce(8, func(int) hoptest.Response { return h.Do("POST /links", reuse) })
		equal(t, "statuses", statuses, map[int]int{201: 1, 200: 7})
		code := hoptest.Read[contract.Link](responses[0]).Code
		h.Do("POST /api/shorten", `{"long_url":"example.org/menu"}`).Want(200).
			WantText(`{"short_url":"` + hoptest.BaseURL + "/" + code + `","short_code":"` + code + `","domain":"hop.example"}`)
		h.NewUser(`{"name":"ana"}`).Create(reuse)
		for _, patch := range []string{`{"url":"example.com"}`, `{"disabled":true}`, `{"password":"p"}`, `{"utm":{"source":"s"}}`} {
			h.Edit(code, patch)
			code = h.Create(reuse).Code
		}
		h.Do("DELETE /links/"+code, "").Want(204)
		shortened := hoptest.Read[contract.Shortened](h.Do("POST /api/shorten", `{"long_url":"`+menu+`"}`).Want(201))
		if expiry := h.Link(shortened.ShortCode).ExpiresAt; expiry != nil {
			t.Errorf("a shortened link expires at %v", expiry)
		}
	})
}

func TestReuseGivesNoLinkThatDoesLessThanWasAsked(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	variants := []string{
		`"expiresAt":"2031-01-02T00:00:00Z"`,
		`"title":"Lasting"`,
		`"expiresAt":null`,
		`"redirectStatus":301`,
		`"activeFrom":"2031-02-01T00:00:00Z"`,
	}
	for _, fields := range variants {
		body := `{"url":"` + menu + `","reuse":true,` + fields + `}`
		h.Create(body)
		h.Do("POST /links", body).Want(200)
	}
}

func TestAKeyThatOnlyCreatesLearnsNothingByRepeatingItself(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	creator := h.As(h.NewKey("admin", "create").Key)
	creator.Do("POST /links", aliased("doc"), "Idempotency-Key", "k").Want(201)
	h.Edit("doc", `{"url":"example.org/hush","password":"p"}`)
	creator.Do("POST /links", aliased("doc"), "Idempotency-Key", "k").Want(201).WantText(`"code":"doc"`).WantNo("hush")
	h.Create(`{"url":"a.org","reuse":true,"title":"hush"}`)
	creator.Do("POST /links", `{"url":"a.org","reuse":true}`).Want(200).WantNo("hush")
}

func TestACreateWhoseReplyIsLostEndsAsOneLink(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, b storetest.Backend) {
		links := storetest.Watch(&b.Links)
		h := hoptest.On(t, b)
		h.Create(plain) // Leases the ids.
		var lost atomic.Int64
		links.Intercept(func(isWrite bool, call func() error) error {
			err := call()
			if err != nil || !isWrite {
				return err
			}
			lost.Add(1)
			return errOutage
		})
		for _, body := range []string{plain, aliased("lost"), `{"url":"` + menu + `","reuse":true}`} {
			h.Visit("/"+h.Create(body).Code).WantRedirect(302, menu)
		}
		equal(t, "lost replies", lost.Load(), 3)
		equal(t, "links", len(list(h.Client, "").Links), 4)
	})
}

func TestARequestSentTwiceAtOnceWithOneKeyIsDoneOnce(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, h *hoptest.Hop) {
		instances := []*hoptest.Hop{h, h.Another()}
		for i, c := range []struct {
			route, body string
			status      int
		}{
			{"POST /links", plain, 201}, {"POST /links", aliased("once"), 201}, {"POST /links", `{"url":"a.org","reuse":true}`, 201},
			{"POST /api/batch", batchOf(plain, plain, aliased("batched"), `{"url":"menu"}`), 200},
		} {
			key := fmt.Sprint("key", i)
			_, responses := atOnce(4, func(i int) hoptest.Response { return instances[i%2].Do(c.route, c.body, "Idempotency-Key", key) })
			for _, response := range responses {
				equal(t, c.body, response.Want(c.status).Body, responses[0].Body)
			}
			h.Do("POST /links", `{"url":"example.net"}`, "Idempotency-Key", key).WantProblem(422, "idempotency_key_reused", "Idempotency-Key")
			h.Do("POST /api/batch", batchOf(plain), "Idempotency-Key", key).WantProblem(422, "idempotency_key_reused", "Idempotency-Key")
		}
		equal(t, "links", len(list(h.Client, "").Links), 6)

		h.NewUser(`{"name":"ana"}`).Do("POST /links", `{"url":"example.net"}`, "Idempotency-Key", "key0").Want(201)
		brief := `{"url":"example.net","expiresAt":"2031-01-01T01:00:00Z"}`
		h.Do("POST /links", brief, "Idempotency-Key", "brief").Want(201)
		h.Clock.Advance(23 * time.Hour)
		h.Do("POST /links", brief, "Idempotency-Key", "brief").Want(201).WantText(`"state":"expired"`)
		h.Clock.Advance(time.Hour)
		h.Do("POST /links", `{"url":"example.net"}`, "Idempotency-Key", "key0").Want(201)
	})
}

func TestAnIdempotencyKeyCoversTheWholeOfAFaultyEntry(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	for _, fault := range []string{`"colour":1`, `"alias":5`} {
		batch := batchOf(plain, `{`+fault+`,"url":"example.org/1"}`)
		first := h.Do("POST /api/batch", batch, "Idempotency-Key", fault).Want(200).Body
		equal(t, "the repeat", h.Do("POST /api/batch", batch, "Idempotency-Key", fault).Body, first)
		h.Do("POST /api/batch", strings.Replace(batch, "/1", "/2", 1), "Idempotency-Key", fault).
			WantProblem(422, "idempotency_key_reused", "Idempotency-Key")
	}
}
