package dashboard_test

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/xuri/excelize/v2"

	"hoplink/internal/contract"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/storetest"
)

// typeInto replaces a field's text as a person would, so that the page's scripts learn of it.
func (b *browser) typeInto(selector, text string) {
	b.Fill(selector, "")
	b.Run(chromedp.SendKeys(chromedp.CSS(selector), text))
}

func TestFindingAndChangingACampaignInABrowser(t *testing.T) {
	b := openBrowser(t)
	b.Create(`{"url":"example.org","alias":"fair","tags":["Spring"],"utm":{"source":"Poster"}}`)
	fillTeam(b.Hop, 600)
	b.SignIn(b.Key)

	b.OpenOption("utm")
	b.typeInto("[name='utm.source']", "poster")
	b.See("[name='utm.source'] ~ .other-case", "count the two apart")
	b.typeInto("#tags", "new, spring,")
	b.Inspect("suggestions")
	b.Want("document.querySelector('[name=tags]').value", "new, Spring")
	b.Want("Array.from(document.querySelector('#tags').list.options, option => option.value)", "even,odd,Spring")
	b.Click(".other-case button")
	b.See("#value-utm", "Poster")

	b.Open("/app")
	b.Click("#pickers summary")
	b.typeInto("#pick-tag", "even")
	b.Fill("#pick-state", "active")
	b.Inspect("pickers")
	b.Press("#pickers button")
	b.Inspect("filtered")
	b.Press("#change-all")
	b.Inspect("change-many")
	b.Fill("[name='replace.old']", "old.example")
	b.Fill("[name='replace.new']", "new.example/site")
	b.Press("[value=replace]")
	b.Inspect("change-many-preview")

	var steps atomic.Int64
	b.intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodPost && steps.Add(1) > 1 {
			panic(http.ErrAbortHandler)
		}
		return false
	})
	b.Click("#go")
	b.See("[data-steps] .banner", "Hop cannot be reached.")
	b.See("[data-steps]", "250 of 300 links.")
	b.Inspect("change-many-progress")
	b.before.Store(nil)
	b.Press("#go")
	b.See(".notice", "Changed the destinations of 300 links.")
}

func TestStylingAQRCodeInABrowser(t *testing.T) {
	b := openBrowser(t)
	b.Create(`{"url":"example.org","alias":"fair","tags":["print"]}`)
	logo, err := os.ReadFile(writeLogo(t))
	storetest.Must(t, err)
	b.Do("PATCH /api/domains/"+publicName, `{"brand":{"logo":"`+contract.LogoOf(logo)+`"}}`).Want(200)
	choose := func(colour string) {
		b.Fill("#color", colour)
		b.Evaluate("color.dispatchEvent(new Event('input', {bubbles: true}))")
	}
	b.SignIn(b.Key)
	b.Open("/app/links/fair/print")
	b.Click("[name=logo]")
	choose("#ffff00")
	b.See("#drawn", "too little contrast")
	b.Inspect("qr-refused")
	choose("#1a237e")
	b.See("#drawn", "go.example.org/fair?qr")
	b.Want("(image => image.decode().then(() => image.src.includes('1a237e')))(document.querySelector('#drawn img'))", "true")
	b.Inspect("qr")
	hoptest.Text(t, b.download("[value=svg]", "fair.svg")).WantText("#1a237e", "<image")

	b.Open("/app?tag=print")
	b.Press("#print-all")
	b.Inspect("qr-all")
	hoptest.Text(t, b.download("[value=png]", "print-qr-codes.zip")).WantText("fair.png")
}

func TestAnEditorImportsAndUpdatesFromAWorkbookInABrowser(t *testing.T) {
	b := openBrowser(t)
	ana := b.NewUser(`{"name":"ana"}`)
	ana.Create(`{"url":"example.org/old","alias":"menu","tags":["print"]}`)
	book := excelize.NewFile()
	storetest.Must(t, errors.Join(
		book.SetSheetCol("Sheet1", "A1", &[]string{"Code", "menu", "fair"}),
		book.SetSheetCol("Sheet1", "B1", &[]string{"URL", "example.org/new", "example.org/fair"}),
	))
	saved, err := book.WriteToBuffer()
	storetest.Must(t, err)

	b.SignIn(ana.Key)
	b.Open("/app/transfer")
	b.upload(filepath.Join(t.TempDir(), "spring.xlsx"), saved.String())
	b.See("#import .notes", "change that link with “Also change the links that exist”")
	b.See("#run-import", "Import")
	b.Click("[name=update]")
	b.See("#import .status", "Ready to import 1 link; 1 to change.")
	b.See("#import .changes", "https://example.org/new")
	b.Inspect("update-preview")
	ana.Do("GET /links/menu", "").WantText("/old")
	b.Click("#run-import")
	b.See("#import .status", "Imported 1 link; 1 changed.")
	hoptest.Text(t, b.download("#save-result", "spring-with-links.csv")).WantText(
		"Code,URL,Hop link,Hop result\r\nmenu,example.org/new,http://go.example.org/menu,changed\r\n",
		"fair,example.org/fair,http://go.example.org/fair,")
	ana.Do("GET /links/menu", "").WantText("/new", "print")
}

func TestTheBookmarkletAndAnotherSitesScriptInABrowser(t *testing.T) {
	b := openBrowser(t, "--cors-origins=http://cms.example")
	b.SignIn(b.Key)
	b.Open("/app/bookmarklet")
	b.Inspect("bookmarklet")
	script := b.Evaluate("decodeURIComponent(bookmarklet.href.slice('javascript:'.length))")
	call := func(options string) string {
		return "fetch('http://go.example.org/links/menu', " + options + ").then(answer => answer.status, () => 'blocked')"
	}
	headers := `{Authorization: 'Bearer ` + b.Key + `', 'Content-Type': 'application/json'}`
	put := call(`{method: 'PUT', body: '{"url":"a.org"}', headers: ` + headers + `}`)

	b.LeaveByScript("location = 'http://other.example/'")
	b.Want(put, "blocked")
	b.LeaveByScript("location = 'http://cms.example/page?a=1&b=%26#top'")
	b.Want(put, "201")
	b.Want(call("{credentials: 'include'}"), "blocked")

	b.LeaveByScript("(document.title = 'Tea & cake', (open => " + script + ")(address => location = address))")
	b.Want("url.value + ' ' + title.value", "http://cms.example/page?a=1&b=%26#top Tea & cake")
	b.Inspect("prefilled")
}
