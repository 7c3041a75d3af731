package acceptance

import (
	"net/url"
	"testing"
	"time"

	"hoplink/internal/base/lists"
	"hoplink/internal/contract"
	"hoplink/internal/testkit/hoptest"
)

func deletedOf(c hoptest.Client) []contract.DeletedLink {
	return hoptest.Read[contract.DeletedLinks](c.Do("GET /api/deleted?domain=*", "").Want(200)).Links
}

func TestARestoredLinkIsWhole(t *testing.T) {
	t.Parallel()
	onEachWithDomains(t, func(t *testing.T, h *hoptest.Hop) {
		const name = "eng~Fair?domain=a.example"
		const fields = `,"tags":["t"],"maxClicks":2,"forwardPath":true,"rules":[{"country":"FR","url":"a.org"}]`
		h.Create(onDomain("a.example", "eng/Fair", menu, fields))
		h.At("a.example").Press("/open/eng~fair").Want(303)
		h.Count()
		before := h.Edit(name, `{"title":"Fair"}`)
		share := h.Share(`{"code":"eng/Fair","domain":"a.example"}`)
		h.Clock.Advance(time.Minute)
		h.Do("DELETE /links/"+name, "").Want(204)

		h.Clock.Advance(29 * aDay)
		h.Sweep()
		h.At("a.example").Visit("/eng/fair").Want(410)
		h.Do("GET /api/deleted", "").WantNo("Fair")
		equal(t, "who deleted it", deletedOf(h.Client)[0].DeletedBy, "admin")
		after := hoptest.Read[contract.Link](h.Do("POST /links/eng~fair/restore?domain=a.example", "").Want(200))
		before.ETag = after.ETag
		equal(t, "the link", after, before)
		h.Do("POST /links/eng~fair/restore?domain=a.example", "").WantProblem(409, "not_deleted", "")
		equal(t, "deleted links", len(deletedOf(h.Client)), 0)
		h.Visit(share.URL).Want(404)

		h.Clock.Advance(10 * aDay)
		h.Sweep()
		equal(t, "clicks once the purge would have been due", h.Link(name).Clicks, 1)
		events := hoptest.Read[contract.History](h.Do("GET /links/eng~fair/history?domain=a.example", "")).Events
		actions := lists.Convert(events, func(event contract.Event) string { return event.Action })
		equal(t, "history", actions, []string{"restored", "deleted", "edited", "created"})
		h.At("a.example").Press("/open/eng~fair").Want(303)
		h.At("a.example").Visit("/open/eng~fair").Want(410)
	})
}

func TestARestoreSaysWhatIsInItsWay(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		route, body string
		status      int
		code, field string
	}{
		"a block":             {"POST /links/fair/block", "", 403, "link_blocked", ""},
		"a ban":               {"POST /api/blocklist", `{"domain":"example.org"}`, 422, "blocked_destination", "url"},
		"a new link":          {"POST /links?team=ana", aliased("fair"), 409, "code_reused", ""},
		"another letter case": {"POST /links?team=ana", aliased("FAIR"), 409, "code_reused", ""},
		"an erasure":          {"DELETE /links/fair?erase=true", "", 410, "not_restorable", ""},
	} {
		t.Run(name, func(t *testing.T) {
			h := hoptest.New(t)
			ana := h.NewUser(`{"name":"ana"}`)
			ana.Create(`{"url":"example.org/old","alias":"fair"}`)
			ana.Do("DELETE /links/fair", "").Want(204)
			h.Do(c.route, c.body)
			for _, by := range []hoptest.Client{ana, h.Client} {
				by.Do("POST /links/fair/restore", "").WantProblem(c.status, c.code, c.field)
			}
			h.Visit("/fair").WantNo("example.org/old")
		})
	}
}

func TestABlockedLinkComesBackOnlyOnceItsBlockIsLifted(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(aliased("fair"))
	h.Do("POST /links/fair/block", "").Want(204)
	h.Do("DELETE /links/fair?erase=true", "").WantProblem(403, "link_blocked", "")
	h.Do("DELETE /links/fair", "").Want(204)
	h.Do("DELETE /links/fair?erase=true", "").WantProblem(403, "link_blocked", "")
	h.Do("POST /links/fair/restore", "").WantProblem(403, "link_blocked", "")
	h.Do("DELETE /links/fair/block", "").Want(204)
	h.Do("POST /links/fair/restore", "").Want(200)
	h.Visit("/fair").Want(302)
}

func TestUndoEndsAfterItsDaysAndKeepsTheQuota(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t, "--undo-days=2", "--max-links=1")
	ana := h.NewUser(`{"name":"ana"}`)
	for _, alias := range []string{"one", "two"} {
		ana.Create(aliased(alias))
		ana.Do("DELETE /links/"+alias, "").Want(204)
	}
	statuses, _ := atOnce(4, func(int) hoptest.Response { return ana.Do("POST /links/one/restore", "") })
	equal(t, "restores at once", statuses[200], 1)
	ana.Do("POST /links/two/restore", "").WantProblem(403, "quota_exceeded", "")
	ana.Do("DELETE /links/one", "").Want(204)
	h.Clock.Advance(2 * aDay)
	ana.Do("POST /links/two/restore", "").WantProblem(410, "not_restorable", "")
	equal(t, "deleted links", len(deletedOf(ana)), 0)
	ana.Create(plain)
}

func TestAnIDTellsTheLinksOfOneCodeApart(t *testing.T) {
	t.Parallel()
	onEach(t, func(_ *testing.T, h *hoptest.Hop) {
		for _, page := range []string{"first", "second", "third"} {
			h.Do("DELETE /links/fair", "")
			h.Clock.Advance(time.Minute)
			h.Create(`{"url":"example.org/` + page + `","alias":"fair"}`)
		}
		deleted := deletedOf(h.Client)
		h.Do("DELETE /links/fair?erase=true", "").WantText(deleted[0].ID, deleted[1].ID).WantProblem(409, "several_links", "id")
		h.Do("DELETE /links/fair?erase=true&id="+deleted[0].ID, "").Want(204)
		h.Visit("/fair").WantRedirect(302, "https://example.org/third")
		h.Do("DELETE /links/fair", "").Want(204)
		h.Do("POST /links/fair/restore?id="+deleted[0].ID, "").Want(404)
		h.Do("POST /links/fair/restore?id="+deleted[1].ID, "").Want(200).WantText("example.org/first")
	})
}

func TestATeamCannotGetAReportedLinkOutOfAnAdminsReach(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	olu := h.NewUser(`{"name":"olu","role":"owner"}`)
	olu.Create(aliased("pay"))
	h.Submit("/open/pay/report", url.Values{"reason": {"Phishing"}}).Want(200)
	olu.Do("DELETE /links/pay?erase=true", "").WantProblem(403, "link_reported", "")
	olu.Do("DELETE /links/pay", "").Want(204)
	reported := deletedOf(olu)[0].ID
	olu.Create(`{"url":"example.org/harmless","alias":"pay"}`)
	olu.Do("DELETE /links/pay", "").Want(204)
	olu.Do("POST /links/pay/restore?id="+reported, "").WantProblem(403, "link_reported", "")
}

func TestARestoreKeepsToTheDomainsTeams(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	ana := h.NewUser(`{"name":"ana"}`)
	ana.Create(aliased("fair"))
	ana.Do("DELETE /links/fair", "").Want(204)
	h.Do("PATCH /api/domains/hop.example", `{"teams":["admin"]}`).Want(200)
	ana.Do("POST /links/fair/restore", "").WantProblem(422, "domain_not_allowed", "domain")
}
