package contract

import (
	"errors"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"hoplink/internal/base/problem"
)

// strict accepts what encoding/json does, such as names in another letter case, but no unknown field.
// Unlike encoding/json, this library says where a document is at fault.
var strict = json.JoinOptions(
	jsonv1.DefaultOptionsV1(),
	jsonv1.ReportErrorsWithLegacySemantics(false),
	json.RejectUnknownMembers(true),
)

// Decode reads a request document, or returns a problem that names the field at fault.
func Decode[T any](data []byte) (document T, err error) {
	if !utf8.Valid(data) { // The decoder would replace the bytes, and so change a URL.
		return document, problem.New(http.StatusBadRequest, "malformed_json", "The body is not UTF-8.")
	}
	if !jsonv1.Valid(data) {
		cause := jsonv1.Unmarshal(data, new(jsonv1.RawMessage))
		return document, problem.New(http.StatusBadRequest, "malformed_json",
			`The body is not JSON: %v. Send an object such as {"url": "https://example.org"}.`, cause)
	}
	err = json.Unmarshal(data, &document, strict)
	if fault, ok := errors.AsType[*json.SemanticError](err); ok {
		return document, refuseField(fault)
	}
	return document, err
}

// Salvage returns what can be read of a document that Decode has refused. Unlike Decode, it goes on past a fault.
// A batch's receipt is a hash of this, which tells two faulty entries apart, and is the same in every release.
func Salvage[T any](data []byte) (document T) {
	if utf8.Valid(data) {
		_ = jsonv1.Unmarshal(data, &document) // Decode has named the fault.
	}
	return document
}

func refuseField(fault *json.SemanticError) error {
	if errors.Is(fault, json.ErrUnknownName) {
		name := fault.JSONPointer.LastToken()
		return problem.Invalid(name, "unknown_field", "There is no field %s here. /api/openapi.json lists the fields.", problem.Quote(name))
	}
	field := fieldAt(fault.JSONPointer)
	subject := "The document"
	if field != "" {
		subject = strconv.Quote(field)
	}
	if errors.Is(fault, errListTooLong) {
		return problem.Invalid(field, "too_long", "%s has over %d entries, which is more than any list may.", subject, maxListLength)
	}
	return problem.Invalid(field, "wrong_type", "%s must be %s, not %s.", subject, wantedKind(fault.GoType), givenKind(fault))
}

// fieldAt spells a place in a document without the positions in its lists, as in rules.url.
func fieldAt(place jsontext.Pointer) string {
	isPosition := func(token string) bool { return strings.Trim(token, "0123456789") == "" }
	return strings.Join(slices.DeleteFunc(slices.Collect(place.Tokens()), isPosition), ".")
}

func wantedKind(t reflect.Type) string {
	if t == reflect.TypeFor[time.Time]() {
		return "a time such as 2031-05-10T12:30:00Z"
	}
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice, reflect.Array:
		return "an array"
	case reflect.Struct:
		return "an object"
	default:
		return "a whole number"
	}
}

func givenKind(fault *json.SemanticError) string {
	switch fault.JSONKind {
	case jsontext.KindString:
		return "string"
	case jsontext.KindTrue, jsontext.KindFalse:
		return "bool"
	case jsontext.KindBeginArray:
		return "array"
	case jsontext.KindBeginObject:
		return "object"
	default:
		// The value is there if it is a number, but not a whole one that fits.
		return strings.TrimSpace("number " + string(fault.JSONValue))
	}
}
