package stats

import (
	"cmp"
	"slices"
	"strings"

	"hoplink/internal/analytics/agent"
	"hoplink/internal/analytics/tally"
	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
	"hoplink/internal/link"
)

// Filter is conditions that a click must all meet. The zero value has none.
type Filter struct {
	conditions []condition
	// Domains are those that the click's link must be on.
	Domains link.Scope
}

func (f Filter) isEmpty() bool { return f.conditions == nil && f.Domains.IsAll() }

type condition struct {
	dimension contract.DimensionNumber
	name      string

	isExact bool
}

// ParseFilter checks a query's filters.
func ParseFilter(query contract.StatsQuery) (filter Filter, err error) {
	for _, known := range contract.Dimensions {
		name := query.Filters[known.Filter]
		if name == "" {
			continue
		}
		wanted := condition{dimension: known.Number, name: name, isExact: known.IsExact}
		switch wanted.dimension {

		case contract.Referrers:
			wanted.name = tally.ReferrerName(strings.ToLower(cmp.Or(link.Host(name), name)))
		case contract.Countries:
			if strings.EqualFold(name, "UK") {
				wanted.name = "GB"
			}
			if len(name) != 2 && !strings.EqualFold(name, agent.Unknown) {
				return filter, problem.Invalid(known.Filter, "invalid_filter",
					"A country is two letters, such as DE, or unknown. %s is neither.", problem.Quote(name))
			}
		default:
		}
		if few := known.Choices; few != nil && !slices.Contains(few, strings.ToLower(name)) {
			return filter, problem.Invalid(known.Filter, "invalid_filter",
				"The %s is %s, not %s.", known.Filter, strings.Join(few, " or "), problem.Quote(name))
		}
		filter.conditions = append(filter.conditions, wanted)
	}
	return filter, nil
}

func (f Filter) matches(seen *tally.Click) bool {
	if !f.Domains.Has(link.NameOfKey(seen.LinkKey)) {
		return false
	}
	for _, wanted := range f.conditions {
		name := seen.Names[wanted.dimension]
		if name != wanted.name && (wanted.isExact || !strings.EqualFold(name, wanted.name)) {
			return false
		}
	}
	return true
}
