package destination

import (
	"cmp"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"

	"hoplink/internal/base/problem"
	"hoplink/internal/link"
)

// Replacement moves addresses from one host or prefix to another. Applying it to its own result changes nothing,
// so work that was interrupted can simply be done again.
type Replacement struct{ from, to prefix }

// prefix is the start of an address.
type prefix struct {
	// scheme is empty for any.
	scheme string
	// site is the host with its port.
	site string
	// path has no final slash.
	path string
}

// ParseReplacement reads two texts such as old.example, old.example/blog or https://old.example.
func ParseReplacement(oldText, newText string) (Replacement, error) {
	from, err := parsePrefix("replace.old", oldText)
	if err != nil {
		return Replacement{}, err
	}
	to, err := parsePrefix("replace.new", newText)
	if err != nil {
		return Replacement{}, err
	}
	if from.site == to.site && from.path == to.path && (to.scheme == "" || to.scheme == from.scheme) {
		return Replacement{}, problem.Invalid("replace.new", "invalid_prefix", "The old and the new address are the same.")
	}
	return Replacement{from: from, to: to}, nil
}

func parsePrefix(field, text string) (prefix, error) {
	text = strings.TrimSpace(text)
	refuse := func(cause string) (prefix, error) {
		return prefix{}, problem.Invalid(field, "invalid_prefix",
			"%s %s. Give a host such as example.org, or a host and the start of a path, such as example.org/blog.", problem.Quote(text), cause)
	}
	address := text
	hasScheme := strings.Contains(text, "://")
	if !hasScheme {
		address = "https://" + text
	}
	parsed, err := parse(field, address)
	switch {
	case strings.ContainsAny(text, "?#"):
		return refuse("has a query or a fragment, which stay as they are")
	case strings.Contains(text, "*"):
		return refuse("has a wildcard, and Hop takes none")
	case err != nil || strings.HasPrefix(text, "/") || !isPlainSite(parsed):
		return refuse("does not start with a host")
	}
	found, rest := split(link.WithPlaceholders(parsed.Href(true)))
	found.path = strings.TrimRight(rest, "/")
	if !hasScheme {
		found.scheme = ""
	}
	return found, nil
}

func isPlainSite(parsed *whatwg.Url) bool {
	return parsed.Hostname() != "" && parsed.Username() == "" && parsed.Password() == ""
}

// split cuts a stored address after its host and port. An address with no host, such as mailto:, gives no site.
func split(address string) (start prefix, rest string) {
	host, rest := link.SplitHost(address)
	if host == "" {
		return prefix{}, rest
	}
	scheme, site, _ := strings.Cut(strings.TrimSuffix(address, rest), "://")
	if colon := strings.LastIndexByte(site, ':'); colon > strings.LastIndexByte(site, ']') {
		host += site[colon:]
	}
	return prefix{scheme: scheme, site: host}, rest
}

// cut returns what follows the prefix's site and path in an address, if the address is at or below them.
func (p prefix) cut(address string) (tail string, isBelow bool) {
	start, rest := split(address)
	tail, hasPath := strings.CutPrefix(rest, p.path)
	endsSegment := tail == "" || strings.ContainsAny(tail[:1], "/?#") || strings.HasPrefix(tail, link.PathPlaceholder)
	return tail, start.site == p.site && hasPath && endsSegment
}

// Host returns a text that is in every address which the replacement changes.
func (r Replacement) Host() string { return link.Host("x://" + r.from.site) }

// Apply returns the new address, or the same one if it does not match. All that follows the prefix stays, byte for byte.
func (r Replacement) Apply(address string) (string, error) {
	moved := r.move(address)
	if r.move(moved) != moved {
		return address, problem.Invalid("replace.old", "matches_again",
			"Its new destination %s would match again, so a second run would change it once more. Edit it by itself.", problem.Quote(moved))
	}
	return moved, nil
}

func (r Replacement) move(address string) string {
	start, _ := split(address)
	tail, matches := r.from.cut(address)
	if !matches || r.from.scheme != "" && r.from.scheme != start.scheme {
		return address
	}
	// Where the new prefix is below the old one, an address that is there already has been moved.
	if below, isThere := r.to.cut(address); isThere && len(r.to.path) > len(r.from.path) {
		tail = below
	}
	rest := r.to.path + tail
	if !strings.HasPrefix(rest, "/") {
		rest = "/" + rest
	}
	return cmp.Or(r.to.scheme, start.scheme) + "://" + r.to.site + rest
}
