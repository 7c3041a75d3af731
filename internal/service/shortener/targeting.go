package shortener

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"hoplink/internal/base/lists"
	"hoplink/internal/base/named"
	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/link/destination"
)

const (
	maxRules  = 20
	maxArms   = 20
	maxWeight = 10_000
)

var (
	countryPattern  = regexp.MustCompile(`^[A-Za-z]{2}$`)
	languagePattern = regexp.MustCompile(`^[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8}){0,2}$`)
)

func parseRules(parser destination.Parser, given []contract.Rule) (rules []link.Rule, err error) {
	if len(given) > maxRules {
		return nil, problem.Invalid("rules", "too_many_rules", "There are %d rules, and the limit is %d.", len(given), maxRules)
	}
	for i, rule := range given {
		field := fmt.Sprintf("rules[%d]", i)
		if rule.Device == "" && rule.Country == "" && rule.Language == "" {
			return nil, problem.Invalid(field, "invalid_rule", "Rule %d needs a device, a country or a language.", i+1)
		}
		if err := checkConditions(field, rule); err != nil {
			return nil, err
		}
		if rule.URL, err = parser.Parse(field+".url", rule.URL); err != nil {
			return nil, err
		}
		rule.Country = strings.ToUpper(rule.Country)
		rules = append(rules, link.Rule(rule))
	}
	return rules, nil
}

func checkConditions(field string, rule contract.Rule) error {
	const code = "invalid_rule"
	switch {
	case rule.Device != "" && !slices.Contains(link.Devices, rule.Device):
		return problem.Invalid(field+".device", code, "The device is ios, android, mobile or desktop, not %s.", problem.Quote(rule.Device))
	case rule.Country != "" && !countryPattern.MatchString(rule.Country):
		return problem.Invalid(field+".country", code, "A country is two letters such as DE, not %s.", problem.Quote(rule.Country))
	case strings.EqualFold(rule.Country, "UK"):
		return problem.Invalid(field+".country", code, "The code of the United Kingdom is GB.")
	case rule.Language != "" && !languagePattern.MatchString(rule.Language):
		return problem.Invalid(field+".language", code, "A language is a tag such as fr or pt-BR, not %s.", problem.Quote(rule.Language))
	}
	return nil
}

// setSplit also gives the link its first variant's address as its own, unless someone has chosen another for after the test.
func setSplit(parser destination.Parser, l *link.Link, fields *contract.LinkFields) error {
	hadFirstVariant := len(l.Split) > 0 && l.URL == l.Split[0].URL
	err := contract.Parse(&l.Split, fields.Split, func(arms []contract.Arm) ([]link.Arm, error) { return parseSplit(parser, arms) })
	isLeftOut := strings.TrimSpace(fields.URL.Value) == "" && (fields.URL.Present || hadFirstVariant && fields.Split.Present)
	if err == nil && isLeftOut && len(l.Split) > 0 {
		fields.URL = contract.Some(l.Split[0].URL)
	}
	return err
}

// refuseTwins is apart from apply, so that a link which has such variants already can still be edited and imported.
func refuseTwins(l *link.Link) error {
	first, second := l.Twins()
	if first == "" {
		return nil
	}
	var why string
	if l.UTM != (link.UTM{}) {
		why = " The link's UTM values replace those in a variant's address."
	}
	return problem.Invalid("split", "same_variants",
		"The variants %s and %s would lead to the same address, so there is nothing to compare.%s",
		problem.Quote(first), problem.Quote(second), why)
}

func parseSplit(parser destination.Parser, given []contract.Arm) (arms []link.Arm, err error) {
	if len(given) == 1 || len(given) > maxArms {
		return nil, problem.Invalid("split", "invalid_split",
			"A split has 2 to %d variants, not %d. It replaces the link's own URL, so list that too if it takes part.", maxArms, len(given))
	}
	for i, arm := range given {
		field := fmt.Sprintf("split[%d]", i)
		if arm.Weight < 1 || arm.Weight > maxWeight {
			return nil, problem.Invalid(field+".weight", "invalid_split", "A weight is a whole number from 1 to %d.", maxWeight)
		}
		if arm.URL, err = parser.Parse(field+".url", arm.URL); err != nil {
			return nil, err
		}
		if arm.Name, err = link.ParseText(field+".name", arm.Name, contract.MaxVariantName); err != nil {
			return nil, err
		}
		if arm.Name != "" && hasVariant(arms, arm.Name) {
			return nil, problem.Invalid(field+".name", "invalid_split",
				"Two variants are called %s. Give each its own name.", problem.Quote(arm.Name))
		}
		arms = append(arms, link.Arm(arm))
	}
	nameVariants(arms)
	return arms, nil
}

func hasVariant(arms []link.Arm, name string) bool {
	return slices.ContainsFunc(arms, func(arm link.Arm) bool { return named.Fold(arm.Name) == named.Fold(name) })
}

// nameVariants gives each that has no name the letter of its place, or the next that is free. The former is not stored.
func nameVariants(arms []link.Arm) {
	for place := range arms {
		for letter := place; arms[place].Name == ""; letter++ {
			if name := link.UsualVariantName(letter); !hasVariant(arms, name) {
				arms[place].Name = name
			}
		}
	}
	for place := range arms {
		if arms[place].Name == link.UsualVariantName(place) {
			arms[place].Name = ""
		}
	}
}

// prepareForwarding spells the placeholders of a link that forwards its path, and refuses one that a visitor could steer too far.
func prepareForwarding(parser destination.Parser, l *link.Link) error {
	l.PathURL = link.WithPlaceholders(l.PathURL)
	if l.ForwardPath {
		spellPlaceholders(l)
	}
	for i, address := range l.Destinations() {
		field := destinationField(l, i)
		_, afterHost := link.SplitHost(address)
		getsRest := strings.Contains(link.WithPlaceholders(address), link.PathPlaceholder) ||
			l.ForwardPath && field != "expiredUrl" && field != "pathUrl"
		switch {
		case strings.Contains(strings.TrimSuffix(address, afterHost), link.PathPlaceholder):
			return problem.Invalid(field, "invalid_url",
				"%s cannot be part of the host, or a visitor could choose the site. Put it after a slash.", link.PathPlaceholder)
		case getsRest && parser.IsRoot(address):
			return problem.Invalid(field, "own_short_link",
				"With a forwarded path, this would lead to Hop's own short links. Give the address that they lead to.")
		}
	}
	return nil
}

func spellPlaceholders(l *link.Link) {
	l.URL = link.WithPlaceholders(l.URL)
	l.Rules = lists.Convert(l.Rules, func(rule link.Rule) link.Rule {
		rule.URL = link.WithPlaceholders(rule.URL)
		return rule
	})
	l.Split = lists.Convert(l.Split, func(arm link.Arm) link.Arm {
		arm.URL = link.WithPlaceholders(arm.URL)
		return arm
	})
}
