package acceptance

import (
	"fmt"
	"regexp"
	"testing"
	"time"

	"hoplink/internal/contract"
	"hoplink/internal/store/table"
	"hoplink/internal/testkit/hoptest"
)

func TestSimultaneousEditsSucceedOrConflict(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, h *hoptest.Hop) {
		h.Create(aliased("doc"))
		statuses, _ := atOnce(30, func(i int) hoptest.Response {
			return h.Do("PATCH /links/doc", fmt.Sprintf(`{"title":"%d","password":"p"}`, i))
		})
		events := hoptest.Read[contract.History](h.Do("GET /links/doc/history", "")).Events
		if statuses[200]+statuses[409] != 30 || statuses[200] == 0 || len(events) != statuses[200]+1 {
			t.Errorf("%v, and %d events", statuses, len(events))
		}
	})
}

func TestRequestsForOneLinkAtOnceAllGetItNearTheQuota(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ body, key string }{"a key": {plain, "once"}, "reuse": {`{"url":"a.org","reuse":true}`, ""}} {
		h := hoptest.New(t)
		ana := h.NewUser(`{"name":"ana","maxLinks":1}`)
		instances := []hoptest.Client{ana, h.Another().As(ana.Key)}
		_, responses := atOnce(30, func(i int) hoptest.Response {
			return instances[i%2].Do("POST /links", c.body, "Idempotency-Key", c.key)
		})
		for _, response := range responses {
			equal(t, name, hoptest.Read[contract.Link](response).Code, list(h.Client, "team=ana").Links[0].Code)
		}
	}
}

func TestARefusedBatchLeavesItsKeyFreeAndARefusedRowMakesNoTeam(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	ana := h.NewUser(`{"name":"ana","linksPerMinute":2}`)
	ana.Do("POST /api/batch", repeat(3, plain), "Idempotency-Key", "k").Want(429)
	ana.Do("POST /api/batch", repeat(2, plain), "Idempotency-Key", "k").Want(200).WantNo("error")

	h.Create(aliased("taken"))
	h.Do("POST /api/blocklist", `{"domain":"bad.example"}`).Want(201)
	for _, row := range []string{`"url":"a.org","code":"taken"`, `"url":"bad.example"`, `"url":"a.org","teamExists":true`} {
		if importOne(h, `{"team":"Ghosts",`+row+`}`).Error == nil {
			t.Errorf("%s went in", row)
		}
	}
	h.Do("POST /api/import", `{"dryRun":true,"links":[{"url":"a.org","team":"Ghosts"}]}`).WantText(`"status":201`)
	h.Do("GET /api/teams", "").WantNo("Ghosts")
}

func TestTheQuotaCountsWhatAUserCanDelete(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	ana := h.NewUser(`{"name":"ana","team":"Old","maxLinks":1}`)
	ana.Create(aliased("first"))
	h.Do("PATCH /api/users/ana", `{"team":"New"}`).Want(200)
	ana.Create(aliased("second"))
	h.Do("DELETE /links/first", "").Want(204)
	ana.Do("POST /links", plain).WantProblem(403, "quota_exceeded", "")
	h.Edit("second", `{"team":"Old"}`)
	ana.Create(aliased("third"))
	h.Do("DELETE /links/second", "").Want(204)
	ana.Do("POST /links", plain).Want(403)
	h.Do("PATCH /api/users/ana", `{"team":"Old"}`).Want(200)
	ana.Create(plain)
	ana.Do("POST /links", plain).Want(403)
}

func TestReuseGivesNoLinkThatWasEditedToExpire(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	shorten := func(status int) string {
		return hoptest.Read[contract.Shortened](h.Do("POST /api/shorten", `{"long_url":"a.org"}`).Want(status)).ShortCode
	}
	h.Edit(shorten(201), `{"expiresAt":"2040-01-01T00:00:00Z"}`)
	equal(t, "expiry", h.Link(shorten(201)).ExpiresAt, nil)
	h.Edit(shorten(200), `{"expiresAt":"2031-01-02T00:00:00Z"}`)
	h.Create(`{"url":"a.org","reuse":true}`)
}

func TestABatchIsChargedAndRememberedOnlyForWhatItMakes(t *testing.T) {
	t.Parallel()
	ana := hoptest.New(t).NewUser(`{"name":"ana","maxLinks":2}`)
	ana.Create(aliased("taken"))
	ana.Do("POST /api/batch", batchOf(aliased("taken")), "Idempotency-Key", "k").Want(200).WantText("alias_taken")
	ana.Do("POST /api/batch", repeat(2, `{"url":"a.org","reuse":true}`), "Idempotency-Key", "k").
		Want(200).WantText(`"status":201`, `"status":200`)
	ana.Do("POST /links", plain).Want(403)
}

func TestLinksThatAUserLeftBehindUnderTheFirstReleaseLeaveHerQuota(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	ana := h.NewUser(`{"name":"ana","team":"Old","maxLinks":2}`)
	bo := h.NewUser(`{"name":"bo","team":"Old","maxLinks":1}`)
	ana.Create(aliased("left"))
	bo.Create(aliased("kept"))
	h.Do("PATCH /api/users/ana", `{"team":"New"}`).Want(200)
	// Store the users as the first release did, without each user's first team.
	for _, item := range everything(t, h.Backend.Links) {
		if item.Partition == "users" {
			data := regexp.MustCompile(`,"firstTeamId":"\w+"`).ReplaceAll(item.Data, nil)
			must(t, h.Backend.Links.Write(t.Context(), table.Put(table.NewItem(item.Key, data), table.AnyVersion)))
		}
	}
	h.Clock.Advance(time.Minute)
	ana.Create(plain)
	ana.Do("POST /links", plain).Want(403)
	h.Sweep()
	ana.Create(plain)
	h.Do("DELETE /links/left", "").Want(204)
	ana.Do("POST /links", plain).Want(403)
	bo.Do("POST /links", plain).Want(403)
}
