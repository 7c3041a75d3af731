package webhook

import (
	"maps"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"code.dny.dev/ssrf"
	"golang.org/x/net/http/httpguts"

	"hoplink/internal/base/lists"
	"hoplink/internal/base/problem"
)

const maxURL = 2000

// newGuard returns the rule for where a message may go: to public addresses, and into the operator's networks.
func newGuard(networks []string) *ssrf.Guardian {
	prefixes := lists.Convert(networks, netip.MustParsePrefix) // The settings have checked them.
	return ssrf.New(ssrf.WithAnyPort(), ssrf.WithAllowedV4Prefixes(prefixes...), ssrf.WithAllowedV6Prefixes(prefixes...))
}

const notPublic = `is not a public address. Whoever runs Hop can allow its network with "webhookNetworks".`

// checkURL refuses what can be seen to be wrong without a look-up. A name's addresses are checked at each connection.
func checkURL(guard *ssrf.Guardian, text string) error {
	parsed, err := url.Parse(text)
	switch {
	case len(text) > maxURL:
		return problem.Invalid("url", "invalid_url", "A webhook's URL has %d characters at most.", maxURL)
	case err != nil || parsed.Hostname() == "" || parsed.Scheme != "https" && parsed.Scheme != "http":
		return problem.Invalid("url", "invalid_url", "A webhook needs a URL that starts with https:// or http://.")
	case parsed.User != nil:
		return problem.Invalid("url", "invalid_url",
			"A webhook's URL cannot hold a user name or password. Give it an Authorization header instead.")
	}
	if address, err := netip.ParseAddr(parsed.Hostname()); err == nil && guard.SafeAddr(address.Unmap()) != nil {
		return problem.Invalid("url", "private_address", "%s %s", problem.Quote(parsed.Hostname()), notPublic)
	}
	return nil
}

// ownHeaders are those that Hop or HTTP itself sets.
var ownHeaders = []string{
	"Connection", "Content-Encoding", "Content-Length", "Content-Type", "Expect", "Host", "Idempotency-Key", "Te", "Trailer",
	"Transfer-Encoding", "Upgrade", "Webhook-Id", "Webhook-Signature", "Webhook-Timestamp",
}

// parseHeaders never repeats a value, which is a secret. Nor does it repeat a name that is none, which may be a value out of place.
func parseHeaders(given map[string]string) (map[string]string, error) {
	const mostHeaders, longestHeader = 10, 4096
	refuse := func(format string, args ...any) (map[string]string, error) {
		return nil, problem.Invalid("headers", "invalid_header", format, args...)
	}
	if len(given) > mostHeaders {
		return refuse("A webhook can have %d headers of its own.", mostHeaders)
	}
	headers := map[string]string{}
	for _, typed := range slices.Sorted(maps.Keys(given)) {
		name, value := http.CanonicalHeaderKey(strings.TrimSpace(typed)), strings.TrimSpace(given[typed])
		switch {
		case !httpguts.ValidHeaderFieldName(name):
			return refuse("A header's name has letters, digits and hyphens, as Authorization does.")
		case slices.Contains(ownHeaders, name) || headers[name] != "":
			return refuse("The header %s is there twice, or is one that Hop sets itself.", problem.Quote(name))
		case value == "" || !httpguts.ValidHeaderFieldValue(value) || len(name)+len(value) > longestHeader:
			return refuse("Each header needs a value on one line, of %d bytes at most.", longestHeader)
		}
		headers[name] = value
	}
	return headers, nil
}
