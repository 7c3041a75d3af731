package dashboard_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"hoplink/internal/analytics/click"
	"hoplink/internal/contract"
	"hoplink/internal/store/table"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/storetest"
)

// tab is a signed-in browser without JavaScript, in Tokyo.
type tab struct {
	*hoptest.Hop
	cookie string
}

func newTab(h *hoptest.Hop, key string) tab { return tab{h, session(h, key) + "; hop_zone=Asia/Tokyo"} }

func adminTab(t *testing.T) tab {
	return newTab(hoptest.New(t), hoptest.AdminKey)
}

func (b tab) open(path string) hoptest.Response {
	b.T.Helper()
	return b.Visit(path, "Cookie", b.cookie).Want(200)
}

// send posts a form, and follows a redirect.
func (b tab) send(form hoptest.Form, fields ...string) hoptest.Response {
	b.T.Helper()
	return b.arrive(b.Send(form.With(fields...), "Cookie", b.cookie))
}

// arrive opens the page that a response redirects to, if it does.
func (b tab) arrive(response hoptest.Response) hoptest.Response {
	b.T.Helper()
	if response.Status == http.StatusSeeOther {
		return b.open(response.Header.Get("Location"))
	}
	return response
}

func (b tab) settings(code string) hoptest.Form {
	b.T.Helper()
	return b.open("/app/links/" + code + "/settings").Form("/app/links/")
}

func (b tab) bulk(action string, codes []string, fields ...string) hoptest.Response {
	b.T.Helper()
	form := b.open("/app?q=example").Form("/app/bulk")
	form.Values["code"] = codes
	return b.send(form.With("action", action), fields...)
}

func TestARefusedFormComesBackAsItWasSent(t *testing.T) {
	b := adminTab(t)
	b.Create(`{"url":"example.org","alias":"taken"}`)
	everything := []string{
		"url", "example.org/plan", "title", "Plan", "tags", "a, b", "activeFrom", "2031-02-01T10:00", "never", "on", "password", " open sesame",
		"maxClicks", "3", "private", "on", "utm.source", "s", "rule.device", "ios", "rule.url", "example.org/ios",
		"redirectStatus", "308", "forwardQuery", "on",
	}
	for _, c := range []struct {
		page, action, mark string
		fields             []string
	}{
		{"/app", "/app", "Shorten", append(everything, "alias", "taken")},
		{"/app/links/taken/settings", "/app/links/", "", append(everything, "viewers", "nobody")},
		{"/app/keys", "/app/keys", "scope", []string{"name", strings.Repeat("x", 65), "scope", "read"}},
		{"/app/users", "/app/users", "newTeam", []string{"name", "ana", "team", "admin", "newTeam", "<>", "admin", "on", "suspended", "on"}},
		{"/app/blocklist", "/app/blocklist", "", []string{"domain", "a.example,b.example", "reason", "Spam"}},
	} {
		refused := b.send(b.open(c.page).Form(c.action, c.mark).With(c.fields...), "action", "create").WantText(`role="alert"`)
		if refused.Status < 400 {
			t.Errorf("%s: status %d", c.page, refused.Status)
		}
		again := refused.Form(c.action, c.mark)
		for pair := range slices.Chunk(c.fields, 2) {
			if got := again.Values.Get(pair[0]); got != pair[1] {
				t.Errorf("%s: %s came back as %q, not %q", c.page, pair[0], got, pair[1])
			}
		}
	}
}

func TestEveryFormThatChangesSomethingHasAToken(t *testing.T) {
	names, _ := filepath.Glob("ui/templates/*.html")
	forms := 0
	for _, name := range names {
		text, err := os.ReadFile(name)
		storetest.Must(t, err)
		for _, form := range regexp.MustCompile(`(?s)<form[^>]*method="post".*?</form>`).FindAllString(string(text), -1) {
			forms++
			if !regexp.MustCompile(`template "(once|ask-first|carried)"|/app/(logout|switch)`).MatchString(form) {
				t.Errorf("%s: %.120s", name, form)
			}
		}
	}
	if forms < 15 {
		t.Errorf("only %d forms were found", forms)
	}
}

func TestAFormSentManyTimesAtOnceToTwoInstancesActsOnce(t *testing.T) {
	b := adminTab(t)
	instances := []tab{b, {b.Another(), b.cookie}}
	form := b.open("/app/keys").Form("/app/keys", "scope").With("name", "Laptop")
	pages := make([]hoptest.Response, 8)
	var group sync.WaitGroup
	for i := range pages {
		group.Go(func() { pages[i] = instances[i%2].send(form) })
	}
	group.Wait()
	secret := regexp.MustCompile(`hop_[a-z0-9]{20,}`).FindString(pages[0].Body)
	for _, page := range pages {
		page.Want(200).WantText(`data-copy="` + secret + `"`)
	}
	if keys := hoptest.Read[contract.Keys](b.As(secret).Do("GET /api/users/admin/keys", "").Want(200)).Keys; len(keys) != 2 {
		t.Errorf("%d keys", len(keys))
	}
	stored, _, err := b.Backend.Links.Scan(t.Context(), table.Key{}, 1000)
	storetest.Must(t, err)
	for _, item := range stored {
		hoptest.Text(t, string(item.Data)).WantNo(secret)
	}
}

func TestANoticeIsOnlyForItsOwnSession(t *testing.T) {
	b := adminTab(t)
	b.Create(`{"url":"example.org","alias":"doc"}`)
	next := b.Send(b.settings("doc").With("title", "New"), "Cookie", b.cookie).Want(303).Header.Get("Location")
	b.open(next).WantText("Saved.")
	newTab(b.Hop, b.Key).open(next).WantNo("Saved.")
}

func TestTwoEditorsKeepEachOthersChanges(t *testing.T) {
	b := adminTab(t)
	b.Create(`{"url":"example.org","alias":"doc","title":"Old"}`)
	form := b.settings("doc")
	b.Edit("doc", `{"tags":["theirs"],"maxClicks":5,"viewers":[],"rules":[{"device":"ios","url":"a.org"}],"redirectStatus":307}`)
	want := b.Link("doc")
	want.Title = "Mine"
	b.send(form, "title", "Mine").WantText("Saved.")
	if diff := cmp.Diff(want, b.Link("doc")); diff != "" {
		t.Error(diff)
	}

	form = b.settings("doc")
	b.Edit("doc", `{"title":"Theirs","url":"example.org/theirs"}`)
	warned := b.send(form, "title", "Mine again").Want(412).WantText("you both changed: Title.")
	b.send(warned.Form("/app/links/")).WantText("Saved.")
	if got := b.Link("doc"); got.Title != "Mine again" || got.URL != "https://example.org/theirs" {
		t.Errorf("saved: %+v", got)
	}
}

func TestSavingAUsersLimitLiftsNoSuspension(t *testing.T) {
	b := adminTab(t)
	b.NewUser(`{"name":"ana","admin":true}`)
	form := b.open("/app/users?edit=ana").Form("/app/users?edit")
	b.Do("PATCH /api/users/ana", `{"admin":false,"suspended":true,"team":"Other"}`).Want(200)
	b.send(form, "action", "save", "maxLinks", "7").WantText("User saved.")
	b.Do("GET /api/users/ana", "").WantText(`"name":"ana","team":"Other"`, `"admin":false,"suspended":true,"maxLinks":7`)
}

func TestAFormIsReadInTheZoneThatItWasShownIn(t *testing.T) {
	b := adminTab(t)
	b.Create(`{"url":"example.org","alias":"doc","expiresAt":"2031-05-10T12:30:00Z"}`)
	form := b.settings("doc")
	b.cookie = strings.Replace(b.cookie, "Asia/Tokyo", "America/Denver", 1)
	b.send(form, "activeFrom", "2031-02-01T09:00").WantText("Saved.")
	b.Do("GET /links/doc", "").WantText(`"expiresAt":"2031-05-10T12:30:00Z"`, `"activeFrom":"2031-02-01T00:00:00Z"`)
}

func TestADeletedViewerIsShownAsGoneAndHerNameMeansTheNewUser(t *testing.T) {
	b := adminTab(t)
	b.NewUser(`{"name":"eve"}`)
	b.Create(`{"url":"example.org","alias":"plan","viewers":["eve"]}`)
	b.Do("DELETE /api/users/eve", "").Want(204)
	eve := b.NewUser(`{"name":"eve"}`)
	bob := b.NewUser(`{"name":"bob"}`)
	b.Do("GET /links/plan", "").WantText(`"viewers":[],"formerViewers":["eve"]`)
	b.open("/app/links/plan/settings").WantText("no longer let in: <bdi>eve")
	b.send(b.settings("plan"), "viewers", "bob")
	bob.Do("GET /open/plan", "").Want(303)
	eve.Do("GET /open/plan", "").Want(403)
	b.send(b.settings("plan"), "viewers", "bob, eve")
	eve.Do("GET /open/plan", "").Want(303)
}

func TestADateAndNeverHaveOneRule(t *testing.T) {
	b := adminTab(t)
	b.Create(`{"url":"example.org","alias":"dated"}`)
	b.Create(`{"url":"example.org","alias":"lasting","expiresAt":null}`)
	create := b.open("/app").WantText("the link expires on 1 Jan 2036.").Form("/app", "Shorten").With("url", "example.org")
	for _, form := range []hoptest.Form{create, b.settings("dated"), b.settings("lasting")} {
		b.send(form, "never", "on", "expiresAt", "2032-01-01T10:00").Want(422).WantText("not both")
	}
	b.send(create, "never", "on").WantText("It never expires.")
	b.send(create, "expiresAt", "2032-01-01T10:00").WantText("It expires on 1 Jan 2032, 10:00.")
	b.send(b.settings("dated"), "never", "on").WantText("never expires")
}

func TestTheNoticeSaysWhatVisitorsWillGet(t *testing.T) {
	b := adminTab(t)
	for fields, want := range map[string]string{
		`"split":[{"url":"a.org","weight":1},{"url":"b.org","weight":1}]`: "nobody is sent to the new one",
		`"disabled":true`:                     "disabled, so visitors are told that it is gone",
		`"expiresAt":"2020-01-01T00:00:00Z"`:  "has expired",
		`"activeFrom":"2032-01-01T00:00:00Z"`: "does not work until 1 Jan 2032, 09:00",
		`"redirectStatus":301`:                "earlier destination for up to a day",
	} {
		made := hoptest.Read[contract.BatchResults](b.Do("POST /api/import", `{"links":[{"url":"example.org",`+fields+`}]}`)).Results[0].Link
		b.send(b.settings(made.Code), "url", "example.org/new").WantText(want).WantNo("Visitors see the change")
	}
	b.Create(`{"url":"example.org","alias":"kept","redirectStatus":301}`)
	b.bulk("block", []string{"kept"}).WantText("Blocked 1 link.", "for up to a day").WantNo("Visitors see it")
	b.Create(`{"url":"example.org","alias":"plain"}`)
	next := b.Send(b.settings("plain").With("title", "T"), "Cookie", b.cookie, click.EdgeHeader, "60").Header.Get("Location")
	b.open(next).WantText("within 65 seconds")
}

func TestABulkActionDoesWhatItCanAndCountsTruly(t *testing.T) {
	b := adminTab(t)
	for _, alias := range []string{"one", "gone", "two"} {
		b.Create(`{"url":"example.org","alias":"` + alias + `"}`)
	}
	b.Do("DELETE /links/gone", "").Want(204)
	b.bulk("tag", []string{"one", "gone", "two"}, "tag", "spring, print").
		WantText("Tag added to 2 links.", "Not done for &#34;gone&#34;: There is no link", `value="example"`)
	b.Do("GET /links/two", "").WantText(`"tags":["spring","print"]`)
	b.bulk("untag", []string{"one", "two"}, "tag", "summer").WantText("Nothing was changed. 2 links did not have it.").WantNo("Tag removed")
	b.Edit("two", `{"tags":["print"]}`)
	b.bulk("untag", []string{"one", "two"}, "tag", "SPRING").WantText("Tag removed from 1 link. 1 link did not have it.")
	b.bulk("disable", []string{"gone"}).Want(404).WantText("There is no link", `value="example"`)
}

func TestNothingTypedIsLostWithTheSessionOrToALimit(t *testing.T) {
	h := hoptest.New(t, "--calls-per-second=2")
	ana := h.NewUser(`{"name":"ana"}`)
	h.Visit("/app?q=x").WantRedirect(303, "/app/login?next=%2Fapp%3Fq%3Dx")
	b := newTab(h, ana.Key)
	form := b.open("/app").Form("/app", "Shorten").With("url", "example.org", "alias", "plan", "password", "p")
	again := b.send(form).Want(429).WantText("Send it again").Form("/app")

	h.Clock.Advance(31 * 24 * time.Hour)
	signIn := b.send(again).Want(401).Form("/app")
	signIn = b.send(signIn, "key", "mistyped-secret").Want(401).WantNo("mistyped-secret").Form("/app")
	h.Send(signIn.With("key", ana.Key)).WantRedirect(303, "/app?made=plan")
	h.Do("GET /links/plan", "").WantText(`"hasPassword":true`)
}

func TestErrorsAndHistoryAreInTheViewersZoneAndWords(t *testing.T) {
	b := adminTab(t)
	b.Create(`{"url":"example.org","alias":"doc","password":"p","expiresAt":"2031-05-10T12:00:00Z"}`)
	for _, c := range []struct{ field, value, want string }{
		{"expiresAt", "2030-12-31T10:00", "31 Dec 2030, 10:00 is in the past"},
		{"activeFrom", "2031-06-01T10:00", "expires on 10 May 2031, 21:00"},
		{"maxClicks", "0", "Give 1 or more, or leave it empty."},
		{"utm.source", strings.Repeat("x", 201), "the limit for &#34;Source&#34; is 200"},
	} {
		b.send(b.settings("doc"), c.field, c.value).Want(422).WantText(c.want).WantNo(":00Z", "null")
	}
	b.Edit("doc", `{"password":"q","expiresAt":null,"disabled":true,"utm":{"source":"s"},`+
		`"rules":[{"device":"ios","country":"DE","url":"a.org"}]}`)
	b.open("/app/links/doc/history").WantNo("(set)", "expiresAt", "{&#34;", "<bdi>true").WantText(
		"10 May 2031, 21:00", "never", "<b>Password</b><ins><bdi>changed", "source: s", "iPhone, iPad, DE → https://a.org/", "<bdi>disabled")
}

func TestTheBlocklistBlocksWhatWasMeantOrRefuses(t *testing.T) {
	b := adminTab(t)
	ban := func(typed string, fields ...string) hoptest.Response {
		return b.send(b.open("/app/blocklist").Form("/app/blocklist", "domain").With("domain", typed), fields...)
	}
	refused := []string{
		hoptest.BaseURL + "/prize",
		"hop.example",
		"a.example,b.example",
		"a.example b.example",
		"a.example;b.example/x",
	}
	for _, typed := range refused {
		ban(typed).Want(422)
	}
	asked := ban("com").WantText("every site whose name ends in .com")
	ban("co.uk").WantText("every site whose name ends in .co.uk")
	b.Do("GET /api/blocklist", "").WantText(`"entries":[]`)
	b.send(asked.Form("/app/blocklist")).WantText("Blocked com.")
	ban("Https://Evil.example", "reason", "Phishing").WantText("Blocked evil.example.")
	ban("evil.example")
	b.Do("GET /api/blocklist", "").WantText(`"domain":"evil.example","reason":"Phishing"`)
}

func TestAReportIsAboutOneLinkAndAllItsDestinations(t *testing.T) {
	b := adminTab(t)
	b.Create(`{"url":"example.org/unused","alias":"prize","split":[{"url":"a.org/1","weight":1},{"url":"b.org/2","weight":1}]}`)
	b.Visit("/prize+").WantText("a.org/1", "b.org/2").WantNo("unused")
	b.Submit("/open/prize/report", url.Values{"reason": {"Spam"}}).Want(200)
	block := b.open("/app/reports").WantText("a.org/1", "b.org/2").WantNo("unused").Form("/app/bulk")
	block = b.send(block, "action", "block").WantText("Block this link?").Form("/app/bulk")
	b.Do("DELETE /links/prize", "").Want(204)
	b.Create(`{"url":"example.org/innocent","alias":"prize"}`)
	b.send(block, "action", "block").Want(409).WantText("now another link")
	b.Visit("/prize").Want(302)
	b.open("/app/reports").WantText("has this code now").WantNo("Block link")
}

func TestAStoppedLinkGivesItsReasonAndAnyBlockCanBeLifted(t *testing.T) {
	b := adminTab(t)
	ana := b.NewUser(`{"name":"ana"}`)
	ana.Create(`{"url":"bad.example","alias":"listed"}`)
	ana.Create(`{"url":"example.org","alias":"prize"}`)
	b.Do("POST /api/blocklist", `{"domain":"bad.example","reason":"Phishing"}`).Want(201)
	b.open("/app/links/listed").WantText("bad.example is on the blocklist: Phishing")
	b.Do("POST /links/prize/block", `{"reason":"Spam"}`).Want(204)
	ana.Do("DELETE /links/prize", "").Want(204)
	unblock := b.open("/app/blocklist").WantText("Spam", "deleted").Form("/app/bulk")
	b.send(unblock, "action", "unblock").WantText("The block is lifted").WantNo("Spam")
	ana.Create(`{"url":"example.org","alias":"prize"}`)

	b.open("/app?team=ana").WantText("A new link goes into the team <bdi>ana</bdi>")
	b.Do("PATCH /api/teams/admin", `{"suspended":true}`).Want(200)
	b.Clock.Advance(time.Second)
	create := b.open("/app").WantText("is suspended, so a new link will not work").Form("/app", "Shorten")
	b.send(create, "url", "example.org").WantText("Its team is suspended").WantNo("is ready")
}

func TestWhatCannotBeUndoneIsConfirmedWithoutJavaScript(t *testing.T) {
	b := adminTab(t)
	b.NewUser(`{"name":"ana","team":"Events"}`)
	b.open("/app/users").WantText(`<select id="team"`, `<option value="Events">`)
	asked := b.send(b.open("/app/users?edit=ana").Form("/app/users?edit"), "action", "delete").WantText("Delete this user?")
	b.Do("GET /api/users/ana", "").Want(200)
	b.send(asked.Form("/app/users"), "action", "delete").WantText("User deleted.")

	team := b.open("/app/users").Form("/app/users", `name="teamName" value="Events"`)
	b.send(team, "action", "suspend-team").WantText("Suspend this team?")
	asked = b.send(team, "action", "delete-team").Want(200)
	asked = b.send(asked.Form("/app/users"), "action", "delete-team", "confirm", "Event").Want(422)
	b.Do("GET /api/teams", "").WantText(`{"name":"Events","suspended":false}`)
	b.send(asked.Form("/app/users"), "action", "delete-team", "confirm", "Events").WantText("Team deleted.").WantNo("Events")

	own := hoptest.Read[contract.Keys](b.Do("GET /api/users/admin/keys", "")).Keys[0].ID
	b.send(b.open("/app/keys").WantText("this session").Form("/app/keys", own), "revoke", own).WantText("you will be signed out")
}

func TestAReadOnlySessionIsShownNoForms(t *testing.T) {
	h := hoptest.New(t)
	h.Create(`{"url":"example.org","alias":"doc"}`)
	h.Submit("/open/doc/report", url.Values{"reason": {"Spam"}}).Want(200)
	h.Create(`{"url":"example.org/bad","alias":"bad"}`)
	h.Do("POST /links/bad/block", "").Want(204)
	h.Do("POST /api/blocklist", `{"domain":"bad.example"}`).Want(201)
	b := newTab(h, h.NewKey("admin", "read").Key)
	for _, path := range []string{"?made=doc", "/links/doc", "/keys", "/users", "/users?edit=admin", "/blocklist", "/reports", "/transfer"} {
		b.open("/app"+path).WantNo(`name="token"`, `name="action"`, "/settings", `href="/app/users?edit`, `id="import"`)
	}
	h.Visit("/app/links/doc/settings", "Cookie", b.cookie).WantRedirect(303, "/app/links/doc")
}

func TestAnEmptiedLastPageDoesNotSayThatThereAreNoLinks(t *testing.T) {
	b := adminTab(t)
	b.Create(`{"url":"example.org","alias":"oldest"}`)
	b.Clock.Advance(time.Second)
	b.Do("POST /api/batch", `{"links":[`+strings.Repeat(`{"url":"a.org"},`, 24)+`{"url":"a.org"}]}`).Want(200)
	last := "/app?cursor=" + hoptest.Read[contract.LinkPage](b.Do("GET /links?limit=25", "")).Next
	b.open(last).WantText("oldest")
	b.Do("DELETE /links/oldest", "").Want(204)
	b.open(last).WantText("No older links", "Newest").WantNo("No links yet")
}

func TestAnUploadOfOneEndlessRowIsRefused(t *testing.T) {
	b := adminTab(t)
	var upload bytes.Buffer
	packer := gzip.NewWriter(&upload)
	_, err := io.WriteString(packer, "url,code\n"+strings.Repeat(",", 30_000_000))
	storetest.Must(t, errors.Join(err, packer.Close()))
	b.As("").Do("POST /app/import", upload.String(), "Cookie", b.cookie).WantProblem(422, "line_too_long", "file")
}

func TestARefusedBulkFormComesBackWithItsTicksAndItsTag(t *testing.T) {
	b := adminTab(t)
	for _, alias := range []string{"one", "two"} {
		b.Create(`{"url":"example.org","alias":"` + alias + `"}`)
	}
	for action, tag := range map[string]string{"tag": strings.Repeat("t", 40), "untag": "", "explode": "spring"} {
		again := b.bulk(action, []string{"two"}, "tag", tag).Want(422).WantNo("<details open").Form("/app/bulk").Values
		if !slices.Equal(again["code"], []string{"two"}) || again.Get("tag") != tag || again.Get("back") != "/app?q=example" {
			t.Errorf("%s came back as %v", action, again)
		}
	}
}
