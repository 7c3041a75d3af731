package acceptance

import (
	"net/url"
	"testing"

	"hoplink/internal/base/settings"
	"hoplink/internal/testkit/hoptest"
)

func TestListedSitesMayCallTheAPIWithAKeyAndNeverWithACookie(t *testing.T) {
	t.Parallel()
	const site = "https://cms.example"
	h := hoptest.New(t, "--cors-origins=HTTPS://CMS.example:443/,chrome-extension://abcdef")
	allowed := func(r hoptest.Response) string {
		return r.WantNo("Allow-Credentials").Header.Get("Access-Control-Allow-Origin")
	}
	for _, path := range []string{"/links", "/links/menu", "/api/batch"} {
		preflight := h.As("").Do("OPTIONS "+path, "", "Origin", site, "Access-Control-Request-Method", "POST").Want(204)
		equal(t, path, allowed(preflight)+" "+preflight.Header.Get("Vary"), site+" Origin")
	}
	created := h.Do("POST /links", plain, "Origin", site).Want(201)
	equal(t, "create", allowed(created), site)
	hoptest.Text(t, created.Header.Get("Access-Control-Expose-Headers")).WantText("ETag", "Retry-After")

	cookie := h.Submit("/app/login", url.Values{"key": {h.Key}}).Cookie()
	equal(t, "a refusal", allowed(h.Visit("/links", "Origin", site, "Cookie", cookie).Want(401)), site)
	equal(t, "the dashboard", allowed(h.Visit("/app/export?format=csv", "Origin", site, "Cookie", cookie).Want(200)), "")
	for _, other := range []string{"https://cms.example.org", "http://cms.example", "https://a.cms.example", "null"} {
		equal(t, other, allowed(h.Do("GET /links", "", "Origin", other).Want(200)), "")
		equal(t, other, allowed(h.Do("OPTIONS /links", "", "Origin", other, "Access-Control-Request-Method", "POST").Want(403)), "")
	}
	equal(t, "with no setting", allowed(hoptest.New(t).Do("GET /links", "", "Origin", site).Want(200)), "")

	for _, wrong := range []string{"*", "cms.example", "https://*.example", "https://cms.example/path", "null"} {
		if _, flags := settings.Define(); flags.Set("cors-origins", wrong) == nil {
			t.Errorf("%s is accepted", wrong)
		}
	}
}
