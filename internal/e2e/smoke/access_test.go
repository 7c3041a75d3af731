package smoke

import (
	"net/url"
	"strings"

	"hoplink/internal/contract"
	"hoplink/internal/testkit/hoptest"
)

// other returns a user of another team.
func (r run) other(suffix string) (client hoptest.Client, name string) {
	name = r.name + "-" + suffix
	newTeam(r.admin, name)
	return r.As(r.admin.NewKey(name, "full").Key), name
}

func checkGate(r run) {
	locked := r.Create(with(`"password":"open sesame","forwardQuery":true`)).Code
	r.Visit("/"+locked+"?a=1").WantRedirect(303, "/open/"+locked+"?a=1")
	r.Visit("/open/" + locked).Want(200).WantNo(menu)
	r.Submit("/open/"+locked, url.Values{"password": {"guess"}}).Want(403).WantNo(menu)
	r.Submit("/open/"+locked+"?a=1", url.Values{"password": {"open sesame"}}).WantRedirect(303, menu+"?a=1")

	once := r.Create(with(`"maxClicks":1`)).Code
	r.Visit("/open/"+once, "User-Agent", "facebookexternalhit/1.1").Want(200).WantNo(menu)
	r.Send(r.Visit("/open/"+once).Want(200).WantNo(menu).Form("/open/")).WantRedirect(303, menu)
	r.Visit("/open/" + once).Want(410)

	guest, name := r.other("guest")
	private := r.Create(with(`"viewers":[]`)).Code
	r.Visit("/open/" + private).Want(401).WantNo(menu)
	guest.Do("GET /open/"+private, "").Want(403).WantNo(menu)
	r.Edit(private, `{"viewers":["`+name+`"]}`)
	cookie := r.Submit("/open/"+private, url.Values{"key": {guest.Key}}).Want(303).Cookie()
	r.Visit("/open/"+private, "Cookie", "other=1; "+cookie).WantRedirect(303, menu)
	r.eventually("the gate's click", func() bool {
		r.Visit("/open/" + once)
		return r.Link(once).Clicks == 1
	})
}

// checkRepeatedForms sends the gate's button and a dashboard's form twice, as a double click does.
func checkRepeatedForms(r run) {
	ticket := r.Create(with(`"maxClicks":1`)).Code
	button := r.Visit("/open/"+ticket, "Sec-Purpose", "prefetch").Want(200).Form("/open/")
	cookie := r.Submit("/app/login", url.Values{"key": {r.Key}}).Want(303).Cookie()
	create := r.Visit("/app", "Cookie", cookie).Want(200).Form("/app").With("url", menu)
	made := r.Send(create, "Cookie", cookie).Want(303).Header.Get("Location")
	for range 2 {
		r.Send(button).WantRedirect(303, menu)
		r.Send(create, "Cookie", cookie).WantRedirect(303, made)
	}
	r.Visit("/open/" + ticket).Want(410)
}

func checkKeys(r run) {
	code := r.Create(plain).Code
	stranger, name := r.other("stranger")
	stranger.Do("GET /links/"+code, "").Want(404)
	r.As("").Do("GET /links", "").Want(401)
	r.Do("GET /api/users", "").Want(403)
	r.admin.Do("GET /api/users", "").Want(200).WantText(name)
	r.admin.Edit(code, `{"team":"`+name+`"}`)
	stranger.Link(code)

	key := r.NewKey(r.name, "read")
	r.As(key.Key).Do("POST /links", plain).Want(403)
	r.As(key.Key).Do("GET /links", "").Want(200)
	r.Do("GET /api/users/"+r.name+"/keys", "").Want(200).WantText(key.ID).WantNo(key.Key)
	r.Do("DELETE /api/users/"+r.name+"/keys/"+key.ID, "").Want(204)
	r.admin.Do("PATCH /api/users/"+name, `{"suspended":true}`).Want(200)
	r.eventually("the revoked key to stop", func() bool { return r.As(key.Key).Do("GET /api/me", "").Status == 401 })
	r.eventually("the suspended user to stop", func() bool { return stranger.Do("GET /api/me", "").Status == 403 })
}

func checkLimits(r run) {
	hasty, name := r.other("hasty")
	r.admin.Do("PATCH /api/users/"+name, `{"linksPerMinute":2,"maxLinks":1}`).Want(200)
	refusal := hasty.Do("POST /api/batch", `{"links":[`+plain+`,`+plain+`,`+plain+`]}`)
	refusal.WantProblem(429, "rate_limited", "")
	if refusal.Header.Get("Retry-After") == "" {
		r.t.Error("429 without Retry-After")
	}
	hasty.Create(plain)
	hasty.Do("POST /links", plain).WantProblem(403, "quota_exceeded", "")
}

func checkTakedown(r run) {
	domain := r.name + ".example"
	banned := r.Create(`{"url":"www.` + domain + `"}`).Code
	reported := r.Create(`{"url":"example.org/reported"}`).Code
	abuser, team := r.other("abuser")
	theirs := abuser.Create(plain).Code

	r.admin.Do("POST /api/blocklist", `{"domain":"`+domain+`"}`).Want(201)
	r.t.Cleanup(func() { r.admin.Do("DELETE /api/blocklist/"+domain, "").Want(204) })
	r.admin.Do("PATCH /api/teams/"+team, `{"suspended":true}`).Want(200)
	// An address may send only so many reports an hour, which repeated runs use up.
	if sent := r.Submit("/open/"+reported+"/report", url.Values{"reason": {"A test by make smoke"}}); sent.Status != 429 {
		sent.Want(200)
		found := false
		for _, report := range hoptest.Read[contract.Reports](r.admin.Do("GET /api/reports", "").Want(200)).Reports {
			if report.Code == reported {
				r.admin.Do("DELETE /api/reports/"+report.ID, "").Want(204)
				found = true
			}
		}
		if !found {
			r.t.Error("the report is not listed")
		}
	}
	r.admin.Do("POST /links/"+reported+"/block", "").Want(204)
	r.t.Cleanup(func() { r.admin.Do("DELETE /links/"+reported+"/block", "").Want(204) })
	r.Do("PATCH /links/"+reported, `{"disabled":false}`).Want(403)
	r.Do("POST /links", `{"url":"example.org/reported"}`).WantProblem(422, "blocked_destination", "url")
	r.admin.Do("GET /api/blocks?cursor="+reported, "").Want(200).WantText(`"code":"` + reported + `"`)
	for _, code := range []string{banned, reported, theirs} {
		r.becomes("/"+code, 410)
	}
	r.Do("POST /links", `{"url":"`+domain+`"}`).WantProblem(422, "blocked_destination", "url")
}

func checkDashboard(r run) {
	r.Visit("/app").WantRedirect(303, "/app/login")
	r.Submit("/app/login", url.Values{"key": {r.Key}}, "Origin", "https://elsewhere.example").Want(403)
	cookie := r.Submit("/app/login", url.Values{"key": {r.Key}}, "Origin", r.Base).WantRedirect(303, "/app").Cookie()
	made := r.Submit("/app", url.Values{"url": {menu}, "title": {"<b>Tea</b>"}}, "Cookie", cookie).Want(303).Header.Get("Location")
	r.Visit(made, "Cookie", cookie).Want(200).WantText("Your link is ready", "&lt;b&gt;Tea")
	r.Visit("/app/links/"+strings.TrimPrefix(made, "/app?made="), "Cookie", cookie+"; hop_zone=Asia/Tokyo").Want(200).WantText("Asia/Tokyo")
	r.Visit("/app/export?format=csv", "Cookie", cookie).Want(200).WantText("\ufeffcode,shortUrl")
	if kind := r.Visit("/app/static/app.js").Want(200).Header.Get("Content-Type"); !strings.Contains(kind, "javascript") {
		r.t.Errorf("the script is served as %s", kind)
	}
	r.Submit("/app/logout", nil, "Cookie", cookie).Want(303)
	r.Visit("/app", "Cookie", cookie).Want(303)
}

func checkYOURLS(r run) {
	short := r.Submit("/yourls-api.php", url.Values{
		"signature": {r.Key},
		"action":    {"shorturl"},
		"format":    {"simple"},
		"url":       {"example.org/yourls"},
	}).Want(200).Body
	r.Visit(strings.TrimPrefix(short, r.Base)).WantRedirect(302, "https://example.org/yourls")
	query := url.Values{"signature": {r.Key}, "action": {"expand"}, "format": {"json"}, "shorturl": {short}}
	r.Visit("/yourls-api.php?" + query.Encode()).Want(200).WantText(`"longurl":"https://example.org/yourls"`)
}
