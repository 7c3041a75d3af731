package acceptance

import (
	"mime/multipart"
	"strings"
	"testing"
	"time"

	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/storetest"
)

func TestYOURLSClientsGetTheAnswersTheyKnow(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	ask := func(query string) hoptest.Response {
		return h.Visit("/yourls-api.php?signature=" + h.Key + "&" + query)
	}
	const shorten = "action=shorturl&format=json&url="
	const stats = `{"shorturl":"https://hop.example/docs","url":"https://example.org/?a=1&b=2",` +
		`"title":"A <b>","timestamp":"2031-01-01 00:00:00","ip":"","clicks":1}`
	ask(shorten+"example.org/%3Fa%3D1%26b%3D2&keyword=docs&title=A+%3Cb%3E").Want(200).WantText(
		`"status":"success","code":""`, `"errorCode":"","statusCode":"200"`, `"shorturl":"https://hop.example/docs","title":"A <b>"`,
		`"url":{"keyword":"docs","url":"https://example.org/?a=1&b=2","title":"A <b>","date":"2031-01-01 00:00:00","ip":""}`)
	equal(t, "expiry", h.Link("docs").ExpiresAt, nil)
	h.Visit("/docs")
	h.Count()
	h.Clock.Advance(time.Second)

	// ShareX sends its request as a multipart form.
	var form strings.Builder
	parts := multipart.NewWriter(&form)
	for name, value := range map[string]string{"signature": h.Key, "action": "shorturl", "format": "simple", "url": menu, "keyword": ""} {
		must(t, parts.WriteField(name, value))
	}
	must(t, parts.Close())
	short := h.As("").Do("POST /yourls-api.php", form.String(), "Content-Type", parts.FormDataContentType()).Want(200).Body
	h.Visit(strings.TrimPrefix(short, hoptest.BaseURL)).WantRedirect(302, menu)

	for query, want := range map[string]struct {
		status int
		text   string
	}{
		shorten + menu: {200, `"shorturl":"` + short + `"`},
		"action=expand&format=simple&shorturl=https://hop.example/docs": {200, "https://example.org/?a=1&b=2"},
		"action=expand&shorturl=docs": {
			200,
			"<root><keyword>docs</keyword><shorturl>https://hop.example/docs</shorturl>" +
				"<longurl>https://example.org/?a=1&amp;b=2</longurl><title>A &lt;b&gt;</title>" +
				"<message>success</message><statusCode>200</statusCode></root>",
		},
		"action=url-stats&format=json&shorturl=docs": {200, `{"link":` + stats + `,"message":"success","statusCode":"200"}`},
		"action=stats&format=json&filter=top&limit=1": {
			200,
			`{"links":{"link_1":` + stats + `},"stats":{"total_links":2,"total_clicks":1}`,
		},
		"action=stats&filter=last&limit=5":                              {200, "</link_1><link_2><shorturl>https://hop.example/docs<"},
		"action=stats&format=json&filter=bottom&limit=5&start=1":        {200, `{"links":{"link_1":` + stats + `}`},
		"action=stats&format=json":                                      {200, `{"stats":{`},
		"action=db-stats&format=json":                                   {200, `{"db-stats":{"total_links":2,"total_clicks":1}`},
		"action=version&format=json":                                    {200, `{"version":"1.10.4"}`},
		shorten:                                                         {400, `"status":"fail","code":"error:nourl"`},
		shorten + "a.org&keyword=DOCS":                                  {400, `"code":"error:keyword"`},
		shorten + "a.org&keyword=api":                                   {400, `"errorCode":"400","statusCode":"400"`},
		shorten + short:                                                 {400, `"code":"error:noloop"`},
		"action=expand&format=json&shorturl=none":                       {404, `"keyword":"none"`},
		"action=url-stats&format=json&shorturl=none":                    {404, `"statusCode":"404"`},
		"action=shorturl&format=jsonp&url=a.org&keyword=padded":         {400, "does not answer as jsonp"},
		"action=shorturl&format=simple&url=a.org&timestamp=1&hash=sha1": {403, "cannot check a timed signature"},
		"action=expand&shorturl=https://other.example/docs":             {404, "There is no link"},
		"action=delete&format=json":                                     {400, `"errorCode":"400"`},
		"action=version&format=json&timestamp=1":                        {403, "timed signature"},
	} {
		ask(query).Want(want.status).WantText(want.text)
	}
	h.Visit("/padded").Want(404)
	for _, signature := range []string{"", "wrong"} {
		h.Visit("/yourls-api.php?format=json&action=expand&shorturl=docs&signature=" + signature).Want(403).WantText(`"errorCode":"403"`)
	}
	h.Visit("/yourls-api.php?action=expand&shorturl=docs&signature=" + h.NewUser(`{"name":"ana"}`).Key).Want(404)
}

func TestYOURLSCountsAllOfATeamsLinks(t *testing.T) {
	t.Parallel()
	storetest.SkipIfShort(t)
	h := hoptest.New(t)
	h.Create(aliased("oldest"))
	h.Visit("/oldest")
	h.Count()
	for range 51 {
		h.Do("POST /api/batch", repeat(100, plain)).Want(200)
	}
	h.Do("GET /yourls-api.php?action=stats&limit=1&format=json", "").WantText("5101", "/oldest")
}
