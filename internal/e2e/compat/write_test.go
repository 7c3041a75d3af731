package compat

import (
	"encoding/json"
	"flag"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"hoplink/internal/store/directory"
	"hoplink/internal/store/sqlite"
	"hoplink/internal/store/table"
	"hoplink/internal/testkit/emulator"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/storetest"
)

var (
	must  = storetest.Must
	write = flag.String("write", "", "directory to fill with fixtures in today's formats")
)

// attribute is a value in DynamoDB's JSON.
type attribute struct {
	S, N string `json:",omitempty"`
	B    []byte `json:",omitempty"`
}

// items holds the items of the links table and of the statistics table.
type items [2][]map[string]attribute

// answers holds, by request, what the API said of the fixture's data.
type answers map[string]json.RawMessage

func kumoClient(t *testing.T) *dynamodb.Client {
	config, err := emulator.Config(storetest.Kumo())
	must(t, err)
	return dynamodb.NewFromConfig(config)
}

const furtherDomains = "--domains=tea.example"

// furnishDomain leaves a brand, and links that use what a further domain brings. The sweep will take the one that expires.
func furnishDomain(h *hoptest.Hop) {
	h.Do("PATCH /api/domains/tea.example", `{"brand":{"name":"Tea","color":"#006e50"},"previews":false}`).Want(200)
	ben := h.NewUser(`{"name":"ben","team":"Tea"}`)
	h.Do("PATCH /api/teams/Tea", `{"defaultDomain":"tea.example"}`).Want(200)
	ben.Create(`{"url":"example.org/tea","alias":"Menu","domain":"tea.example","card":{"title":"Tea"},"viewers":["*"]}`)
	ben.Create(`{"url":"example.org/browse","alias":"eng/jira","forwardPath":true}`)
	ben.Create(`{"url":"example.org/sale","alias":"sale","expiresAt":"2031-01-01T00:00:01Z","expiredUrl":"example.org/shop"}`)
}

// furnish leaves one of everything that Hop stores, and a record in the stream.
func furnish(h *hoptest.Hop) {
	furnishDomain(h)
	h.NewUser(`{"name":"ana","team":"Events","linksPerMinute":500,"maxLinks":50}`).
		Create(`{"url":"example.org/menu","alias":"Menu","title":"Café","tags":["print"]}`)
	h.Do("POST /links", `{"url":"example.org/all","alias":"メニュー",`+
		`"expiresAt":"2040-01-01T00:00:00Z","activeFrom":"2030-01-01T00:00:00Z","redirectStatus":307,"forwardQuery":true,
		"password":"open sesame","maxClicks":2,"viewers":["ana"],"utm":{"source":"s","medium":"m","campaign":"c","term":"t","content":"x"},
		"rules":[{"device":"ios","country":"DE","language":"de","url":"example.org/ios"}],`+
		`"split":[{"url":"example.org/a","weight":1},{"url":"example.org/b","weight":2}]}`,
		"Idempotency-Key", "once").Want(201)
	h.Do("POST /api/shorten", `{"long_url":"example.org/reused"}`).Want(201)
	h.Do("POST /api/import", `{"links":[{"url":"example.org/old","code":"k","clicks":7,"createdAt":"2020-01-01T00:00:00Z"},`+
		`{"url":"a.org","code":"gone"},{"url":"b.org","code":"bad"}]}`)
	h.Edit("Menu", `{"title":"Café menu"}`)
	h.Do("DELETE /links/gone", "").Want(204)
	h.Submit("/open/bad/report", url.Values{"reason": {"Spam"}}).Want(200)
	h.Do("POST /links/bad/block", "").Want(204)
	h.Do("POST /api/blocklist", `{"domain":"bad.example"}`).Want(201)
	h.Do("POST /open/"+url.PathEscape("メニュー"), "password=open+sesame", "Content-Type", "application/x-www-form-urlencoded").Want(303)
	h.Visit("/menu?utm_campaign=spring", "Referer", "https://t.co/", "CloudFront-Viewer-Country", "DE", "User-Agent", hoptest.IPhone)
	h.Visit("/menu", "User-Agent", "Twitterbot/1.0")
	h.Count()
	h.Sweep()
	h.Do("POST /api/webhooks?team=Events", `{"url":"https://hooks.example/"}`).Want(201)
	h.Share(`{"code":"Menu"}`)
	h.Do("POST /api/webhooks?team=Tea", `{"url":"https://hooks.example/","events":["link.edited"]}`).Want(201)
	h.Do("PUT /api/teams/Tea/members/ana", `{"role":"owner"}`).Want(200)
	h.Do("POST /api/teams/Tea/keys", `{"name":"ci","expiresAt":"2040-01-01T00:00:00Z"}`).Want(201)
	h.Create(`{"url":"example.org/erased","alias":"erased"}`)
	h.Do("DELETE /links/erased?erase=true", "").Want(204)
	for range 201 { // These are too many to wait in the link's ledger, so they make an item for their day.
		h.Visit("/menu")
	}
	h.Count()
	h.Visit("/menu?qr&utm_source=poster")
	h.Count()
	h.Visit("/menu")
	h.App.Settle(h.T.Context())
}

func TestWriteFixtures(t *testing.T) {
	dir := *write
	data := t.TempDir()
	if dir == "" {
		// Write a fixture even when none is asked for, so that the writer still works when a new format needs one.
		dir = t.TempDir()
	}
	h := hoptest.On(t, storetest.SQLiteAt(t, data), furtherDomains)
	furnish(h)
	must(t, os.MkdirAll(dir, 0o755))
	must(t, sqlite.Copy(data, dir))
	must(t, directory.In(data).CopyTo(t.Context(), directory.In(dir)))
	save := func(name string, document json.Marshaler) {
		text, err := json.MarshalIndent(document, "", " ")
		must(t, err)
		must(t, os.WriteFile(filepath.Join(dir, name), append(text, '\n'), 0o644))
	}

	aws := storetest.AWS(t, storetest.Kumo())
	var dump items
	copies := []struct {
		from, to table.Table
		name     string
	}{
		{h.Backend.Links, aws.Links, aws.Names.Links},
		{h.Backend.Statistics, aws.Statistics, aws.Names.Statistics},
	}
	for i, c := range copies {
		stored, _, err := c.from.Scan(t.Context(), table.Key{}, 1000)
		must(t, err)
		for _, item := range stored {
			must(t, c.to.Write(t.Context(), table.Put(item, table.AnyVersion)))
		}
		scanned, err := kumoClient(t).Scan(t.Context(), &dynamodb.ScanInput{TableName: &c.name})
		must(t, err)
		for _, item := range scanned.Items {
			plain := map[string]attribute{}
			for name, value := range item {
				switch value := value.(type) {
				case *types.AttributeValueMemberS:
					plain[name] = attribute{S: value.Value}
				case *types.AttributeValueMemberN:
					plain[name] = attribute{N: value.Value}
				case *types.AttributeValueMemberB:
					plain[name] = attribute{B: value.Value}
				}
			}
			dump[i] = append(dump[i], plain)
		}
	}
	save("dynamodb-items.json", raw(t, dump))
	must(t, os.WriteFile(filepath.Join(dir, "stream-record.bin"), waitingRecord(t, h.Backend), 0o644))

	h.Count()
	said := answers{}
	paths := []string{
		"/links",
		"/links?team=Events",
		"/links?team=Tea&domain=*",
		"/api/domains/tea.example",
		"/links/Menu/stats?from=2031-01-01",
		"/api/stats?team=Events&from=2031-01-01",
		"/api/stats?team=Events&from=2031-01-01&country=DE",
		"/api/webhooks?team=Events",
		"/api/shares?team=Events",
		"/links/Menu/history",
		"/api/users",
		"/api/users/ana/keys",
		"/api/teams",
		"/api/teams/Tea/keys",
		"/api/webhooks?team=Tea",
		"/api/deleted?team=Events",
		"/api/audit?team=Events",
		"/api/blocklist",
		"/api/reports",
	}
	for _, path := range paths {
		said[path] = json.RawMessage(h.Do("GET "+path, "").Want(200).Body)
	}
	save("answers.json", raw(t, said))
	save("openapi.json", json.RawMessage(h.Visit("/api/openapi.json").Body))
	cookie := h.Submit("/app/login", url.Values{"key": {h.Key}}).Cookie()
	for _, format := range []string{"csv", "jsonl"} {
		export := h.Visit("/app/export?format="+format, "Cookie", cookie).Want(200).Body
		must(t, os.WriteFile(filepath.Join(dir, "export."+format), []byte(export), 0o644))
	}
	checkOpensWhole(t, dir)
}

func raw[T any](t *testing.T, value T) json.RawMessage {
	data, err := json.Marshal(value)
	must(t, err)
	return data
}
