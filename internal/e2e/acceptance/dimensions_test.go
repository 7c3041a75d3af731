package acceptance

import (
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"

	"hoplink/internal/base/text"
	"hoplink/internal/contract"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/web/visitor"
)

// sampleVisit gives a click the name wanted in one dimension, which a plain visit does not have.
type sampleVisit struct {
	path, wanted string
	headers      []string
}

var sampleVisits = map[string]sampleVisit{
	"referrer":    {"/menu", "x.com", []string{"Referer", "https://t.co/a"}},
	"country":     {"/menu", "DE", []string{visitor.CountryHeader, "DE"}},
	"device":      {"/menu", "mobile", []string{"User-Agent", hoptest.IPhone}},
	"browser":     {"/menu", "Safari", []string{"User-Agent", hoptest.IPhone}},
	"system":      {"/menu", "Android", []string{"User-Agent", hoptest.Android}},
	"campaign":    {"/menu?utm_campaign=spring", "spring", nil},
	"source":      {"/menu?utm_source=newsletter", "newsletter", nil},
	"medium":      {"/menu?utm_medium=email", "email", nil},
	"trigger":     {"/menu?qr", "qr", nil},
	"destination": {"/other", "other.example", nil},
	"region":      {"/menu", "DE-SH", []string{visitor.CountryHeader, "DE", visitor.RegionHeader, "SH"}},
	"city":        {"/menu", "Kiel", []string{visitor.CountryHeader, "DE", visitor.CityHeader, "Kiel"}},
	"content":     {"/menu?utm_content=banner", "banner", nil},
	"term":        {"/menu?utm_term=shoes", "shoes", nil},
}

func TestEveryDimensionIsInTheRegistry(t *testing.T) {
	t.Parallel()
	numbers := map[contract.DimensionNumber]bool{}
	for _, dimension := range contract.Dimensions {
		numbers[dimension.Number] = true
	}
	for what, count := range map[string]int{
		"rows in Dimensions with numbers of their own": len(numbers),
		"fields in ClickNames":                         reflect.TypeFor[contract.ClickNames]().NumField(),
		"fields in Shares":                             reflect.TypeFor[contract.Shares]().NumField(),
	} {
		if count != int(contract.DimensionCount) {
			t.Errorf("contract/dimensions.go has %d numbers, and %d %s", contract.DimensionCount, count, what)
		}
	}
}

func TestEveryDimensionGoesFromTheVisitToEveryAnswer(t *testing.T) {
	t.Parallel()
	for _, dimension := range contract.Dimensions {
		sample, exists := sampleVisits[dimension.Filter]
		if !exists {
			t.Fatalf("%s has no entry in sampleVisits", dimension.Filter)
		}
		for header := range slices.Chunk(sample.headers, 2) {
			if !slices.ContainsFunc(visitor.ForwardedHeaders, func(name string) bool { return strings.EqualFold(name, header[0]) }) {
				t.Errorf("%s is not in visitor.ForwardedHeaders, so CloudFront would drop it", header[0])
			}
		}
		h := hoptest.New(t)
		h.Create(aliased("menu"))
		h.Create(`{"url":"other.example","alias":"other"}`)
		h.Visit(sample.path, sample.headers...)
		h.Visit("/menu")
		h.Count()

		if got := *dimension.Of(&h.Feed("").Clicks[0].ClickNames); got != sample.wanted {
			t.Fatalf("the click's %s is %q, want %q: it needs a name in tally.Classify, and what that reads needs its place "+
				"in click.Click's texts, in Observe and in visitor.Visit", dimension.Filter, got, sample.wanted)
		}
		include := "include=" + dimension.Name
		team := h.TeamStats(include)
		equal(t, "lines in "+dimension.Name, len(*dimension.In(&team.Stats)), 2)
		equal(t, "clicks with the filter "+dimension.Filter, h.TeamStats(dimension.Filter+"="+sample.wanted).Clicks, 1)
		h.Do("GET /api/stats?table="+dimension.Name, "").Want(200).WantText(sample.wanted)
		session := h.Submit("/app/login", url.Values{"key": {h.Key}}).Cookie()
		h.Visit("/app/analytics?"+include, "Cookie", session).WantText(text.Capitalize(dimension.Name), dimension.Filter+"="+sample.wanted)

		h.Sweep()
		equal(t, "the answer from the archive", h.TeamStats(include), team)
		equal(t, "archived clicks with the filter "+dimension.Filter, h.TeamStats(dimension.Filter+"="+sample.wanted).Clicks, 1)

		var ofLink int64
		for _, line := range *dimension.In(new(h.Stats("menu", include))) {
			ofLink += line.Clicks
		}
		equal(t, "the sum of a link's "+dimension.Name, ofLink, h.Link("menu").Clicks)
	}
}
