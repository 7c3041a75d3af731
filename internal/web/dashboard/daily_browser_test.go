package dashboard_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"hoplink/internal/testkit/browsertest"
	"hoplink/internal/testkit/hoptest"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func (b *browser) keys(keys string) { b.Run(chromedp.KeyEvent(keys)) }

func TestTheBuilderShowsWhatWillComeOfIt(t *testing.T) {
	b := openBrowser(t, furtherDomains)
	furnish(b)
	b.SignIn(b.Key)
	b.Run(chromedp.EmulateViewport(320, 640))
	b.Want("document.querySelector('.once-open').getBoundingClientRect().bottom <= innerHeight", "true")
	b.Inspect("builder-empty")

	b.Run(chromedp.EmulateViewport(320, 640))
	b.typeInto("#url", "shop.example.com/collections/spring?page=2")
	b.See("#draft", "spring?page=2")
	b.Want("document.querySelector('#draft img').decode().then(() => 'drawn')", "drawn")
	b.Want("document.querySelector('.once-open').getBoundingClientRect().bottom <= innerHeight", "true")
	b.Inspect("builder-generated")
	b.typeInto("#alias", "all-hands-meeting-notes-of-the-first-quarter-of-2031")
	b.See("#alias-note", "is free")
	b.Run(chromedp.EmulateViewport(320, 640))
	b.Want("document.querySelector('.once-open').getBoundingClientRect().bottom + scrollY <= innerHeight", "true")
	b.Inspect("builder-long-alias")
	b.typeInto("#alias", "Pricing")
	b.See("#alias-note", "is taken")
	b.typeInto("#alias", "spring-offer")
	b.See("#alias-note", "is free")
	b.typeInto("#tags", "spring,")
	b.OpenOption("protection")
	b.typeInto("#password", "open sesame")
	b.OpenOption("utm")
	b.typeInto("[name='utm.source']", "mail")
	b.See("#draft", "spring?page=2&utm_source=mail")
	b.See("#value-protection", "password")
	b.Want("document.querySelector('#draft img').decode().then(() => 'drawn')", "drawn")
	b.Inspect("builder")
	b.typeInto("#tags", `"a, b", wrong,`+kb.Backspace+"last")
	b.Press(".once-open button")
	if made := b.Link("spring-offer"); fmt.Sprintf("%q %v", made.Tags, made.HasPassword) != `["spring" "a, b" "last"] true` {
		t.Errorf("made %+v", made)
	}

	b.Open("/app/links/spring-offer/settings")
	b.See("#value-utm", "mail")
	b.Inspect("builder-settings")
	b.Click(".tag-field button")
	b.Press("#save")
	if tags := fmt.Sprintf("%q", b.Link("spring-offer").Tags); tags != `["a, b" "last"]` {
		t.Errorf("the tags are %s", tags)
	}
	b.Press("#duplicate")
	b.WantInView("#password")
	b.Inspect("duplicate")

	b.Open("/app")
	b.typeInto("#url", "example.org/previewed")
	b.See("#draft", "example.org/previewed")
	previewed := b.Evaluate("document.querySelector('#draft b').innerText")
	b.Press(".paste button")
	b.Want("document.querySelector('#short-link').innerText", previewed)

	b.Open("/app?like=spring-fair")
	previewed = b.Evaluate("document.querySelector('#draft b').innerText")
	b.Press(".paste button")
	b.LeaveByScript("history.back()")
	hoptest.Eventually(t, time.Minute, "a preview with a code that is still free", func() bool {
		return b.Evaluate("document.querySelector('#draft b').innerText") != previewed
	})
}

// holdAllStepsButTheFirst lets one more pass for each send on the channel, and all after release.
func (b *browser) holdAllStepsButTheFirst() (_ chan<- struct{}, release browsertest.Step) {
	held := make(chan struct{})
	open := sync.OnceFunc(func() { close(held) })
	b.T.Cleanup(open)
	var steps atomic.Int32
	b.intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodPost && steps.Add(1) > 1 {
			<-held
		}
		return false
	})
	return held, chromedp.Func(func(context.Context, *chromedp.Target) error { open(); return nil })
}

func TestALongCountAndAStoppedDeletionInABrowser(t *testing.T) {
	b := openBrowser(t)
	fillTeam(b.Hop, 2499)
	b.SignIn(b.Key)
	b.See("#total", "At least 2,000")
	b.Click("#count-all")
	b.See("#total", "2,499 links")
	b.Want("[document.querySelector('#count-all'), location.search].join()", ",")
	b.Press("[rel=next]")
	b.See("#total", "2,499 links at ")
	b.Inspect("counted")
	b.Create(`{"url":"example.org","alias":"later"}`)
	b.Click("#count-again")
	b.See("#total", "2,500 links at ")
	b.Press("[rel=next]")
	b.See("#total", "2,500 links at ")

	held, release := b.holdAllStepsButTheFirst()
	b.Open("/app/matching?action=delete")
	b.Click("#go")
	b.See("[data-steps]", "Deleted 250 of 2,500")
	held <- struct{}{}
	b.See("[data-steps]", "Deleted 500 of 2,500")
	b.keys(kb.Enter) // Stop has kept the focus through a step.
	b.See("#go", "Stopping…")
	b.Inspect("stopping")
	b.Leave(release)
	b.See(".notice", "Stopped before the end. Deleted 750 links.")
	b.Inspect("stopped")

	_, release = b.holdAllStepsButTheFirst()
	b.Click("#undo")
	b.See("[data-steps]:not(.notice *)", "Restored 250 of 750")
	b.Inspect("undoing")
	b.Leave(release)
	b.See(".notice", "Restored 750 links.")
}

func TestTheSmallerPagesOfDailyWork(t *testing.T) {
	b := openBrowser(t)
	furnish(b)
	b.Do("PATCH /api/domains/"+publicName, `{"brand":{"color":"#1a237e"}}`).Want(200)
	b.Do("POST /api/webhooks", `{"url":"https://crm.chamber-of-commerce-north-rhine-westphalia.example/hop"}`).Want(201)
	b.SignIn(b.Key)
	b.Open("/app/links/pricing/print")
	b.Inspect("qr-brand-offered")
	b.Press("#brand-color")
	b.Want("document.querySelector('#color').value", "#1a237e")

	b.Open("/app/links/pricing/settings")
	b.Press("[value=block]")
	b.Inspect("block-question")
	b.Enter("[name=confirm]", "Reported as phishing by the bank")
	b.See(".notice", "Blocked 1 link.")

	b.Edit("spring-fair", `{"disabled":true}`)
	report := b.Share(`{"code":"spring-fair","name":"Spring fair 2031: figures for the chamber of commerce and its partners"}`)
	b.Open("/app/audit")
	b.Inspect("audit-sentences")
	b.Open(report.URL)
	b.See("h1", "Spring fair 2031")
	b.Inspect("shared-named")
}

func TestTheListByKeyboardAndByItsMenus(t *testing.T) {
	b := openBrowser(t)
	furnish(b)
	b.SignIn(b.Key)
	b.See("#total", "7 links")
	b.Want("document.activeElement.id", "url")
	b.keys(kb.Escape + "jjjk")
	b.Want("document.activeElement.innerText", publicName+"/pricing")
	b.keys("x")
	b.See("[data-count]", "1 selected")
	b.Enter(".bulk input", "typed")
	if l := b.Link("pricing"); len(l.Tags) != 2 || b.Link("spring-fair").Disabled {
		t.Errorf("Enter in the field for a tag has left %+v", l)
	}
	b.keys("jm")
	b.Inspect("row-menu")
	b.keys("jjjjj")
	b.Want("document.activeElement.innerText", "Disable")
	b.Leave(chromedp.KeyEvent(kb.Enter))
	b.See(".notice", "Disabled 1 link.")
	b.Click(".row-menu summary")
	b.doubleClick(".row-menu [value^=delete]")
	b.See(".notice", "Deleted 1 link.")
	b.Press("#undo")
	b.See("#total", "7 links")

	b.Open("/app/matching?tag=spring&action=delete")
	b.LeaveByScript("document.querySelector('#go').click()")
	b.LeaveByScript("document.querySelector('#undo').click()")
	b.See(".notice", "Restored 3 links.")

	b.Do("POST /api/bulk", `{"delete":true}`).Want(200)
	b.Open("/app/deleted")
	b.Enter("[type=search]", "spring")
	b.Click("[form=ticked]")
	b.Click("[data-all]")
	b.Inspect("deleted-ticked")
	b.Press("#ticked [value=restore]")
	b.See(".notice", "Restored 3 links.")
	b.Open("/app")
	b.Want("document.activeElement.id", "url")
	b.keys(kb.Escape + "j")
	b.Leave(chromedp.KeyEvent("e"))
	b.See("#save", "Save")
}

func TestACampaignInABrowser(t *testing.T) {
	b := openBrowser(t)
	b.SignIn(b.Key)
	b.Press("#campaign")
	b.Fill("#url", "events.example.org/2031/spring-fair")
	b.Fill("#name", "spring-fair-2031")
	b.Fill("#alias", "fair")
	for _, source := range []string{"newsletter", "linkedin", "print"} {
		b.Click("[name=channel][value^=" + source + "]")
	}
	b.Click("[data-add]")
	b.Fill(".own + .own input", "chamber-of-commerce-north-rhine-westphalia")
	b.Inspect("campaign")
	b.doubleClick("#create")
	b.Want("document.querySelectorAll('tbody tr').length", "4")
	b.Inspect("campaign-links")
	if file := b.download("#download", "spring-fair-2031.csv"); strings.Count(file, "/fair-") != 4 {
		t.Errorf("the file has %s", file)
	}
	b.Press("#figures")
	b.See("#links", "fair-linkedin")
	b.Run(chromedp.EmulateViewport(320, 640))
	b.Want("document.querySelector('h1 bdi').getClientRects().length", "1")
	b.Inspect("campaign-figures")
}

func TestStaffFindALinkInTheDirectory(t *testing.T) {
	b := openBrowser(t, furtherDomains)
	for alias, title := range map[string]string{
		"benefits": "Health plan and other benefits", "payroll": "Payslips", "eng/oncall": "Who is on call",
		"travel-expenses-and-reimbursement-policy-2031": strings.Repeat("A long title ", 12),
	} {
		b.Create(fmt.Sprintf(`{"url":"http://intranet.example/%s","alias":%[1]q,"title":%q,"domain":"go","listed":true}`, alias, title))
	}
	b.Do("PATCH /api/domains/go", `{"directory":true}`).Want(200)
	b.Run(chromedp.Navigate("http://go/benfits"))
	b.Enter("#key", b.Key)
	b.See(".directory", "Health plan")
	b.Inspect("directory-missed")
	b.Press("#create")
	b.Want("[domain.value, alias.value, document.querySelector('#value-directory').innerText]", "go,benfits,listed")

	b.Run(chromedp.EmulateViewport(320, 640))
	b.Want("document.querySelector('.side').offsetHeight < 64", "true")
	b.Click("#open-menu")
	b.WantInView(".me button")
	b.Inspect("menu")
	b.Press("nav [href='/app/directory']")
	b.Inspect("directory")
	b.typeInto("#q", "payrol")
	b.See("#announce", "1 shown")
	b.keys(kb.ArrowDown)
	b.Leave(chromedp.KeyEvent(kb.Enter))
	b.See("#arrived", "Arrived")
}
