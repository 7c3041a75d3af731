package netlify

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
	"hoplink/internal/link"
)

const (
	splat = "*"
	// maxAudiences is above the number of rules that a link can have.
	maxAudiences = 100
	// maxSegments is those of the longest name, and a splat. A longer rule neither gives a link nor shadows one.
	maxSegments = 5
)

// rule is one line: from [key=value…] to [status[!]] [conditions].
type rule struct {
	Link
	// segments are those of the path.
	segments []string
	// restriction is a query parameter, a role or a cookie that a visit must have.
	restriction string
	// audiences are the countries and languages that it is for. Nil is everyone.
	audiences []contract.Rule
}

var (
	statusField = regexp.MustCompile(`^(\d{3})!?$`)
	parameter   = regexp.MustCompile(`^[^/:?]+=`)
)

// parse returns nil for a line that is empty or a comment.
func parse(number int, line string) *rule {
	fields := strings.Fields(line)
	if comment := slices.IndexFunc(fields, func(field string) bool { return field[0] == '#' }); comment >= 0 {
		fields = fields[:comment]
	}
	if len(fields) == 0 {
		return nil
	}
	r := &rule{Link: Link{Line: number, From: fields[0], Status: http.StatusMovedPermanently}}
	path := r.From
	if strings.Contains(path, "://") {
		r.Host, path = link.SplitHost(path)
	}
	r.segments = strings.FieldsFunc(link.Unescape(path), func(c rune) bool { return c == '/' })

	rest := fields[1:]
	for len(rest) > 0 && parameter.MatchString(rest[0]) {
		r.restriction = rest[0]
		rest = rest[1:]
	}
	if len(rest) > 0 && !statusField.MatchString(rest[0]) {
		r.To = rest[0]
		rest = rest[1:]
	}
	if len(rest) > 0 && statusField.MatchString(rest[0]) {
		r.Status, _ = strconv.Atoi(rest[0][:3]) // They are digits.
		rest = rest[1:]
	}
	r.Err = r.readConditions(rest)
	if len(r.segments) > maxSegments {
		r.Err = fmt.Errorf("its path has %d segments, and a link's name has %d at most", len(r.segments), maxSegments-1)
	}
	return r
}

func (r *rule) readConditions(conditions []string) error {
	countries := []string{""}
	languages := []string{""}
	for _, condition := range conditions {
		name, values, isCondition := strings.Cut(condition, "=")
		switch {
		case !isCondition:
			return fmt.Errorf("%s is neither a status nor a condition such as Country=de", problem.Quote(condition))
		case strings.EqualFold(name, "Country"):
			countries = strings.Split(strings.ToUpper(values), ",")
		case strings.EqualFold(name, "Language"):
			languages = strings.Split(values, ",")
		default:
			r.restriction = condition
		}
	}
	if len(countries)*len(languages) > maxAudiences {
		return errors.New("it names more countries and languages than a link can have rules for")
	}
	for _, country := range countries {
		for _, language := range languages {
			if country != "" || language != "" {
				r.audiences = append(r.audiences, contract.Rule{Country: country, Language: language})
			}
		}
	}
	return nil
}

// key is equal for two rules that match the same visits, but for their conditions.
func (r *rule) key() string { return r.Host + "/" + strings.Join(r.segments, "/") }

// name is the key without a splat.
func (r *rule) name() string { return strings.TrimSuffix(r.key(), "/"+splat) }

func isPlaceholder(segment string) bool { return strings.HasPrefix(segment, ":") }

func (r *rule) isPattern() bool {
	return slices.ContainsFunc(r.segments, isPlaceholder) || strings.HasSuffix(r.key(), splat)
}

// covers reports whether every path of a later rule is one of this pattern's.
func (r *rule) covers(later *rule) bool {
	if r.Host != "" && r.Host != later.Host {
		return false
	}
	for i, segment := range r.segments {
		start, isSplat := strings.CutSuffix(segment, splat)
		switch {
		case isSplat && start == "":
			return true
		case i == len(later.segments):
			return false
		case isSplat:
			return strings.HasPrefix(later.segments[i], start)
		case segment != later.segments[i] && (!isPlaceholder(segment) || strings.HasSuffix(later.segments[i], splat)):
			return false
		}
	}
	return len(r.segments) == len(later.segments)
}

// complete fills in the link, or says why there can be none.
func (r *rule) complete(site string) error {
	path, hasSplat := strings.CutSuffix("/"+strings.Join(r.segments, "/"), "/"+splat)
	r.Code = strings.TrimPrefix(path, "/")
	switch {
	case r.Status < 300 || r.Status > 399:
		return fmt.Errorf("status %d is no redirect", r.Status)
	case r.To == "":
		return errors.New("it has no destination")
	case r.Code == "" && hasSplat:
		return errors.New("it is for every path: set the domain's fallbackUrl instead")
	case r.Code == "":
		return errors.New("it is for the root: set the domain's rootUrl instead")
	case slices.ContainsFunc(r.segments, isPlaceholder) || strings.Contains(r.Code, splat):
		return errors.New("it has a placeholder or a * within its path, and Hop can pass on only what follows a whole name, as in /news/*")
	}
	if !link.IsRedirectStatus(r.Status) {
		r.Status = http.StatusFound
	}
	r.URL = r.To
	if strings.HasPrefix(r.To, "/") && !strings.HasPrefix(r.To, "//") {
		if r.Host != "" {
			site = r.From[:strings.Index(r.From, "://")+3] + r.Host
		}
		if site == "" {
			return ErrNeedsSite
		}
		r.URL = strings.TrimSuffix(site, "/") + r.To
	}
	r.ForwardPath = hasSplat && strings.Contains(r.URL, ":splat")
	if r.ForwardPath {
		r.URL = strings.ReplaceAll(r.URL, ":splat", link.PathPlaceholder)
	} else if hasSplat {
		r.PathURL = r.URL
	}
	return nil
}
