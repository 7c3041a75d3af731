package dashboard_test

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"

	"hoplink/internal/hoptest"
	"hoplink/internal/storetest"
	"hoplink/internal/visitor"
)

func TestALinkFromPasteToDelete(t *testing.T) {
	b := openBrowser(t)
	b.Clock.Set("2031-01-14T23:30:00Z") // Already the 15th in Berlin.
	b.open("/")
	b.enter("#key", "wrong")
	b.see("#key-note", "not known")
	b.enter("#key", b.Key)
	b.see("main", "No links yet")

	b.enter("#url", "not a url")
	b.see("#url-note", "is not a URL")
	if kept := b.evaluate("document.activeElement.value"); kept != "not a url" {
		t.Errorf("the focused field holds %q", kept)
	}
	b.fill("#url", "")
	b.enter("#url", "http://example.org/menu")
	short := b.evaluate("document.querySelector('#short-link').href")
	code := filepath.Base(short)
	if state := b.evaluate("[document.activeElement.dataset.copy, document.querySelector('.qr').naturalWidth > 0]"); state != short+",true" {
		t.Errorf("the focused button and the QR code: %s", state)
	}

	b.open("/" + code)
	b.see("#arrived", "Arrived")
	b.Count()
	b.open("/app/links/" + code)
	if last := b.evaluate("(g => g.dataset.clicks + ' ' + g.textContent.trim() + ' ' + (g.querySelector('.bar').getBBox().height > 0))([...document.querySelectorAll('.chart g')].at(-1))"); last != "1 15 Jan: 1 true" {
		t.Errorf("the chart's last column: %s", last)
	}

	b.press(".tabs a:nth-child(2)")
	b.fill("#expiresAt", "2031-07-01T18:00")
	b.fill("[name='rule.device']", "ios")
	b.fill("[name='rule.url']", "example.org/ios")
	b.click("[data-add]")
	b.fill(".rule + .rule [name='rule.country']", "France")
	b.fill(".rule + .rule [name='rule.url']", "example.org/fr")
	b.enter("#password", "open sesame")
	b.see("[data-rows] .error", "two letters")
	b.fill(".rule + .rule [name='rule.country']", "fr")
	b.fill("#url", "http://example.org/new")
	b.enter("#password", "open sesame")
	b.see(".notice", "Saved")
	if got := b.Link(code); fmt.Sprint(got.URL, got.Rules, got.ExpiresAt) != "http://example.org/new[{ios   https://example.org/ios} { FR  https://example.org/fr}] 2031-07-01 16:00:00 +0000 UTC" {
		t.Errorf("saved: %+v", got)
	}
	b.Clock.Advance(5 * time.Second)
	b.open("/" + code)
	b.enter("#secret", "open sesame")
	b.see("#arrived", "Arrived")

	b.open("/app/links/" + code + "/settings")
	b.press("[value=delete]")
	b.see("h1", "for good?")
	b.Link(code)
	b.press("[value=delete]")
	b.see("main", "No links yet")
	b.Clock.Advance(5 * time.Second)
	b.Visit("/" + code).Want(410)
}

func TestSeveralLinksAtOnce(t *testing.T) {
	b := openBrowser(t)
	for _, alias := range []string{"one", "two", "three"} {
		b.Create(`{"url":"example.org","alias":"` + alias + `"}`)
	}
	b.signIn()
	for _, action := range []string{"tag", "disable", "delete"} {
		b.click("[value=one]")
		b.click("[value=two]")
		b.see("[data-count]", "2 selected")
		b.fill(".bulk input", "spring")
		b.press(".bulk [value=" + action + "]")
	}
	if got := fmt.Sprint(b.Link("two").Tags, b.Link("two").State, b.Link("three").Tags, b.Link("three").State); got != "[spring]disabled[]active" {
		t.Errorf("before the confirmation: %s", got)
	}
	b.press("[value=delete]")
	if left := b.evaluate("[...document.querySelectorAll('[name=code]')].map(box => box.value)"); left != "three" {
		t.Errorf("left: %s", left)
	}
}

func TestImportSearchAndExportOf40000Links(t *testing.T) {
	b, dir := openBrowser(t), t.TempDir()
	file := []byte("keyword;url;title;timestamp\nneedle;https://example.org/;The oldest;03/04/2015\nbad;menu;;\n")
	for i := range 39_999 {
		file = fmt.Appendf(file, "c%d;https://example.org/page/%[1]d;Page %[1]d;03/04/2025\n", i)
	}
	storetest.Must(t, os.WriteFile(filepath.Join(dir, "links.csv"), file, 0o644))
	b.signIn()
	b.open("/app/transfer")
	b.run(chromedp.SetUploadFiles(chromedp.CSS("#file"), []string{filepath.Join(dir, "links.csv")}))
	b.see("#import .status", "day first or month first")
	b.evaluate("(s => { s.value = 'dmy'; s.dispatchEvent(new Event('change', {bubbles: true})) })(document.querySelector('#date-order'))")
	b.see("#import .status", "Ready to import 40,000 links; 1 cannot go in")
	b.see(".notes", "Line 3")
	b.inspect("import")
	b.Visit("/needle").Want(404)
	b.click("#run-import")
	b.see("#import .status", "Imported 40,000 links; 1 cannot go in")

	b.run(command(cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{Behavior: cdpbrowser.SetDownloadBehaviorBehaviorAllow, DownloadPath: dir}))
	b.click("[value=csv]")
	b.see("#export .status", "Exported 40,000 links")
	hoptest.Eventually(t, time.Minute, "the download", func() bool {
		exported, _ := os.ReadFile(filepath.Join(dir, "hop-links.csv"))
		return strings.Count(string(exported), "\r\n") == 40_001 && strings.Count(string(exported), "shortUrl") == 1 && strings.Contains(string(exported), "2015-04-03T")
	})
	b.open("/app")
	b.enter("[type=search]", "oldest")
	b.see(".links", "needle")
}

// furnish gives a team a month of made-up life.
func furnish(b *browser) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string {
		return choices[min(random.IntN(len(choices)), random.IntN(len(choices)))]
	}
	for _, body := range []string{
		`"alias":"handbook","url":"docs.example.org/people/handbook-2031.pdf","viewers":[]`,
		`"alias":"winter-sale","url":"shop.example.com/sale/winter","title":"Winter sale","expiresAt":"2031-01-20T00:00:00Z"`,
		`"alias":"סקר","url":"forms.example.net/s/7","title":"סקר לקוחות 2031!"`,
		`"alias":"メニュー","url":"example.org/cafe/menu?lang=ja","title":"春のメニュー","tags":["print"]`,
		`"alias":"get-app","url":"example.org/app","title":"Get the app","tags":["spring"],"rules":[{"device":"ios","url":"apps.example.com/id1"}]`,
		`"alias":"pricing","url":"www.example.com/pricing#teams","tags":["spring"],"split":[{"url":"example.com/a","weight":1},{"url":"example.com/b","weight":1}]`,
		`"alias":"spring-fair","url":"events.example.org/2031/spring-fair","title":"Spring fair","tags":["spring","print"]`,
	} {
		b.Clock.Advance(time.Minute)
		b.Create("{" + body + "}")
	}
	for day := range 30 {
		b.Clock.Advance(24 * time.Hour)
		for range 20 + 3*day + random.IntN(50) {
			b.Visit("/"+pick("spring-fair", "spring-fair", "pricing", "get-app", url.PathEscape("メニュー"), "winter-sale")+pick("", "?utm_campaign=newsletter", "?utm_campaign=poster"),
				"User-Agent", pick(hoptest.IPhone, hoptest.Desktop, hoptest.Android, "Twitterbot/1.0"), hoptest.AddressHeader, fmt.Sprint("198.51.100.", random.IntN(250)),
				"Referer", pick("", "https://t.co/", "https://lnkd.in/", "https://www.google.de/", "https://l.instagram.com/"), visitor.CountryHeader, pick("DE", "US", "GB", "JP", "FR"))
		}
		b.Count()
	}
	b.Edit("spring-fair", `{"title":"Spring fair, all stalls","utm":{"source":"flyer"}}`)
}

func TestEveryPageIsAccessibleAtBothSizes(t *testing.T) {
	b := openBrowser(t)
	b.open("/app")
	b.inspect("login")
	b.signIn()
	for _, name := range []string{"", "blocklist", "reports"} {
		b.open("/app/" + name)
		b.inspect("empty-" + name)
	}
	furnish(b)
	b.signIn() // A month has passed, and with it the session.
	b.open("/app?made=spring-fair")
	b.inspect("links")
	b.NewUser(`{"name":"ana","team":"Events"}`).Create(`{"url":"example.net/` + strings.Repeat("long", 200) + `","alias":"` + strings.Repeat("w", 64) + `","password":"p","title":"` + strings.Repeat("Long ", 100) + `"}`)
	b.Do("POST /api/blocklist", `{"domain":"bad.example","reason":"Phishing"}`).Want(201)
	b.Submit("/open/pricing/report", url.Values{"reason": {"It asks for my bank's password."}}).Want(200)
	for name, path := range map[string]string{
		"link": "/app/links/spring-fair", "settings": "/app/links/get-app/settings", "history": "/app/links/spring-fair/history", "tag": "/app/tag?name=spring",
		"long-list": "/app?team=Events", "long-link": "/app/links/" + strings.Repeat("w", 64), "no-match": "/app?q=nothing",
		"keys": "/app/keys", "users": "/app/users?edit=ana", "blocklist": "/app/blocklist", "reports": "/app/reports", "transfer": "/app/transfer", "error": "/app/links/none",
		"visitor-404": "/none", "visitor-410": "/winter-sale", "visitor-preview": "/pricing+", "visitor-password": "/" + strings.Repeat("w", 64),
	} {
		b.open(path)
		b.inspect(name)
	}
	b.open("/app")
	b.click("[name=code]")
	b.inspect("selected")
	b.press(".bulk [value=delete]")
	b.inspect("confirm")
	b.open("/app")
	b.click("summary")
	b.fill("#url", "example.org")
	b.enter("#alias", "pricing")
	b.inspect("options")
}
