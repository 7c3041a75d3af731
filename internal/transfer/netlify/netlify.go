// Package netlify turns the rules of a _redirects file into links.
package netlify

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"strings"

	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
	"hoplink/internal/link"
)

// MaxRules bounds the time that it takes to hold each rule against those before it.
const MaxRules = 10_000

// Link is what one rule becomes.
type Link struct {
	Line int
	// From and To are as the rule has them.
	From, To string
	// Host is empty unless the rule names one.
	Host, Code  string
	URL         string
	Status      int
	ForwardPath bool
	// PathURL is where longer paths lead, unless ForwardPath takes them there.
	PathURL string
	// Rules come from earlier lines with the same path and a country or a language.
	Rules   []contract.Rule
	Warning string
	// Err is why the rule gives no link. IsFolded means that it has become part of another line's.
	Err      error
	IsFolded bool
}

// ErrNeedsSite means that a destination is relative, and no site was given.
var ErrNeedsSite = errors.New("a destination is relative")

// firstRule matches a path or an address, and then a destination or a status, after any comments.
var firstRule = regexp.MustCompile(`^(\s*#.*\n|\s*\n)*[ \t]*(/|https?://)[^\s,;]*([ \t]+\S+=\S*)*[ \t]+(/|https?://|\d{3}\b)`)

// Is reports whether a file starts as a _redirects file does.
func Is(start []byte) bool { return firstRule.Match(start) }

// Links goes through a file's lines in their order, since the first rule that matches a visit wins.
// Relative destinations are on the site. If one needs it and it is empty, the error is ErrNeedsSite.
func Links(lines iter.Seq2[int, string], site string) ([]*Link, error) {
	file := rulesSoFar{site: site, exact: map[string]*rule{}, conditional: map[string][]*rule{}}
	var links []*Link
	for number, line := range lines {
		next := parse(number, line)
		if next == nil {
			continue
		}
		if len(links) == MaxRules {
			return nil, problem.Invalid("file", "too_many_rules", "The file has over %d rules. Split it.", MaxRules)
		}
		links = append(links, &next.Link)
		if next.Err == nil {
			next.Err = file.add(next)
		}
		if errors.Is(next.Err, ErrNeedsSite) {
			return nil, fmt.Errorf("line %d: %w", number, next.Err)
		}
	}
	return links, nil
}

// rulesSoFar holds what decides the fate of the next rule.
type rulesSoFar struct {
	site string
	// exact and patterns hold the rules that answer everyone, whether or not they give a link.
	exact    map[string]*rule
	patterns []*rule
	// conditional holds the rules for a country or a language that wait for one for everyone else.
	conditional map[string][]*rule
}

func (f *rulesSoFar) add(next *rule) error {
	if earlier := f.shadowing(next); earlier != nil {
		return fmt.Errorf("line %d matches its path first, so it never redirected anyone", earlier.Line)
	}
	switch {
	case next.restriction != "":
		return fmt.Errorf("it applies only with %s, which Hop cannot test", problem.Quote(next.restriction))
	case next.audiences != nil:
		f.conditional[next.key()] = append(f.conditional[next.key()], next)
		return cmp.Or(next.complete(f.site), errNoRuleForOthers)
	}
	plain := f.exact[next.name()]
	if next.isPattern() {
		f.patterns = append(f.patterns, next)
	} else {
		f.exact[next.name()] = next
	}
	if err := next.complete(f.site); err != nil {
		return err
	}
	f.foldConditional(next)
	if plain != nil && plain.Err == nil {
		return next.foldInto(plain)
	}
	return nil
}

var errNoRuleForOthers = errors.New("it is for some countries or languages, and no later line says where everyone else goes")

func (f *rulesSoFar) shadowing(next *rule) *rule {
	if earlier := f.exact[next.key()]; earlier != nil {
		return earlier
	}
	for _, earlier := range f.patterns {
		if earlier.covers(next) {
			return earlier
		}
	}
	return nil
}

func (f *rulesSoFar) foldConditional(next *rule) {
	for _, earlier := range f.conditional[next.key()] {
		if !errors.Is(earlier.Err, errNoRuleForOthers) {
			continue
		}
		if earlier.ForwardPath != next.ForwardPath {
			earlier.Err = fmt.Errorf("only one of it and line %d passes the rest of the path on, and they would be one link", next.Line)
			continue
		}
		for _, audience := range earlier.audiences {
			audience.URL = earlier.URL
			next.Rules = append(next.Rules, audience)
		}
		earlier.Err = nil
		earlier.IsFolded = true
		if next.PathURL != "" {
			next.Warning = "its rules for countries and languages hold for the name itself, and longer paths all lead to " + next.PathURL
		}
		earlier.Warning = fmt.Sprintf("it becomes a rule of line %d's link", next.Line)
	}
}

// foldInto joins /docs/* to an earlier /docs, since both are the link docs.
func (r *rule) foldInto(plain *rule) error {
	base := strings.TrimSuffix(strings.ReplaceAll(r.URL, link.PathPlaceholder, ""), "/")
	switch {
	case r.Rules != nil:
		return fmt.Errorf("it has rules for countries or languages, and line %d has the link %s", plain.Line, problem.Quote(plain.From))
	case r.URL == base+"/"+link.PathPlaceholder && strings.TrimSuffix(plain.URL, "/") == base && plain.Rules == nil:
		plain.ForwardPath = true
	default:
		plain.PathURL = r.URL
	}
	r.IsFolded = true
	r.Warning = cmp.Or(r.Warning, fmt.Sprintf("it becomes part of line %d's link", plain.Line))
	return nil
}
