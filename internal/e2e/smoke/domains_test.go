package smoke

import (
	"net/url"
	"strings"

	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/testkit/hoptest"
)

// further returns a domain besides the main one that every team may use, and a client of it. It ends the check if there is none.
func (r run) further() (contract.Domain, hoptest.Client) {
	for _, listed := range hoptest.Read[contract.Domains](r.admin.Do("GET /api/domains", "").Want(200)).Domains {
		if listed.Main || listed.Teams != nil {
			continue
		}
		domain := hoptest.Read[contract.Domain](r.admin.Do("GET /api/domains/"+listed.Name, "").Want(200))
		client := r.At(domain.Name)
		if host := link.Host(r.Base); host != "127.0.0.1" && host != "localhost" { // Only a deployment has its domains in DNS.
			client.Base = domain.BaseURL
		}
		return domain, client
	}
	r.t.Skip("this Hop has no further domain that is open to every team")
	return contract.Domain{}, hoptest.Client{}
}

func checkDomains(r run) {
	r.Do("POST /links", with(`"domain":"unknown.example"`)).WantProblem(422, "unknown_domain", "domain")
	domain, brand := r.further()
	alias := "sale-" + r.name
	there := alias + "?domain=" + domain.Name
	r.Create(`{"url":"example.org/main","alias":"` + alias + `"}`)
	created := r.Create(`{"url":"example.org/brand","alias":"` + alias + `","domain":"` + domain.Name + `"}`)
	if created.ShortURL != domain.BaseURL+"/"+alias {
		r.t.Errorf("shortUrl is %s, want it under %s", created.ShortURL, domain.BaseURL)
	}

	// Each visit follows the other domain's at once, while that answer is in every cache.
	for range 3 {
		r.Visit("/"+alias).WantRedirect(302, "https://example.org/main")
		brand.Visit("/"+alias).WantRedirect(302, "https://example.org/brand")
	}
	if r.t.Failed() {
		return
	}
	brand.Visit("/" + alias).Want(302)
	r.eventually("each link's own clicks", func() bool {
		r.Visit("/robots.txt")
		return r.Link(alias).Clicks == 3 && r.Link(there).Clicks == 4
	})
	r.Do("GET /links?q="+alias, "").Want(200).WantNo("example.org/brand")
	brand.Do("GET /api/me", "").WantProblem(404, "not_main_domain", "")

	r.Do("DELETE /links/"+there, "").Want(204)
	r.eventually("the deletion", func() bool { return brand.Visit("/"+alias).Status == 410 })
	r.Visit("/"+alias).WantRedirect(302, "https://example.org/main")
}

// checkHandover opens a private link of a further domain, as a browser does that has to sign in at the main one.
func checkHandover(r run) {
	domain, brand := r.further()
	code := r.Create(with(`"viewers":["*"],"forwardPath":true,"domain":"` + domain.Name + `"`)).Code
	next := func(from hoptest.Response, base string) string {
		return strings.TrimPrefix(from.Want(303).Header.Get("Location"), base)
	}

	gate := next(brand.Visit("/"+code+"/a%20b"), "")
	sentAway := brand.Visit(gate)
	signIn := r.Visit(next(sentAway, r.Base)).Want(401).WantNo(menu).Form("/open/")
	ticket := next(r.Send(signIn.With("key", r.Key)), domain.BaseURL)
	arrived := brand.Visit(ticket, "Cookie", sentAway.Cookie())
	brand.Visit(next(arrived, ""), "Cookie", arrived.Cookie()).WantRedirect(303, menu+"/a%20b")
	brand.Visit(ticket, "Cookie", sentAway.Cookie()).WantNo(menu, "Set-Cookie")
}

// checkBrand changes a domain for a moment, so it takes only one that has no settings of its own.
func checkBrand(r run) {
	domain, brand := r.further()
	if domain.Brand != (contract.Brand{}) || domain.FallbackURL != "" || domain.AssetLinks != nil || domain.AppleAppSiteAssociation != nil {
		r.t.Skip(domain.Name + " has a brand, a fallback or app-link files already")
	}
	edit := "PATCH /api/domains/" + domain.Name
	r.Do(edit, `{"brand":{"name":"Mine"}}`).Want(403)
	r.t.Cleanup(func() { r.admin.Do(edit, `{"brand":null,"assetLinks":null,"appleAppSiteAssociation":null}`).Want(200) })
	r.admin.Do(edit, `{"brand":{"name":"<Tea>","color":"#ffd400","texts":{"notFound":"Ask at the bar."}},`+
		`"assetLinks":[{"relation":[]}],"appleAppSiteAssociation":{"applinks":{}}}`).Want(200)

	// Each instance finds the change by itself.
	shows := func(path string, status int, text string) {
		r.eventually(path+" to show "+text, func() bool {
			answer := brand.Visit(path)
			return answer.Status == status && strings.Contains(answer.Body, text)
		})
	}
	shows("/none-"+r.name, 404, `&lt;Tea&gt;</span></header>`)
	shows("/none-"+r.name, 404, "Ask at the bar.")
	shows("/.well-known/assetlinks.json", 200, `[{"relation":[]}]`)
	shows("/.well-known/apple-app-site-association", 200, `{"applinks":{}}`)
	shows("/open/"+r.Create(with(`"password":"tea","domain":"`+domain.Name+`"`)).Code, 200, "--brand:#ffd400")
	r.Visit("/none-" + r.name).WantNo("Ask at the bar.")
}

func checkPaths(r run) {
	jira := "jira-" + r.name
	r.Create(`{"url":"example.org/browse/{path}?view=all","forwardPath":true,"alias":"` + jira + `"}`)
	r.Create(`{"url":"example.org/board","alias":"` + jira + `/board"}`)
	r.Visit("/"+jira+"/ABC-12").WantRedirect(302, "https://example.org/browse/ABC-12?view=all")
	r.Visit("/"+jira+"/board").WantRedirect(302, "https://example.org/board")
	r.Visit("/"+jira+"/a/%2e%2e/%2e%2e/admin").WantNo("https://example.org/admin", "..")
	r.Edit(jira+"~board", `{"password":"tea"}`)
	r.Submit("/open/"+jira+"~board", url.Values{"password": {"tea"}}).WantRedirect(303, "https://example.org/board")

	r.Do("POST /links", with(`"alias":"api/`+r.name+`"`)).WantProblem(422, "reserved_alias", "alias")
	stranger, _ := r.other("squatter")
	stranger.Do("POST /links", with(`"alias":"`+jira+`/login"`)).Want(409)
}

func checkEndings(r run) {
	const over = "https://example.org/over"
	ticket := r.Create(with(`"maxClicks":1,"expiredUrl":"` + over + `"`)).Code
	r.Press("/open/"+ticket).WantRedirect(303, menu)
	r.Press("/open/"+ticket).WantRedirect(303, over)

	past := "past-" + r.name
	row := with(`"code":"` + past + `","team":"` + r.name + `","expiresAt":"2020-01-01T00:00:00Z","expiredUrl":"` + over + `"`)
	r.admin.Do("POST /api/import", `{"links":[`+row+`]}`).Want(200).WantText(`"status":201`)
	r.Visit("/"+past).WantRedirect(302, over)
}

func checkCards(r run) {
	code := r.Create(with(`"card":{"title":"Tea & cake","image":"https://example.org/tea.png"}`)).Code
	for range 2 { // Neither answer may be kept for the other.
		r.Visit("/"+code).WantRedirect(302, menu)
		r.Visit("/"+code, "User-Agent", "Slackbot-LinkExpanding 1.0 (+https://api.slack.com/robots)").Want(200).
			WantText(`"og:title" content="Tea &amp; cake"`, `"og:image" content="https://example.org/tea.png"`)
	}
}
