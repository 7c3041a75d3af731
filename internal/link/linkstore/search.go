package linkstore

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/idna"

	"hoplink/internal/base/named"
	"hoplink/internal/base/text"
	"hoplink/internal/link"
)

const (
	// maxSearchBytes keeps an index entry within one write unit.
	maxSearchBytes = 730
	// wholeMark ends a search attribute that holds all of a link's text. Without it the link itself must be read:
	// the attribute was cut, or the first release wrote it, which left out rules, splits and campaign parameters.
	wholeMark = "\x03"
	// cutMark ends a search attribute that was cut.
	cutMark = "\x1a"
)

// searchText starts with the tags, each between two tabs, which tags and search words cannot hold.
// Then come the code, the title, and every address that visitors can be sent to, as it is stored and as people read it.
func searchText(l link.Link) string {
	lines := []string{"\t" + strings.Join(l.Tags, "\t") + "\t", l.Code, l.Title}
	for _, stored := range l.Destinations() {
		address := l.Location(stored, "")
		for _, spelling := range []string{address, stored, readable(address)} {
			if !slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, spelling) }) {
				lines = append(lines, spelling)
			}
		}
	}
	return named.Fold(strings.Join(lines, "\n"))
}

// readable spells an address, or a part of one, with no percent escapes and no punycode.
func readable(address string) string {
	const longestLabel = 63
	address = text.OneLine(strings.ToValidUTF8(link.Unescape(address), ""))
	isSeparator := func(r rune) bool { return strings.ContainsRune("./:@?#=&", r) }
	for _, label := range strings.FieldsFunc(address, isSeparator) {
		if len(label) > longestLabel || !strings.HasPrefix(label, "xn--") {
			continue
		}
		if decoded, err := idna.Punycode.ToUnicode(label); err == nil {
			address = strings.Replace(address, label, decoded, 1)
		}
	}
	return address
}

func searchAttribute(l link.Link) string {
	kept, end := searchText(l), wholeMark
	lastLine := kept[strings.LastIndexByte(kept, '\n')+1:]
	if len(kept) > maxSearchBytes {
		kept, end, lastLine = text.Cut(kept, maxSearchBytes), cutMark, ""
	}
	if !strings.Contains(kept, "\n") { // A line break would say that the tags are whole.
		return kept + end
	}
	return kept + "\n" + factsLine(&l, lastLine) + end
}

// tagsIn returns the folded tags that a search attribute has whole.
func tagsIn(attribute string) []string {
	line, _, _ := strings.Cut(attribute, "\n")
	return strings.FieldsFunc(line[:strings.LastIndexByte(line, '\t')+1], func(r rune) bool { return r == '\t' })
}

// terms are the folded parts of a filter, which the search text must all hold.
type terms struct {
	tags  []string
	words []word
}

// word is found by either of its spellings.
type word struct{ typed, readable string }

func termsOf(filter Filter) (wanted terms) {
	for typed := range strings.FieldsSeq(named.Fold(filter.Text)) {
		wanted.words = append(wanted.words, word{withPlainI(typed), withPlainI(cmp.Or(named.Fold(readable(typed)), typed))})
	}
	for _, tag := range filter.Tags {
		wanted.tags = append(wanted.tags, "\t"+named.Fold(tag)+"\t")
	}
	return wanted
}

// withPlainI makes one letter of what folding leaves of the Turkish İ and ı, and of i.
func withPlainI(folded string) string {
	return strings.ReplaceAll(strings.ReplaceAll(folded, "i\u0307", "i"), "ı", "i")
}

func (t terms) match(text string) bool {
	if len(t.words) == 0 {
		return t.matchTags(text)
	}
	plain := withPlainI(text)
	isMissing := func(w word) bool { return !strings.Contains(plain, w.typed) && !strings.Contains(plain, w.readable) }
	return t.matchTags(text) && !slices.ContainsFunc(t.words, isMissing)
}

func (t terms) matchTags(text string) bool {
	return !slices.ContainsFunc(t.tags, func(tag string) bool { return !strings.Contains(text, tag) })
}

// mayMatch judges by the index alone.
func (t terms) mayMatch(attribute string) bool {
	if strings.HasSuffix(attribute, wholeMark) {
		return t.match(attribute)
	}
	tagsAreWhole := strings.Contains(attribute, "\n")
	return !tagsAreWhole || t.matchTags(attribute)
}
