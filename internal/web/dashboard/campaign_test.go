package dashboard_test

import (
	"fmt"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"hoplink/internal/testkit/hoptest"
)

// fillTeam gives the admin's team links from c0, the oldest, on. Every other one has the tag even.
func fillTeam(h *hoptest.Hop, count int) {
	for start := 0; start < count; start += 100 {
		var links []string
		for i := start; i < min(start+100, count); i++ {
			links = append(links, fmt.Sprintf(`{"code":"c%d","url":"old.example/%[1]d","tags":["%s"]}`, i, []string{"even", "odd"}[i%2]))
		}
		h.Clock.Advance(time.Second)
		h.Do("POST /api/import", `{"links":[`+strings.Join(links, ",")+`]}`).Want(200)
	}
}

// follow opens the link of a page that has a rel.
func (b tab) follow(page hoptest.Response, rel string) hoptest.Response {
	return b.goTo(html.UnescapeString(regexp.MustCompile(`rel="` + rel + `" href="([^"]+)"`).FindStringSubmatch(page.Body)[1]))
}

// goTo follows a redirect, which open does not.
func (b tab) goTo(address string) hoptest.Response {
	return b.arrive(b.Visit(address, "Cookie", b.cookie)).Want(200)
}

func codesOn(page hoptest.Response) string {
	return fmt.Sprint(regexp.MustCompile(`name="code" value="\w+"`).FindAllString(page.Body, -1))
}

func TestAFilteredListGoesBackAPageAtATime(t *testing.T) {
	b := adminTab(t)
	fillTeam(b.Hop, 170)
	first := b.open("/app?tag=even&state=active&createdBy=admin").WantText(`value="c168"`).WantNo(`value="c169"`, `rel="prev"`)
	pages := []hoptest.Response{first}
	for range 3 {
		pages = append(pages, b.follow(pages[len(pages)-1], "next"))
	}
	shown := pages[3].WantText(`value="c0"`).WantNo(`rel="next"`)
	for _, want := range slices.Backward(pages[:3]) {
		if shown = b.follow(shown, "prev"); codesOn(shown) != codesOn(want) {
			t.Errorf("going back gives %s, want %s", codesOn(shown), codesOn(want))
		}
	}
	shown.WantNo(`rel="prev"`)
}

func TestAChangeToAllThatMatchTakesStepsWithoutJavaScript(t *testing.T) {
	b := adminTab(t)
	fillTeam(b.Hop, 600)
	const asked = "/app/matching?tag=even&action=replace&replace.old=old.example&replace.new="
	b.Visit(asked, "Cookie", b.cookie).Want(422).WantText("does not start with a host", `value="old.example"`)
	start := b.open(asked+"new.example").WantText("Change the destinations of 300 links?", "https://new.example/598", "and 290 more").
		Form("/app/matching")
	b.Do("GET /links?q=new.example", "").WantText(`"links":[]`)

	b.Clock.Advance(time.Second)
	b.Edit("c1", `{"addTags":["even"]}`)
	var next hoptest.Form
	for range 2 { // A second click is not a second step.
		next = b.send(start).WantText("250 of 300 links").Form("/app/matching")
	}
	b.send(next).WantText("Changed the destinations of 300 links.", "c1: It was created or edited after the preview")
	b.Edit("c1", `{"removeTags":["even"]}`)
	b.Do("GET /links?limit=1000&tag=even", "").WantNo("old.example")
	b.Do("GET /links?limit=1000&tag=odd", "").WantNo("new.example")
	b.open(asked + "new.example").WantText("No link would change")
}

func TestAnAddressFillsTheFormAndCreatesNothing(t *testing.T) {
	b := adminTab(t)
	address := "/app?" + url.Values{"url": {`https://a.org/?x="><b>&y`}, "title": {"<i>Two\nlines"}}.Encode()
	signIn := b.Visit(address).Want(303).Header.Get("Location")
	b.Send(b.Visit(signIn).Form("/app/login").With("key", b.Key)).WantRedirect(303, address)
	form := b.open(address).WantNo("<b>&y", "<i>Two").Form("/app")
	b.Do("GET /links", "").WantText(`"links":[]`)
	b.send(form)
	b.Do("GET /links", "").WantText(`"url":"https://a.org/?x=%22%3E%3Cb%3E&y"`, `"title":"<i>Two lines"`)
}

func TestTheQRPageRefusesColoursAndSendsFiles(t *testing.T) {
	b := adminTab(t)
	fillTeam(b.Hop, 3)
	b.open("/app/links/c0/print").WantText("hop.example/c0?qr", `name="download"`)
	b.Visit("/app/links/c0/print?color=%23ffff00", "Cookie", b.cookie).Want(422).WantText("too little contrast").WantNo(`name="download"`)
	for path, want := range map[string]string{
		"/app/links/c0/print?color=1a237e&download=svg": "image/svg+xml attachment; filename=c0.svg",
		"/app/qr?tag=even&color=1a237e&download=png":    "application/zip attachment; filename=even-qr-codes.zip",
	} {
		if header := b.open(path).Header; header.Get("Content-Type")+" "+header.Get("Content-Disposition") != want {
			t.Errorf("%s: %v", path, header)
		}
	}
}
