package audit

import (
	"strings"
	"time"

	"hoplink/internal/base/named"
)

// beforeName holds what a name follows at the end of an event's Detail.
var beforeName = []string{"moved to ", "moved from ", "is the same person as "}

// names returns those of the users and the teams that the event mentions.
func (r record) names() (names []string) {
	r.hiding(func(name string, _ time.Time) string {
		names = append(names, name)
		return name
	})
	return names
}

// hiding returns the event without erased names.
func (r record) hiding(hide named.Hider) record {
	hideAfter := func(text, before string) string {
		if start, name, hasName := strings.Cut(text, before); hasName {
			return start + before + hide(name, r.At)
		}
		return text
	}
	if r.Action == UserSignedIn && hide(r.By, r.At) != r.By { // A key is often named after its holder.
		r.Name = ""
	}
	r.By, r.Team.Name = hide(r.By, r.At), hide(r.Team.Name, r.At)
	switch r.Action.Kind() {
	case "user", "member", "team":
		r.Subject = hide(r.Subject, r.At)
	case "key":
		r.Subject = hideAfter(r.Subject, " of ")
	}
	for _, before := range beforeName {
		r.Detail = hideAfter(r.Detail, before)
	}
	return r
}
