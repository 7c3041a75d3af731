package browsertest

import (
	"fmt"
	"net/http"
	"path"
	"time"

	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/storetest"
)

// Site is a Hop with no links yet, wherever it runs.
type Site struct {
	// Client has an admin's key.
	hoptest.Client
	Now func() time.Time
	// Await returns once something has happened that takes a cache to lapse, or clicks to be counted.
	Await func(what string, happened func() bool)
}

// Journey takes a link from its pasting to its deletion, with the mistakes that people make on the way.
func Journey(b *Browser, site Site) {
	b.Open("/")
	b.Enter("#key", "wrong")
	b.See("#key-note", "not known")
	b.Enter("#key", site.Key)
	b.See("main", "No links yet")
	// A browser says who has asked for a page only in a secure context, and without that the page is not compressed.
	b.Want(`(page => page.encodedBodySize < page.decodedBodySize)(performance.getEntriesByType("navigation")[0])`,
		b.Evaluate("isSecureContext"))
	code := create(b)
	visit(b, site, code)
	edit(b, site, code)

	b.Open("/app/links/" + code + "/settings")
	b.Press("[value=delete]")
	b.See("h1", "Delete this link?")
	site.Link(code)
	b.Press("[value=delete]")
	b.See(".notice", "Deleted 1 link")
	b.See("main", "No links yet")
	site.Await("the deletion", func() bool { return site.Visit("/"+code).Status == http.StatusGone })
}

func create(b *Browser) (code string) {
	b.Enter("#url", "not a url")
	b.See("#url-note", "is not a URL")
	b.Want("document.activeElement.value", "not a url")
	b.Fill("#url", "")
	b.Enter("#url", "http://example.org/menu")
	b.See(".made", "It expires on")
	short := b.Evaluate("document.querySelector('#short-link').href")
	b.Want("[document.activeElement.dataset.copy, document.querySelector('.made .qr').naturalWidth > 0]", short+",true")
	return path.Base(short)
}

func visit(b *Browser, site Site, code string) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	storetest.Must(b.t, err)
	today := site.Now().In(berlin).Format("2 Jan")
	b.Open("/" + code)
	b.See("#arrived", "Arrived")
	site.Await("the click", func() bool { return site.Stats(code, "").Clicks > 0 })
	b.Open("/app/links/" + code)
	b.Want(`[...document.querySelectorAll('.chart g')].filter(g => g.querySelector('.bar').getBBox().height > 0)
		.map(g => g.dataset.clicks + ' ' + g.textContent.trim())`, "1 "+today+": 1")
}

func edit(b *Browser, site Site, code string) {
	b.Press(".tabs a:nth-child(2)")
	b.Fill("#expiresAt", "2099-07-01T18:00")
	b.Fill("[name='rule.device']", "ios")
	b.Fill("[name='rule.url']", "example.org/ios")
	b.OpenOption("rules")
	b.Click("[data-add]")
	b.Fill(".rule + .rule [name='rule.country']", "France")
	b.Fill(".rule + .rule [name='rule.url']", "example.org/fr")
	b.OpenOption("protection")
	b.Enter("#password", "open sesame")
	b.See("[data-rows] .error", "two letters")
	b.WantInView("[data-rows] .error")

	b.Fill(".rule + .rule [name='rule.country']", "fr")
	b.Fill("#url", "http://example.org/new")
	b.Press("#save")
	b.See(".notice", "Saved")
	const want = "http://example.org/new[{ios   https://example.org/ios} { FR  https://example.org/fr}] 2099-07-01 16:00:00 +0000 UTC true"
	if got := site.Link(code); fmt.Sprint(got.URL, got.Rules, got.ExpiresAt, got.HasPassword) != want {
		b.t.Errorf("saved: %+v", got)
	}

	hasGate := func() bool { return site.As("").Do("HEAD /"+code, "").Status == http.StatusSeeOther }
	site.Await("the password", hasGate)
	b.Open("/open/" + code)
	b.Enter("#secret", "open sesame")
	b.See("#arrived", "Arrived")
}
