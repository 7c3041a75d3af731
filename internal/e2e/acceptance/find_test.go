package acceptance

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"hoplink/internal/base/lists"
	"hoplink/internal/contract"
	"hoplink/internal/testkit/hoptest"
)

// found returns the codes of every page of a list.
func found(c hoptest.Client, query string) string {
	var codes []string
	for cursor := ""; ; {
		page := hoptest.Read[contract.LinkPage](c.Do("GET /links?"+query+"&cursor="+cursor, "").Want(200))
		codes = append(codes, lists.Convert(page.Links, func(l contract.Link) string { return l.Code })...)
		if cursor = page.Next; cursor == "" {
			return strings.Join(slices.Sorted(slices.Values(codes)), " ")
		}
	}
}

// importMany stores links with the codes c0 and on.
func importMany(c hoptest.Client, count int, fields func(i int) string) {
	for start := 0; start < count; start += contract.MaxBatchLinks {
		var links []string
		for i := start; i < min(start+contract.MaxBatchLinks, count); i++ {
			links = append(links, fmt.Sprintf(`{"code":"c%d",%s}`, i, fields(i)))
		}
		c.Do("POST /api/import", batchOf(links...)).Want(200).WantNo(`"error"`)
	}
}

func TestFindingByMakerStateAndSeveralTags(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, h *hoptest.Hop) {
		ana := h.NewUser(`{"name":"Ana","team":"admin"}`)
		tomorrow := quote(h.Clock.Now().Add(24 * time.Hour).Format(time.RFC3339))
		ana.Create(`{"url":"a.org","alias":"both","tags":["Spring","print"]}`)
		h.Create(`{"url":"a.org","alias":"off","tags":["spring"],"disabled":true}`)
		h.Create(`{"url":"a.org","alias":"later","tags":["print"],"activeFrom":` + tomorrow + `}`)
		h.Create(`{"url":"bad.example","alias":"banned"}`)
		h.Do("POST /api/import", batchOf(`{"url":"a.org","code":"spent","maxClicks":1,"clicks":1}`,
			`{"url":"a.org","code":"over","expiresAt":"2020-01-01T00:00:00Z"}`)).Want(200)
		h.Do("POST /api/blocklist", `{"domain":"bad.example"}`).Want(201)
		for query, want := range map[string]string{
			"tag=spring":                  "both off",
			"tag=SPRING&tag=print":        "both",
			"tag=&createdBy=ana":          "both",
			"createdBy=admin&tag=print":   "later",
			"createdBy=nobody":            "",
			"state=active":                "both",
			"state=disabled&limit=1":      "off",
			"state=scheduled":             "later",
			"state=blocked":               "banned",
			"state=used-up":               "spent",
			"state=expired":               "over",
			"q=hop.example/off&tag=print": "",
		} {
			equal(t, query, found(h.Client, query), want)
		}
		h.Do("GET /links?state=live", "").WantProblem(422, "invalid_state", "state")
		h.Do("GET /links?"+strings.Repeat("&tag=", 20), "").Want(200)
	})
}

func TestAFilterThatReadsLinksLosesNoneBetweenItsPages(t *testing.T) {
	t.Parallel()
	h, links := watched(t)
	importMany(h.Client, 1100, func(i int) string { return fmt.Sprintf(`"url":"a.org","disabled":%t`, i%500 == 0) })
	links.Take()
	h.Do("GET /links?state=scheduled", "").Want(200).WantText(`"links":[]`, `"searched":1100`).WantNo(`"next"`)
	if calls := links.Take().Calls; calls > 20 {
		t.Errorf("one page took %d calls", calls)
	}
	equal(t, "disabled", found(h.Client, "state=disabled"), "c0 c1000 c500")
}

func TestTagsAreCountedAndSpelledAsAtFirst(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, h *hoptest.Hop) {
		// These tags are too long for the index.
		long := lists.Convert(strings.Split("abcdefghi", ""), func(s string) string { return quote(s + strings.Repeat("春", 31)) })
		for _, fields := range []string{
			`"url":"a.org","tags":["Spring","print"],"utm":{"source":"Poster"}`,
			`"url":"a.org?utm_medium=E%20Mail","tags":["spring"],"utm":{"source":"poster"}`,
			`"url":"a.org","tags":[` + strings.Join(long, ",") + `,"SPRING"]`,
			`"url":"a.org","alias":"gone","tags":["gone"]`,
		} {
			h.Clock.Advance(time.Second)
			h.Create("{" + fields + "}")
		}
		h.Do("DELETE /links/gone", "").Want(204)
		h.NewUser(`{"name":"ben"}`).Create(`{"url":"a.org","tags":["his"]}`)
		words := hoptest.Read[contract.Vocabulary](h.Do("GET /api/tags", "").Want(200))
		equal(t, "tags", fmt.Sprint(len(words.Tags), words.Tags[0], words.Note), "11 {Spring 3 false}")
		equal(t, "utm", words.UTM, contract.UTMValues{Source: []string{"Poster"}, Medium: []string{"E Mail"}})
		equal(t, "creators", words.Creators, []string{"admin"})
	})
}

func TestEveryTagIsListedAndItsCountIsStoredOnceItRests(t *testing.T) {
	t.Parallel()
	h, links := watched(t)
	importMany(h.Client, 600, func(i int) string { return fmt.Sprintf(`"url":"a.org","tags":["all","a%d","b%[1]d"]`, i) })
	busy := hoptest.Read[contract.Vocabulary](h.Do("GET /api/tags", "").Want(200))
	equal(t, "tags", fmt.Sprint(len(busy.Tags), busy.Tags[0], busy.Note), "1201 {all 600 false}")
	h.Clock.Advance(6 * time.Minute)
	h.Sweep()
	links.Take()
	equal(t, "tags at rest", hoptest.Read[contract.Vocabulary](h.Do("GET /api/tags", "").Want(200)), busy)
	if calls := links.Take().Calls; calls > 15 {
		t.Errorf("it took %d calls", calls)
	}
}

func TestAddingAndRemovingTagsLosesNoConcurrentOne(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(`{"url":"a.org","alias":"menu","tags":["Old","keep"]}`)
	statuses, _ := atOnce(5, func(i int) hoptest.Response {
		return h.Do("PATCH /links/menu", fmt.Sprintf(`{"addTags":["t%d","KEEP"],"removeTags":["old"]}`, i))
	})
	equal(t, "statuses", statuses, map[int]int{200: 5})
	equal(t, "tags", slices.Sorted(slices.Values(h.Link("menu").Tags)), []string{"keep", "t0", "t1", "t2", "t3", "t4"})
	h.Do("PATCH /links/menu", `{"addTags":["a","b","c","d","e"]}`).WantProblem(422, "too_many_tags", "tags")
}
