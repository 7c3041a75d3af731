package tally

import (
	"strings"

	"hoplink/internal/contract"
	"hoplink/internal/link"
)

// Filter is conditions that a click must all meet. The zero value has none.
type Filter struct {
	Conditions []Condition
	// Domains are those that the click's link must be on.
	Domains link.Scope
}

// Condition is the name that a click must have in a dimension.
type Condition struct {
	contract.Dimension
	Wanted string
}

// Matches reports whether a name is the wanted one.
func (c *Condition) Matches(name string) bool {
	return name == c.Wanted || !c.IsExact && strings.EqualFold(name, c.Wanted)
}

// IsEmpty reports whether every click matches.
func (f Filter) IsEmpty() bool { return f.Conditions == nil && f.Domains.IsAll() }

// Matches reports whether a click meets the conditions.
func (f Filter) Matches(seen *Click) bool {
	for i := range f.Conditions {
		if wanted := &f.Conditions[i]; !wanted.Matches(seen.Names[wanted.Number]) {
			return false
		}
	}
	return f.Domains.IsAll() || f.Domains.Has(link.NameOfKey(seen.LinkKey))
}
