package link

import (
	"net/url"
	"strings"
)

// Host returns the host of an address in lower case, with no port and no final dot. An address such as mailto: has none.
func Host(address string) string {
	host, _ := SplitHost(address)
	return host
}

// SplitHost returns what Host does, and everything from the path on.
func SplitHost(address string) (host, rest string) {
	_, afterScheme, _ := strings.Cut(address, ":")
	host, hasHost := strings.CutPrefix(afterScheme, "//")
	if !hasHost {
		return "", afterScheme
	}
	if end := strings.IndexAny(host, "/?#"); end >= 0 {
		host, rest = host[:end], host[end:]
	}
	host = host[strings.LastIndexByte(host, '@')+1:]
	if colon := strings.LastIndexByte(host, ':'); colon > strings.LastIndexByte(host, ']') {
		host = host[:colon]
	}
	return strings.ToLower(strings.TrimRight(host, ".")), rest
}

// IsWithin reports whether a host is the domain or one of its subdomains.
func IsWithin(host, domain string) bool { return strings.HasSuffix("."+host, "."+domain) }

// Plain returns part of an address in lower case and decoded, for matching it against a ban however it is spelled.
// Each escape is decoded by itself, so that one bare percent sign cannot hide the rest.
func Plain(text string) string {
	parts := strings.Split(text, "%")
	for i := 1; i < len(parts); i++ {
		parts[i] = "%" + parts[i]
		if decoded, err := url.PathUnescape(parts[i]); err == nil {
			parts[i] = decoded
		}
	}
	return strings.ToLower(strings.Join(parts, ""))
}
