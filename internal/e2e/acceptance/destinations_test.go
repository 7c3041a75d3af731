package acceptance

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/storetest"
)

func TestVisitorsLandWhereThePastedAddressLeads(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t, "--schemes=http,https,mailto,tel,exampleapp")
	const same = ""
	for pasted, want := range map[string]string{
		"https://example.com/files/Q3%20plan%20100%25.pdf":                                  same,
		"https://example.org/projects/team%2Fwidgets/tree?path=src%2fmain":                  same,
		"https://example.org/shop?size[]=s&size[]=m&price[max]=40":                          same,
		"https://example.com/app#/board/12?tab=done":                                        same,
		"https://example.com/a//b/?":                                                        same,
		"mailto:desk@example.org?subject=Room%204&body=One%0D%0ATwo":                        same,
		"https://example.org/web/2020/https://example.com/a?to=https://a.org,https://b.org": same,
		"https://example.org/Q3 plan v2.pdf":                                                "https://example.org/Q3%20plan%20v2.pdf",
		"https://example.org/?text=See example.com/menu":                                    "https://example.org/?text=See%20example.com/menu",
		"https://example.org/?a=Look at https://a.org/":                                     "https://example.org/?a=Look%20at%20https://a.org/",
		"https://example.org/Project v2.de/a.pdf":                                           "https://example.org/Project%20v2.de/a.pdf",
		"tel:+1-202-555-0142":                                                               same,
		"exampleapp://ticket/88?seat=4B":                                                    same,
		hoptest.BaseURL + "/app/keys":                                                       same,
		"https://example.com/" + strings.Repeat("x", 7980):                                  same,
		"https://gärten.example.org/plan":                                                   "https://xn--grten-gra.example.org/plan",
		"example.org/menu":                                                                  "https://example.org/menu",
		"example.org:8443/menu":                                                             "https://example.org:8443/menu",
		"example.org/?next=https://example.com":                                             "https://example.org/?next=https://example.com",
		"  https://example.org/a\r\n":                                                       "https://example.org/a",
		"\u00a0https://example.org/a b":                                                     "https://example.org/a%20b",
	} {
		if want == same {
			want = pasted
		}
		h.Visit("/"+h.Create(`{"url":`+quote(pasted)+`}`).Code).WantRedirect(302, want)
	}
}

func TestUnusableDestinationsAreRefused(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	for pasted, code := range map[string]string{
		"":                            "missing_url",
		"menu":                        "invalid_url",
		"see you at 8":                "invalid_url",
		"desk@example.org":            "invalid_url",
		"https://":                    "invalid_url",
		"https://https://example.org": "invalid_url",
		"https://example.org/a\nhttps://example.org/b": "invalid_url",
		"www.example,org": "invalid_url",
		"https://example.org/a https://example.org/b":      "invalid_url",
		"https://example.org/a,https://example.org/b":      "invalid_url",
		"https://example.org/ahttps://example.org/b":       "invalid_url",
		"example.org/a?x=1 example.org/b":                  "invalid_url",
		"a.org/a; www.b.org":                               "invalid_url",
		"javascript:alert(1)":                              "scheme_not_allowed",
		" JavaScript:alert(1)":                             "scheme_not_allowed",
		"data:text/html,x":                                 "scheme_not_allowed",
		"https://user:secret@example.org":                  "credentials_in_url",
		hoptest.BaseURL + "/abc":                           "own_short_link",
		"http://HOP.example./open/abc":                     "own_short_link",
		"https://example.com/" + strings.Repeat("x", 7981): "url_too_long",
		"https://example.com/" + strings.Repeat("é", 1400): "url_too_long",
	} {
		h.Do("POST /links", `{"url":`+quote(pasted)+`}`).WantProblem(422, code, "url")
	}
	h.Do("POST /links", `{"url":"exampleapp://ticket/88?seat=4B"}`).Want(422).WantText("exampleapp", "schemes")
}

func TestWebPlatformURLs(t *testing.T) {
	t.Parallel()
	data, err := os.ReadFile(filepath.Join(storetest.Require(t, "HOP_CORPORA"), "urls.json"))
	must(t, err)
	var cases []struct {
		Input, Location string
		Refused         bool
	}
	must(t, json.Unmarshal(data, &cases))
	if len(cases) < 100 {
		t.Fatalf("only %d cases", len(cases))
	}
	h := hoptest.New(t)
	for _, c := range cases {
		body := `{"url":` + quote(c.Input) + `}`
		if c.Refused {
			h.Do("POST /links", body).Want(422)
		} else {
			h.Visit("/"+h.Create(body).Code).WantRedirect(302, c.Location)
		}
	}
}

func TestQueriesAreAddedWithoutDisturbingTheRest(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	for _, c := range []struct{ link, query, want string }{
		{`"url":"https://example.com/view?z=1&a=2"`, "?b=3", "https://example.com/view?z=1&a=2"},
		{
			`"url":"https://example.com/view?z=1&a=2","forwardQuery":true`,
			"?Sales%20Area=north&sort.by=date",
			"https://example.com/view?z=1&a=2&Sales%20Area=north&sort.by=date",
		},
		{
			`"url":"https://example.com/join?via=club42#form","forwardQuery":true`,
			"?via=other&lang=fr",
			"https://example.com/join?via=club42&lang=fr#form",
		},
		{`"url":"https://example.com/?via=1","forwardQuery":true`, "?%76ia=2&x=1&x=2", "https://example.com/?via=1&x=1&x=2"},
		{`"url":"https://example.com/#/b?c=d","forwardQuery":true`, `?q="é"`, "https://example.com/?q=%22%C3%A9%22#/b?c=d"},
		{`"url":"mailto:a@example.org","forwardQuery":true`, "?bcc=b@example.net", "mailto:a@example.org"},
		{
			`"url":"https://example.com/?b=%2f&utm_source=old#top","utm":{"source":"news","campaign":"Spring & sun"}`,
			"",
			"https://example.com/?b=%2f&utm_source=news&utm_campaign=Spring%20%26%20sun#top",
		},
		{
			`"url":"https://example.com/","utm":{"source":"news"},"forwardQuery":true`,
			"?utm_source=x&utm_term=y",
			"https://example.com/?utm_source=news&utm_term=y",
		},
	} {
		h.Visit("/"+h.Create("{"+c.link+"}").Code+c.query).WantRedirect(302, c.want)
	}
}
