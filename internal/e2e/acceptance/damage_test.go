package acceptance

import (
	"bytes"
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"hoplink/internal/app/repair"
	"hoplink/internal/contract"
	"hoplink/internal/store/table"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/storetest"
)

// furnished is a deployment in which the team ana has items of every kind, beside the team bo, which has only a link.
type furnished struct {
	*hoptest.Hop
	backend storetest.Backend
	ana, bo hoptest.Client
	// others are the items that were there before ana's.
	others map[table.Key]bool
}

func furnish(t *testing.T) furnished {
	f := furnished{backend: storetest.SQLite(t), others: map[table.Key]bool{}}
	f.Hop = hoptest.On(t, f.backend, hoptest.LoopbackWebhooks, "--domains=tea.example")
	f.bo = f.NewUser(`{"name":"bo"}`)
	f.bo.Create(aliased("whole"))
	for _, item := range everything(t, f.backend.Links) {
		f.others[item.Key] = true
	}

	f.ana = f.NewUser(`{"name":"ana","role":"owner"}`)
	f.ana.NewReceiver(contract.WebhookEvents...)
	f.ana.Create(`{"url":"example.org/a","alias":"Hurt/deep","tags":["x"],"maxClicks":50}`)
	f.ana.Do("POST /links", `{"url":"example.org/b","alias":"hurt","tags":["x"]}`, "Idempotency-Key", "one").Want(201)
	f.ana.Do("POST /api/shares", `{"tag":"x"}`, "Idempotency-Key", "two").Want(201)
	f.ana.Create(`{"url":"example.org/generated"}`)
	for _, alias := range []string{"deleted", "erased", "blocked"} {
		f.ana.Create(`{"url":"example.org/` + alias + `","alias":"` + alias + `"}`)
	}
	f.Edit("hurt", `{"title":"Edited"}`)
	f.Do("POST /links/blocked/block", `{"reason":"Fraud"}`).Want(204)
	f.Do("POST /api/blocklist", `{"domain":"bad.example"}`).Want(201)
	f.Do("PATCH /api/domains/tea.example", `{"rootUrl":"https://example.org/tea"}`).Want(200)
	f.Do("POST /api/users/ana/invitation", "").Want(201)
	f.Submit("/open/hurt/report", url.Values{"reason": {"Odd"}}).Want(200)
	for range 3 {
		f.Visit("/hurt").Want(302)
		f.Count()
		f.Clock.Advance(20 * aDay)
		f.Sweep()
	}
	f.ana.Create(tracked("sold"))
	for i, token := range []string{f.Token("/sold"), f.Another().Token("/sold"), "forged"} { // The second waits for its click.
		f.Count()
		f.ana.Convert(fmt.Sprintf(`"event":"sale","eventId":"%d","customerId":"c","hopId":%q`, i, token))
	}
	f.Deliver()
	f.Sweep()
	f.ana.Do("DELETE /links/deleted", "").Want(204)
	f.Do("DELETE /links/erased?erase=true", "").Want(204)
	f.Do("POST /api/users/ana/invitation", "").Want(201)
	f.Submit("/app/login", url.Values{"key": {f.ana.Key}}).Want(303)
	f.Visit("/hurt").Want(302)
	f.Count()
	return f
}

func (f furnished) tables() []table.Table {
	return []table.Table{f.backend.Links, f.backend.Statistics}
}

var variable = regexp.MustCompile(`[A-Za-z0-9_-]{16,}.*|[\w-]*\d.*`)

// sortOf tells the kinds of items apart by what their keys have besides ids and numbers.
func sortOf(item table.Item) string {
	kind, name, _ := strings.Cut(item.Partition, "#")
	if kind == "link" && len(name) == 7 && name != "blocked" && name != "deleted" {
		name = "generated"
	}
	return variable.ReplaceAllString(kind, "*") + "#" + variable.ReplaceAllString(name, "*") + " " + variable.ReplaceAllString(item.Sort, "*")
}

// damageable returns one item of each sort that has data, and is none of bo's or the admin's.
func (f furnished) damageable(t *testing.T) map[string]func() table.Item {
	cuts := map[string]func() table.Item{}
	for _, in := range f.tables() {
		for _, item := range everything(t, in) {
			isShared := slices.Contains([]string{"codes", "visitor-key", "bans", "domains"}, item.Partition)
			if len(item.Data) == 0 || f.others[item.Key] && !isShared || bytes.Contains(item.Data, []byte(`"bo"`)) {
				continue
			}
			cuts[sortOf(item)] = func() table.Item {
				cut := item
				cut.Data, cut.Version = item.Data[:len(item.Data)/2], table.NewID()
				must(t, in.Write(t.Context(), table.Put(cut, table.AnyVersion)))
				return cut
			}
		}
	}
	return cuts
}

func TestADamagedItemOfAnyKindCostsOnlyItself(t *testing.T) {
	storetest.SkipIfShort(t)
	captureLog(t)
	sorts := furnish(t).damageable(t)
	if len(sorts) < 45 {
		t.Fatalf("only %d sorts of items", len(sorts))
	}
	for sort := range sorts {
		t.Run(sort, func(t *testing.T) {
			f := furnish(t)
			cut := f.damageable(t)[sort]()
			f.Clock.Advance(10 * time.Minute) // No cache has the whole item any more.
			f.wantTheRestToWork(t, 1)

			var found []table.Key
			for _, checker := range []repair.Checker{
				repair.OfLinks(f.backend.Links, f.Clock.Now), repair.OfStatistics(f.backend.Statistics, f.Clock.Now),
			} {
				findings, err := checker.Check(t.Context())
				must(t, err)
				for _, damage := range findings.Damaged {
					found = append(found, damage.Item.Key)
				}
				_, err = checker.Repair(t.Context(), findings.Damaged)
				must(t, err)
				findings, err = checker.Check(t.Context())
				must(t, err)
				equal(t, "damaged after a repair", len(findings.Damaged), 0)
			}
			for _, in := range f.tables() {
				if now, _ := in.Get(t.Context(), cut.Key, table.Consistent); now.Version == cut.Version && !slices.Contains(found, cut.Key) {
					t.Errorf("the item is still there, and the check has found %v", found)
				}
			}
			f.Clock.Advance(10 * time.Minute)
			f.wantTheRestToWork(t, 2)
		})
	}
}

func (f furnished) wantTheRestToWork(t *testing.T, round int64) {
	t.Helper()
	f.Visit("/hurt")
	f.Visit("/whole").WantRedirect(302, menu)
	f.Count()
	f.Sweep()
	f.Deliver()
	equal(t, "another team's clicks", []int64{f.bo.Link("whole").Clicks, f.bo.TeamStats("").Clicks}, []int64{round, round})
	f.bo.Create(plain)

	session := f.Submit("/app/login", url.Values{"key": {f.Key}}).Want(303).Cookie()
	for _, path := range []string{
		"/links?team=ana", "/api/stats?team=ana&from=2031-01-01", "/api/stats?team=ana&tag=x", "/api/clicks?team=ana",
		"/api/deleted?team=ana", "/api/shares?team=ana", "/api/webhooks?team=ana", "/api/users", "/api/teams", "/api/audit",
		"/api/blocklist", "/api/blocks", "/api/reports", "/api/domains",
		"/app?team=ana", "/app/analytics?team=ana", "/app/users", "/app/blocklist",
	} {
		got := f.Do("GET "+path, "", "Cookie", session)
		isTheTeamItself := strings.Contains(t.Name(), "teams#_") && strings.Contains(path, "team=ana")
		if got.Status != 200 && !isTheTeamItself {
			t.Errorf("round %d: %s gives %d: %s", round, path, got.Status, cmp.Or(fmt.Sprintf("%.200s", got.Body), "nothing"))
		}
	}
}

func TestDamageIsNamedAndGrantsNothing(t *testing.T) {
	log := captureLog(t)
	f := furnish(t)
	cuts := f.damageable(t)
	cuts["link#hurt -"]()
	cuts["bans# entry#*"]()
	f.Clock.Advance(10 * time.Minute)

	f.Visit("/hurt").Want(500)
	f.ana.Do("GET /links/hurt", "").WantProblem(500, "item_damaged", "")
	f.ana.Do("GET /links", "").Want(200).WantText("This leaves out 1 damaged item (link hurt)", "Hurt/deep")
	session := f.Submit("/app/login", url.Values{"key": {f.ana.Key}}).Cookie()
	f.Visit("/app", "Cookie", session).Want(200).WantText("This leaves out 1 damaged item")
	hoptest.Text(t, log.String()).WantText(`"DamagedItems":1`)
	f.bo.Do("POST /links", `{"url":"https://www.bad.example/"}`).Want(422)
	for _, route := range []string{
		"GET /links/hurt", "GET /links/hurt/stats", "GET /links/hurt/history", "GET /links/hurt/qr", "PATCH /links/hurt",
		"POST /links/hurt/restore", "DELETE /links/hurt",
	} {
		f.bo.Do(route, "").WantProblem(404, "not_found", "")
	}
	f.bo.Do("GET /links?q=https://hop.example/hurt", "").Want(200).WantNo("damaged")
	f.Send(f.Visit("/app/links/hurt", "Cookie", session).Want(500).Form("/app/links/hurt/discard"), "Cookie", session).Want(303)
	f.ana.Do("GET /links", "").Want(200).WantNo("damaged")

	cuts["users# name#ana"]()
	f.Clock.Advance(10 * time.Minute)
	f.ana.Do("GET /links", "").WantProblem(500, "item_damaged", "")
	f.Do("DELETE /api/users/ana", "").Want(204)
}

func TestNeitherDamageNorItsRepairLiftsABlock(t *testing.T) {
	captureLog(t)
	f := furnish(t)
	f.bo.Create(`{"url":"https://worse.example/","alias":"worse"}`)
	f.Do("POST /api/blocklist", `{"domain":"worse.example"}`).Want(201)
	f.Do("PATCH /api/teams/bo", `{"suspended":true}`).Want(200)
	cut := func(isWanted func(table.Item) bool) {
		for _, item := range slices.DeleteFunc(everything(t, f.backend.Links), func(item table.Item) bool { return !isWanted(item) }) {
			item.Data = item.Data[:len(item.Data)/2]
			must(t, f.backend.Links.Write(t.Context(), table.Put(item, table.AnyVersion)))
		}
		f.Clock.Advance(10 * time.Minute)
	}
	mend := func() {
		checker := repair.OfLinks(f.backend.Links, f.Clock.Now)
		findings, err := checker.Check(t.Context())
		must(t, err)
		_, err = checker.Repair(t.Context(), findings.Damaged)
		must(t, err)
		f.Clock.Advance(10 * time.Minute)
	}
	const barred = `{"url":"example.org/blocked"}`

	cut(func(item table.Item) bool { return strings.HasPrefix(item.Partition, "bar#") })
	f.ana.Do("POST /links", barred).Want(422)
	mend()
	cut(func(item table.Item) bool {
		return slices.Contains([]string{"bans", "teams", "link#blocked", "link#hurt"}, item.Partition)
	})
	f.ana.Do("GET /links", "").WantProblem(500, "item_damaged", "")
	mend()
	f.Visit("/whole").Want(410)
	f.Do("GET /api/teams", "").WantText(`"name":"bo","suspended":true`)
	f.ana.Do("POST /links", `{"url":"https://worse.example/"}`).Want(422)
	f.ana.Do("POST /links", barred).Want(422)
	f.ana.Do("POST /links", aliased("blocked")).Want(409)
	f.Do("DELETE /links/blocked/block", "").Want(204)
	f.Do("GET /api/blocks", "").WantNo("Fraud")
	f.ana.Create(barred)

	f.Do("DELETE /links/hurt?erase=true", "").Want(204)
	for _, item := range everything(t, f.backend.Links) {
		if item.Partition == table.AsidePartition && strings.HasPrefix(item.Sort, "link#hurt ") {
			t.Error("a copy of the erased link is left")
		}
	}
}

func TestADamagedPrefixGoesOnBlocking(t *testing.T) {
	captureLog(t)
	// An entry of an earlier release has nothing but its id beside its data.
	for spelling, isOfThisRelease := range map[string]bool{"Forms/bad": false, "forms//BAD": true} {
		h := hoptest.New(t)
		h.Create(`{"url":"https://shared.example/` + spelling + `?x=1","alias":"inside"}`)
		h.Create(`{"url":"https://shared.example/Forms/good","alias":"outside"}`)
		h.Do("POST /api/blocklist", `{"prefix":"http://shared.example/Forms/bad"}`).Want(201)
		for _, item := range everything(t, h.Backend.Links) {
			if item.Data = []byte("{"); !isOfThisRelease {
				item.Search = ""
			}
			if item.Partition == "bans" {
				must(t, h.Backend.Links.Write(t.Context(), table.Put(item, table.AnyVersion)))
			}
		}
		h = h.Another()
		h.Visit("/inside").Want(410)
		h.Visit("/outside").Want(302)
		h.Do("POST /links", `{"url":"https://shared.example/`+spelling+`/more"}`).Want(422)
	}
}
