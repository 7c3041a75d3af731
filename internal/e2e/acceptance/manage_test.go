package acceptance

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"hoplink/internal/contract"
	"hoplink/internal/store/table"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/storetest"
)

// search follows the cursor to the end.
func search(c hoptest.Client, query string) (codes []string, requests int) {
	for page := (contract.LinkPage{}); requests == 0 || page.Next != ""; requests++ {
		page = list(c, query+"&cursor="+page.Next)
		for _, found := range page.Links {
			codes = append(codes, found.Code)
		}
	}
	return codes, requests
}

func TestListingAndSearch(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, h *hoptest.Hop) {
		h.Do("POST /api/batch", batchOf(
			`{"alias":"one","url":"example.org/caf%C3%A9","tags":["Food"]}`,
			`{"alias":"two","url":"example.org/`+strings.Repeat("x", 3000)+`/needle","title":"Große Straße"}`,
			`{"alias":"three","url":"example.com","title":"Food bank","tags":["aid"]}`,
			`{"alias":"gone","url":"example.org"}`, `{"alias":"four","url":"example.org"}`)).Want(200)
		h.Do("DELETE /links/gone", "").Want(204)
		for query, want := range map[string]string{
			"limit=1":                      "four three two one",
			"limit=4":                      "four three two one",
			"q=food&limit=1":               "three one",
			"tag=FOOD":                     "one",
			"tag=foo":                      "",
			"q=THREE":                      "three",
			"q=needle":                     "two",
			"q=" + url.QueryEscape("CAFÉ"): "one",
			"q=strasse+grosse":             "two",
			"q=bank&tag=food":              "",
			"q=%25":                        "one",
		} {
			codes, _ := search(h.Client, query)
			equal(t, query, strings.Join(codes, " "), want)
		}
		equal(t, "cursor on an exactly full last page", list(h.Client, "limit=4").Next, "")
		h.Do("GET /links?cursor=abc", "").WantProblem(422, "invalid_cursor", "cursor")
		h.Do("GET /links?limit=0", "").WantProblem(422, "invalid_limit", "limit")
	})
}

func TestASearchFindsTheOldestOf40000Within10Requests(t *testing.T) {
	t.Parallel()
	storetest.SkipIfShort(t)
	h := hoptest.New(t)
	h.Create(`{"url":"example.org","alias":"oldest","title":"The needle"}`)
	for range 400 {
		h.Clock.Advance(time.Second)
		h.Do("POST /api/batch", repeat(100, plain)).Want(200)
	}
	if codes, requests := search(h.Client, "q=needle"); fmt.Sprint(codes) != "[oldest]" || requests > 10 {
		t.Errorf("found %v in %d requests", codes, requests)
	}
}

func TestAPatchMergesAndIsRecorded(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, h *hoptest.Hop) {
		h.Create(`{"url":"` + menu + `","alias":"doc","title":"Old","tags":["a"],"utm":{"source":"s","term":"t"}}`)
		h.Clock.Advance(time.Minute)
		got := h.Edit("doc", `{"title":null,"utm":{"term":null,"medium":"m"},"password":"hush"}`)
		equal(t, "link", fmt.Sprint(got.Title, got.Tags, got.UTM, got.HasPassword), "[a] {s m   } true")
		h.Edit("doc", `{"tags":["a"]}`)
		h.Do("PATCH /links/doc", `{"url":null}`).WantProblem(422, "missing_url", "url")
		h.Do("PATCH /links/doc", `{"alias":"other"}`).WantProblem(422, "unknown_field", "alias")
		h.Do("PATCH /links/doc", `{"title":"x","expiresAt":"2030-01-01T00:00:00Z"}`).WantProblem(422, "expiry_in_past", "expiresAt")
		history := hoptest.Read[contract.History](h.Do("GET /links/doc/history", "").Want(200).WantNo("hush", "argon"))
		equal(t, "history", history.Events, []contract.Event{{
			At: h.Clock.Now(), By: "admin", Action: "edited", Changes: []contract.Change{
				{Field: "title", From: "Old"}, {Field: "password", To: "(set)"},
				{Field: "utm", From: `{"source":"s","term":"t"}`, To: `{"source":"s","medium":"m"}`}},
		}, {At: got.CreatedAt, By: "admin", Action: "created"}})
	})
}

func TestAnEditThatReadsTheSameIsStillAnEdit(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	importOne(h, `{"url":"example.org","alias":"doc","tags":["a, b"],"team":"old"}`)
	equal(t, "tags", h.Edit("doc", `{"tags":["a","b"]}`).Tags, []string{"a", "b"})
	h.Do("DELETE /api/teams/old?confirm=old", "").Want(204)
	namesake := h.NewUser(`{"name":"old"}`)
	h.Edit("doc", `{"team":"old"}`)
	namesake.Link("doc")
}

func TestIfMatchCatchesALostUpdate(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, h *hoptest.Hop) {
		etag := h.Do("POST /links", aliased("doc")).Header.Get("ETag")
		equal(t, "ETag", h.Do("GET /links/doc", "").Header.Get("ETag"), etag)
		statuses, _ := atOnce(8, func(i int) hoptest.Response {
			return h.Do("PATCH /links/doc", fmt.Sprintf(`{"title":"%d"}`, i), "If-Match", etag)
		})
		equal(t, "statuses", statuses, map[int]int{200: 1, 412: 7})
		h.Do("DELETE /links/doc", "", "If-Match", etag).WantProblem(412, "link_changed", "If-Match")

		patches := []string{`{"title":"T"}`, `{"tags":["t"]}`, `{"disabled":true}`}
		atOnce(3, func(i int) hoptest.Response { return h.Do("PATCH /links/doc", patches[i]) })
		got := h.Link("doc")
		equal(t, "edits without If-Match", fmt.Sprint(got.Title, got.Tags, got.Disabled), "T[t] true")
	})
}

func TestSearchFindsWhatAPersonSeesOrPastes(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Do("POST /api/batch", batchOf(
		`{"alias":"city","url":"münchen.example/straße"}`, `{"alias":"пример","url":"пример.рф"}`,
		`{"alias":"ruled","url":"example.org","rules":[{"device":"ios","url":"old.example/ios"}]}`,
		`{"alias":"halved","url":"example.org","split":[{"url":"a.org","weight":1},{"url":"old.example/b","weight":1}]}`,
		`{"alias":"tagged","url":"example.org","utm":{"source":"old.example"}}`)).Want(200).WantNo("error")
	check := func() {
		for query, want := range map[string]string{
			"münchen": "city", "xn--mnchen-3ya": "city", "https://München.example/stra%C3%9Fe": "city", "xn--mnchen-3ya.example/straße": "city",
			"пример.рф": "пример", h.Link("пример").ShortURL: "пример", "hop.example/city?from=mail": "city", "old.example": "tagged halved ruled",
		} {
			codes, _ := search(h.Client, "q="+url.QueryEscape(query))
			equal(t, query, strings.Join(codes, " "), want)
		}
	}
	check()
	for _, item := range everything(t, h.Backend.Links) {
		if lines := strings.SplitN(item.Search, "\n", 5); len(lines) > 3 { // The first release indexed the link's own address alone.
			item.Search = strings.TrimSuffix(strings.Join(lines[:4], "\n"), "\x03")
			must(t, h.Backend.Links.Write(t.Context(), table.Put(item, table.AnyVersion)))
		}
	}
	check()
}

func TestAPastedShortLinkFindsItsLinkAlone(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(aliased("menu"))
	h.Create(`{"url":"example.org/menu/today"}`)
	found := list(h.Client, "q="+hoptest.BaseURL+"/menu").Links
	if len(found) != 1 || found[0].Code != "menu" {
		t.Errorf("found %v", found)
	}
}
