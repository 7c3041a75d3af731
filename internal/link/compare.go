package link

import (
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"hoplink/internal/base/named"
	"hoplink/internal/base/plainjson"
)

// Change is the old and the new value of one field, as text. A value that is not set is empty.
type Change struct{ Field, From, To string }

// ChangesTo lists the fields that have another value afterwards.
func (f Fields) ChangesTo(after Fields) (changes []Change) {
	newValues := after.values()
	for i, old := range f.values() {
		if !old.equals(newValues[i]) {
			changes = append(changes, Change{Field: old.name, From: old.text(), To: newValues[i].text()})
		}
	}
	return changes
}

// AllowReuse reports whether none of the fields is set that keep a link from being reused.
func (f Fields) AllowReuse() bool {
	return !slices.ContainsFunc(f.values(), func(v fieldValue) bool { return v.reuse == "never" && !v.value.IsZero() })
}

// MatchForReuse reports whether a link with these fields can answer a request, so far as the reuse tags decide that.
// isAsked says whether the request names a field.
func (f Fields) MatchForReuse(wanted Fields, isAsked func(field string) bool) bool {
	wantedValues := wanted.values()
	for i, has := range f.values() {
		if has.reuse == "" && isAsked(has.name) && !has.equals(wantedValues[i]) {
			return false
		}
	}
	return f.AllowReuse()
}

// fieldValue is one of a link's Fields, with what its tags say.
type fieldValue struct {
	name, reuse string
	value       reflect.Value
}

// fieldTags has a fieldValue with no value for each field.
var fieldTags = sync.OnceValue(func() (all []fieldValue) {
	for field := range reflect.TypeFor[Fields]().Fields() {
		all = append(all, fieldValue{name: field.Tag.Get("api"), reuse: field.Tag.Get("reuse")})
	}
	return all
})

func (f Fields) values() []fieldValue {
	values, fields := slices.Clone(fieldTags()), reflect.ValueOf(f)
	for i := range values {
		values[i].value = fields.Field(i)
	}
	return values
}

// equals goes by the stored form, so two values are equal exactly when writing one over the other would change nothing.
func (v fieldValue) equals(other fieldValue) bool {
	switch v.value.Kind() {
	case reflect.String, reflect.Bool, reflect.Int, reflect.Int64:
		return v.value.Equal(other.value)
	default:
		return reflect.DeepEqual(v.value.Interface(), other.value.Interface()) || v.json() == other.json()
	}
}

func (v fieldValue) json() string { return plainjson.String(v.value.Interface()) }

// text spells the value for the history.
func (v fieldValue) text() string {
	if v.value.IsZero() && v.value.Kind() != reflect.Bool {
		return ""
	}
	switch value := v.value.Interface().(type) {
	case string:
		return value
	case []string:
		return strings.Join(value, ", ")
	case time.Time:
		return value.Format(time.RFC3339Nano)
	case PasswordHash:
		return "(set)"
	case named.Ref:
		return value.Name
	case []named.Ref:
		names := []string{"the team"}
		for _, viewer := range value {
			names = append(names, viewer.Name)
		}
		return strings.Join(names, ", ")
	}
	return v.json()
}
