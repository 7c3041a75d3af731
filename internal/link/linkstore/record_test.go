package linkstore

import (
	"cmp"
	"encoding/json"
	"reflect"
	"testing"
	"time"

	"pgregory.net/rapid"

	"hoplink/internal/base/plainjson"
	"hoplink/internal/link"
	"hoplink/internal/store/table"
)

// Earlier releases read and wrote links with encoding/json.
func TestALinkReadsAsTheStandardDecoderReadsIt(t *testing.T) {
	anyText := rapid.OneOf(rapid.String(), rapid.Map(rapid.SliceOf(rapid.Byte()), func(raw []byte) string { return string(raw) }))
	anyTime := rapid.Custom(func(r *rapid.T) time.Time {
		at := time.Unix(rapid.Int64Range(-6e10, 2.5e11).Draw(r, "seconds"), rapid.Int64Range(0, 999_999_999).Draw(r, "nanoseconds"))
		return at.In(time.FixedZone("", 60*rapid.IntRange(-1439, 1439).Draw(r, "offset")))
	})
	records := rapid.MakeCustom[link.Link](rapid.MakeConfig{Types: map[reflect.Type]*rapid.Generator[any]{
		reflect.TypeFor[string]():    anyText.AsAny(),
		reflect.TypeFor[time.Time](): anyTime.AsAny(),
	}})
	stored := [][]byte{
		[]byte(`{"url":"https://example.org/","title":"Men` + "\xf5" + `"}`),
		[]byte(`{"Url":"https://example.org/"}`),
		[]byte(`{"url":"https://example.org/old","url":"https://example.org/new"}`),
	}
	for seed := range 300 {
		example := records.Example(seed)
		example.URL = cmp.Or(example.URL, "https://example.org/") // A link with none is damaged.
		stored = append(stored, plainjson.Bytes(example))
	}

	name := link.Name{Code: "menu"}
	for _, data := range stored {
		item := table.NewItem(linkKey(name), data)
		var want link.Link
		wantErr := json.Unmarshal(item.Data, &want)
		got, err := decode(item)
		if wantErr != nil || err != nil || !reflect.DeepEqual(got, completed(want, name, item.Version)) {
			t.Fatalf("%s\nreads as %+v (%v)\nwant %+v (%v)", item.Data, got, err, want, wantErr)
		}
	}
}

func TestALinkOfALaterFormatOrWithDamagedDataIsRefused(t *testing.T) {
	later := table.NewItem(linkKey(link.Name{Code: "menu"}), []byte(`{"id":"1"}`))
	later.Format = linkKind.Newest + 1
	damaged := table.NewItem(later.Key, []byte(`{"id":"1","url":"https://exa`))
	for _, item := range []table.Item{later, damaged, table.NewItem(later.Key, []byte(`{"id":"1"}`))} {
		if found, err := decode(item); err == nil {
			t.Errorf("%s in format %d reads as %+v", item.Data, item.Format, found)
		}
	}
}

func TestALinkWithADamagedStatusRuleOrSplitLeadsToItsOwnURL(t *testing.T) {
	for _, damage := range []string{
		`"status":31`,
		`"status":304`,
		`"split":[{"url":"https://example.org/arm"}]`,
		`"split":[{"weight":1}]`,
		`"rules":[{"country":"FR"}]`,
	} {
		data := `{"id":"1","url":"https://example.org/own",` + damage + `}`
		found, err := decode(table.NewItem(linkKey(link.Name{Code: "menu"}), []byte(data)))
		address, _ := found.Choose(link.Visit{Country: "FR"})
		if err != nil || found.RedirectStatus != 302 || address != "https://example.org/own" {
			t.Errorf("with %s, it leads to %q with %d (%v)", damage, address, found.RedirectStatus, err)
		}
	}
}
