package acceptance

import (
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"hoplink/internal/contract"
	"hoplink/internal/testkit/hoptest"
)

func newKey(by hoptest.Client, user, body string) contract.Key {
	by.T.Helper()
	return hoptest.Read[contract.Key](by.Do("POST /api/users/"+user+"/keys", body).Want(201))
}

func signIn(h *hoptest.Hop, key string) (cookie string) {
	return h.Submit("/app/login", url.Values{"key": {key}}).Want(303).Cookie()
}

func TestAKeyExpiresWithItsSessionsAndAllThatItHasMade(t *testing.T) {
	t.Parallel()
	onEach(t, func(_ *testing.T, h *hoptest.Hop) {
		h.NewUser(`{"name":"ana","admin":true}`)
		brief := h.As(newKey(h.Client, "ana", `{"expiresAt":"2031-01-02T01:00:00+01:00"}`).Key)
		cookie := signIn(h, brief.Key)
		brief.Do("POST /api/users/ana/keys", `{"expiresAt":"2031-01-02T00:00:01Z"}`).WantProblem(422, "outlasts_key", "expiresAt")
		brief.Do("POST /api/users/ana/keys", `{"expiresAt":"2030-01-01T00:00:00Z"}`).WantProblem(422, "expiry_in_past", "expiresAt")
		keys := []string{brief.Key, newKey(brief, "admin", "{}").Key, newTeamKey(brief, "ana", "{}").Key, accept(h, invite(brief, "ana"))}

		h.Clock.Advance(aDay - time.Minute)
		for _, key := range keys {
			h.As(key).Do("GET /links", "").Want(200)
		}
		h.Clock.Advance(time.Minute)
		for _, key := range keys {
			h.As(key).Do("GET /links", "").WantProblem(401, "key_expired", "")
		}
		h.Visit("/app", "Cookie", cookie).WantRedirect(303, "/app/login")
		h.Do("GET /api/users/ana/keys", "").WantText(`"state":"expired"`, `"expiresAt":"2031-01-02T00:00:00Z"`)
	})
}

func TestTheLastAdminKeyDoesNotExpireAndNoOtherComesBack(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	first := hoptest.Read[contract.Keys](h.Do("GET /api/users/admin/keys", "")).Keys[0]
	early := newKey(h.Client, "admin", `{"expiresAt":"2031-01-02T00:00:00Z"}`)
	late := newKey(h.Client, "admin", `{"expiresAt":"2031-01-03T00:00:00Z"}`)
	h.Do("DELETE /api/users/admin/keys/"+first.ID, "").Want(204)
	h.Clock.Advance(10 * aDay)

	h.As(early.Key).Do("GET /links", "").Want(401)
	h.As(late.Key).Do("DELETE /api/users/admin/keys/"+late.ID, "").WantProblem(409, "last_admin", "")
	successor := newKey(h.As(late.Key), "admin", "{}")
	h.As(late.Key).Do("GET /links", "").Want(401)
	h.As(successor.Key).Do("DELETE /api/users/admin/keys/"+successor.ID, "").WantProblem(409, "last_admin", "")
}

func TestAKeysLastUseCostsOneWriteADay(t *testing.T) {
	t.Parallel()
	h, links := watched(t, "--calls-per-second=0")
	ana := h.NewUser(`{"name":"ana"}`)
	h.Do("GET /api/users/ana/keys", "").WantNo("lastUsedAt")
	for _, day := range []string{"2031-01-01", "2031-01-02"} {
		links.Take()
		for range 24 {
			ana.Do("GET /api/me", "").Want(200)
			h.Clock.Advance(time.Hour)
		}
		equal(t, "writes in a day", links.Take().Writes, 1)
		h.Do("GET /api/users/ana/keys", "").WantText(`"lastUsedAt":"` + day + `T00:00:00Z"`)
	}
}

func invite(by hoptest.Client, user string) (path string) {
	invitation := hoptest.Read[contract.Invitation](by.Do("POST /api/users/"+user+"/invitation", "").Want(201))
	return strings.TrimPrefix(invitation.URL, hoptest.BaseURL)
}

var keyInPage = regexp.MustCompile(`hop_[a-z2-7]{26}`)

func accept(h *hoptest.Hop, path string) (key string) {
	return keyInPage.FindString(h.Send(h.Visit(path).Want(200).Form(path)).Want(200).Body)
}

func TestAnInvitationWorksOnceAndOnlyByItsButton(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, h *hoptest.Hop) {
		h.Do("POST /api/users", `{"name":"ana"}`).Want(201)
		path := invite(h.Client, "ana")
		firstTab, secondTab := h.Visit(path).WantText("ana").Form(path), h.Visit(path).Form(path)
		h.Do("GET /api/users/ana/keys", "").WantText(`"keys":[]`)

		statuses, clicks := atOnce(2, func(int) hoptest.Response { return h.Send(firstTab) })
		key := keyInPage.FindString(clicks[0].Body)
		equal(t, "a double click", statuses[200], 2)
		h.Visit("/app/keys", "Cookie", clicks[1].WantText(key).Cookie()).Want(200).WantText("invitation").WantNo(key)
		h.As(key).Do("GET /api/me", "").WantText(`"name":"ana"`)

		equal(t, "a second tab's cookie", h.Send(secondTab).Want(410).WantNo(key).Cookie(), "")
		h.Visit(path).Want(410)
		h.Clock.Advance(2 * time.Minute)
		h.Send(firstTab).Want(410).WantNo(key)
		equal(t, "keys", len(hoptest.Read[contract.Keys](h.Do("GET /api/users/ana/keys", "")).Keys), 1)
	})
}

func TestWhatEndsAnInvitation(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(h *hoptest.Hop){
		"seven days":   func(h *hoptest.Hop) { h.Clock.Advance(7 * aDay) },
		"a newer one":  func(h *hoptest.Hop) { invite(h.Client, "ana") },
		"a suspension": func(h *hoptest.Hop) { h.Do("PATCH /api/users/ana", `{"suspended":true}`).Want(200) },
		"a namesake": func(h *hoptest.Hop) {
			h.Do("DELETE /api/users/ana", "").Want(204)
			h.Do("POST /api/users", `{"name":"ana"}`).Want(201)
		},
	} {
		h := hoptest.New(t)
		h.Do("POST /api/users", `{"name":"ana"}`).Want(201)
		path := invite(h.Client, "ana")
		form := h.Visit(path).Form(path)
		end(h)
		if answer := h.Send(form).WantText("did not work"); answer.Cookie() != "" || keyInPage.MatchString(answer.Body) {
			t.Errorf("an invitation works after %s", name)
		}
	}
}
