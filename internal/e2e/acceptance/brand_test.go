package acceptance

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"hoplink/internal/analytics/click"
	"hoplink/internal/base/plainjson"
	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
	"hoplink/internal/testkit/hoptest"
)

const (
	editA     = "PATCH /api/domains/a.example"
	markup    = `<script>"'&`
	asText    = `&lt;script&gt;&#34;&#39;&amp;`
	slackbot  = "Slackbot-LinkExpanding 1.0 (+https://api.slack.com/robots)"
	appleFile = "/.well-known/apple-app-site-association"
)

func logoOfWidth(t *testing.T, width int) string {
	var file bytes.Buffer
	must(t, png.Encode(&file, image.NewGray(image.Rect(0, 0, width, 8))))
	return contract.LogoOf(file.Bytes())
}

func TestABrandIsOnItsDomainsPagesAsText(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t, twoBrands)
	a := withTwoSales(h, "")
	h.Create(onDomain("a.example", "past", menu, endsInADay))
	h.Create(onDomain("a.example", "locked", menu, `,"password":"tea"`))
	a.Visit("/none").Want(404).WantNo("<header>")

	brand := contract.Brand{Name: "Tea " + markup, Color: "#FD0", Logo: logoOfWidth(t, 8)}
	for _, each := range contract.BrandTextsOf(&brand.Texts, &contract.BrandTextFields{}) {
		*each.Value = each.Name + markup
	}
	h.Another().Do(editA, `{"brand":`+plainjson.String(brand)+`}`).Want(200)
	h.Clock.Advance(aDay)

	for path, name := range map[string]string{"/none": "notFound", "/past": "expired", "/sale+": "preview", "/open/locked": "password"} {
		shown := a.Visit(path).WantNo(markup, "<script>&").
			WantText("Tea "+asText, name+asText, name+"Heading"+asText, "--brand:#ffdd00;--on-brand:#000", `<img src="data:image/png;base64,`)
		hoptest.Text(t, shown.Header.Get("Content-Security-Policy")).WantText("default-src 'none'", "img-src data:")
		h.Visit(path).WantNo("Tea")
	}

	h.Do(editA, `{"brand":{"logo":null,"texts":{"notFound":null}}}`).WantText("notFoundHeading", "#ffdd00").WantNo("logo", `"notFound"`)
	h.Do(editA, `{"brand":null}`).Want(200).WantNo("brand")
}

func TestBadSettingsOfADomainAreRefusedWithTheirField(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t, twoBrands)
	svg := "data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString([]byte(`<svg onload="alert(1)"/>`))
	for patch, field := range map[string]string{
		`{"brand":{"color":"red;}"}}`:                                        "brand.color",
		`{"brand":{"logo":"https://example.org/logo.png"}}`:                  "brand.logo",
		`{"brand":{"logo":"` + svg + `"}}`:                                   "brand.logo",
		`{"brand":{"logo":"` + logoOfWidth(t, 5000) + `"}}`:                  "brand.logo",
		`{"brand":{"name":"` + strings.Repeat("a", 61) + `"}}`:               "brand.name",
		`{"brand":{"texts":{"expired":"` + strings.Repeat("a", 501) + `"}}}`: "brand.texts.expired",
		`{"rootUrl":"a.example"}`:                                            "rootUrl",
		`{"fallbackUrl":"https://{code}.example.org"}`:                       "fallbackUrl",
		`{"appleAppSiteAssociation":"{}"}`:                                   "appleAppSiteAssociation",
		`{"assetLinks":{}}`:                                                  "assetLinks",
		`{"assetLinks":["` + strings.Repeat("a", 33_000) + `"]}`:             "assetLinks",
	} {
		equal(t, "the field", hoptest.Read[problem.Problem](h.Do(editA, patch).Want(422)).Field, field)
	}
}

func TestADomainLeadsItsRootAndUnknownLinksOn(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t, twoBrands, "--fallback-url=https://old.example/{code}")
	a := withTwoSales(h, "")
	h.Do(editA, `{"rootUrl":"example.org","fallbackUrl":"example.org/find/{code}","previews":false}`).Want(200)
	h.Clock.Advance(5 * time.Second)

	a.Visit("/").WantRedirect(302, "https://example.org/")
	a.Visit("/a/b?c=1").WantRedirect(302, "https://example.org/find/a/b?c=1")
	a.Visit("/sale+").Want(404)
	h.Visit("/sale+").Want(200)
	h.Visit("/none").WantRedirect(302, "https://old.example/none")
	h.At("b.example").Visit("/none").Want(404)
}

func TestAppLinkFilesAreServedAsJSONAndNeverRedirected(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t, twoBrands, "--fallback-url=https://old.example/{code}")
	const apple, google = `{"applinks": {"details": []}}`, `[{"relation": ["<&>"]}]`
	h.Do(editA, `{"appleAppSiteAssociation":`+apple+`,"assetLinks":`+google+`}`).Want(200)
	for path, want := range map[string]string{appleFile: apple, "/.well-known/assetlinks.json": google} {
		served := h.At("a.example").Visit(path).Want(200)
		equal(t, path, []string{served.Header.Get("Content-Type"), served.Body}, []string{"application/json", want})
		h.Visit(path).Want(404)
	}
}

func TestOnlyPreviewBotsGetTheCardAndNoEdgeKeepsIt(t *testing.T) {
	t.Parallel()
	fetched := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("Hop has fetched %s", r.URL) }))
	defer fetched.Close()
	h := hoptest.New(t)
	card := `,"card":{"title":` + quote(markup) + `,"description":"Hot","image":"` + fetched.URL + `/a.png"}`
	h.Create(onDomain("", "tea", fetched.URL+"/tea", card))
	h.Create(onDomain("", "locked", menu, card+`,"password":"tea"`))
	h.Create(aliased("bare"))

	h.Visit("/tea", "User-Agent", slackbot).Want(200).WantNo(markup, "<script>&").
		WantText(`"og:title" content="`+asText+`"`, `"og:description" content="Hot"`, `"og:url" content="https://hop.example/tea"`, "/a.png")
	h.Visit("/locked", "User-Agent", slackbot).Want(200).WantText("og:title").WantNo(menu)
	h.Visit("/bare", "User-Agent", slackbot).WantRedirect(302, menu)
	for _, agent := range []string{hoptest.IPhone, "curl/8.5.0", "Mozilla/5.0 (compatible; Googlebot/2.1)"} {
		h.Visit("/tea", "User-Agent", agent, click.EdgeHeader, "60").WantRedirect(302, fetched.URL+"/tea").WantNo("s-maxage")
	}
	h.Count()
	equal(t, "people and bots", []int64{h.Link("tea").Clicks, h.Link("tea").Bots}, []int64{1, 3})
	h.Do("PATCH /links/tea", `{"card":{"image":"javascript:alert(1)"}}`).WantProblem(422, "scheme_not_allowed", "card.image")
}
