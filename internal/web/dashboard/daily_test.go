package dashboard_test

import (
	"context"
	"errors"
	"fmt"
	"html"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"hoplink/internal/account/audit"
	"hoplink/internal/base/lists"
	"hoplink/internal/contract"
	"hoplink/internal/store/table"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/storetest"
)

func (b tab) campaign(fields ...string) hoptest.Form {
	form := b.open("/app/campaign").Form("/app/campaign").With("url", "example.org/fair?a=1", "name", "Fair 2031").With(fields...)
	form.Values["channel"] = []string{"newsletter\temail", "x\tsocial", "print\tprint"}
	return form
}

func (b tab) wantLinks(want string) {
	b.T.Helper()
	links := hoptest.Read[contract.LinkPage](b.Do("GET /links?sort=oldest", "")).Links
	if got := strings.Join(lists.Convert(links, func(l contract.Link) string { return l.Code }), " "); got != want {
		b.T.Errorf("the links are %q, want %q", got, want)
	}
}

func TestACampaignMakesALinkForEachChannelOnce(t *testing.T) {
	b := adminTab(t)
	form := b.campaign("alias", "fair/", "utm.source", "=Partner Blog", "utm.medium", "referral")
	for range 2 {
		b.send(form).WantText("Created 4 links.", "E-mail\thttps://hop.example/fair/newsletter\n", "&#39;=Partner Blog\t")
	}
	b.wantLinks("fair/newsletter fair/x fair/print fair/partner-blog")
	b.Visit("/fair/x").WantRedirect(302, "https://example.org/fair?a=1&utm_source=x&utm_medium=social&utm_campaign=Fair%202031")
	b.open("/app/campaign/download?tag=Fair+2031").WantText("X,https://hop.example/fair/x,x,social,Fair 2031,", "'=Partner Blog")
	b.open("/app/analytics?tag=Fair+2031").WantText(`id="share"`, "Manage its links")
	b.open("/app/campaign").WantText("value=\"=Partner Blog\treferral\"")
}

func TestMoreChannelsAreAddedLikeTheCampaignsOwnLinks(t *testing.T) {
	b := adminTab(t)
	b.Create(`{"url":"example.org/old","alias":"old","tags":["fair 2031"]}`)
	b.Clock.Advance(time.Second)
	table := b.send(b.campaign("alias", "fair")).WantText("The tag is also on 1 link")
	add := regexp.MustCompile(`id="add" href="([^"]*)"`).FindStringSubmatch(table.Body)[1]
	page := b.open(html.UnescapeString(add))
	if form := page.Form("/app/campaign").Values; form.Get("url") != "https://example.org/fair?a=1" || form.Get("alias") != "fair" ||
		strings.Count(page.Body, "Has a link already") != 3 {
		t.Errorf("the form has %v", form)
	}
}

func TestARefusedCampaignMakesNoLinkAndComesBackAsItWasSent(t *testing.T) {
	b := adminTab(t)
	b.Create(`{"url":"example.org","alias":"fair-print"}`)
	for _, wrong := range []struct {
		fields []string
		says   string
	}{
		{[]string{"alias", "fair"}, "is taken by another link"},
		{[]string{"url", "javascript:alert(1)"}, `id="url-note" role="alert"`},
		{[]string{"name", strings.Repeat("n", 33)}, `id="name-note" role="alert"`},
		{[]string{"name", " "}, "Give the campaign a name"},
		{[]string{"utm.source", "!!!"}, "needs a source"},
		{[]string{"utm.medium", "referral"}, "needs a source"},
		{[]string{"alias", "b", "utm.source", "X!", "utm.medium", "paid"}, "Two of the links would be called"},
	} {
		back := b.send(b.campaign(wrong.fields...)).WantText(wrong.says).Form("/app/campaign")
		if len(back.Values["channel"]) != 3 || back.Values.Get(wrong.fields[0]) != wrong.fields[1] {
			t.Errorf("after %q the form has %v", wrong.fields, back.Values)
		}
	}
	b.wantLinks("fair-print")
}

// failingOnce fails the next write of a link, before or after storing it.
type failingOnce struct {
	table.Table
	isArmed, isStored atomic.Bool
}

func (f *failingOnce) Write(ctx context.Context, writes ...table.Write) error {
	if !strings.HasPrefix(writes[len(writes)-1].Item.Partition, "link#") || !f.isArmed.Swap(false) {
		return f.Table.Write(ctx, writes...)
	}
	if f.isStored.Load() {
		return errors.Join(f.Table.Write(ctx, writes...), errors.New("the reply is lost"))
	}
	return errors.New("the table is away")
}

func TestACampaignIsWholeOrAbsentAfterAFailure(t *testing.T) {
	backend := storetest.SQLite(t)
	failing := &failingOnce{Table: backend.Links}
	backend.Links = failing
	b := newTab(hoptest.On(t, backend), hoptest.AdminKey)
	failing.isArmed.Store(true)
	back := b.send(b.campaign("alias", "a")).Want(503).Form("/app/campaign")
	b.wantLinks("")
	failing.isArmed.Store(true)
	failing.isStored.Store(true)
	b.send(back).WantText("Created 3 links.")
	b.wantLinks("a-newsletter a-x a-print")
}

func TestACampaignCountsWholeAgainstAQuota(t *testing.T) {
	h := hoptest.New(t, "--max-links=4")
	ana := h.NewUser(`{"name":"ana"}`)
	b := newTab(h, ana.Key)
	ana.Create(`{"url":"example.org","alias":"a-x"}`)
	b.send(b.campaign("alias", "a")).Want(409)
	b.send(b.campaign()).WantText("Created 3 links.")
	ana.Do("POST /links", `{"url":"example.org"}`).Want(403)
}

func TestADuplicateKeepsTheSettingsAndNeverLosesItsProtectionUnnoticed(t *testing.T) {
	b := adminTab(t)
	b.Create(`{"url":"example.org/a","alias":"one","title":"T","tags":["a, b"],"externalId":"cus_1","password":"p","viewers":[],"maxClicks":9,
		"utm":{"source":"s"},"rules":[{"device":"ios","url":"example.org/ios"}],"redirectStatus":307,"expiresAt":null}`)
	form := b.open("/app?like=one").WantText("This is a copy of").Form("/app").With("alias", "two")
	form = b.send(form).Want(422).WantText("cannot be copied").Form("/app")
	b.send(form, "password", "q").WantText("Your link is ready")
	one, two := b.Link("one"), b.Link("two")
	one.ID, one.Code, one.Alias, one.ShortURL, one.ExternalID, one.CreatedAt = two.ID, two.Code, two.Alias, two.ShortURL, "", two.CreatedAt
	if fmt.Sprintf("%#v", one) != fmt.Sprintf("%#v", two) {
		t.Errorf("the original is\n%+v\nand the copy\n%+v", one, two)
	}
	b.Create(`{"url":"example.org","alias":"jira","listed":true}`)
	if b.open("/app?like=jira").Form("/app").Values.Has("listed") {
		t.Error("a copy would be listed")
	}
	newTab(b.Hop, b.NewUser(`{"name":"ana"}`).Key).refuses("/app?like=one", 404)
}

func (b tab) refuses(path string, status int) {
	b.T.Helper()
	b.Visit(path, "Cookie", b.cookie).Want(status).WantNo("example.org/a")
}

func TestTheBuilderSaysWhetherANameIsFreeAndStoresNothing(t *testing.T) {
	h := hoptest.New(t)
	h.Create(`{"url":"example.org/hush","alias":"Taken"}`)
	h.Create(`{"url":"example.org/hush","alias":"eng/oncall"}`)
	editor, viewer := newTab(h, h.NewUser(`{"name":"ana"}`).Key), newTab(h, h.NewUser(`{"name":"vi","team":"ana","role":"viewer"}`).Key)
	try := func(b tab, alias string) hoptest.Response {
		form := url.Values{"url": {"example.org/<a>"}, "utm.source": {"mail"}, "alias": {alias}}
		return b.Submit("/app/draft", form, "Cookie", b.cookie).Want(200).WantNo("hush", "<a>")
	}
	try(editor, "free").WantText("This name is free.", "example.org/<wbr>%3Ca%3E?utm_source=mail", "/app/draft/qr?")
	for _, alias := range []string{"taken", "eng/x", "api", "a b"} {
		try(editor, alias).WantText(`class="error"`).WantNo("is free", "<img")
	}
	try(viewer, "taken").WantNo(`class="error"`, "is free")
	editor.open("/app/draft/qr?alias=free").WantText("<svg")
	h.Visit("/free").Want(404)
}

func TestALinkWithNoAliasGetsTheCodeThatWasPreviewed(t *testing.T) {
	b := adminTab(t)
	preview := func(b tab, fields url.Values) (reserved, code string) {
		page := b.Submit("/app/draft", fields, "Cookie", b.cookie).Want(200).WantNo("is free")
		if found := regexp.MustCompile(`name="reserved" value="((\w+)\.[^"]+)"`).FindStringSubmatch(page.Body); found != nil {
			page.WantText("/app/draft/qr?alias=" + found[2])
			return found[1], found[2]
		}
		return "", ""
	}
	create := func(reserved string) string {
		form := b.open("/app").Form("/app").With("url", "example.org")
		form.Values.Set("reserved", reserved)
		b.Clock.Advance(time.Second)
		b.send(form).WantText("Your link is ready")
		return hoptest.Read[contract.LinkPage](b.Do("GET /links", "")).Links[0].Code
	}
	typed := url.Values{"url": {"example.org"}}
	reserved, code := preview(b, typed)
	b.Visit("/" + code).Want(404)
	typed.Set("reserved", reserved)
	if _, again := preview(b, typed); again != code || create(reserved) != code || b.Link(code).Alias != "" {
		t.Errorf("the previews had %q and %q", code, again)
	}
	if _, next := preview(b, typed); next == code || next == "" || create(reserved) == code {
		t.Errorf("%q was given out again, with the preview %q", code, next)
	}
	if _, proof, _ := strings.Cut(reserved, "."); create("Chosen7."+proof) == "Chosen7" {
		t.Error("a code of the sender's choice was taken for a generated one")
	}
	reserved, code = preview(b, url.Values{"url": {"example.org"}})
	b.Create(`{"url":"example.org","alias":"` + strings.ToLower(code) + `"}`)
	if create(reserved) == code {
		t.Error("a reserved code has displaced an alias")
	}

	// The preview can arrive between the clicks of a double click.
	form := b.open("/app").Form("/app").With("url", "example.org/twice")
	b.send(form)
	form.Values.Set("reserved", reserved)
	b.send(form)
	b.open("/app?q=twice").WantText(">1 link<")

	viewer := newTab(b.Hop, b.NewUser(`{"name":"vi","team":"admin","role":"viewer"}`).Key)
	_, ofViewer := preview(viewer, url.Values{"url": {"example.org"}})
	if _, ofEmptyForm := preview(b, url.Values{"title": {"T"}}); ofViewer+ofEmptyForm != "" {
		t.Errorf("codes were spent on a viewer, %q, or an empty form, %q", ofViewer, ofEmptyForm)
	}
}

// slowQueries has the clock run on with each query, as that of a large team does.
type slowQueries struct {
	table.Table
	hop atomic.Pointer[hoptest.Hop]
}

func (s *slowQueries) Query(ctx context.Context, query table.Query) ([]table.Item, error) {
	if h := s.hop.Load(); h != nil {
		h.Clock.Advance(2 * time.Second)
	}
	return s.Table.Query(ctx, query)
}

func TestTheListHasItsTotalHoweverLongItTakesToCount(t *testing.T) {
	backend := storetest.SQLite(t)
	slow := &slowQueries{Table: backend.Links}
	backend.Links = slow
	b := newTab(hoptest.On(t, backend), hoptest.AdminKey)
	fillTeam(b.Hop, 4500)
	slow.hop.Store(b.Hop)
	b.open("/app").WantText(`id="total">At least 2,000 links<`, "Count all")
	countOn := regexp.MustCompile(`id="count-all" href="([^"]*)"`)
	for query, want := range map[string]string{
		"": "4,500", "sort=oldest": "4,500", "team=*": "4,500", "q=example": "4,500", "tag=even": "2,250", "tag=even&state=active": "2,250",
		"tag=odd&sort=clicks": "2,250",
	} {
		page, steps := b.open("/app?"+query), 0
		for next := countOn.FindStringSubmatch(page.Body); next != nil; next = countOn.FindStringSubmatch(page.Body) {
			page, steps = b.open(html.UnescapeString(next[1])), steps+1
		}
		if page.WantText(`id="total">` + want + " links at "); query == "" && steps != 2 {
			t.Errorf("the count took %d further steps, want 2", steps)
		}
	}
}

// addressOn returns where the link with a label leads.
func addressOn(page hoptest.Response, label string) string {
	return html.UnescapeString(regexp.MustCompile(`href="([^"]*)"[^>]*>` + label + "<").FindStringSubmatch(page.Body)[1])
}

func TestALongCountGoesFromPageToPageWithItsTime(t *testing.T) {
	b := adminTab(t)
	fillTeam(b.Hop, 2100)
	b.Clock.Set("2031-01-01T02:05:00Z") // The tab is in Tokyo.
	page := b.open("/app")
	countAll := addressOn(page, "Count all")
	for _, label := range []string{"Count all", "Older links", "Older links", "Newer links", "Newest", "Oldest first", "Newer links"} {
		b.Clock.Advance(time.Minute)
		page = b.goTo(addressOn(page, label)).WantText(">2,100 links at 11:05<").WantNo("Count all")
	}
	b.send(page.Form("/app/bulk"), "code", "c30", "action", "delete", "confirmed", "yes").WantText("Deleted 1 link.", "Count all")
	b.open(addressOn(b.open(addressOn(page, "Count again")), "Count all")).WantText(">2,099 links at 11:12<")

	b.Clock.Set("2031-01-01T03:06:00Z")
	nonsense := []string{"7", "7-", "-", "x-y", "7-99999999999999999999", fmt.Sprint("-5-", b.Clock.Now().Unix())}
	for _, old := range append(nonsense, strings.Split(countAll, "total=")[1], strings.Split(addressOn(page, "Oldest"), "total=")[1]) {
		page = b.open("/app?total="+old).WantText("At least 2,000 links", "Count all")
		hoptest.Text(t, addressOn(page, "Older links")).WantNo("total=")
	}
}

func TestAChangeDoesNotLeadBackToAnOldCount(t *testing.T) {
	b := adminTab(t)
	fillTeam(b.Hop, 2001)
	form := b.open(addressOn(b.open("/app"), "Count all")).WantText(">2,001 links at ").Form("/app/bulk")
	b.send(form, "code", "c2000", "action", "delete", "confirmed", "yes").WantText("Deleted 1 link.", ">2,000 links<")
}

func TestADeletionThatIsStoppedMidwayHasUndo(t *testing.T) {
	b := adminTab(t)
	fillTeam(b.Hop, 600)
	running := b.send(b.open("/app/matching?action=delete").Form("/app/matching")).WantText("Deleted 250 of 600 links.")
	b.send(running.Form("/app/matching")) // Back leads to the page before this step.
	undo := b.send(running.Form("/app/matching"), "stop", "on").WantText("Stopped before the end. Deleted at least 250 links.", ">100 links<")
	restoring := b.send(undo.Form("/app/matching", "Undo")).WantText("Restored 250 of 250 links.")
	b.send(restoring.Form("/app/matching")).WantText("Restored 500 links.", ">600 links<")
}

func TestUndoOfADeletionOfAllThatMatchRestoresOnlyThose(t *testing.T) {
	b := adminTab(t)
	colleague := b.NewUser(`{"name":"ana","team":"admin"}`)
	for _, alias := range []string{"before", "one", "meanwhile", "own", "two"} {
		b.Clock.Advance(time.Second)
		b.Create(`{"url":"example.org","alias":"` + alias + `","tags":["t"]}`)
	}
	b.Do("DELETE /links/before", "").Want(204)
	b.Clock.Advance(time.Second)
	form := b.open("/app/matching?tag=t&action=delete").Form("/app/matching")
	colleague.Do("DELETE /links/meanwhile", "").Want(204)
	b.Do("DELETE /links/own", "").Want(204)
	undo := b.send(form).WantText("Deleted 2 links.").Form("/app/matching", "Undo")
	b.Clock.Advance(time.Second)
	b.Create(`{"url":"example.org","alias":"after","tags":["t"]}`)
	b.Do("DELETE /links/after", "").Want(204)
	b.send(undo).WantText("Restored 2 links.").WantNo("Not done")
	b.wantLinks("one two")
	b.open("/app/deleted?q=before").WantText("Select before").WantNo("meanwhile")
}

func TestTheAuditLogReadsAsSentences(t *testing.T) {
	b := adminTab(t)
	ana := b.NewUser(`{"name":"ana.lopez","team":"Events"}`)
	ana.Create(`{"url":"example.org","alias":"fair"}`)
	ana.Edit("fair", `{"url":"example.org/new","maxClicks":5}`)
	ana.Share(`{"code":"fair","name":"For the board"}`)
	// read leaves the markup out, and so also any of a user's that was not escaped.
	read := func(path string) hoptest.Response {
		page := b.open(path)
		page.Body = html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(page.Body, ""))
		return page
	}
	read("/app/audit").WantText("admin added ana.lopez to the team Events as editor.", "admin created a key of ana.lopez.")
	read("/app/audit?user=LOPEZ").WantNo("created the user", "link.edited").WantText(
		"ana.lopez edited the link fair.", "Destination, Click limit", "shared the report For the board.", "of the link fair")
	for _, edit := range []string{`{"disabled":true}`, `{"disabled":false}`, `{"disabled":true,"title":"T"}`} {
		ana.Edit("fair", edit)
	}
	read("/app/audit").WantText("disabled the link fair.", "enabled the link fair.", "Title, Disabled")
	b.Do("GET /api/audit", "").WantText(`"disabled":true`, `"disabled":false`)
	newTab(b.Hop, hoptest.Read[contract.Key](ana.Do("POST /api/users/ana.lopez/keys", `{"name":"<Laptop>"}`).Want(201)).Key)
	read("/app/audit").WantText("signed in with the key <Laptop>.")
	ana.Edit("fair", `{"tags":["x, called y"]}`)
	ana.Share(`{"tag":"x, called y"}`)
	read("/app/audit").WantText("shared a report of the tag x, called y.")
	fillTeam(b.Hop, 3)
	b.Do("POST /api/bulk", `{"disabled":true}`).Want(200)
	b.Do("POST /api/bulk", `{"select":{"tags":["even"]},"disabled":false}`).Want(200)
	read("/app/audit").WantText("admin disabled 3 links in one go.", "admin enabled 2 links in one go.")
	b.Do("DELETE /api/users/ana.lopez?erase=true", "").Want(204)
	b.Clock.Advance(time.Minute)
	read("/app/audit?action=user.signed-in").WantText("(erased) signed in with a key.").WantNo("Laptop")
	for receiver, want := range map[string]string{
		"https://hush.crm.example.co.uk/hush?hush": " to example.co.uk.",
		"https://hush.herokuapp.com":               " to herokuapp.com.",
		"https://93.184.215.14/hush":               ".",
	} {
		hook := hoptest.Read[contract.Webhook](b.Do("POST /api/webhooks", `{"url":"`+receiver+`"}`).Want(201))
		b.Do("DELETE /api/webhooks/"+hook.ID, "").Want(204)
		read("/app/audit").WantText("created a webhook"+want, "deleted a webhook"+want)
		b.Do("GET /api/audit", "").WantNo("hush", "93.184")
	}
	for _, action := range audit.Actions {
		b.open("/app/audit").WantNo(`value="` + string(action) + `"></option>`)
	}
}

func TestASharedReportHasItsName(t *testing.T) {
	b := adminTab(t)
	b.Create(`{"url":"example.org","alias":"fair"}`)
	b.send(b.open("/app/shares").Form("/app/shares"), "name", "<For> the board", "code", "fair").WantText("&lt;For&gt; the board")
	b.Visit(b.Share(`{"code":"fair","name":"Q1"}`).URL).WantText("<h1><bdi>Q1</bdi></h1>", "<title>Q1")
	b.Do("POST /api/shares", `{"code":"fair","name":"`+strings.Repeat("n", 101)+`"}`).Want(422).WantText(`"field":"name"`)
}

func TestSmallThingsThatPeopleAreTold(t *testing.T) {
	b := adminTab(t)
	b.Do("PATCH /api/domains/hop.example",
		`{"brand":{"color":"#1a237e","texts":{"password":"See your ticket.","disabled":"Call us."}}}`).Want(200)
	b.Create(`{"url":"example.org","alias":"off","disabled":true}`)
	b.Create(`{"url":"example.org","alias":"locked","password":"p"}`)
	b.Visit("/off").Want(410).WantText("Call us.")
	b.Submit("/open/locked", url.Values{"password": {"wrong"}}).Want(403).WantText("not the password", "See your ticket.")

	b.open("/app/links/off/print").WantText("color=%231a237e")
	b.cookie += "; " + b.open("/app/links/off/print?color=%23112233&background=%23ffffff&size=2048&download=svg").Cookie()
	b.open("/app/links/locked/print").WantText(`value="#112233"`, `value="2048" selected`)

	asked := b.send(b.open("/app/links/locked/settings").Form("/app/bulk"), "action", "block").WantText("The reason")
	b.send(asked.Form("/app/bulk"), "action", "block", "confirm", "Phishing").WantText("Blocked 1 link.")
	if reason := b.Link("locked").Blocked; reason != "Phishing" {
		t.Errorf("the reason is %q", reason)
	}
}
