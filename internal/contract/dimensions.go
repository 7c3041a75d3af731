package contract

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// DimensionNumber is a dimension's place in what is stored. A new one goes at the end.
type DimensionNumber int

// The dimensions.
const (
	Countries DimensionNumber = iota
	Referrers
	Devices
	Browsers
	Systems
	Campaigns
	Destinations
	Sources
	Mediums
	Triggers
	Regions
	Cities
	Contents
	Terms
	DimensionCount
)

// SummedDimensions is how many of the first dimensions a link's days and a team's summaries have, for good.
// The later ones are only in single clicks, so their breakdowns are worked out only when they are asked for.
const SummedDimensions = Triggers + 1

// ClickNames is a click's name in each dimension, such as direct, none and unknown. The archive's files have the same columns.
type ClickNames struct {
	Country     string `json:"country" parquet:"country,dict"`
	Referrer    string `json:"referrer" parquet:"referrer,dict"`
	Device      string `json:"device" parquet:"device,dict"`
	Browser     string `json:"browser" parquet:"browser,dict"`
	System      string `json:"system" parquet:"system,dict"`
	Campaign    string `json:"campaign" parquet:"campaign,dict"`
	Source      string `json:"source" parquet:"source,dict"`
	Medium      string `json:"medium" parquet:"medium,dict"`
	Trigger     string `json:"trigger" parquet:"trigger,dict"`
	Destination string `json:"destination" parquet:"destination,dict"`
	Region      string `json:"region" parquet:"region,dict"`
	City        string `json:"city" parquet:"city,dict"`
	Content     string `json:"content" parquet:"content,dict"`
	Term        string `json:"term" parquet:"term,dict"`
}

// Shares is the lines of each dimension's breakdown.
type Shares struct {
	Countries    []Share `json:"countries"`
	Referrers    []Share `json:"referrers"`
	Devices      []Share `json:"devices"`
	Browsers     []Share `json:"browsers"`
	Systems      []Share `json:"systems"`
	Campaigns    []Share `json:"campaigns"`
	Sources      []Share `json:"sources"`
	Mediums      []Share `json:"mediums"`
	Triggers     []Share `json:"triggers"`
	Destinations []Share `json:"destinations"`

	Regions  []Share `json:"regions,omitzero" doc:"Only with include, as are cities, contents and terms."`
	Cities   []Share `json:"cities,omitzero"`
	Contents []Share `json:"contents,omitzero"`
	Terms    []Share `json:"terms,omitzero"`
}

// Dimension is one way to break clicks down, and to filter them.
type Dimension struct {
	Number DimensionNumber
	// Name is that of its field in Shares, and Filter that of its field in ClickNames and of its parameter.
	Name, Filter string
	// Example is a name that it can have, and Choices are all of them where there are few.
	Example string
	Choices []string
	// IsExact is for the names that people write. A filter then minds their letter case, as the breakdown does.
	IsExact bool
	// Card and Tab place its panel on a page. Meaning explains a title that is jargon.
	Card, Tab int
	Meaning   string
}

// Dimensions drives statistics, filters, the feed, CSV, the command and the panels. It is in the order of lists and downloads.
var Dimensions = []Dimension{
	{Number: Referrers, Name: "referrers", Filter: "referrer", Example: "x.com", Card: 1, Meaning: "The sites that visitors came from"},
	{Number: Countries, Name: "countries", Filter: "country", Example: "DE", Card: 2},
	{Number: Devices, Name: "devices", Filter: "device", Example: "mobile", Choices: []string{"desktop", "mobile", "tablet"}, Card: 3},
	{Number: Browsers, Name: "browsers", Filter: "browser", Example: "Safari", Card: 3, Tab: 1},
	{Number: Systems, Name: "systems", Filter: "system", Example: "Android", Card: 3, Tab: 2, Meaning: "Operating systems"},
	{
		Number: Campaigns, Name: "campaigns", Filter: "campaign", Example: "spring", IsExact: true,
		Card: 4, Meaning: "utm_campaign, or else utm_source",
	}, {
		Number: Sources, Name: "sources", Filter: "source", Example: "newsletter", IsExact: true,
		Card: 1, Tab: 1, Meaning: "utm_source, of the visit or of the link",
	}, {
		Number: Mediums, Name: "mediums", Filter: "medium", Example: "email", IsExact: true,
		Card: 1, Tab: 2, Meaning: "utm_medium, of the visit or of the link",
	}, {
		Number: Triggers, Name: "triggers", Filter: "trigger", Example: "qr", Choices: []string{"link", "qr"},
		Card: 3, Tab: 3, Meaning: "A visit counts as a QR code's if its address ends in ?qr",
	},
	{Number: Destinations, Name: "destinations", Filter: "destination", Example: "example.org", IsExact: true, Card: 0, Tab: 1},
	{Number: Regions, Name: "regions", Filter: "region", Example: "US-CA", Card: 2, Tab: 1, Meaning: "States and provinces, by ISO 3166-2"},
	{Number: Cities, Name: "cities", Filter: "city", Example: "Berlin", Card: 2, Tab: 2},
	{
		Number: Contents, Name: "contents", Filter: "content", Example: "banner", IsExact: true,
		Card: 4, Tab: 1, Meaning: "utm_content, of the visit or of the link",
	}, {
		Number: Terms, Name: "terms", Filter: "term", Example: "shoes", IsExact: true,
		Card: 4, Tab: 2, Meaning: "utm_term, of the visit or of the link",
	},
}

// IsOnRequest reports whether an answer has the dimension's breakdown only if the query includes it.
func (d Dimension) IsOnRequest() bool { return d.Number >= SummedDimensions }

// IsPlace reports whether the dimension says more closely than a country where a visitor was. No shared report has those.
func (d Dimension) IsPlace() bool { return d.Number == Regions || d.Number == Cities }

// DimensionNamed returns the dimension of a breakdown.
func DimensionNamed(name string) (found Dimension, exists bool) {
	if i := slices.IndexFunc(Dimensions, func(d Dimension) bool { return d.Name == name }); i >= 0 {
		return Dimensions[i], true
	}
	return found, false
}

// The places of the fields of ClickNames and Shares, by their names in JSON.
var nameFields, shareFields = fieldsOf[ClickNames](), fieldsOf[Shares]()

func fieldsOf[Document any]() map[string]int {
	places := map[string]int{}
	for field := range reflect.TypeFor[Document]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		places[name] = field.Index[0]
	}
	return places
}

// fieldIn panics if the document lacks the field, which any test of statistics then shows.
func fieldIn[Value, Document any](document *Document, places map[string]int, name string) *Value {
	place, exists := places[name]
	if !exists {
		panic(fmt.Sprintf("%T has no field %q", document, name))
	}
	field, _ := reflect.TypeAssert[*Value](reflect.ValueOf(document).Elem().Field(place).Addr())
	return field
}

// In returns the dimension's breakdown in a document.
func (d Dimension) In(stats *Stats) *[]Share {
	return fieldIn[[]Share](&stats.Shares, shareFields, d.Name)
}

// Of returns a click's name in the dimension.
func (d Dimension) Of(names *ClickNames) *string { return fieldIn[string](names, nameFields, d.Filter) }

// FeedOrder returns the dimensions in the order of a click's fields.
func FeedOrder() []Dimension {
	return slices.SortedFunc(slices.Values(Dimensions), func(a, b Dimension) int { return nameFields[a.Filter] - nameFields[b.Filter] })
}
