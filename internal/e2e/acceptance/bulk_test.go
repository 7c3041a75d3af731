package acceptance

import (
	"cmp"
	"fmt"
	"testing"

	"hoplink/internal/base/lists"
	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
	"hoplink/internal/testkit/hoptest"
)

const moveSite = `"replace":{"old":"old.example","new":"new.example/site"}`

func bulkStep(c hoptest.Client, fields, cursor string) contract.BulkStep {
	return hoptest.Read[contract.BulkStep](c.Do("POST /api/bulk", `{`+fields+`,"cursor":`+quote(cursor)+`}`).Want(200))
}

// bulk takes every step, and counts the links by the codes of their refusals, where the changed ones have none.
func bulk(c hoptest.Client, fields string) map[string]int {
	counts := map[string]int{}
	for step := (contract.BulkStep{More: true}); step.More; {
		step = bulkStep(c, fields, step.Next)
		for _, result := range step.Links {
			counts[cmp.Or(result.Error, &problem.Problem{}).Code]++
		}
	}
	return counts
}

func TestReplacingChangesEveryDestinationAndLeavesHistory(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, h *hoptest.Hop) {
		h.Create(`{"url":"old.example/a?b=%2F#c","alias":"all","expiredUrl":"http://old.example",
			"rules":[{"device":"ios","url":"bold.example"},{"country":"DE","url":"old.example/de"}],
			"split":[{"url":"old.example/x","weight":1},{"url":"other.example","weight":2}]}`)
		h.Create(`{"url":"bold.example","alias":"bold"}`)
		h.NewUser(`{"name":"ben"}`).Create(`{"url":"old.example","alias":"his"}`)

		preview := bulkStep(h.Client, moveSite+`,"dryRun":true`, "")
		equal(t, "preview", preview.Links[0].Changes, []contract.Change{
			{Field: "url", From: "https://old.example/a?b=%2F#c", To: "https://new.example/site/a?b=%2F#c"},
			{Field: "rules[1].url", From: "https://old.example/de", To: "https://new.example/site/de"},
			{Field: "split[0].url", From: "https://old.example/x", To: "https://new.example/site/x"},
			{Field: "expiredUrl", From: "http://old.example/", To: "http://new.example/site/"},
		})
		h.Do("GET /links/all", "").WantNo("new.example")

		equal(t, "the run", bulk(h.Client, moveSite), map[string]int{"": 1})
		equal(t, "the second run", bulk(h.Client, moveSite), map[string]int{})
		h.Do("GET /links/all", "").WantNo("/old.example").WantText("//bold.example", `"https://other.example/","weight":2`)
		h.Do("GET /links/all/history", "").WantText(`"from":"https://old.example/a?b=%2F#c"`, `"field":"rules"`)
		equal(t, "another team's", h.Link("his").URL, "https://old.example/")
	})
}

func TestAnInterruptedReplacementGoesOnAndChangesNothingTwice(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	importMany(h.Client, 300, func(i int) string { return fmt.Sprintf(`"url":"a.example/%d"`, i) })
	const deeper = `"replace":{"old":"a.example","new":"a.example/v2"}`
	equal(t, "the first step", len(bulkStep(h.Client, deeper, "").Links), 250)
	equal(t, "a new run", bulk(h.Client, deeper), map[string]int{"": 50})
	h.Do("GET /links?limit=1000", "").WantNo("v2/v2").WantText("a.example/v2/0", "a.example/v2/299")
}

func TestAReplacementOverwritesNoConcurrentEdit(t *testing.T) {
	t.Parallel()
	for edit, want := range map[string]string{
		`{"url":"elsewhere.example"}`:  "https://elsewhere.example/",
		`{"url":"old.example/second"}`: "https://new.example/site/second",
		`{"tags":[]}`:                  "https://old.example/first",
	} {
		h, links := watched(t)
		h.Create(`{"url":"old.example/first","alias":"menu","tags":["t"]}`)
		links.Intercept(func(isWrite bool, call func() error) error {
			if isWrite {
				links.Intercept(nil)
				h.Edit("menu", edit)
			}
			return call()
		})
		request := moveSite + `,"select":{"tags":["t"]}`
		h.Do("POST /api/bulk", "{"+request+"}").WantProblem(503, "contended", "")
		bulk(h.Client, request)
		equal(t, edit, h.Link("menu").URL, want)
	}
}

func TestABulkEditReportsEachRefusalAndGoesOn(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	ana := h.NewUser(`{"name":"ana"}`)
	for _, alias := range []string{"blocked", "banned", "fine"} {
		ana.Create(`{"url":"old.example/` + alias + `","alias":"` + alias + `"}`)
	}
	h.Do("POST /links/blocked/block", "{}").Want(204)
	h.Do("POST /api/blocklist", `{"prefix":"new.example/site/banned"}`).Want(201)
	want := map[string]int{"": 1, "link_blocked": 1, "blocked_destination": 1}
	equal(t, "the preview", bulk(ana, moveSite+`,"dryRun":true`), want)
	equal(t, "the run", bulk(ana, moveSite), want)
	equal(t, "to Hop itself", bulk(ana, `"replace":{"old":"new.example","new":"hop.example"}`), map[string]int{"own_short_link": 1})
}

func TestTaggingDisablingAndDeletingAllThatMatch(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t, "--domains=a.example")
	importMany(h.Client, 6, func(i int) string { return fmt.Sprintf(`"url":"a.org","tags":["t%d"]`, i%2) })
	h.Create(`{"url":"a.org","domain":"a.example","alias":"far","tags":["t1"]}`)
	const odd = `"select":{"tags":["T1"]},`
	equal(t, "tagged", bulk(h.Client, odd+`"addTags":["odd"],"removeTags":["t1"],"disabled":true`), map[string]int{"": 3})
	equal(t, "listed", found(h.Client, "tag=odd&state=disabled&domain=*"), "c1 c3 c5")
	equal(t, "a dry run", bulk(h.Client, `"select":{"state":"disabled"},"delete":true,"dryRun":true`), map[string]int{"": 3})
	equal(t, "deleted", bulk(h.Client, `"select":{"state":"disabled"},"delete":true`), map[string]int{"": 3})
	equal(t, "left", found(h.Client, "domain=*"), "c0 c2 c4 far")
	h.Do("POST /links/c1/restore", "").Want(200)

	h.Do("POST /api/bulk?tag=t0", `{"delete":true}`).WantProblem(422, "unknown_field", "tag")
	h.Do("POST /api/bulk?dryRun=true", `{"delete":true}`).WantProblem(422, "unknown_field", "dryRun")
	h.Do("POST /api/bulk", `{"delete":true,"select":{"q":" "}}`).WantProblem(422, "empty_search", "q")
	h.Do("POST /api/bulk", `{}`).WantProblem(422, "invalid_change", "")
	h.Do("POST /api/bulk", `{"delete":true,"disabled":true}`).WantProblem(422, "invalid_change", "")
	h.Do("POST /api/bulk", `{"delete":true,"select":{"tags":[" "]}}`).WantProblem(422, "empty_tag", "tag")
	h.Do("POST /api/bulk", `{"delete":true,"select":{"tag":"t0"}}`).WantProblem(422, "unknown_field", "tag")
	h.Do("POST /api/bulk", `{"replace":{"old":"","new":"a.org"}}`).WantProblem(422, "invalid_prefix", "replace.old")
}

func TestABatchOfUpdatesKeepsToItsTeamAndSaysWhatChanges(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(`{"url":"a.org","alias":"mine","title":"Old"}`)
	h.NewUser(`{"name":"ben"}`).Create(`{"url":"a.org","alias":"his"}`)
	const entries = `"links":[{"code":"MINE","url":"A.org","title":"New"},{"code":"his","title":"x"},{"code":"mine","url":"no"}]`
	for _, run := range []struct{ dryRun, title string }{{"true", "Old"}, {"false", "New"}} {
		results := hoptest.Read[contract.BatchResults](h.Do("POST /api/update", `{`+entries+`,"dryRun":`+run.dryRun+`}`).Want(200)).Results
		equal(t, "statuses", lists.Convert(results, func(r contract.Result) int { return r.Status }), []int{200, 404, 422})
		equal(t, "changes", results[0].Changes, []contract.Change{{Field: "title", From: "Old", To: "New"}})
		equal(t, "title", h.Link("mine").Title, run.title)
	}
}
