package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"hoplink/internal/contract"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/web/visitor"
)

const listTools = `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`

func TestEveryToolAgainstEveryCaller(t *testing.T) {
	t.Parallel()
	reading, editing := byCaller{401, 200, 422, 422, 200, 200, 200, 200, 200}, byCaller{401, 422, 422, 422, 422, 200, 200, 200, 200}
	tools := map[string]struct {
		arguments string
		want      byCaller
	}{
		"create_link":    {`{"url":"example.org","team":"ana"}`, editing.but(withCreateOnlyKey, 200)},
		"edit_link":      {`{"link":"hers","title":"x"}`, editing},
		"find_links":     {`{"team":"ana"}`, reading},
		"get_link":       {`{"link":"https://hop.example/hers"}`, reading},
		"get_statistics": {`{"team":"ana"}`, reading},
		"get_qr_code":    {`{"link":"hers"}`, reading},
	}
	listed := hoptest.Read[struct {
		Result struct{ Tools []struct{ Name string } }
	}](hoptest.New(t).Tell(listTools).Want(200)).Result.Tools
	equal(t, "the number of tools", len(listed), len(tools))
	for _, tool := range listed {
		withEach(t, []string{"--anonymous-links-per-minute=5"}, func(c company, caller int) bool {
			answer := c.As(c.keys[caller]).Tool(tool.Name, tools[tool.Name].arguments).Want(tools[tool.Name].want[caller])
			if answer.Status != 200 {
				answer.WantNo("hush")
			}
			return answer.Status == 200
		})
	}
	c := newCompany(t)
	for _, key := range []string{c.NewKey("ana", "convert").Key, c.Provisioner().Key} {
		for name, tool := range tools {
			c.As(key).Tool(name, tool.arguments).Want(422).WantNo("hush")
		}
	}
	c.As("").Do("POST /api/mcp", listTools, "Cookie", signIn(c.Hop, c.Key)).Want(401)
	c.As("hop_wrong").Tell(listTools).Want(401)
}

func TestAToolChangesOnlyWhatItIsToldTo(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Tool("create_link", `{"url":"example.org/a","alias":"eng/x","title":"T","password":"secret","expiresAt":"never","tags":["a"],
		"utm":{"source":"mail"},"maxClicks":null,"domain":""}`).Want(200).WantNo("secret")
	made := h.Link("eng~x")
	h.Tool("edit_link", `{"link":"hop.example/eng/x","url":"","title":null,"password":"","maxClicks":0,"disable":false,"enable":false,
		"utm":{"source":""},"addTags":[],"clear":null}`).Want(200)
	equal(t, "the link", h.Link("eng~x"), made)

	edited := hoptest.Read[contract.Link](h.Tool("edit_link",
		`{"link":"eng/x","disable":true,"clear":["password","title"],"utm":{"medium":"email"},"addTags":["b"]}`).Want(200))
	equal(t, "what was changed", fmt.Sprint(edited.Disabled, edited.HasPassword, edited.Title, edited.UTM, edited.Tags, edited.ExpiresAt),
		fmt.Sprint(true, false, "", contract.UTM{Source: "mail", Medium: "email"}, []string{"a", "b"}, made.ExpiresAt))
	h.Tool("edit_link", `{"link":"eng/x","enable":true}`).Want(200).WantText(`"state":"active"`)
	h.Edit("eng~x", `{"split":[{"url":"example.org/1","weight":1},{"url":"example.org/2","weight":1}]}`)
	h.Tool("edit_link", `{"link":"eng/x","url":"example.org/new"}`).Want(200).WantText(`{"note":"Nobody is sent to url`)
}

func TestAToolsRefusalSaysHowToCorrectTheCall(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(`{"url":"example.org","alias":"menu"}`)
	for _, wrong := range []struct{ tool, arguments, advice string }{
		{"create_link", `{"destination":"example.org"}`, "It takes url, alias, "},
		{"create_link", `{"url":"example.org","utm":{"utm_source":"x"}}`, "utm {source, medium"},
		{"create_link", `{"url":"example.org","tags":"a"}`, `"tags" must be an array`},
		{"create_link", `{"url":"example.org","expiresAt":"tomorrow"}`, "expiresAt: "},
		{"create_link", `{}`, "url: "},
		{"get_link", `{}`, "find_links"},
		{"get_link", `{"link":"nothing"}`, "find_links"},
		{"get_link", `{"link":"https://hop.example/"}`, "find_links"},
		{"edit_link", `{"link":"https://bit.ly/menu","title":"x"}`, "is not this Hop's link"},
		{"edit_link", `{"link":"menu","clear":["url"]}`, "It takes title, "},
		{"edit_link", `{"link":"menu","title":"x","clear":["title"]}`, "Either set title or clear it"},
		{"edit_link", `{"link":"menu","enable":true,"disable":true}`, "either disable or enable"},
		{"find_links", `{"limit":500}`, "1 to 50"},
		{"get_statistics", `{"by":["country"]}`, "It takes referrers, countries"},
		{"get_statistics", `{"filters":{"countries":"DE"}}`, "It takes referrer, country"},
		{"get_statistics", `{"link":"menu","tags":["a"]}`, "either link or tags"},
		{"get_statistics", `{"tags":["nothing"]}`, "No link has all these tags"},
		{"get_statistics", `{"filters":{"country":"Atlantis"}}`, "two letters"},
		{"get_qr_code", `{"link":"menu","size":5}`, "size: "},
	} {
		h.Tool(wrong.tool, wrong.arguments).Want(422).WantText(wrong.advice)
	}
	equal(t, "the title", h.Link("menu").Title, "")
	h.Tell("["+listTools+"]").WantProblem(400, "batch_not_supported", "")
	h.Tell(strings.Repeat(" ", contract.MaxBodyBytes) + listTools).Want(413)
	h.Do("GET /api/mcp", "").Want(405)
}

func TestAToolHasItsKeysLimits(t *testing.T) {
	t.Parallel()
	ana := hoptest.New(t, "--links-per-minute=1").NewUser(`{"name":"ana"}`)
	ana.Tool("create_link", plain).Want(200)
	ana.Tool("create_link", plain).Want(422).WantText("can be sent again in")
}

func TestAToolFindsLinksOnEveryDomainPageByPage(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t, "--domains=a.example")
	for n := range 12 {
		h.Create(fmt.Sprintf(`{"url":"example.org/%d","title":"Fair %d","domain":%q}`, n, n, []string{"", "a.example"}[n%2]))
	}
	type found struct {
		Links []struct{ ShortURL string }
		Next  string
	}
	first := hoptest.Read[found](h.Tool("find_links", `{"q":"fair"}`).Want(200))
	rest := hoptest.Read[found](h.Tool("find_links", `{"q":"fair","cursor":"`+first.Next+`"}`).Want(200))
	equal(t, "the pages", fmt.Sprint(len(first.Links), len(rest.Links), rest.Next), fmt.Sprint(10, 2, ""))
	for _, l := range rest.Links {
		h.Tool("get_link", `{"link":"`+l.ShortURL+`"}`).Want(200).WantText(l.ShortURL)
	}
	ana := h.NewUser(`{"name":"ana"}`)
	h.Do("POST /api/teams", `{"name":"hr"}`).Want(201)
	h.Do("PUT /api/teams/hr/members/ana", `{"role":"viewer"}`).Want(200)
	ana.Tool("find_links", `{"q":"fair"}`).Want(200).WantText(`"links":[]`, "This is the team ana. team can be ana, hr.")
	h.Tool("create_link", `{"url":"example.org","alias":"benefits","listed":true}`).Want(200)
	ana.Tool("find_links", `{"q":"benfits","directory":true}`).Want(200).WantText("https://hop.example/benefits")
	h.Tool("edit_link", `{"link":"benefits","password":"p"}`).Want(422).WantText(`clear: ["listed"]`)
	h.Tool("edit_link", `{"link":"benefits","password":"p","clear":["listed"]}`).Want(200)
	h.Tool("edit_link", `{"link":"benefits","listed":true}`).Want(422).WantText(`clear: ["password","maxClicks"]`)
	h.Tool("edit_link", `{"link":"benefits","listed":true,"clear":["password","maxClicks"]}`).Want(200)
	h.Tool("edit_link", `{"link":"benefits","password":"p","clear":["listed"]}`).Want(200)
}

func TestAToolsFiguresAreShortAndInWholeUnits(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(`{"url":"example.org","alias":"shop","tags":["fair"],"trackConversions":true}`)
	h.Tool("get_statistics", `{"tags":["fair"]}`).Want(200).WantText(`"clicks":0`)
	token := h.Token("/shop")
	h.Visit("/shop", "User-Agent", hoptest.IPhone, visitor.CountryHeader, "DE")
	h.Count()
	h.Convert(`"event":"sale","eventId":"1","amount":1250,"currency":"EUR","hopId":"` + token + `"`).Want(201)
	const all = `"clicks":2,"conversions":1,"revenue":"12.50 EUR"`
	h.Tool("get_statistics", `{"link":"shop"}`).Want(200).WantText(all).WantNo("series", "top")
	h.Tool("get_statistics", `{"tags":["fair"],"interval":"day","by":["devices","cities"]}`).Want(200).WantText(
		`"series":[{"name":"`+h.Clock.Now().Format("2006-01-02")+`",`+all+`}]`, `"links":[{"name":"https://hop.example/shop",`+all,
		`{"name":"mobile","clicks":1}`, `"cities":[`)
	h.Tool("get_statistics", `{"link":"shop","filters":{"device":"mobile","country":"Germany"}}`).Want(200).
		WantText(`"clicks":1,`).WantNo("EUR")
	h.Tool("get_qr_code", `{"link":"shop","format":"SVG"}`).Want(200).WantText("<svg")
}
