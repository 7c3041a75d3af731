package smoke

import (
	"bytes"
	"fmt"
	"image/png"
	"net/http"
	"net/url"
	"strings"
	"time"

	"hoplink/internal/contract"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/storetest"
)

const (
	menu  = "https://example.org/menu"
	plain = `{"url":"` + menu + `"}`
)

func with(fields string) string { return `{"url":"` + menu + `",` + fields + `}` }

func checkCreate(r run) {
	const odd = "https://example.org/a%2Fb/Q3%20100%25?size[]=s&size[]=m#/x?y"
	made := r.Create(`{"url":"` + odd + `"}`)
	if made.ShortURL != r.Base+"/"+made.Code {
		r.t.Errorf("shortUrl is %s, want it under %s", made.ShortURL, r.Base)
	}
	r.Visit("/"+made.Code).WantRedirect(302, odd)
	first := r.Do("POST /links", plain, "Idempotency-Key", "once").Want(201)
	r.Do("POST /links", plain, "Idempotency-Key", "once").Want(201).WantText(first.Body)
	r.Do("POST /api/batch", `{"links":[`+plain+`,{"url":"menu"}]}`).Want(200).WantText(`"status":201`, `"code":"invalid_url"`)
	shortened := r.Do("POST /api/shorten", `{"long_url":"example.org/short"}`).Want(201)
	r.Do("POST /api/shorten", `{"long_url":"example.org/short"}`).Want(200).WantText(shortened.Body)
	r.Do("POST /links", with(`"colour":1`)).WantProblem(422, "unknown_field", "colour")
	r.Do("POST /links", "{").WantProblem(400, "malformed_json", "")
	r.Do("POST /links", plain+strings.Repeat(" ", 64<<10)).WantProblem(413, "body_too_large", "")
	r.Visit("/api/openapi.json").Want(200).WantText(`"createLink"`)
	if _, err := png.Decode(bytes.NewReader([]byte(r.Do("GET /links/"+made.Code+"/qr", "").Want(200).Body))); err != nil {
		r.t.Errorf("the QR code: %v", err)
	}
}

func checkAliases(r run) {
	for _, alias := range []string{"links" + r.name, "app" + r.name, "open" + r.name, "api" + r.name, "メニュー" + r.name, "v2." + r.name} {
		path := "/" + url.PathEscape(alias)
		if r.Visit(path).Header.Get("Location") == menu { // CloudFront must not keep this answer.
			r.t.Errorf("%s exists before it is made", alias)
		}
		r.Create(with(`"alias":"` + alias + `"`))
		r.Visit(path).WantRedirect(302, menu)
		r.Visit("/"+url.PathEscape(strings.ToUpper(alias))+"/").WantRedirect(302, menu)
		r.Do("POST /links", with(`"alias":"`+strings.ToUpper(alias)+`"`)).WantProblem(409, "alias_taken", "alias")
		r.Link(url.PathEscape(alias))
	}
}

func checkVisits(r run) {
	forwarding := r.Create(`{"url":"https://example.com/join?via=club#form","forwardQuery":true,"redirectStatus":307,"utm":{"source":"s"}}`)
	r.Visit("/"+forwarding.Code+"?via=x&a%20b=1&a%20b=2").
		WantRedirect(307, "https://example.com/join?via=club&utm_source=s&a%20b=1&a%20b=2#form")
	// Browsers send these characters as they are, and AWS does not say whether an HTTP API takes them.
	r.Visit("/"+forwarding.Code+"?ids=1|2&m={id}").WantRedirect(307, "https://example.com/join?via=club&utm_source=s&ids=1|2&m={id}#form")
	code := r.Create(plain).Code
	for _, method := range []string{"GET", "GET", "HEAD"} {
		if cache := r.As("").Do(method+" /"+code, "").WantRedirect(302, menu).Header.Get("Cache-Control"); cache != "no-store" {
			r.t.Errorf("%s: Cache-Control is %q", method, cache)
		}
	}
	for _, path := range []string{"/" + code + "%23old", "/50%25"} {
		response := r.Visit(path)
		// The server may have a fallback URL, which makes the answer a redirect.
		if response.Status != 404 && (response.Status != 302 || response.Header.Get("Location") == menu) {
			r.t.Errorf("%s: status %d", path, response.Status)
		}
	}
	r.Visit("/" + code + "+").Want(200).WantText(menu)
	r.Visit("/robots.txt").Want(200)
	r.Visit("/").Want(302)
	r.becomes("/"+r.visitedBeforeItExpires(), 410)
}

// visitedBeforeItExpires returns the code of a link that is in the caches and is about to expire.
// Where Hop is too slow to answer within a link's life, it tries one that lives longer.
func (r run) visitedBeforeItExpires() string {
	for life := 8 * time.Second; ; life *= 2 {
		expiry := time.Now().Add(life).Truncate(time.Second)
		made := r.Do("POST /links", with(`"expiresAt":"`+expiry.Format(time.RFC3339)+`"`))
		if made.Status != 201 && time.Now().After(expiry) {
			continue
		}
		code := hoptest.Read[contract.Link](made.Want(201)).Code
		visit := r.Visit("/" + code)
		if visit.Status == 302 || time.Now().Before(expiry) {
			visit.Want(302)
			return code
		}
	}
}

// checkClicks visits often enough that, with an edge cache, most visits are answered there.
func checkClicks(r run) {
	code := r.Create(with(`"tags":["counted"]`)).Code
	r.As("").Do("HEAD /"+code, "").Want(302)
	r.Visit("/"+code, "User-Agent", "Twitterbot/1.0").Want(302)
	for range 20 {
		r.Visit("/"+code+"?utm_campaign=spring%20fair", "User-Agent", hoptest.IPhone, "Referer", "https://t.co/x").WantRedirect(302, menu)
	}
	// A function whose publish was slow keeps its clicks until it is next invoked, which another visit brings about.
	var stats contract.Stats
	r.eventually("21 visits to be counted", func() bool {
		r.Visit("/robots.txt")
		stats = r.Stats(code, "tz=Asia/Kathmandu")
		return stats.Clicks+stats.Bots >= 21
	})
	got := storetest.Sprint(stats.Clicks, stats.Bots, stats.Visitors, stats.Referrers, stats.Devices, stats.Campaigns, stats.Destinations)
	if want := "20 1 1 [{x.com 20}] [{mobile 20}] [{spring fair 20}] [{example.org 20}]"; got != want {
		r.t.Errorf("statistics: %s, want %s", got, want)
	}
	r.eventually("the link's total", func() bool { return r.Link(code).Clicks == 20 })
	r.Do("GET /api/stats?tag=counted", "", "Accept", "text/csv").Want(200).WantText("links," + code + ",20,1")
	checkClickLog(r, code)
}

// checkClickLog follows checkClicks, whose link has 20 clicks and a bot's visit.
func checkClickLog(r run, code string) {
	if probe := r.Do("GET /api/clicks?limit=1", ""); probe.Status == http.StatusConflict {
		probe.WantText("click_log_off")
		r.t.Log("the click log is off")
		return
	}
	team := r.TeamStats("tz=Asia/Kathmandu&referrer=x.com&campaign=spring+fair")
	if got := fmt.Sprint(team.Clicks, len(team.Links), len(r.Feed("code="+code).Clicks)); got != "20 1 21" {
		r.t.Errorf("the team's filtered clicks, their links, and the feed: %s", got)
	}

	shared := r.Share(`{"code":"` + code + `"}`)
	r.Visit(shared.URL).Want(200).WantText(`id="clicks">20<`)
	r.Do("DELETE /api/shares/"+shared.ID, "").Want(204)
	r.Visit(shared.URL).Want(404)
}

// checkPrefetch prefetches a link that an edge cache would have by then.
func checkPrefetch(r run) {
	code := r.Create(plain).Code
	r.Visit("/"+code).WantRedirect(302, menu)
	r.Visit("/"+code, "Sec-Purpose", "prefetch").Want(425)
	r.Visit("/"+code).WantRedirect(302, menu)
	var counted contract.Link
	r.eventually("2 visits to be counted", func() bool {
		r.Visit("/robots.txt")
		counted = r.Link(code)
		return counted.Clicks+counted.Bots >= 2
	})
	if counted.Clicks != 2 || counted.Bots != 0 {
		r.t.Errorf("%d clicks and %d bots, for two visits and a prefetch", counted.Clicks, counted.Bots)
	}
}

func checkRules(r run) {
	code := r.Create(with(`"rules":[{"device":"ios","url":"example.org/ios"},{"language":"fr","url":"example.org/fr"}]`)).Code
	r.Visit("/"+code).WantRedirect(302, menu)
	r.Visit("/"+code, "User-Agent", hoptest.IPhone).WantRedirect(302, "https://example.org/ios")
	r.Visit("/"+code, "Accept-Language", "fr-CH, en;q=0.5").WantRedirect(302, "https://example.org/fr")
	split := "/" + r.Create(with(`"split":[{"url":"example.org/a","weight":1},{"url":"example.org/b","weight":1}]`)).Code
	side := r.Visit(split).Want(302).WantNo(menu).Header.Get("Location")
	for range 5 {
		r.Visit(split).WantRedirect(302, side)
	}
}

func checkEdits(r run) {
	made := r.Do("POST /links", with(`"title":"Needle & thread","tags":["edited"]`)).Want(201)
	code := hoptest.Read[contract.Link](made).Code
	r.Visit("/" + code).Want(302)
	r.Do("PATCH /links/"+code, `{"url":"example.org/new"}`, "If-Match", made.Header.Get("ETag")).Want(200)
	r.Do("PATCH /links/"+code, `{"title":"Late"}`, "If-Match", made.Header.Get("ETag")).Want(412)
	r.eventually("the new URL", func() bool { return r.Visit("/"+code).Header.Get("Location") == "https://example.org/new" })
	r.Do("GET /links/"+code+"/history", "").Want(200).WantText(`"from":"` + menu + `"`)
	r.eventually("the search", func() bool {
		return strings.Contains(r.Do("GET /links?q=needle+%26&tag=edited", "").Want(200).Body, code)
	})
	r.Visit("/" + r.Create(with(`"disabled":true`)).Code).Want(410)
	r.Do("DELETE /links/"+code, "").Want(204)
	r.Do("GET /links/"+code, "").Want(404)
	r.becomes("/"+code, 410)
}

func checkImport(r run) {
	body := `{"links":[{"url":"example.org/old","code":"Old-` + r.name + `",` +
		`"clicks":7,"createdAt":"2020-01-01T00:00:00Z","team":"` + r.name + `"}]}`
	r.Do("POST /api/import", body).Want(403)
	r.admin.Do("POST /api/import", body).Want(200).WantText(`"status":201`, `"clicks":7`)
	r.admin.Do("POST /api/import", body).Want(200).WantText(`"status":200`)
	r.Visit("/Old-"+r.name).WantRedirect(302, "https://example.org/old")
}
