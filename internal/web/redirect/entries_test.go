package redirect

import (
	"strings"
	"testing"

	"hoplink/internal/link"
)

func entryWithURLOf(bytes int) entry {
	return entry{cachedLink: &cachedLink{Link: link.Link{Fields: link.Fields{URL: strings.Repeat("u", bytes)}}}}
}

func TestTheLinksThatWereStoredLongestAgoMakeWay(t *testing.T) {
	usual := entryWithURLOf(10)
	room := weigh("a", usual)
	held := newEntries(4 * room)
	want := func(after, keys string) {
		t.Helper()
		var got string
		for key := range strings.SplitSeq("abcdef", "") {
			if _, isHeld := held.get(key); isHeld {
				got += key
			}
		}
		if got != keys {
			t.Errorf("after %s, the cache holds %q, want %q", after, got, keys)
		}
	}

	for key := range strings.SplitSeq("abcaaa", "") {
		held.set(key, usual)
	}
	want("storing one again and again", "abc")
	held.set("d", usual)
	want("one too many", "acd")
	held.remove("a")
	held.remove("d")
	held.remove("d")
	want("removing an old and a young one", "c")
	held.set("e", usual)
	held.set("f", usual)
	want("two in their place", "cef")
	held.set("a", entryWithURLOf(room))
	held.set("b", usual)
	want("a long one, which fills a generation", "ab")
}
