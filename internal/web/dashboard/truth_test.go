package dashboard_test

import (
	"strings"
	"testing"
	"time"

	"hoplink/internal/contract"
	"hoplink/internal/testkit/hoptest"
)

func TestChangingOnlyTheDefaultTeamLeavesTheRoleThere(t *testing.T) {
	b := adminTab(t)
	b.NewUser(`{"name":"ana","team":"news","role":"owner"}`)
	b.Do("POST /api/teams", `{"name":"sales"}`).Want(201)
	b.Do("PUT /api/teams/sales/members/ana", `{"role":"viewer"}`).Want(200)
	b.send(b.open("/app/users?edit=ana").Form("/app/users?"), "action", "save", "team", "sales").WantText("User saved.")
	b.Do("GET /api/users/ana", "").WantText(`"viewer"`).WantNo(`"owner"`)

	b.send(b.open("/app/users").Form("/app/users", "Add a user"), "action", "create", "name", "bo", "newTeam", "Sales").
		Want(409).WantText("There is already a team")
	b.Do("GET /api/users/bo", "").Want(404)
}

func TestAnInvitationIsListedAndSaysWhenItsKeyEnds(t *testing.T) {
	h := hoptest.New(t)
	h.NewUser(`{"name":"ana"}`)
	ends := h.Clock.Now().Add(10 * 24 * time.Hour).Format(time.RFC3339)
	key := hoptest.Read[contract.Key](h.Do("POST /api/users/admin/keys", `{"expiresAt":"`+ends+`"}`).Want(201))
	b := newTab(h, key.Key)
	b.open("/app/keys?user=ana").WantText("Their key will expire with yours", "In 7 days").WantNo("In 30 days")
	address := hoptest.Read[contract.Invitation](h.As(key.Key).Do("POST /api/users/ana/invitation", "")).URL
	h.Visit(strings.TrimPrefix(address, "https://hop.example")).WantText("That key expires on")
	cancel := b.open("/app/users").WantText("invited until").Form("/app/users", "Cancel invitation")
	b.send(cancel, "action", "uninvite").WantText("Invitation cancelled.").WantNo("invited until")
}

func TestASecretIsNotShownToAFormThatIsSentAgainLater(t *testing.T) {
	b := adminTab(t)
	form := b.open("/app/webhooks").Form("/app/webhooks")
	fields := []string{"url", "https://hooks.example/", "headers", "Authorization: Bearer hush\r\n"}
	b.send(form, fields...).WantText("whsec_")
	b.Clock.Advance(time.Minute)
	b.send(form, fields...).WantText("not shown again").WantNo("whsec_")
	hooks := hoptest.Read[contract.Webhooks](b.Do("GET /api/webhooks", "")).Webhooks
	if len(hooks) != 1 || len(hooks[0].HeaderNames) != 1 {
		t.Errorf("%+v", hooks)
	}
}

func TestATagWithACommaIsShownAsTextAndStaysWhole(t *testing.T) {
	b := adminTab(t)
	b.Create(`{"url":"example.org","alias":"menu","tags":["Smith, J."]}`)
	b.open("/app/links/menu/settings").WantText(`value="&#34;Smith, J.&#34;"`)
	b.send(b.settings("menu"), "action", "save", "tags", `"Smith, J.", new`)
	b.Do("GET /links/menu", "").WantText(`"Smith, J."`, `"new"`)
}

func TestAPageSaysWhatItDoesNotCover(t *testing.T) {
	b := newTab(hoptest.New(t, "--domains=tea.example"), hoptest.AdminKey)
	b.NewUser(`{"name":"ana"}`).Create(`{"url":"example.org","domain":"tea.example"}`)
	b.open("/app?domain=tea.example").WantText("Another team may have some")
	b.open("/app/shares?tag=spring").WantText("A filter or a date range that you have set is not part of it")
}
