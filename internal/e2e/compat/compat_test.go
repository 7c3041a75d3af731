package compat

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"hoplink/internal/app/functions"
	"hoplink/internal/base/plainjson"
	"hoplink/internal/store/directory"
	"hoplink/internal/store/stream"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/storetest"
	"hoplink/internal/transfer/linkfile"
)

func releases(t *testing.T) []string {
	dirs, _ := filepath.Glob("../../../testdata/format-*")
	if len(dirs) == 0 {
		t.Fatal("there are no fixtures")
	}
	return dirs
}

func load(t *testing.T, dir, name string) []byte {
	data, err := os.ReadFile(filepath.Join(dir, name))
	must(t, err)
	return data
}

func decode[T any](t *testing.T, data []byte) (value T) {
	must(t, json.Unmarshal(data, &value))
	return value
}

// waitingRecord looks at the stream without taking from it.
func waitingRecord(t *testing.T, backend storetest.Backend) (data []byte) {
	_ = backend.Deliver(t.Context(), func(_ context.Context, batch stream.Batch) error {
		data = batch.Records[0].Data
		return errors.New("only looking")
	})
	return data
}

func TestStoredDataOpensWhole(t *testing.T) {
	for _, dir := range releases(t) {
		checkOpensWhole(t, dir)
	}
}

func checkOpensWhole(t *testing.T, dir string) {
	data := t.TempDir()
	must(t, os.WriteFile(filepath.Join(data, "hop.db"), load(t, dir, "hop.db"), 0o600))
	aws := storetest.AWS(t, storetest.Kumo())
	tableNames := []string{aws.Names.Links, aws.Names.Statistics}
	for i, stored := range decode[items](t, load(t, dir, "dynamodb-items.json")) {
		for _, plain := range stored {
			item := map[string]types.AttributeValue{}
			for name, value := range plain {
				switch {
				case value.N != "":
					item[name] = &types.AttributeValueMemberN{Value: value.N}
				case value.B != nil:
					item[name] = &types.AttributeValueMemberB{Value: value.B}
				default:
					item[name] = &types.AttributeValueMemberS{Value: value.S}
				}
			}
			_, err := kumoClient(t).PutItem(t.Context(), &dynamodb.PutItemInput{
				TableName: &tableNames[i],
				Item:      item,
			})
			must(t, err)
		}
	}
	must(t, aws.Clicks.Publish(t.Context(), "producer", load(t, dir, "stream-record.bin")))

	for _, backend := range []storetest.Backend{storetest.SQLiteAt(t, data), aws} {
		must(t, directory.In(dir).CopyTo(t.Context(), backend.Objects))
		h := hoptest.Reopen(t, backend, furtherDomains)
		h.Count()
		for _, when := range []string{"as it is", "once its log has been archived"} {
			for path, then := range decode[answers](t, load(t, dir, "answers.json")) {
				if lost := lostFrom(then, []byte(h.Do("GET "+path, "").Want(200).Body), path); lost != nil {
					t.Errorf("%s, %s: lost %v", dir, when, lost)
				}
			}
			must(t, h.App.Run(t.Context(), functions.Archive))
		}
		h.Visit("/MENU").WantRedirect(302, "https://example.org/menu")
		h.Visit("/gone").Want(410)
		h.Do("POST /links", `{"url":"www.bad.example"}`).Want(422)
		h.Do("POST /api/shorten", `{"long_url":"example.org/reused"}`).Want(200)
		h.Do("POST /links", `{"url":"example.org"}`, "Idempotency-Key", "once").Want(422)
		for _, status := range []int{303, 410} { // One of its two uses is left.
			h.Do("POST /open/"+url.PathEscape("メニュー"), "password=open+sesame", "Content-Type", "application/x-www-form-urlencoded").Want(status)
		}
	}

	var links [2][]string
	for i, name := range []string{"export.csv", "export.jsonl"} {
		reader, _ := linkfile.NewReader(linkfile.Options{})
		must(t, reader.Read(bytes.NewReader(load(t, dir, name)), func(row linkfile.Row) bool {
			must(t, row.Err)
			links[i] = append(links[i], plainjson.String(row.Links))
			return true
		}))
	}
	all := strings.Join(links[0], "")
	hasDetails := strings.Contains(all, "example.org/ios") && strings.Contains(all, `"clicks":7`)
	if len(links[0]) != 4 || !slices.Equal(links[0], links[1]) || !hasDetails {
		t.Errorf("%s: the exports give\n%v\n%v", dir, links[0], links[1])
	}
}

// lostFrom lists what an earlier document held that a later one does not. The later may have more fields.
func lostFrom(earlier, later json.RawMessage, at string) (lost []string) {
	var earlierFields, laterFields map[string]json.RawMessage
	var earlierList, laterList []json.RawMessage
	switch {
	case json.Unmarshal(earlier, &earlierFields) == nil && earlierFields != nil && json.Unmarshal(later, &laterFields) == nil:
		for name, value := range earlierFields {
			lost = append(lost, lostFrom(value, laterFields[name], at+"."+name)...)
		}
	case json.Unmarshal(earlier, &earlierList) == nil && earlierList != nil && json.Unmarshal(later, &laterList) == nil:
		for i, element := range earlierList {
			if !slices.ContainsFunc(laterList, func(candidate json.RawMessage) bool { return lostFrom(element, candidate, at) == nil }) {
				lost = append(lost, fmt.Sprint(at, ".", i))
			}
		}
	default:
		was, _ := json.Marshal(earlier)
		is, _ := json.Marshal(later)
		if later == nil || !bytes.Equal(was, is) {
			lost = append(lost, at)
		}
	}
	return lost
}

// breaks lists what a program written against the earlier OpenAPI document could trip over:
// anything gone or changed but for wording, and anything that a request now requires.
func breaks(t *testing.T, earlier, later []byte) []string {
	// The earlier document called its lists nullable, but no response or accepted request had a null list. Dropping that breaks nothing.
	nullableList := regexp.MustCompile(`\[\s*"array",\s*"null"\s*\]`)
	earlier = widened(nullableList.ReplaceAll(earlier, []byte(`"array"`)))
	// No program depends on the prose, which is in the lists of parameters too.
	prose := regexp.MustCompile(`"(description|summary)":\s*"(\\.|[^"\\])*"`)
	blanked := func(document []byte) []byte { return prose.ReplaceAll(document, []byte(`"$1":""`)) }
	found := lostFrom(blanked(earlier), blanked(nullableList.ReplaceAll(later, []byte(`"array"`))), "")
	type document struct {
		Components struct {
			Schemas map[string]struct{ Required []string }
		}
		Paths map[string]map[string]struct {
			RequestBody json.RawMessage
			Parameters  []struct{ Required bool }
		}
	}
	was := decode[document](t, earlier)
	is := decode[document](t, later)
	// These schemas appear only inside a request body, so no operation names them.
	requestSchemas := `/Rule" /Arm" /UTMFields" /ImportedLink"`
	for path, methods := range was.Paths {
		for method, operation := range methods {
			requestSchemas += string(operation.RequestBody)
			now := is.Paths[path][method]
			if strings.Count(fmt.Sprint(now.Parameters), "true") > strings.Count(fmt.Sprint(operation.Parameters), "true") {
				found = append(found, method+" "+path+" requires a new parameter")
			}
		}
	}
	for name, schema := range was.Components.Schemas {
		if strings.Contains(requestSchemas, "/"+name+`"`) && len(is.Components.Schemas[name].Required) > len(schema.Required) {
			found = append(found, name+" requires a new field")
		}
	}
	return found
}

// widened makes two changes to the first release's document that its programs cannot notice. The tag of /links and /api/stats can now
// be repeated, and is spelled as before when it is not. At /api/stats it can be left out, and only then does the answer lack it.
func widened(document []byte) []byte {
	oneTag := regexp.MustCompile(`(?s)("compareLinks",[^{]*\{)\s*"description": "A tag[^"]*",([^{]*"name": "tag",[^{]*\{\s*"type": )"string"`)
	document = oneTag.ReplaceAll(document, []byte(`$1$2"array"`))
	listsTag := regexp.MustCompile(`(?s)("listLinks",.*?"name": "tag",[^{]*\{\s*"type": )"string"`)
	document = listsTag.ReplaceAll(document, []byte(`$1"array"`))
	return regexp.MustCompile(`("required": \[\s*)"tag",(\s*"links",)`).ReplaceAll(document, []byte(`$1$2`))
}

func TestTheAPIHasNoBreakingChange(t *testing.T) {
	today := hoptest.New(t).Visit("/api/openapi.json").Want(200).Body
	for _, dir := range releases(t) {
		released := load(t, dir, "openapi.json")
		if found := breaks(t, released, []byte(today)); len(found) > 0 {
			t.Errorf("since %s: %v", dir, found)
		}
		for before, after := range map[string]string{
			`"/api/shorten"`: `"/api/short"`, `"shortUrl":{`: `"shortURL":{`, `"name":"tz"`: `"name":"zone"`, `"format":"int64"`: `"format":"int32"`,
			`"required":["long_url"]`: `"required":["long_url","domain"]`,
		} {
			if len(breaks(t, released, []byte(strings.ReplaceAll(today, before, after)))) == 0 {
				t.Errorf("the check misses %s becoming %s", before, after)
			}
		}
	}
}

func TestTheOpenAPIDocumentGivesGeneratorsStrictTypes(t *testing.T) {
	type schema struct{ Type json.RawMessage }
	type content map[string]struct{ Schema *schema }
	type document struct {
		Components struct {
			Schemas map[string]struct {
				Required   []string
				Properties map[string]schema
			}
		}
		Paths map[string]map[string]struct {
			Responses map[string]struct{ Content content }
		}
	}
	described := hoptest.Read[document](hoptest.New(t).Visit("/api/openapi.json"))
	for _, path := range []string{"/links/{code}/stats", "/api/stats"} {
		if described.Paths[path]["get"].Responses["200"].Content["text/csv"].Schema == nil {
			t.Errorf("the CSV of %s has no schema", path)
		}
	}
	for name, list := range map[string]string{"LinkPage": "links", "BatchResults": "results", "BatchNewLink": "links"} {
		if kind := string(described.Components.Schemas[name].Properties[list].Type); kind != `"array"` {
			t.Errorf("%s.%s has the type %s", name, list, kind)
		}
	}
}
