package linkfile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	json "github.com/go-json-experiment/json/v1"

	"hoplink/internal/base/plainjson"
	"hoplink/internal/base/problem"
	"hoplink/internal/base/text"
	"hoplink/internal/contract"
	"hoplink/internal/link"
)

// product is another shortener whose columns mean more than their names say.
type product struct {
	// signs are plain headings that together tell its files from all others.
	signs []string
	// jsonMarks, if there are any, are enough in JSON.
	jsonMarks []string
	// headings go before the usual ones.
	headings []heading
	// translate, if it is set, returns the cells that Hop's own export would have in place of the product's.
	translate func(row *Row, cell func(column) string, options Options) (map[column]string, error)
	// secret is the column, if there is one, that holds a link's password or key.
	secret column
	// ignoresCase means that its names work in any letter case, and so become aliases.
	ignoresCase bool
	// isInternal means that it served only its own network.
	isInternal bool
}

// These columns are those of single products.
const (
	colComment     column = "comment"
	colApple       column = "apple"
	colGoogle      column = "google"
	colGeo         column = "geo"
	colDescription column = "description"
	colImage       column = "image"
)

// These are editable fields that a translation sets.
const (
	colTitle        column = "title"
	colRules        column = "rules"
	colForwardPath  column = "forwardPath"
	colForwardQuery column = "forwardQuery"
	colPathURL      column = "pathUrl"
	colCard         column = "card"
)

var (
	kutt = product{
		signs:    []string{"address", "target"},
		headings: []heading{{colCode, "address"}, {colTitle, "description"}, {colClicks, "visitcount"}},
	}
	polr = product{
		signs:    []string{"shorturl", "longurl", "secretkey"},
		headings: []heading{{colCreatedBy, "creator"}},
		secret:   "secretkey",
	}
	sink = product{
		signs:     []string{"id", "slug", "url"},
		jsonMarks: []string{"slug", "url"},
		headings: []heading{
			{colComment, "comment"}, {colApple, "apple"}, {colGoogle, "google"}, {colGeo, "geo"}, {colForwardQuery, "redirectwithquery"},
			{colDescription, "description"}, {colImage, "image"},
		},
		translate: translateSink,
		secret:    "password",
	}
	golink = product{
		signs:      []string{"short", "long", "owner"},
		jsonMarks:  []string{"short", "long"},
		headings:   []heading{{colURL, "long"}, {colAlias, "short"}, {colCreatedBy, "owner"}},
		translate:  translateGolink,
		isInternal: true,
	}
	dub = product{signs: []string{"shortlink", "destinationurl"}, ignoresCase: true}
)

// productOf returns the zero product for a header that is none of theirs.
func productOf(plainHeadings []string, isJSON bool) product {
	isMissing := func(mark string) bool { return !slices.Contains(plainHeadings, mark) }
	for _, candidate := range []product{kutt, polr, sink, golink, dub} {
		signs := candidate.signs
		if isJSON && candidate.jsonMarks != nil {
			signs = candidate.jsonMarks
		}
		if !slices.ContainsFunc(signs, isMissing) {
			return candidate
		}
	}
	return product{}
}

// translateSink puts the addresses for phones before those for countries.
// Sink ignores letter case unless it is set not to, and only then can a name have a capital.
func translateSink(row *Row, cell func(column) string, _ Options) (map[column]string, error) {
	cells := map[column]string{}
	if slug := cell(colCode); slug == strings.ToLower(slug) && cell(colAlias) == "" {
		cells[colAlias] = slug
	}
	card := contract.Card{
		Title:       text.Shorten(text.OneLine(cell(colTitle)), contract.MaxCardTitle),
		Description: text.Shorten(text.OneLine(cell(colDescription)), contract.MaxCardDescription),
	}
	if image := cell(colImage); link.Host(image) != "" {
		card.Image = image
	} else if image != "" {
		row.warn("its picture %s was stored in Sink, so its card has none", problem.Quote(image))
	}
	if card.Description != "" || card.Image != "" {
		cells[colCard] = plainjson.String(card)
	}
	if cell(colTitle) == "" && cell(colComment) != "" {
		cells[colTitle] = cell(colComment)
	}
	var byCountry map[string]string
	if geo := cell(colGeo); geo != "" && json.Unmarshal([]byte(geo), &byCountry) != nil {
		return nil, fmt.Errorf(`geo: %s is not JSON such as {"DE": "https://example.org/de"}`, problem.Quote(geo))
	}
	rules := []contract.Rule{{Device: "ios", URL: cell(colApple)}, {Device: "android", URL: cell(colGoogle)}}
	for _, country := range slices.Sorted(maps.Keys(byCountry)) {
		rules = append(rules, contract.Rule{Country: strings.ToUpper(country), URL: byCountry[country]})
	}
	rules = slices.DeleteFunc(rules, func(rule contract.Rule) bool { return rule.URL == "" })
	if len(rules) > 0 {
		cells[colRules] = plainjson.String(rules)
	}
	return cells, nil
}
