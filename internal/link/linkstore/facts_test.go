package linkstore

import (
	"strings"
	"testing"
	"time"
	"unicode"

	"hoplink/internal/base/named"
	"hoplink/internal/link"
)

// The index must never rule out a link that a filter wants, and its facts must never be found as a word.
func FuzzTheIndexRulesOutNoWantedLink(f *testing.F) {
	f.Add("Ana", "Menu", "https://example.org/a", int64(2e18), int64(0), false, int64(2e18))
	f.Add("", "https://example.org", "https://example.org", int64(0), int64(2e18+5e8), true, int64(2e18+1))
	f.Add("ZQ", strings.Repeat("İ", 400), "mailto:a@b.c", int64(2e18+5e8), int64(1e9), false, int64(2e18+1))
	f.Fuzz(func(t *testing.T, creator, title, address string, expires, from int64, isDisabled bool, now int64) {
		if strings.ContainsFunc(title+address, unicode.IsControl) || min(expires, from, now) < 0 {
			t.Skip("no link is like that")
		}
		l := link.Link{CreatedBy: named.Ref{Name: creator}, Fields: link.Fields{URL: address, Title: title, Disabled: isDisabled}}
		if expires > 0 {
			l.ExpiresAt = time.Unix(0, expires)
		} else if from > 0 {
			l.ActiveFrom = time.Unix(0, from)
		}
		search := searchAttribute(l)
		outline, isKnown := outlineOf(&entry{search: search})
		at := time.Unix(0, now)
		if !isKnown || outline.creator != creatorHash(creator) || !outline.MayHaveOwnState(l.OwnState(at), at) {
			t.Fatalf("%q gives %+v", search, outline)
		}
		if outline.Address != "" && link.Host(outline.Address) != link.Host(address) {
			t.Errorf("%q has another host than %q", outline.Address, address)
		}
		facts := search[strings.LastIndexByte(search, '\n')+1 : len(search)-1]
		if strings.Trim(facts, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") != "" {
			t.Errorf("the facts are %q", facts)
		}
		outlineOf(&entry{search: title + "\nZ" + address}) // Damage must not make it panic.
	})
}
