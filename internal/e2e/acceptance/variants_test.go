package acceptance

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"hoplink/internal/base/lists"
	"hoplink/internal/base/settings"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/testkit/hoptest"
)

const twoVariants = `"split":[{"url":"shop.example/a","weight":1},{"name":"bold","url":"shop.example/b","weight":1}]`

// arrive sends a numbered visitor to the link "test", and returns whether they got the variant bold.
func arrive(h *hoptest.Hop, number int) (token string, isBold bool) {
	location := h.Visit("/test", hoptest.AddressHeader, fmt.Sprintf("10.0.%d.%d", number/256, number%256)).Want(302).Header.Get("Location")
	page, token, _ := strings.Cut(location, "?"+link.TokenParameter+"=")
	return token, strings.HasSuffix(page, "/b")
}

func TestAVerdictCountsEachVisitorOnceSinceTheSplitLastChanged(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(`{"alias":"test","trackConversions":true,"expiresAt":null,` + twoVariants + `}`)
	tokens := map[bool][]string{}
	for number := range 200 {
		token, isBold := arrive(h, number)
		tokens[isBold] = append(tokens[isBold], token)
		if arrive(h, number); number == 100 {
			h.Count()
			h.Sweep()
		}
	}
	h.Count()
	for i := range 60 {
		h.Convert(fmt.Sprintf(`"event":"sale","eventId":"often%d","hopId":%q`, i, tokens[false][0])).Want(201)
	}
	h.Convert(fmt.Sprintf(`"event":"sale","eventId":"back","hopId":%q,"amount":-1,"currency":"EUR"`, tokens[false][1])).Want(201)
	figures := h.Stats("test", "")
	a, visitors := figures.Variants[0], int64(len(tokens[false]))
	equal(t, "A's clicks, conversions and converted visitors", []int64{a.Clicks, a.Conversions, a.Converted}, []int64{2 * visitors, 60, 1})
	equal(t, "its name and the verdict", a.Name+" "+figures.Verdict.State, "A too-early")
	equal(t, "A's visitors are within 2", max(a.Visitors-visitors, visitors-a.Visitors) <= 2, true)

	for i, token := range tokens[true][:40] {
		h.Convert(fmt.Sprintf(`"event":"signup","eventId":"bold%d","hopId":%q`, i, token)).Want(201)
	}
	h.Deliver()
	h.Clock.Advance(time.Minute)
	h.Edit("test", `{"title":"No part of the test"}`)
	won := h.Stats("test", "from=2030-01-01&to=2030-01-02").Verdict
	equal(t, "the verdict", won.State+" "+won.Winner, "winner bold")
	hoptest.Text(t, won.Sentence).WantText("bold wins", "for A")
	equal(t, "the verdict by sales", h.Stats("test", "event=sale").Verdict.State, "too-early")
	h.Do("GET /links/test/stats?table=variants", "").WantText("variant,url,clicks,visitors,converted,conversions,rate,revenue EUR", "-0.01")

	h.Clock.Advance(92 * settings.Day)
	h.Sweep()
	withheld := h.Stats("test", "").Verdict
	hoptest.Text(t, withheld.State+withheld.Winner+": "+withheld.Sentence).WantText("too-early: There is no verdict, because the archive")

	token, _ := arrive(h, 1)
	h.Clock.Advance(time.Minute)
	h.Edit("test", `{`+strings.Replace(twoVariants, `"weight":1`, `"weight":2`, 1)+`}`)
	h.Count()
	h.Convert(`"event":"sale","eventId":"before","hopId":"` + token + `"`).Want(201)
	again := h.Stats("test", "")
	equal(t, "the new test", lists.Convert(again.Variants, func(v contract.Variant) int64 { return v.Clicks + v.Conversions }), []int64{0, 0})
	hoptest.Text(t, again.Verdict.Sentence).WantText("nobody has converted yet")
}

func TestASplitNeedsNoOtherDestinationButDifferentVariants(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	made := h.Create(`{"alias":"test",` + twoVariants + `}`)
	equal(t, "the link", made.URL+" "+made.SplitNote(), "https://shop.example/a Test of A, bold on shop.example")
	equal(t, "its address follows", h.Edit("test", `{`+strings.Replace(twoVariants, "/a", "/c", 1)+`}`).URL, "https://shop.example/c")
	h.Edit("test", `{"url":"shop.example/later"}`)
	equal(t, "a chosen one stays", h.Edit("test", `{`+twoVariants+`}`).URL, "https://shop.example/later")
	h.Do("PATCH /links/test", `{"url":"","split":null}`).Want(422)

	const byContent = `"split":[{"url":"a.org/?utm_content=1","weight":1},{"url":"a.org/?utm_content=2","weight":1}]`
	h.Do("POST /links", `{"utm":{"content":"x"},`+byContent+`}`).WantProblem(422, "same_variants", "split")
	h.Do("POST /links", `{"trackConversions":true,`+strings.ReplaceAll(byContent, "utm_content", "hop_id")+`}`).
		WantProblem(422, "same_variants", "split")
	h.Edit("test", `{`+byContent+`}`)
	h.Do("PATCH /links/test", `{"utm":{"content":"x"}}`).WantProblem(422, "same_variants", "split")
	equal(t, "a name whose letter is taken", h.Edit("test", `{`+strings.Replace(twoVariants, "bold", "a", 1)+`}`).Split[0].Name, "B")
	h.Do("PATCH /links/test", `{`+strings.Replace(twoVariants, `{"url"`, `{"name":"BOLD","url"`, 1)+`}`).
		WantProblem(422, "invalid_split", "split[1].name")

	h.Do("POST /api/import", batchOf(`{"code":"old","url":"a.org","utm":{"content":"x"},`+byContent+`}`)).WantText(`"status":201`)
	h.Edit("old", `{"title":"It can still be edited"}`)
}

func TestLongVariantsThatDifferOnlyAtTheirEndsStayApart(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(`{"alias":"test",` + strings.ReplaceAll(twoVariants, "example/", "example/"+strings.Repeat("x", 300)+"/") + `}`)
	for number := range 40 {
		arrive(h, number)
	}
	h.Count()
	figures := h.Stats("test", "")
	equal(t, "destinations", len(figures.Destinations), 2)
	equal(t, "the variants' clicks", figures.Variants[0].Clicks+figures.Variants[1].Clicks, 40)
	hoptest.Text(t, figures.Verdict.Sentence).WantText("have this link track conversions")
}
