package acceptance

import (
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"
	"testing"
	"time"

	"hoplink/internal/account/audit"
	"hoplink/internal/contract"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/storetest"
)

// auditOf follows the cursors, and spells each event on a line.
func auditOf(c hoptest.Client, query string) (lines []string) {
	for page := (contract.AuditPage{}); ; {
		page = hoptest.Read[contract.AuditPage](c.Do("GET /api/audit?"+query+"&cursor="+page.Next, "").Want(200))
		for _, event := range page.Events {
			lines = append(lines, event.By+" "+event.Action+" "+event.Subject)
		}
		if page.Next == "" {
			return lines
		}
	}
}

func TestEveryKindOfChangeIsAuditedAndNoSecretWithIt(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, backend storetest.Backend) {
		h := hoptest.On(t, backend, hoptest.LoopbackWebhooks)
		olu := h.NewUser(`{"name":"olu","team":"news","role":"owner"}`)
		olu.Create(aliased("one"))
		h.Submit("/open/one/report", url.Values{"reason": {"Spam"}}).Want(200)
		report := hoptest.Read[contract.Reports](h.Do("GET /api/reports", "")).Reports[0]
		hook, share, key := olu.NewReceiver(), olu.Share(`{"code":"one"}`), newTeamKey(olu, "news", "{}")
		invitation := invite(h.Client, "olu")
		cookie := signIn(h, olu.Key)
		ban := hoptest.Read[contract.Ban](h.Do("POST /api/blocklist", `{"prefix":"bad.example/hush"}`).Want(201))
		h.Submit("/app/login", url.Values{"key": {"hush"}})
		olu.Create(tracked("sold"))
		olu.Convert(`"event":"a","eventId":"1","customerId":"hush","hopId":"` + h.Token("/sold") + `"`).Want(201)
		for _, call := range [][2]string{
			{"DELETE /api/customers/hush?team=news"},
			{"PATCH /links/one", `{"url":"example.org/hush","title":"hush","password":"hush"}`},
			{"POST /links/one/block", `{"reason":"example.org/hush"}`}, {"DELETE /links/one/block"},
			{"DELETE /api/shares/" + share.ID + "?team=news"}, {"DELETE /links/one"}, {"POST /links/one/restore"}, {"DELETE /links/one?erase=true"},
			{"PATCH /api/webhooks/" + hook.ID + "?team=news", `{"paused":true}`}, {"DELETE /api/webhooks/" + hook.ID + "?team=news"},
			{"DELETE /api/teams/news/keys/" + key.ID}, {"PUT /api/teams/news/members/olu", `{"role":"viewer"}`},
			{"PATCH /api/users/olu", `{"suspended":true}`}, {"DELETE /api/users/olu"}, {"DELETE /api/users/cy?erase=true"},
			{"PATCH /api/teams/news", `{"suspended":true}`}, {"DELETE /api/teams/news?confirm=news"},
			{"PATCH /api/domains/hop.example", `{"rootUrl":"example.org/hush"}`},
			{"DELETE /api/blocklist/" + ban.ID}, {"DELETE /api/reports/" + report.ID},
		} {
			if answer := h.Do(call[0], call[1]); answer.Status >= 300 {
				t.Fatalf("%s: %s", call[0], answer.Body)
			}
		}
		_, token, _ := strings.Cut(cookie, "=")
		log := h.Do("GET /api/audit", "").WantNo("hush", "example.org", hook.URL, hook.Secret, key.Key, olu.Key, token)
		log.WantNo(path.Base(invitation), path.Base(share.URL))
		for _, action := range audit.Actions {
			log.WantText(`"action":"` + string(action) + `"`)
		}
		equal(t, "the link's events", auditOf(h.Client, "action=link"), []string{
			"admin link.erased one", "admin link.restored one", "admin link.deleted one",
			"admin link.unblocked one", "admin link.blocked one", "admin link.edited one",
		})
	})
}

func TestAnOwnerReadsOnlyTheirTeamsEvents(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, h *hoptest.Hop) {
		olu := h.NewUser(`{"name":"olu","team":"news","role":"owner"}`)
		olu.Create(aliased("one"))
		h.Create(aliased("two-1"))
		h.Edit("two-1", `{"title":"Theirs"}`)
		olu.Edit("one", `{"title":"Ours"}`)
		olu.Edit("one", `{"title":"Ours"}`)
		h.Edit("one", `{"team":"admin"}`)
		h.Edit("one", `{"title":"No longer ours"}`)
		want := []string{"admin link.edited one", "olu link.edited one", "admin member.added olu", "admin team.created news"}
		equal(t, "for the owner", auditOf(olu, ""), want)
		equal(t, "for an admin who asks for the team", auditOf(h.Client, "team=news"), want)
		equal(t, "by user", auditOf(h.Client, "user=OLU"), want[1:2])
		equal(t, "by subject", auditOf(h.Client, "subject=WO-1"), []string{"admin link.edited two-1"})
	})
}

func TestTheAuditLogPagesByDatesAndForgetsInTime(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t, "--audit-days=20")
	h.Create(aliased("one"))
	for i := range 240 {
		h.Clock.Advance(time.Hour)
		h.Edit("one", fmt.Sprintf(`{"title":"%d"}`, i))
	}
	equal(t, "edits", len(auditOf(h.Client, "action=link.edited")), 240)
	equal(t, "of the first day in Tokyo", len(auditOf(h.Client, "action=link&to=2031-01-01&tz=Asia/Tokyo")), 14)
	h.Do("GET /api/audit?from=2031-01-11&tz=Asia/Tokyo", "", "Accept", "text/csv").
		WantText("at (Asia/Tokyo),by,action,subject,team,detail,id,hostChanged,history,name,disabled\r\n"+
			"2031-01-11 09:00:00,admin,link.edited,one,admin,title,",
			",no,https://hop.example/app/links/one/history,,\r\n2031-01-11 08:00:00,")
	for _, query := range []string{"action=lnk", "from=soon", "tz=Mars", "cursor=x", "from=2031-01-02&to=2031-01-01"} {
		h.Do("GET /api/audit?"+query, "").Want(422)
	}
	h.Clock.Advance(19 * aDay)
	equal(t, "after 19 more days", len(auditOf(h.Client, "")), 24)
	equal(t, "of days that have gone", len(auditOf(h.Client, "to=2031-01-02")), 0)
}

func TestAChangeThatFailsLeavesNoEvent(t *testing.T) {
	t.Parallel()
	h, links := watched(t)
	h.Create(aliased("one"))
	links.Intercept(func(isWrite bool, call func() error) error {
		if isWrite {
			return errOutage
		}
		return call()
	})
	h.Do("DELETE /links/one", "").Want(503)
	equal(t, "events", len(auditOf(h.Client, "action=link")), 0)
}

// changesOf spells what a receiver has taken, one change to a line.
func changesOf(receiver *hoptest.Receiver) (lines []string) {
	for _, attempt := range receiver.Attempts() {
		for _, change := range attempt.Data.Links {
			if attempt.IsTaken {
				lines = append(lines, fmt.Sprint(attempt.Type, " ", change.Code, " ", change.URL, change.Changed))
			}
		}
	}
	return lines
}

func TestWebhooksGetEachChangeOnceAndInOrder(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, backend storetest.Backend) {
		h := hoptest.On(t, backend, hoptest.LoopbackWebhooks)
		all := h.NewReceiver(contract.WebhookEvents...)
		deletions, clicks := h.NewReceiver("link.deleted"), h.NewReceiver()
		h.NewUser(`{"name":"ana"}`).Create(aliased("hers"))
		h.Create(aliased("one"))
		h.Visit("/one")
		h.Count()
		h.Edit("one", `{"url":"example.org/new"}`)
		h.Do("DELETE /links/one", "").Want(204)
		h.Do("POST /links/one/restore", "").Want(200)

		all.Misbehave(http.NotFound)
		h.Deliver()
		all.Misbehave(nil)
		h.Clock.Advance(time.Minute)
		h.Deliver()
		h.Deliver()
		equal(t, "changes", changesOf(all), []string{
			"link.created one " + menu + "[]", "link.edited one https://example.org/new[url]",
			"link.deleted one https://example.org/new[]", "link.created one https://example.org/new[]",
		})
		tries := all.Attempts()
		equal(t, "a retry", []string{tries[1].ID, tries[1].Body}, []string{tries[0].ID, tries[0].Body})
		equal(t, "clicks of each", []int{len(all.Clicks()), len(deletions.Clicks()), len(clicks.Clicks())}, []int{1, 0, 1})
		equal(t, "changes of the others", []int{len(changesOf(deletions)), len(changesOf(clicks))}, []int{1, 0})
	})
}

func TestChangesAreSentWithoutTheClickLogAndInBatches(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t, hoptest.LoopbackWebhooks, "--click-log-days=0")
	receiver := h.NewReceiver("link.created")
	h.Do("POST /api/batch", repeat(100, plain)).Want(200)
	h.Clock.Advance(time.Minute)
	h.Do("GET /api/webhooks", "").WantText(`"lagSeconds":60`)
	h.Deliver()
	equal(t, "changes and messages", []int{len(changesOf(receiver)), len(receiver.Attempts())}, []int{100, 2})
}

func TestATeamWithNoHookForChangesPaysNothingForThem(t *testing.T) {
	t.Parallel()
	h, links := watched(t, hoptest.LoopbackWebhooks)
	costOfACreate := func() storetest.Usage {
		h.Create(plain) // This loads the caller.
		links.Take()
		h.Create(plain)
		return links.Take()
	}
	usual := costOfACreate()
	equal(t, "calls of a plain create", []int{usual.Calls, usual.Writes}, []int{1, 1})
	h.NewReceiver()
	h.NewUser(`{"name":"olu","role":"owner"}`).NewReceiver("link.created")
	equal(t, "with other hooks", costOfACreate(), usual)
	hook := h.NewReceiver("link.created")
	if costOfACreate() == usual {
		t.Error("a notice is free")
	}
	h.Do("DELETE /api/webhooks/"+hook.ID, "").Want(204)
	equal(t, "once the hook has gone", costOfACreate(), usual)
}

func TestTakingTheCodeOfTheLargestBlockedLinkIsAuditedAsLiftingItsBlock(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t, hoptest.LoopbackWebhooks)
	for range 10 {
		h.NewReceiver(contract.WebhookEvents...)
	}
	var rules, arms []string
	for i := range 20 {
		rules = append(rules, fmt.Sprintf(`{"language":"a%c","url":"example.org/rule%d"}`, 'a'+i, i))
		arms = append(arms, fmt.Sprintf(`{"weight":1,"url":"example.org/arm%d"}`, i))
	}
	h.Create(onDomain("", "eng/big", menu, leadsOn+`,"rules":[`+strings.Join(rules, ",")+`],"split":[`+strings.Join(arms, ",")+`]`))
	h.Do("POST /links/eng~big/block", "").Want(204)
	h.Do("DELETE /links/eng~big", "").Want(204)
	h.Create(aliased("eng/big"))
	equal(t, "events", auditOf(h.Client, "action=link.unblocked"), []string{"admin link.unblocked eng/big"})
}
