package acceptance

import (
	"strings"
	"testing"
	"time"

	"hoplink/internal/base/lists"
	"hoplink/internal/contract"
	"hoplink/internal/testkit/hoptest"
)

func setRole(by hoptest.Client, team, user, role string) {
	by.T.Helper()
	by.Do("PUT /api/teams/"+team+"/members/"+user, `{"role":"`+role+`"}`).Want(200)
}

// rolesOf returns a user's default team, and then their role in each.
func rolesOf(h *hoptest.Hop, name string) string {
	user := hoptest.Read[contract.User](h.Do("GET /api/users/"+name, "").Want(200))
	roles := lists.Convert(user.Teams, func(member contract.Membership) string { return member.Team + "=" + member.Role })
	return user.Team + ": " + strings.Join(roles, " ")
}

func TestAUserWorksInSeveralTeams(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, h *hoptest.Hop) {
		ana := h.NewUser(`{"name":"ana","team":"news","role":"viewer","maxLinks":2}`)
		h.Do("POST /api/teams", `{"name":"Sales"}`).Want(201)
		h.Do("POST /api/teams", `{"name":"sales"}`).WantProblem(409, "name_taken", "name")
		setRole(h.Client, "sales", "ana", "editor")
		equal(t, "roles", rolesOf(h, "ana"), "news: news=viewer Sales=editor")

		ana.Do("POST /links", plain).WantProblem(403, "forbidden", "")
		ana.Do("POST /api/batch", batchOf(plain)).WantProblem(403, "forbidden", "")
		equal(t, "team", ana.Create(`{"url":"example.org","alias":"one","team":"sales"}`).Team, "Sales")
		ana.Do("POST /api/batch", batchOf(`{"url":"example.org","team":"sales"}`, plain, `{"url":"example.org","team":"admin"}`)).
			WantText(`"status":201`, `"status":403`, "unknown_team")
		ana.Do("POST /links?team=sales", plain).WantProblem(403, "quota_exceeded", "")
		ana.Edit("one", `{"title":"Found by its code alone"}`)
		equal(t, "lists", []int{len(list(ana, "").Links), len(list(ana, "team=sales").Links)}, []int{0, 2})
		ana.Do("DELETE /links/one", "").Want(204)
		ana.Do("POST /links?team=sales", plain).Want(201)
	})
}

func TestAChangeOfRoleHoldsWithinFiveSecondsOnEveryInstance(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, h *hoptest.Hop) {
		other := h.Another()
		ana := other.As(h.NewUser(`{"name":"ana","team":"news"}`).Key)
		ana.Create(`{"url":"example.org","alias":"one","viewers":[]}`)
		for _, step := range []struct {
			role              string
			read, edit, audit int
		}{{"viewer", 200, 403, 403}, {"owner", 200, 200, 200}, {"editor", 200, 200, 403}, {"", 404, 404, 404}} {
			if step.role == "" {
				h.Do("DELETE /api/teams/news/members/ana", "").Want(204)
			} else {
				setRole(h.Client, "news", "ana", step.role)
			}
			h.Clock.Advance(5 * time.Second)
			ana.Do("GET /links/one", "").Want(step.read)
			ana.Do("PATCH /links/one", `{"title":"x"}`).Want(step.edit)
			ana.Do("GET /api/audit?team=news", "").Want(step.audit)
		}
		ana.Do("GET /open/one", "").Want(403)
		ana.Do("POST /links", plain).WantProblem(403, "no_team", "")
		equal(t, "roles", rolesOf(h, "ana"), ": ")
	})
}

func TestTheDefaultTeamFollowsTheMemberships(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.NewUser(`{"name":"ana","team":"a","role":"owner"}`)
	setRole(h.Client, "admin", "ana", "viewer")
	h.Do("PATCH /api/users/ana", `{"team":"b"}`).Want(200)
	equal(t, "after a move", rolesOf(h, "ana"), "b: admin=viewer b=editor")
	h.Do("DELETE /api/teams/admin?confirm=admin", "").WantProblem(409, "team_has_users", "")
	h.Do("DELETE /api/teams/b/members/ana", "").Want(204)
	equal(t, "after leaving", rolesOf(h, "ana"), "admin: admin=viewer")
	h.Do("PATCH /api/users/ana", `{"team":"c"}`).Want(200)
	equal(t, "a viewer after a move", rolesOf(h, "ana"), "c: c=viewer")
	h.Do("DELETE /api/teams/b/members/ana", "").WantProblem(404, "not_found", "")
	h.Do("PUT /api/teams/c/members/ana", `{"role":"admin"}`).WantProblem(422, "invalid_role", "role")
}

func TestASuspendedTeamStopsOnlyItsOwnPartOfAUser(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	ana := h.NewUser(`{"name":"ana"}`)
	ana.Create(aliased("hers"))
	setRole(h.Client, "admin", "ana", "editor")
	h.Do("PATCH /api/teams/ana", `{"suspended":true}`).Want(200)
	ana.Do("POST /links", plain).WantProblem(403, "suspended", "")
	ana.Do("PATCH /links/hers", `{"title":"x"}`).Want(404)
	ana.Do("POST /links?team=admin", plain).Want(201)
}

func TestAnOwnerGainsAndHandsOutNoMoreThanTheirTeam(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t, "--max-links=1")
	olu := h.NewUser(`{"name":"olu","team":"news","role":"owner"}`)
	vi := h.NewUser(`{"name":"vi","team":"news","role":"viewer"}`)
	h.Create(`{"url":"example.org","alias":"staff","viewers":["*"]}`)

	olu.Do("PUT /api/teams/admin/members/olu", `{"role":"viewer"}`).Want(404)
	setRole(olu, "news", "admin", "viewer")
	olu.Do("POST /api/users/admin/keys", "").Want(403)
	olu.Do("POST /api/users/vi/invitation", "").Want(403)
	olu.Do("DELETE /api/teams/news/members/vi", "").Want(204)
	vi.Do("POST /links", plain).WantProblem(403, "no_team", "")
	h.Do("PATCH /links/staff", `{"title":"Still an admin"}`).Want(200)

	first, second := h.As(newTeamKey(olu, "news", "{}").Key), h.As(newTeamKey(olu, "news", "{}").Key)
	first.Do("GET /open/staff", "").Want(403)
	first.Do("POST /links", plain).Want(201)
	second.Do("POST /links", plain).WantProblem(403, "quota_exceeded", "")
}

func TestATeamKeyOutlivesItsCreatorAndNotItsTeam(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, h *hoptest.Hop) {
		olu := h.NewUser(`{"name":"olu","team":"news","role":"owner"}`)
		key := newTeamKey(olu, "news", `{"name":"ci"}`)
		h.Do("DELETE /api/users/olu", "").Want(204)
		created := h.As(key.Key).Create(plain)
		equal(t, "the link", []string{created.Team, created.CreatedBy}, []string{"news", "ci (team key " + key.ID + ")"})
		h.Do("GET /api/teams/news/keys", "").WantText(`"createdBy":"olu"`)
		h.Do("DELETE /api/teams/news?confirm=news", "").Want(204)
		h.Do("POST /api/teams", `{"name":"news"}`).Want(201)
		h.As(key.Key).Do("GET /links", "").WantProblem(401, "invalid_key", "Authorization")
	})
}

func TestAnOwnerUndoesNoSuspensionAndStrandsNoAdmin(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	olu := h.NewUser(`{"name":"olu","team":"admin","role":"owner"}`)
	spammer := h.NewUser(`{"name":"spam"}`)
	h.Do("PATCH /api/teams/spam", `{"suspended":true}`).Want(200)
	olu.Do("PUT /api/teams/admin/members/spam", `{"role":"viewer"}`).WantProblem(403, "suspended", "")
	spammer.Do("GET /api/me", "").Want(403)
	olu.Do("DELETE /api/teams/admin/members/admin", "").Want(403)
}
