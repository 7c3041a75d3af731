package serve_test

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/maxmind/mmdbwriter"
	"github.com/maxmind/mmdbwriter/mmdbtype"

	"hoplink/internal/app/serve"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/processtest"
	"hoplink/internal/testkit/storetest"
)

func writePlaces(t *testing.T, records map[string]mmdbtype.Map) string {
	tree, err := mmdbwriter.New(mmdbwriter.Options{DatabaseType: "Test-City", IncludeReservedNetworks: true})
	storetest.Must(t, err)
	for network, record := range records {
		_, parsed, err := net.ParseCIDR(network)
		storetest.Must(t, err)
		storetest.Must(t, tree.Insert(parsed, record))
	}
	var file bytes.Buffer
	_, err = tree.WriteTo(&file)
	name := filepath.Join(t.TempDir(), "places.mmdb")
	storetest.Must(t, errors.Join(err, os.WriteFile(name, file.Bytes(), 0o600)))
	return name
}

func coded(code string) mmdbtype.Map { return mmdbtype.Map{"iso_code": mmdbtype.String(code)} }

func TestGeoIPKnowsPlacesWithAndWithoutAProxy(t *testing.T) {
	storetest.SkipIfShort(t)
	kiel := mmdbtype.Map{
		"country": coded("DE"), "subdivisions": mmdbtype.Slice{coded("SH")},
		"city": mmdbtype.Map{"names": mmdbtype.Map{"en": mmdbtype.String("Kiel")}},
	}
	file := writePlaces(t, map[string]mmdbtype.Map{"127.0.0.0/8": kiel, "2001:db8::/32": {"country": coded("JP")}})
	for flags, visits := range map[string][]struct{ headers, wanted string }{
		"": {{"", "DE DE-SH Kiel"}, {"Cloudfront-Viewer-Country US Cloudfront-Viewer-City Forged X-Forwarded-For 2001:db8::1", "DE DE-SH Kiel"}},
		"--behind-proxy": {
			{"X-Forwarded-For 2001:db8::1", "JP unknown unknown"}, {"X-Forwarded-For 192.0.2.1", "unknown unknown unknown"},
			{"Cloudfront-Viewer-Country US", "US unknown unknown"},
			{"Cloudfront-Viewer-Country DE Cloudfront-Viewer-City K%C3%B6ln", "DE unknown Köln"},
		},
		"--behind-proxy --country-header Country --region-header Region --city-header City": {
			{"Country FR Region IDF City Paris", "FR FR-IDF Paris"}, {"Country FR Cloudfront-Viewer-City Forged", "FR unknown unknown"},
		},
	} {
		server := processtest.Serve(t, processtest.Build(t, "cmd/hop"), t.TempDir(), append(strings.Fields(flags), "--geoip", file)...)
		server.Create(`{"url":"example.org","alias":"menu"}`)
		for _, visit := range visits {
			server.Visit("/menu", strings.Fields(visit.headers)...).Want(302)
		}
		hoptest.Eventually(t, 20*time.Second, "the clicks", func() bool { return len(server.Feed("").Clicks) == len(visits) })
		for i, seen := range server.Feed("").Clicks {
			if got := fmt.Sprint(seen.Country, " ", seen.Region, " ", seen.City); got != visits[i].wanted {
				t.Errorf("%s, with %q: %s, want %s", flags, visits[i].headers, got, visits[i].wanted)
			}
		}
	}
}

func TestAFileThatNamesNoCountriesIsRefusedAtTheStart(t *testing.T) {
	packed := filepath.Join(t.TempDir(), "places.mmdb.gz")
	storetest.Must(t, os.WriteFile(packed, []byte("\x1f\x8b"), 0o600))
	for file, cause := range map[string]string{
		"missing.mmdb": "missing.mmdb", packed: "unpack it first",
		writePlaces(t, map[string]mmdbtype.Map{"192.0.2.0/24": {"autonomous_system_number": mmdbtype.Uint32(1)}}): "no country.iso_code",
	} {
		if err := serve.Run(t.Context(), serve.Options{GeoIP: file}); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: %v", file, err)
		}
	}
}
