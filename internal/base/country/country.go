// Package country knows the countries by their codes and their English names.
package country

import (
	"cmp"
	"strings"
	"sync"

	"golang.org/x/text/language"
	"golang.org/x/text/language/display"

	"hoplink/internal/base/named"
)

// otherNames are those in common use that Name does not give.
var otherNames = map[string]string{
	"AE": "UAE", "BA": "Bosnia", "CD": "Democratic Republic of the Congo, DR Congo, DRC", "CG": "Republic of the Congo",
	"CI": "Ivory Coast, Cote d'Ivoire", "CV": "Cabo Verde, Cape Verde", "CZ": "Czech Republic, Czechia",
	"GB": "UK, Great Britain, Britain", "HK": "Hong Kong", "KR": "Korea, Republic of Korea", "MK": "North Macedonia, Macedonia",
	"MM": "Myanmar, Burma", "MO": "Macao, Macau", "NL": "Holland", "PS": "Palestine", "RU": "Russian Federation",
	"SZ": "Eswatini, Swaziland", "TL": "East Timor", "TR": "Türkiye, Turkiye, Turkey", "US": "United States of America, America",
	"VA": "Vatican, Holy See", "VN": "Viet Nam",
}

var spelling = strings.NewReplacer(".", "", "&", "and", "’", "'", "saint ", "st ")

func plain(name string) string {
	return strings.TrimPrefix(spelling.Replace(named.Fold(strings.TrimSpace(name))), "the ")
}

var codes = sync.OnceValue(func() map[string]string {
	byName := map[string]string{}
	for first := 'A'; first <= 'Z'; first++ {
		for second := 'A'; second <= 'Z'; second++ {
			code := string([]rune{first, second})
			if region, err := language.ParseRegion(code); err == nil && region.IsCountry() && region.Canonicalize() == region {
				byName[plain(Name(code))], byName[plain(region.ISO3())], byName[plain(code)] = code, code, code
			}
		}
	}
	for code, names := range otherNames {
		for name := range strings.SplitSeq(names, ",") {
			byName[plain(name)] = code
		}
	}
	return byName
})

// Name returns a country's name, or the code itself if that is no country's.
func Name(code string) string {
	if region, err := language.ParseRegion(code); err == nil && region.IsCountry() {
		return cmp.Or(display.English.Regions().Name(region), code)
	}
	return code
}

// Code returns the two letters of a country that someone has named, or given by two or three letters. It is empty for no country.
func Code(typed string) string { return codes()[plain(typed)] }
