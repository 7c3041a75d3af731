package link

import "strings"

// Lookup is the codes that can answer a visitor's path on a domain. Either may be empty.
type Lookup struct {
	Domain string
	// Exact is the whole path.
	Exact string
	// Base is the longest start of the path that could be a link which forwards the rest.
	Base string
}

// LookUp reads a visitor's decoded path, and says whether a plus sign asks for a preview. For the exact code it forgives
// a trailing slash and the punctuation that follows a link in a sentence. No code ends in any of these.
func LookUp(domain, path string) (lookup Lookup, wantsPreview bool) {
	const endings = `/.,;:!?)]}>'"* …’”»›。、，！？：；）」』】،؟।` + "\u00a0\u200b\u200e\u200f"
	path = strings.TrimPrefix(path, "/")
	code, wantsPreview := strings.CutSuffix(strings.TrimRight(path, endings), "+")
	code = strings.TrimRight(code, endings)
	return Lookup{Domain: domain, Exact: possibleCode(code), Base: longestBase(code)}, wantsPreview
}

// possibleCode returns a code as it would be stored, or nothing if no link can have it.
func possibleCode(typed string) string {
	name, isPossible := Name{Code: typed}.Normalized()
	if !isPossible {
		return ""
	}
	return name.Code
}

func longestBase(path string) (base string) {
	end := 0
	for {
		length := strings.IndexByte(path[end:], '/')
		if length < 0 {
			return base
		}
		longer := possibleCode(path[:end+length])
		if longer == "" {
			return base
		}
		base = longer
		end += length + 1
	}
}

// IsEmpty reports whether no link can answer.
func (l Lookup) IsEmpty() bool { return l.Exact == "" && l.Base == "" }

// Bases returns the names whose links could forward the rest of the path, the longest first.
func (l Lookup) Bases() (names []Name) {
	for code := l.Base; code != ""; code = code[:max(strings.LastIndexByte(code, '/'), 0)] {
		names = append(names, Name{Domain: l.Domain, Code: code})
	}
	return names
}

// RestOf returns what follows the link's code in a path that it has answered. It is empty unless the link takes paths.
func (l *Link) RestOf(path string) string {
	if !l.TakesPaths() {
		return ""
	}
	segments := strings.Count(l.Code, "/") + 1
	parts := strings.SplitN(strings.TrimPrefix(path, "/"), "/", segments+1)
	if len(parts) <= segments {
		return ""
	}
	return parts[segments]
}
