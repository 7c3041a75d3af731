package stats

import (
	"cmp"
	"slices"
	"strings"

	"hoplink/internal/analytics/agent"
	"hoplink/internal/analytics/tally"
	"hoplink/internal/base/country"
	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
	"hoplink/internal/link"
)

// ParseFilter checks a query's filters.
func ParseFilter(query contract.StatsQuery) (filter tally.Filter, err error) {
	for _, known := range contract.Dimensions {
		name := query.Filters[known.Filter]
		if name == "" {
			continue
		}
		if few := known.Choices; few != nil && !slices.Contains(few, strings.ToLower(name)) {
			return filter, problem.Invalid(known.Filter, "invalid_filter",
				"The %s is %s, not %s.", known.Filter, strings.Join(few, " or "), problem.Quote(name))
		}
		switch known.Number {
		case contract.Referrers:
			name = tally.ReferrerName(strings.ToLower(cmp.Or(link.Host(name), name)))
		case contract.Countries:
			if name = cmp.Or(country.Code(name), name); len(name) != 2 && !strings.EqualFold(name, agent.Unknown) {
				return filter, problem.Invalid(known.Filter, "invalid_filter",
					"A country is its English name, its two letters such as DE, or unknown. %s is none of these.", problem.Quote(name))
			}
		case contract.Regions:
			if !isRegion(name) {
				return filter, problem.Invalid(known.Filter, "invalid_filter",
					"A region is its country's two letters and its own code, such as US-CA, or unknown. %s is neither.", problem.Quote(name))
			}
		case contract.Cities:
			if end := strings.LastIndex(name, cityEnd); end > 0 && isRegion(name[end+len(cityEnd):]) {
				regions, _ := contract.DimensionNamed("regions")
				filter.Conditions = append(filter.Conditions, tally.Condition{Dimension: regions, Wanted: name[end+len(cityEnd):]})
				name = name[:end]
			}
		default:
		}
		filter.Conditions = append(filter.Conditions, tally.Condition{Dimension: known, Wanted: name})
	}
	return filter, nil
}

// cityEnd goes between a city and its region, where the breakdown has namesakes to tell apart.
const cityEnd = ", "

func isRegion(name string) bool {
	return strings.EqualFold(name, agent.Unknown) || len(name) >= len("US-1") && len(name) <= len("GB-ENG") && name[2] == '-'
}

// parseIncluded returns the dimensions that a query asks for besides the summed ones.
func parseIncluded(query contract.StatsQuery) (included []contract.DimensionNumber, err error) {
	if table, isBreakdown := contract.DimensionNamed(query.Whole); isBreakdown && table.IsOnRequest() {
		included = append(included, table.Number)
	}
	for name := range strings.SplitSeq(strings.Join(query.Include, ","), ",") {
		name = strings.TrimSpace(name)
		wanted, exists := contract.DimensionNamed(name)
		if !exists && name != "" {
			return nil, problem.Invalid("include", "invalid_include",
				"There is no breakdown %s. Choose from regions, cities, contents and terms.", problem.Quote(name))
		}
		if wanted.IsOnRequest() {
			included = append(included, wanted.Number)
		}
	}
	return included, nil
}
