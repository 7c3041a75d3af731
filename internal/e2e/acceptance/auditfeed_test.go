package acceptance

import (
	"fmt"
	"html"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"hoplink/internal/account/audit"
	"hoplink/internal/base/lists"
	"hoplink/internal/contract"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/oidctest"
	"hoplink/internal/testkit/storetest"
)

// fedAfter reads the feed to its end.
func fedAfter(c hoptest.Client, query, cursor string) (events []contract.AuditEvent, next string) {
	c.T.Helper()
	page := contract.AuditPage{Next: cursor, More: true}
	for page.More {
		page = hoptest.Read[contract.AuditPage](c.Do("GET /api/audit?"+query+"&after="+page.Next, "").Want(200))
		events = append(events, page.Events...)
	}
	return events, page.Next
}

func subjectsOf(events []contract.AuditEvent) string {
	return strings.Join(lists.Convert(events, func(event contract.AuditEvent) string { return event.Subject }), " ")
}

func TestTheAuditFeedGivesEachEventOnceAndInOrder(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, h *hoptest.Hop) {
		const query = "action=team.created"
		var names []string
		create := func(count int) {
			for range count {
				names = append(names, fmt.Sprint("t", len(names)))
				h.Do("POST /api/teams", `{"name":"`+names[len(names)-1]+`"}`).Want(201)
				h.Clock.Advance(100 * time.Millisecond)
			}
		}
		h.Clock.Advance(time.Hour)
		_, cursor := fedAfter(h.Client, query, "start")
		create(105)
		early, cursor := fedAfter(h.Client, query, cursor)
		equal(t, "events before the delay is over", len(early), 0)

		// This event has an earlier time than those that are stored already.
		h.Clock.Advance(-20 * time.Second)
		h.Another().Do("POST /api/teams", `{"name":"late"}`).Want(201)
		h.Clock.Advance(audit.FeedDelay + 20*time.Second)
		first, cursor := fedAfter(h.Client, query, cursor)
		create(2)
		h.Clock.Advance(audit.FeedDelay)
		second, cursor := fedAfter(h.Client, query, cursor)
		third, _ := fedAfter(h.Client, query, cursor)
		all := append(first, second...)
		equal(t, "the events", subjectsOf(append(all, third...)), "late "+strings.Join(names, " "))

		ids := lists.Convert(all, func(event contract.AuditEvent) string { return event.ID })
		equal(t, "distinct ids", len(lists.Distinct(ids)), len(all))
		equal(t, "the newest, read backward", hoptest.Read[contract.AuditPage](h.Do("GET /api/audit?"+query, "")).Events[0], all[len(all)-1])
		h.Do("GET /api/audit?after=nonsense", "").WantProblem(422, "invalid_cursor", "after")
		h.Do("GET /api/audit?after=start&cursor="+cursor, "").WantProblem(422, "invalid_cursor", "cursor")
	})
}

func TestAnOwnersFeedHasOnlyTheirTeam(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	olu := h.NewUser(`{"name":"olu","team":"news","role":"owner"}`)
	h.NewUser(`{"name":"ben"}`)
	h.Clock.Advance(audit.FeedDelay + time.Second)
	events, _ := fedAfter(olu, "", "start")
	hoptest.Text(t, subjectsOf(events)).WantText("olu").WantNo("ben")
}

func TestAnEditsEventSaysWhetherTheHostChanged(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t, "--domains=a.example")
	created := h.Create(`{"url":"example.org/a","alias":"eng/wiki","domain":"a.example"}`)
	var event contract.AuditEvent
	for _, edit := range [][2]string{
		{`{"title":"Wiki"}`, "no"}, {`{"url":"http://EXAMPLE.org/b"}`, "no"}, {`{"url":"www.example.org/b"}`, "yes"},
		{`{"rules":[{"device":"ios","url":"other.example"}]}`, "yes"}, {`{"expiredUrl":"third.example"}`, "yes"},
	} {
		h.Clock.Advance(time.Second)
		h.Edit("eng%2Fwiki?domain=a.example", edit[0])
		event = hoptest.Read[contract.AuditPage](h.Do("GET /api/audit", "").WantNo("example.org", "other.example")).Events[0]
		equal(t, edit[0], []string{event.HostChangedText(), event.LinkID}, []string{edit[1], created.ID})
	}
	h.Visit(strings.TrimPrefix(event.History, hoptest.BaseURL), "Cookie", signIn(h, h.Key)).Want(200).WantText("third.example")
}

func TestTheAuditPageFoldsABulkChangeIntoOneLine(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	for range 3 {
		h.Do("POST /api/batch", repeat(100, `{"url":"old.example"}`)).Want(200)
	}
	h.Create(aliased("alone"))
	cookie := signIn(h, h.Key)
	h.Clock.Advance(time.Second)
	equal(t, "changed", bulk(h.Client, moveSite), map[string]int{"": 300})
	h.Clock.Advance(time.Second)
	h.Edit("alone", `{"title":"By hand"}`)

	page := h.Visit("/app/audit", "Cookie", cookie).Want(200).WantText("300 links", "300 to another host", "alone", "signed in with")
	equal(t, "lines of edits", strings.Count(page.Body, "</b> edited "), 2)
	each := regexp.MustCompile(`href="([^"]*)">Show each`).FindStringSubmatch(page.Body)[1]
	unfolded := h.Visit(html.UnescapeString(each), "Cookie", cookie).Want(200).WantNo("alone", "Show each")
	equal(t, "lines of the first page", strings.Count(unfolded.Body, "</b> edited the link "), 100)
}

func TestRefusedSignInsAreRecordedWithinABound(t *testing.T) {
	t.Parallel()
	o := newOffice(t, storetest.SQLite(t), "--oidc-domains=example.org", "--calls-per-second=0")
	ana := o.NewUser(`{"name":"ana"}`)
	o.Do("PATCH /api/users/ana", `{"suspended":true}`).Want(200)
	const refusals = "action=user.refused"
	withKey := func(key, from string) { o.Submit("/app/login", url.Values{"key": {key}}, hoptest.AddressHeader, from) }
	for i := range 150 {
		withKey("a guess", fmt.Sprint("198.51.100.", i))
	}
	equal(t, "strangers", len(auditOf(o.Client, refusals)), 100)

	for range 15 {
		withKey(ana.Key, "192.0.2.7")
	}
	equal(t, "hers", len(auditOf(o.Client, refusals+"&subject=ana")), 10)
	o.Clock.Advance(time.Second)
	o.try(oidctest.Person("eve@elsewhere.example")).Want(403)
	o.Do("GET /api/audit?"+refusals, "").WantText("eve@elsewhere.example", "at the provider: address_not_allowed", "with a key: ").
		WantNo("a guess", ana.Key, "192.0.2.7", "198.51.100")

	o.Clock.Advance(time.Hour)
	withKey(ana.Key, "192.0.2.7")
	equal(t, "hers an hour later", len(auditOf(o.Client, refusals+"&subject=ana")), 11)
}
