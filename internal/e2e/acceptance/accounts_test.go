package acceptance

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"hoplink/internal/contract"
	"hoplink/internal/testkit/hoptest"
)

func TestAccessEndsWithinFiveSecondsOnEveryInstance(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, h *hoptest.Hop) {
		other := h.Another()
		for name, c := range map[string]struct {
			route, body  string
			want, atGate int
		}{
			"revoked":   {"DELETE /api/users/revoked/keys/{id}", "", 401, 401},
			"suspended": {"PATCH /api/users/suspended", `{"suspended":true}`, 403, 403},
			"deleted":   {"DELETE /api/users/deleted", "", 401, 401},
			"crew":      {"PATCH /api/teams/crew", `{"suspended":true}`, 403, 410},
		} {
			h.NewUser(`{"name":"` + name + `"}`)
			key := h.NewKey(name, "full")
			code := other.As(key.Key).Create(`{"url":"example.org","viewers":[]}`).Code
			cookie := other.Submit("/open/"+code, url.Values{"key": {key.Key}}).Want(303).Cookie()
			other.Visit("/open/"+code, "Cookie", cookie).WantRedirect(303, "https://example.org/")
			if status := h.Do(strings.ReplaceAll(c.route, "{id}", key.ID), c.body).Status; status != 200 && status != 204 {
				t.Fatalf("%s: status %d", c.route, status)
			}
			h.Clock.Advance(5 * time.Second)
			other.As(key.Key).Do("GET /links", "").Want(c.want)
			other.Visit("/open/"+code, "Cookie", cookie).Want(c.atGate).WantNo("example.org")
			if page := other.Visit("/app", "Cookie", cookie); page.Status != c.want && page.Header.Get("Location") != "/app/login" {
				t.Errorf("%s: the dashboard answers %d", name, page.Status)
			}
		}
	})
}

func TestTheLastAdminStays(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, h *hoptest.Hop) {
		id := hoptest.Read[contract.Keys](h.Do("GET /api/users/admin/keys", "")).Keys[0].ID
		h.NewKey("admin", "read")
		h.Do("POST /api/users", `{"name":"keyless","admin":true}`).Want(201)
		h.Do("DELETE /api/users/admin", "").WantProblem(409, "last_admin", "")
		h.Do("DELETE /api/users/admin/keys/"+id, "").WantProblem(409, "last_admin", "")
		h.Do("PATCH /api/users/admin", `{"admin":false}`).WantProblem(409, "last_admin", "")
		h.Do("PATCH /api/users/admin", `{"suspended":true}`).WantProblem(409, "last_admin", "")

		admins := []hoptest.Client{h.Client, h.NewUser(`{"name":"second","admin":true}`)}
		otherAdmin := []string{"second", "admin"}
		statuses, _ := atOnce(2, func(i int) hoptest.Response {
			return admins[i].Do("DELETE /api/users/"+otherAdmin[i], "")
		})
		equal(t, "two admins who delete each other", statuses[204], 1)
	})
}

func TestTeamsOwnLinks(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, h *hoptest.Hop) {
		ana := h.NewUser(`{"name":"ana","team":"Sales"}`)
		ben := h.NewUser(`{"name":"ben","team":"sales"}`)
		cy := h.NewUser(`{"name":"cy"}`)
		h.Do("POST /api/users", `{"name":"ANA"}`).WantProblem(409, "name_taken", "name")
		ana.Create(aliased("offer"))
		h.Do("DELETE /api/users/ana", "").Want(204)
		equal(t, "a colleague's link", ben.Link("offer").CreatedBy, "ana")
		equal(t, "the team's links, for an admin", len(list(h.Client, "team=sales").Links), 1)

		ben.Do("PATCH /links/offer", `{"team":"cy"}`).WantProblem(403, "forbidden", "team")
		h.Do("PATCH /links/offer", `{"team":"nobody"}`).WantProblem(422, "unknown_team", "team")
		h.Edit("offer", `{"team":"cy"}`)
		ben.Do("GET /links/offer", "").Want(404)
		equal(t, "links after the move", []int{len(list(ben, "").Links), len(list(cy, "").Links)}, []int{0, 1})

		h.Do("DELETE /api/users/cy", "").Want(204)
		h.NewUser(`{"name":"cy"}`).Do("GET /links/offer", "").Want(404)
	})
}

func TestDeletingATeamRetiresAllItsLinks(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	ana := h.NewUser(`{"name":"ana","linksPerMinute":5000}`)
	for range 12 {
		ana.Do("POST /api/batch", repeat(100, plain)).Want(200)
	}
	ana.Create(aliased("hers"))
	h.Create(aliased("mine"))
	h.Do("DELETE /api/teams/ana?confirm=ana", "").WantProblem(409, "team_has_users", "")
	h.Do("DELETE /api/users/ana", "").Want(204)
	h.Do("DELETE /api/teams/ana", "").WantProblem(422, "confirmation_required", "confirm")
	h.Do("DELETE /api/teams/ana?confirm=ana", "").Want(204)
	for range 3 {
		h.Clock.Advance(30 * time.Second)
		h.Visit("/hers").Want(410)
		h.Sweep()
	}
	h.Visit("/mine").Want(302)
	live := 0
	bans := 0
	for _, item := range everything(t, h.Backend.Links) {
		if item.Listing.Partition != "" && strings.HasPrefix(item.Partition, "link#") {
			live++
		} else if item.Partition == "bans" && item.Sort != "#head" {
			bans++
		}
	}
	equal(t, "live links and bans", []int{live, bans}, []int{1, 0})
}

func TestNamesAsPeopleAndTeamsHaveThem(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	for _, name := range []string{"Siobhán O'Brien", "D’Arcy", "ana+hop@example.org"} {
		h.Do("POST /api/users", `{"name":`+quote(name)+`,"team":"R&D"}`).Want(201)
		h.As(h.NewKey(url.PathEscape(name), "full").Key).Do("GET /links?team=R%26D", "").Want(200)
	}
}
