package fuzz

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"net/url"
	"strings"
	"testing"

	"hoplink/internal/analytics/click"
	"hoplink/internal/app/functions"
	"hoplink/internal/link"
	"hoplink/internal/store/table"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/storetest"
)

// selling returns a Hop with one conversion, and the token of its click.
func selling(f *testing.F) (*hoptest.Hop, string) {
	h := hoptest.New(f, "--calls-per-second=0")
	h.Create(`{"url":"example.org","alias":"shop","trackConversions":true}`)
	token := h.Token("/shop")
	h.Count()
	h.Convert(fmt.Sprintf(`"event":"sale","eventId":"1","hopId":%q,"customerId":"c","amount":5,"currency":"EUR"`, token)).Want(201)
	h.Deliver()
	return h, token
}

func FuzzConversionAndItsCursor(f *testing.F) {
	h, token := selling(f)
	f.Add(`"event":"a","eventId":"2","hopId":"`+token+`","amount":-1,"currency":"jpy","at":"2031-01-01T00:00:00Z"`, "AQAAAAAAAA")
	f.Add(`"event":"\u0000","eventId":1e9,"customerId":"c"`, "")
	f.Fuzz(func(t *testing.T, fields, cursor string) {
		in := h.In(t)
		for _, answer := range []hoptest.Response{in.Convert(fields), in.Do("GET /api/conversions?after="+url.QueryEscape(cursor), "")} {
			if answer.Status >= 500 {
				t.Error(answer.Body)
			}
		}
	})
}

// Only a token's one spelling opens.
func FuzzToken(f *testing.F) {
	tokens := click.VisitorKey("key").Tokens()
	seen := click.Click{LinkFacts: click.LinkFacts{LinkID: strings.Repeat("7", table.IDLength), TeamID: "TEAM"}}
	made := tokens.Make(&seen)
	f.Add(uint(0), "")
	f.Add(uint(62), "\n")
	f.Fuzz(func(t *testing.T, place uint, inserted string) {
		cut := place % uint(len(made))
		for _, text := range []string{made[:cut] + inserted + made[cut:], made[:cut] + inserted + made[cut+1:]} {
			if sealed, opens := tokens.Open("TEAM", text); opens != (text == made) || opens && sealed.LinkID != seen.LinkID {
				t.Errorf("%q opens: %v, as %v", text, opens, sealed)
			}
		}
	})
}

func FuzzAddressWithAToken(f *testing.F) {
	f.Add("a=1&hop%5Fid=2&&hop_id#x?hop_id=3")
	f.Fuzz(func(t *testing.T, end string) {
		address, fragment, _ := strings.Cut(link.WithToken("https://example.org/?"+end, "token"), "#")
		_, query, _ := strings.Cut(address, "?")
		values, _ := url.ParseQuery(strings.ReplaceAll(query, ";", "%3B")) // It goes on past a pair that it cannot read.
		if _, given, _ := strings.Cut(end, "#"); fmt.Sprint(values[link.TokenParameter]) != "[token]" || fragment != given {
			t.Errorf("%q gives %s#%s", end, address, fragment)
		}
	})
}

// The checksum is put right, so that the decoder meets what is behind it.
func FuzzStoredConversions(f *testing.F) {
	h, token := selling(f)
	var items []table.Item
	for item, err := range table.Everything(f.Context(), h.Backend.Statistics) {
		isRows := strings.HasPrefix(item.Partition, "conversion-") && !strings.HasPrefix(item.Partition, "conversion-re")
		if storetest.Must(f, err); len(item.Data) > 0 && (isRows || strings.HasPrefix(item.Partition, "tokens#")) {
			f.Add(uint(len(items)), item.Data[crc32.Size:])
			items = append(items, item)
		}
	}
	sent := 0
	f.Fuzz(func(t *testing.T, which uint, data []byte) {
		item := items[which%uint(len(items))]
		item.Data = append(binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE(data)), data...)
		storetest.Must(t, h.Backend.Statistics.Write(t.Context(), table.Put(item, table.AnyVersion)))
		in := h.In(t)
		in.Do("GET /api/stats?include=cities", "").Want(200)
		in.Do("GET /api/conversions", "")
		sent++
		in.Convert(fmt.Sprintf(`"event":"a","eventId":"again %d","hopId":%q,"customerId":"c"`, sent, token)).Want(201)
		storetest.Must(t, h.App.Run(t.Context(), functions.Deliver))
	})
}
