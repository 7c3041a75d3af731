package serve

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/oschwald/maxminddb-golang/v2"

	"hoplink/internal/analytics/click"
	"hoplink/internal/web/visitor"
)

// location is what Hop reads of a record in the layout of MaxMind's and DB-IP's files.
type location struct {
	Country struct {
		Code string `maxminddb:"iso_code"`
	} `maxminddb:"country"`
	Subdivisions []struct {
		Code string `maxminddb:"iso_code"`
	} `maxminddb:"subdivisions"`
	City struct {
		Names struct {
			English string `maxminddb:"en"`
		} `maxminddb:"names"`
	} `maxminddb:"city"`
}

// places finds where an address is.
type places struct{ file *maxminddb.Reader }

// readPlaces takes the file into memory, so that nothing can change under it while the file is updated.
func readPlaces(name string) (*places, error) {
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, fmt.Errorf("--geoip: %w", err)
	}
	file, err := maxminddb.OpenBytes(data)
	if err != nil {
		return nil, fmt.Errorf("--geoip: %s is not an .mmdb file; if it is an archive, unpack it first: %w", name, err)
	}
	const mostTried = 1000
	tried := 0
	for network := range file.Networks() {
		var found location
		if network.Decode(&found) == nil && found.Country.Code != "" {
			return &places{file}, nil
		}
		if tried++; tried == mostTried {
			break
		}
	}
	return nil, errors.New("--geoip: " + name + " has no country.iso_code: use a file of countries or cities in MaxMind's layout")
}

// locate fills in what no proxy has said of a sender's place.
func (p *places) locate(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var found location
		said := visitor.Place(r)
		isKnown := (said.Country == "" || said.City == "") && p.file.Lookup(visitor.Address(r)).Decode(&found) == nil
		if isKnown && (said.Country == "" || strings.EqualFold(said.Country, found.Country.Code)) {
			place := click.Place{Country: found.Country.Code, City: found.City.Names.English}
			if len(found.Subdivisions) > 0 {
				place.Region = found.Subdivisions[0].Code
			} else if said.Country != "" {
				place.Region = said.Region
			}
			visitor.VouchForPlace(r, place)
		}
		next.ServeHTTP(w, r)
	})
}
