package link

import (
	"errors"
	"strings"
)

// PathPlaceholder marks the place in a destination where the rest of a visitor's path goes.
const PathPlaceholder = "{path}"

// escapedPlaceholder is what the URL Standard makes of the placeholder in a path.
const escapedPlaceholder = "%7Bpath%7D"

const (
	maxRestBytes = 2000
	// maxForwardedBytes is the longest destination that Hop would store.
	maxForwardedBytes = 8000
)

// The reasons why the rest of a path is not forwarded.
var (
	ErrPathClimbs  = errors.New("the path has a dot segment")
	ErrPathTooLong = errors.New("the path is too long")
)

// WithPlaceholders returns a parsed address with its placeholders as they were typed.
func WithPlaceholders(address string) string {
	return strings.ReplaceAll(address, escapedPlaceholder, PathPlaceholder)
}

// Forward puts the decoded rest of a visitor's path where an address has the placeholder, or else at the end of its path.
// The result has the address's host, and stays below its path.
func Forward(address, rest string) (string, error) {
	rest = strings.TrimLeft(rest, "/")
	if len(rest) > maxRestBytes {
		return "", ErrPathTooLong
	}
	if hasDotSegment(rest) {
		return "", ErrPathClimbs
	}
	asPath := escapePath(rest)
	asValue := escapeValue(rest)
	hasHost := Host(address) != ""
	if !hasHost { // In an address such as mailto:, a comma or a slash could add a recipient or a host.
		asPath = asValue
	}
	filled := Fill(address, PathPlaceholder, asPath, rest)
	if hasHost && rest != "" && !strings.Contains(address, PathPlaceholder) {
		path := BeforeQuery(address)
		filled = strings.TrimSuffix(path, "/") + "/" + asPath + address[len(path):]
	}
	// The dots can be the address's own, beside the placeholder.
	if hasDotSegment(BeforeQuery(filled)) && !hasDotSegment(BeforeQuery(address)) || Host(filled) != Host(address) {
		return "", ErrPathClimbs
	}
	if len(address)+max(strings.Count(address, PathPlaceholder), 1)*len(asValue) > maxForwardedBytes && rest != "" {
		return "", ErrPathTooLong
	}
	return filled, nil
}

// ForwardIfAsked is Forward for an address that gets the rest only if it has the placeholder.
func ForwardIfAsked(address, rest string) (string, error) {
	if asking := WithPlaceholders(address); strings.Contains(asking, PathPlaceholder) {
		return Forward(asking, rest)
	}
	return address, nil
}

// Fill puts a visitor's text where an address has a placeholder: spelled as asPath within a path, and escaped as a value in a query.
func Fill(address, placeholder, asPath, decoded string) string {
	path := BeforeQuery(address)
	withoutFragment, _, _ := strings.Cut(address, "#")
	query, fragment := withoutFragment[len(path):], address[len(withoutFragment):]
	// An app that routes by the fragment has a path and parameters of its own there.
	route := fragment[:strings.IndexAny(fragment+"?", "?=")]
	asValue := escapeValue(decoded)
	return strings.ReplaceAll(path, placeholder, asPath) + strings.ReplaceAll(query, placeholder, asValue) +
		strings.ReplaceAll(route, placeholder, asPath) + strings.ReplaceAll(fragment[len(route):], placeholder, asValue)
}

// BeforeQuery returns an address, or its end, without the query and the fragment.
func BeforeQuery(address string) string { return address[:strings.IndexAny(address+"?", "?#")] }

// hasDotSegment goes by the most lenient of servers, which decode once more, split at backslashes and drop what follows a semicolon.
func hasDotSegment(path string) bool {
	isSeparator := func(r rune) bool { return r == '/' || r == '\\' }
	for segment := range strings.FieldsFuncSeq(Unescape(path), isSeparator) {
		segment, _, _ = strings.Cut(segment, ";")
		if segment == "." || segment == ".." {
			return true
		}
	}
	return false
}

// escapePath encodes all but the characters that RFC 3986 allows in a path.
func escapePath(path string) string {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~/!$&'()*+,;=:@"
	return escapeWhere(path, func(b byte) bool { return strings.IndexByte(allowed, b) < 0 })
}
