package acceptance

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"hoplink/internal/account/audit"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/storetest"
)

// leaver has a hyphen and a digit, since a random id can have three letters by chance.
const leaver = "zoe-1@example.org"

// leaveTraces has the leaver do all that records a name.
func leaveTraces(h *hoptest.Hop) {
	zoe := h.NewUser(`{"name":"` + leaver + `","team":"news","admin":true}`)
	h.Provisioner().AddUser(leaver)
	zoe.Create(`{"url":"example.org","alias":"hers","tags":["t"]}`)
	zoe.Edit("hers", `{"title":"Edited"}`)
	zoe.Create(aliased("gone"))
	zoe.Do("DELETE /links/gone", "").Want(204)
	zoe.Create(`{"url":"example.org/spam","alias":"spam"}`)
	zoe.Do("POST /links/spam/block", `{"reason":"Spam"}`).Want(204)
	h.Create(`{"url":"example.org","alias":"private","team":"news"}`)
	h.Edit("private", `{"viewers":["`+leaver+`","admin"]}`)
	zoe.Share(`{"code":"hers"}`)
	zoe.NewReceiver()
	newTeamKey(zoe, "news", "{}")
	zoe.Do("POST /api/blocklist", `{"domain":"bad.example"}`).Want(201)
	zoe.Do("POST /api/users/admin/keys", "{}").Want(201)
	invite(zoe, "admin")
	signIn(h, zoe.Key)
}

func wantNoLeaver(h *hoptest.Hop) {
	h.T.Helper()
	for _, path := range []string{
		"/links", "/links/hers", "/links/hers/history", "/links/private", "/links/private/history", "/links/spam", "/links/spam/history",
		"/api/deleted", "/api/tags", "/api/shares", "/api/webhooks", "/api/teams/news/keys", "/api/teams/news/members", "/api/users",
		"/api/users/admin/keys", "/api/blocklist", "/api/blocks", "/api/audit",
	} {
		h.Do("GET "+path+"?team=news", "").Want(200).WantNo("zoe-1")
	}
	h.Do("GET /api/audit", "").WantText("user.erased").WantNo("zoe-1")
	h.Do("GET /api/audit", "", "Accept", "text/csv").Want(200).WantNo("zoe-1")
	h.Do("GET /api/scim/v2/Users", "").Want(200).WantNo("zoe-1")
	cookie := signIn(h, h.Key)
	for _, page := range []string{"", "/links/hers", "/links/hers/history", "/links/private/settings", "/deleted", "/audit", "/team/keys"} {
		h.Visit("/app"+page+"?team=news", "Cookie", cookie).Want(200).WantNo("zoe-1")
	}
	found := [][]string{auditOf(h.Client, "user="+leaver), auditOf(h.Client, "subject=zoe-1")}
	equal(h.T.(*testing.T), "events by the name", found, [][]string{nil, nil})
	equal(h.T.(*testing.T), "links by the name", len(list(h.Client, "team=news&createdBy="+leaver).Links), 0)
}

func TestAnErasedNameIsHiddenAtOnceAndThenSweptAway(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, backend storetest.Backend) {
		h := hoptest.On(t, backend, hoptest.LoopbackWebhooks)
		leaveTraces(h)
		h.Clock.Advance(time.Minute)
		h.Do("DELETE /api/users/"+leaver+"?erase=true", "").Want(204)
		wantNoLeaver(h)
		h.Visit("/hers").Want(302)

		h.Clock.Advance(5 * time.Minute)
		h.Sweep()
		wantNoLeaver(h.Another())
		for _, item := range everything(t, backend.Links) {
			hasName := bytes.Contains(item.Data, []byte("zoe-1")) ||
				strings.Contains(item.Partition+item.Sort+item.Search+item.Listing.Sort, "zoe-1")
			if hasName && !strings.HasPrefix(item.Partition, audit.Partition) {
				t.Errorf("%s %s has the name: %s", item.Partition, item.Sort, item.Data)
			}
		}

		namesake := h.NewUser(`{"name":"` + leaver + `","team":"news"}`)
		namesake.Create(aliased("new"))
		h.Sweep()
		equal(t, "creators", []string{h.Link("new").CreatedBy, h.Link("hers").CreatedBy}, []string{leaver, "(erased)"})
	})
}

func TestAUserWhoWasDeletedCanBeErasedWithTheTeamOfTheirName(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.NewUser(`{"name":"zoe-1"}`).Create(aliased("hers"))
	h.Do("DELETE /api/users/zoe-1", "").Want(204)
	h.Do("DELETE /api/users/zoe-1?erase=true", "").WantProblem(409, "team_has_name", "")
	equal(t, "moved", bulk(h.Client, `"select":{"team":"zoe-1"},"moveTo":"admin"`), map[string]int{"": 1})
	h.Do("DELETE /api/users/zoe-1?erase=true", "").Want(204)
	for _, path := range []string{"/links/hers", "/links/hers/history", "/api/teams", "/api/audit"} {
		h.Do("GET "+path, "").Want(200).WantNo("zoe-1")
	}
	h.Clock.Advance(time.Hour)
	h.Sweep()
	h.Visit("/hers").Want(302)
}

func TestErasingANameSparesATeamThatHasKeys(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Do("POST /api/teams", `{"name":"events"}`).Want(201)
	h.Do("POST /api/teams/events/keys", `{"name":"shop"}`).Want(201)
	h.Do("DELETE /api/users/events?erase=true", "").WantProblem(409, "team_has_name", "")
}
