package acceptance

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"hoplink/internal/analytics/click"
	"hoplink/internal/base/lists"
	"hoplink/internal/contract"
	"hoplink/internal/store/table"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/storetest"
)

func withExternalID(alias, id string) string {
	return fmt.Sprintf(`{"url":"example.org/%s","alias":%[1]q,"externalId":%q}`, alias, id)
}

// bulkCodes takes every step of a bulk edit, and returns the codes that it has changed, and those refused with their reasons.
func bulkCodes(c hoptest.Client, fields string) string {
	c.T.Helper()
	var codes []string
	for step := (contract.BulkStep{More: true}); step.More; {
		step = hoptest.Read[contract.BulkStep](c.Do("POST /api/bulk", `{`+fields+`,"cursor":"`+step.Next+`"}`).Want(200))
		for _, result := range step.Links {
			if result.Error != nil {
				result.Code += ":" + result.Error.Code
			}
			codes = append(codes, result.Code)
		}
	}
	slices.Sort(codes)
	return strings.Join(codes, " ")
}

func TestAnExternalIDIsMatchedExactlyAndWithinItsTeam(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, h *hoptest.Hop) {
		for alias, id := range map[string]string{"one": "cus_7", "two": " cus_7 ", "upper": "CUS_7", "longer": "cus_70", "odd": "+49 #1&ü"} {
			h.Create(withExternalID(alias, id))
		}
		h.NewUser(`{"name":"ana"}`).Create(withExternalID("hers", "cus_7"))
		equal(t, "links", found(h.Client, "externalId=cus_7"), "one two")
		equal(t, "one by one", found(h.Client, "externalId=cus_7&limit=1"), "one two")
		equal(t, "with a word", found(h.Client, "externalId=cus_7&q=example.org/two"), "two")
		equal(t, "with signs", found(h.Client, "externalId=%2B49+%231%26%C3%BC"), "odd")
		equal(t, "of all teams", found(h.Client, "externalId=cus_7&team=*"), "hers one two")

		h.Edit("one", `{"externalId":"cus_8"}`)
		h.Edit("two", `{"team":"ana"}`)
		equal(t, "after an edit and a move", found(h.Client, "externalId=cus_7"), "")
		equal(t, "the new id", found(h.Client, "externalId=cus_8"), "one")
		equal(t, "the new team", found(h.Client, "externalId=cus_7&team=ana"), "hers two")
	})
}

func TestABadExternalIDOrSortIsRefusedWithItsField(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(withExternalID("longest", strings.Repeat("界", 255)))
	h.Do("POST /links", withExternalID("long", strings.Repeat("a", 256))).WantProblem(422, "too_long", "externalId")
	h.Do("POST /links", withExternalID("lines", "a\nb")).WantProblem(422, "control_character", "externalId")
	h.Do("POST /links", `{"url":"a.org","externalId":7}`).Want(422).WantText(`"field":"externalId"`)
	h.Do("GET /links?externalId="+strings.Repeat("a", 256), "").WantProblem(422, "too_long", "externalId")
	h.Do("GET /links?externalId=", "").WantProblem(422, "empty_external_id", "externalId")
	for _, empty := range []string{`""`, `" "`, `null`} {
		h.Do("POST /api/bulk", `{"erase":true,"select":{"externalId":`+empty+`}}`).WantProblem(422, "empty_external_id", "externalId")
	}
	h.Do("POST /api/bulk", `{"erase":true}`).WantProblem(422, "selection_required", "select")
	h.Do("POST /api/bulk", `{"erase":true,"delete":true,"select":{"q":"a"}}`).WantProblem(422, "invalid_change", "")
	h.Do("GET /links?sort=best", "").WantProblem(422, "invalid_sort", "sort")
	h.Do("GET /links?sort=clicks&cursor=1.x.", "").WantProblem(422, "invalid_cursor", "cursor")
	equal(t, "links", found(h.Client, ""), "longest")
}

func TestReuseGivesEachRecipientALinkOfTheirOwn(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	ask := func(id string, status int) string {
		return hoptest.Read[contract.Link](h.Do("POST /links", `{"url":"a.org","reuse":true,"externalId":"`+id+`"}`).Want(status)).Code
	}
	first, plain := ask("a", 201), ask("", 201)
	ask("b", 201)
	equal(t, "the first again", ask("a", 200), first)
	h.Edit(plain, `{"externalId":"c"}`)
	ask("", 201)
}

func TestClicksAndEventsCarryBothIDsAndNobodyElseSeesThem(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t, hoptest.LoopbackWebhooks)
	receiver := h.NewReceiver(contract.WebhookEvents...)
	first := h.Create(`{"url":"example.org/","alias":"offer","externalId":"hush-1","tags":["sms"]}`)
	visit := h.Visit("/offer", click.EdgeHeader, "10").Want(302)
	equal(t, "caching at the edge", visit.Header.Get("Cache-Control"), "no-store")
	hoptest.Text(t, fmt.Sprint(visit.Header, visit.Body, h.Visit("/offer+").Want(200).Body)).WantNo("hush")
	h.Count()
	shared := h.Share(`{"tag":"sms"}`).URL
	h.Visit(shared).Want(200).WantNo("hush")
	h.Visit(shared + "/download?table=links").Want(200).WantNo("hush")

	h.Edit("offer", `{"externalId":"hush-2"}`)
	h.Do("DELETE /links/offer", "").Want(204)
	second := h.Create(aliased("offer"))
	h.Clock.Advance(time.Minute)
	h.Visit("/offer")
	h.Count()
	ids := func(c contract.Click) string { return c.LinkID + c.ExternalID }
	equal(t, "the feed", lists.Convert(h.Feed("").Clicks, ids), []string{first.ID + "hush-1", second.ID})
	h.Do("GET /api/audit", "").Want(200).WantText("externalId").WantNo("hush")

	h.Clock.Advance(time.Minute)
	h.Deliver()
	sent := fmt.Sprint(receiver.Attempts())
	hoptest.Text(t, sent).WantText(`"linkId":"`+first.ID+`","externalId":"hush-1"`, `"externalId":"hush-2"`, second.ID)
}

func TestAnErasureByExternalIDLeavesNothingOfTheCustomer(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, h *hoptest.Hop) {
		for _, alias := range []string{"live", "deleted", "purged", "reused", "vanished"} {
			h.Create(withExternalID(alias, "hush"))
			h.Visit("/" + alias).Want(302)
		}
		h.Create(withExternalID("other", "someone"))
		h.Visit("/other")
		h.Count()
		h.Do("DELETE /links/purged", "").Want(204)
		h.Do("DELETE /links/vanished", "").Want(204)
		h.Clock.Advance(40 * aDay)
		h.Sweep()
		for _, item := range everything(t, h.Backend.Links) { // The table's time to live does this.
			if strings.HasPrefix(item.Partition, "deleted#") {
				must(t, h.Backend.Links.Write(t.Context(), table.Delete(item.Key, table.AnyVersion)))
			}
		}
		h.Do("DELETE /links/deleted", "").Want(204)
		h.Do("DELETE /links/reused", "").Want(204)
		h.Create(aliased("reused"))
		h.Create(aliased("vanished"))

		const all, erase = "deleted live purged reused vanished", `"erase":true,"select":{"externalId":"hush"}`
		equal(t, "a dry run", bulkCodes(h.Client, erase+`,"dryRun":true`), all)
		equal(t, "clicks before", len(h.Feed("").Clicks), 6)
		equal(t, "erased", bulkCodes(h.Client, erase), all)
		equal(t, "erased again", bulkCodes(h.Client, erase), "")
		equal(t, "clicks at once", len(h.Feed("").Clicks), 1)
		equal(t, "links", found(h.Client, ""), "other reused vanished")

		h.Clock.Advance(10 * aDay)
		h.Sweep()
		equal(t, "clicks for good", len(h.Feed("").Clicks), 1)
		pointers := 0
		for _, item := range append(everything(t, h.Backend.Links), everything(t, h.Backend.Statistics)...) {
			hoptest.Text(t, item.Partition+item.Sort+item.Search+string(item.Data)).WantNo("hush", "erased#")
			pointers += strings.Count(item.Partition+string(item.Data), "external#")
		}
		equal(t, "pointers", pointers, 1)
	})
}

func TestAnErasureByExternalIDNamesALinkThatHasAnotherNow(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(withExternalID("passed-on", "first"))
	h.Edit("passed-on", `{"externalId":"second"}`)
	equal(t, "result", bulkCodes(h.Client, `"erase":true,"select":{"externalId":"first"}`), "passed-on:external_id_changed")
	h.Do("DELETE /links/passed-on?erase=true", "").Want(204)
	equal(t, "result afterwards", bulkCodes(h.Client, `"erase":true,"select":{"externalId":"first"}`), "")
}

func TestBulkRestoreAndEraseHaveTheRightsOfOneLink(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	owner := h.NewUser(`{"name":"ana","team":"shop","role":"owner"}`)
	editor := h.NewUser(`{"name":"ben","team":"shop"}`)
	viewer := h.NewUser(`{"name":"cy","team":"shop","role":"viewer"}`)
	for _, alias := range []string{"aaa", "bbb", "blocked", "taken"} {
		editor.Create(`{"url":"example.org/` + alias + `","alias":"` + alias + `","tags":["old"],"externalId":"c"}`)
	}
	editor.Create(aliased("untagged"))
	h.Do("POST /links/blocked/block", "{}").Want(204)
	equal(t, "deleted", bulkCodes(editor, `"delete":true`), "aaa bbb blocked taken untagged")
	editor.Create(aliased("taken"))

	const restore, erase = `"restore":true,"select":{"tags":["OLD"]}`, `"erase":true,"select":{"tags":["old"]}`
	viewer.Do("POST /api/bulk", "{"+restore+"}").Want(403)
	editor.Do("POST /api/bulk", "{"+erase+"}").Want(403)
	editor.Do("GET /api/deleted?tag=old", "").Want(200).WantText("aaa").WantNo("untagged")
	equal(t, "a dry run", bulkCodes(editor, restore+`,"dryRun":true`), "aaa bbb blocked:link_blocked taken:code_reused")
	equal(t, "one customer's", bulkCodes(editor, `"restore":true,"select":{"externalId":"c","q":"aaa"}`), "aaa")
	equal(t, "restored", bulkCodes(editor, restore), "bbb blocked:link_blocked taken:code_reused")
	equal(t, "the tag", found(editor, "tag=old"), "aaa bbb")
	equal(t, "erased", bulkCodes(owner, erase), "aaa bbb blocked:link_blocked taken")
	equal(t, "what is left", found(editor, ""), "taken")
	editor.Do("GET /api/deleted", "").Want(200).WantText("untagged").WantNo("aaa", "taken")
}

func TestErasuresOfATeamShareOnePassOverItsLog(t *testing.T) {
	t.Parallel()
	reads := func(erased int) int {
		backend := storetest.SQLite(t)
		statistics := storetest.Watch(&backend.Statistics)
		h := hoptest.On(t, backend)
		importMany(h.Client, 300, func(i int) string { return fmt.Sprintf(`"url":"a.org","tags":["%t"]`, i < erased) })
		for range 50 {
			h.Visit("/c299")
			h.Count()
		}
		bulkCodes(h.Client, `"erase":true,"select":{"tags":["true"]}`)
		h.Clock.Advance(10 * aDay)
		statistics.Take()
		h.Sweep()
		for _, item := range everything(t, backend.Links) {
			hoptest.Text(t, item.Partition).WantNo("erased#")
		}
		return statistics.Take().Calls
	}
	if few, many := reads(1), reads(260); many > few+260 { // Each link has its own statistics to look for.
		t.Errorf("one erasure took %d calls, and 260 took %d", few, many)
	}
}

func TestABulkEditOfAShortLinkNeverTakesAnother(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t, "--domains=tea.example")
	for _, alias := range []string{"sale", "summer-sale", "old-sale"} {
		h.Create(aliased(alias))
	}
	h.Create(`{"url":"a.org","alias":"sale","domain":"tea.example"}`)
	h.Do("DELETE /links/old-sale", "").Want(204)
	const sale = `:true,"select":{"q":"https://hop.example/SALE"}`
	for _, change := range []string{`"delete"`, `"restore"`, `"delete"`, `"erase"`} {
		equal(t, change, bulkCodes(h.Client, change+sale), "sale")
		equal(t, change+" again", bulkCodes(h.Client, change+sale), "")
	}
	equal(t, "on its own domain", found(h.Client, "q=tea.example/sale"), "sale")
	equal(t, "what is left", found(h.Client, "domain=*"), "sale summer-sale")
}

func TestAnErasureByExternalIDCoversEveryDomainAndEachLinkOnce(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t, "--domains=tea.example")
	h.NewUser(`{"name":"ana"}`)
	h.Create(`{"url":"a.org","alias":"tea","domain":"tea.example","externalId":"c"}`)
	for _, alias := range []string{"moved", "passed-on"} {
		h.Create(withExternalID(alias, "c"))
	}
	h.Edit("passed-on", `{"externalId":"other"}`)
	h.Do("DELETE /links/passed-on", "").Want(204)
	h.Clock.Advance(40 * aDay)
	for _, item := range everything(t, h.Backend.Links) { // The table's time to live does this.
		if strings.HasPrefix(item.Partition, "deleted#") {
			must(t, h.Backend.Links.Write(t.Context(), table.Delete(item.Key, table.AnyVersion)))
		}
	}
	h.Edit("moved", `{"team":"ana"}`)
	equal(t, "links", found(h.Client, "externalId=c&team=*&limit=1"), "moved tea")
	h.Do("DELETE /links/moved", "").Want(204)
	const selection = `:true,"dryRun":true,"select":{"externalId":"c","team":"*"}`
	equal(t, "restored", bulkCodes(h.Client, `"restore"`+selection), "moved")
	equal(t, "erased", bulkCodes(h.Client, `"erase"`+selection), "moved passed-on:external_id_changed tea")
}
