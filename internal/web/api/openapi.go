package api

import (
	"cmp"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json/jsontext"

	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
	"hoplink/internal/service"
)

func serviceOperations(s *service.Set) []operation {
	health := &probe{table: s.Table, now: s.Now}
	// The document is built only once, because it is large and anyone may ask for it.
	document := sync.OnceValues(func() ([]byte, error) { return describe(s).MarshalJSON() })
	return []operation{{
		route:   "GET /healthz",
		id:      "getHealth",
		summary: "Check that Hop can read and write its links.",
		public:  true,
		handler: gives(health.check),
	}, {
		route:      "GET /api/openapi.json",
		id:         "getOpenAPI",
		summary:    "Read this document.",
		public:     true,
		otherTypes: []string{"application/json"},
		handler: does(func(c *call) error {
			data, err := document()
			if err != nil {
				return fmt.Errorf("encode the OpenAPI document: %w", err)
			}
			return c.send("application/json", data)
		}),
	}}
}

func describe(s *service.Set) *huma.OpenAPI {
	schemas := huma.NewMapRegistry("#/components/schemas/", huma.DefaultSchemaNamer)
	schemas.RegisterTypeAlias(reflect.TypeFor[jsontext.Value](), reflect.TypeFor[any]()) // It is any JSON, and not bytes.
	document := &huma.OpenAPI{
		OpenAPI: "3.1.0",
		Info: &huma.Info{
			Title:   "Hop",
			Version: "1",
			License: &huma.License{Name: "MIT", Identifier: "MIT"},
			Description: "Creates and manages short links. Visitors open them with GET /{code}, which needs no key. " +
				"In the paths of this API, ~ stands for a slash in a code.",
		},
		Servers: []*huma.Server{{URL: s.Settings.BaseURL}},
		Components: &huma.Components{
			Schemas:         schemas,
			SecuritySchemes: map[string]*huma.SecurityScheme{"key": {Type: "http", Scheme: "bearer"}},
		},
	}
	for _, op := range allOperations(s) {
		document.AddOperation(op.describe(schemas))
	}
	// Huma takes any Go slice for nullable, but a list that a document must have is never null.
	for _, schema := range schemas.Map() {
		for _, name := range schema.Required {
			if property := schema.Properties[name]; property.Type == huma.TypeArray {
				property.Nullable = false
			}
		}
	}
	return document
}

func (op operation) describe(schemas huma.Registry) *huma.Operation {
	content := func(mediaType string, t reflect.Type) map[string]*huma.MediaType {
		if t == reflect.TypeFor[none]() {
			return map[string]*huma.MediaType{}
		}
		return map[string]*huma.MediaType{mediaType: {Schema: schemas.Schema(t, true, "")}}
	}
	success := &huma.Response{Description: http.StatusText(op.status()), Content: content("application/json", op.reply)}
	for _, mediaType := range op.otherTypes {
		schema := &huma.Schema{Type: huma.TypeString}
		if mediaType == "application/json" {
			schema.Type = huma.TypeObject
		}
		success.Content[mediaType] = &huma.MediaType{Schema: schema}
	}
	method, path, _ := strings.Cut(op.route, " ")
	refusal := &huma.Response{Description: "A refusal", Content: content("application/problem+json", reflect.TypeFor[problem.Problem]())}
	described := &huma.Operation{
		Method:      method,
		Path:        path,
		OperationID: op.id,
		Summary:     op.summary,
		Responses:   map[string]*huma.Response{strconv.Itoa(op.status()): success, "default": refusal},
	}
	if !op.public {
		described.Security = []map[string][]string{{"key": {}}}
	}
	if op.body != nil {
		described.RequestBody = &huma.RequestBody{Required: true, Content: content("application/json", op.body)}
	}
	for segment := range strings.SplitSeq(path, "/") {
		if name := strings.Trim(segment, "{}"); name != segment {
			described.Parameters = append(described.Parameters, &huma.Param{
				Name:     name,
				In:       "path",
				Required: true,
				Schema:   &huma.Schema{Type: "string"},
			})
		}
	}
	add := func(in string, parameters ...contract.Parameter) {
		for _, p := range parameters {
			schema := &huma.Schema{Type: cmp.Or(p.Type, huma.TypeString)}
			if p.Type == huma.TypeArray {
				schema.Items = &huma.Schema{Type: huma.TypeString}
			}
			if !slices.ContainsFunc(described.Parameters, func(added *huma.Param) bool { return added.Name == p.Name && added.In == in }) {
				described.Parameters = append(described.Parameters, &huma.Param{Name: p.Name, In: in, Description: p.Description, Schema: schema})
			}
		}
	}
	if strings.Contains(path, "{code}") {
		add("query", contract.ParametersOf[contract.OfLink]()...)
	}
	if op.needsKeptReply() {
		add("header", idempotencyKey)
	}
	add("header", op.headers...)
	add("query", op.parameters...)
	return described
}
