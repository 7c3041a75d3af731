package link

import (
	"encoding/hex"
	"path"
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
func Plain(text string) string { return strings.ToLower(Unescape(text)) }

// Page is an address as the most lenient of servers read it, so that one page has one spelling.
type Page struct {
	Host string
	// Path is as Plain spells it, with no empty segment and no dot segment. It keeps a final slash.
	Path string
	// Pairs are those of the query, each as Plain spells it.
	Pairs []string
}

// PageOf leaves out the scheme, the port and the fragment.
func PageOf(address string) (page Page) {
	address, _, _ = strings.Cut(address, "#")
	host, rest := SplitHost(address)
	rest, query, _ := strings.Cut(rest, "?")
	page = Page{Host: host, Path: strings.ReplaceAll(Plain(rest), `\`, "/")}
	if host != "" {
		endsInSlash := strings.HasSuffix(page.Path, "/")
		if page.Path = path.Clean("/" + page.Path); endsInSlash && page.Path != "/" {
			page.Path += "/"
		}
	}
	for pair := range strings.SplitSeq(query, "&") {
		if pair != "" {
			page.Pairs = append(page.Pairs, Plain(strings.ReplaceAll(pair, "+", " ")))
		}
	}
	return page
}

// Unescape decodes each percent escape by itself, so that one bare percent sign cannot hide the rest.
func Unescape(text string) string {
	if !strings.Contains(text, "%") {
		return text
	}
	decoded := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		next := [1]byte{text[i]}
		if text[i] == '%' && i+2 < len(text) {
			if _, err := hex.Decode(next[:], []byte(text[i+1:i+3])); err == nil {
				i += 2
			}
		}
		decoded = append(decoded, next[0])
	}
	return string(decoded)
}
