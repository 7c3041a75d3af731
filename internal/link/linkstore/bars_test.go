package linkstore_test

import (
	"strings"
	"testing"
	"time"

	"hoplink/internal/base/named"
	"hoplink/internal/link"
	"hoplink/internal/link/linkstore"
)

const blockedAddress = "https://example.org/Forms/a b?id=1"

func setBlocked(t *testing.T, store *linkstore.Store, code, reason string) {
	t.Helper()
	found, err := store.Get(t.Context(), link.Name{Code: code})
	must(t, err)
	_, err = store.Update(t.Context(), found, linkstore.WithBlock(found, reason), "admin", now)
	must(t, err)
}

func isBarred(t *testing.T, store *linkstore.Store, team named.Ref, address string) bool {
	t.Helper()
	barred, err := store.IsBarred(t.Context(), &link.Link{Fields: link.Fields{Team: team}}, address)
	must(t, err)
	return barred
}

func TestWhichAddressesABlockBars(t *testing.T) {
	store := newStore(t)
	blocked := draft("phish", blockedAddress)
	blocked.Rules = []link.Rule{{Device: "ios", URL: "https://example.org/rule/"}}
	blocked.Split = []link.Arm{{URL: "https://example.org/arm", Weight: 1}, {URL: blockedAddress, Weight: 1}}
	claim(t, store, blocked)
	setBlocked(t, store, "phish", "Phishing")

	for address, want := range map[string]bool{
		blockedAddress:                             true,
		"http://example.org/Forms/a b?id=1":        true,
		"https://EXAMPLE.org.:8443/forms/A B?ID=1": true,
		"https://example.org/%46orms/a%20b?id=1":   true,
		"https://user@example.org/Forms/a b?id=1&": true,
		"https://example.org/Forms/a b?id=1#top":   true,
		"https://example.org/rule":                 true,
		"https://example.org/arm/?":                true,
		"https://example.org/Forms/a b?id=2":       false,
		"https://example.org/Forms/a b":            false,
		"https://example.org/arm/more":             false,
		"https://www.example.org/arm":              false,
	} {
		if got := isBarred(t, store, team, address); got != want {
			t.Errorf("%s: barred is %v", address, got)
		}
	}
	if isBarred(t, store, named.Ref{ID: "2", Name: team.Name}, blockedAddress) {
		t.Error("another team is barred")
	}
}

func TestHowLongABarLasts(t *testing.T) {
	// The links a and b both lead to the address.
	for steps, want := range map[string]bool{
		"":                                       false,
		"block a":                                true,
		"block a, unblock a":                     false,
		"block a, block b, unblock a":            true,
		"block a, block b, unblock a, unblock b": false,
		"block a, delete a":                      true,
		"delete a, block a":                      true,
		"block a, delete a, unblock a":           false,
		"block a, edit a":                        true,
		"block a, edit a, unblock a":             false,
		"edit a, block a":                        false,
		"block a, delete a, replace a":           false,
	} {
		store := newStore(t)
		claim(t, store, draft("a", blockedAddress))
		claim(t, store, draft("b", blockedAddress))
		for step := range strings.SplitSeq(steps, ", ") {
			if verb, code, isStep := strings.Cut(step, " "); isStep {
				doStep(t, store, verb, code)
			}
		}
		if got := isBarred(t, store, team, blockedAddress); got != want {
			t.Errorf("after %q: barred is %v", steps, got)
		}
	}
}

func doStep(t *testing.T, store *linkstore.Store, verb, code string) {
	found, err := store.Get(t.Context(), link.Name{Code: code})
	must(t, err)
	switch verb {
	case "block":
		setBlocked(t, store, code, "Phishing")
	case "unblock":
		setBlocked(t, store, code, "")
	case "delete":
		must(t, store.Retire(t.Context(), found, now, time.Hour))
	case "replace":
		claim(t, store, draft(code, "https://example.org/other"))
	case "edit":
		edited := found
		edited.URL = "https://example.org/other"
		_, err := store.Update(t.Context(), found, edited, "admin", now)
		must(t, err)
	default:
		t.Fatalf("there is no step %q", verb)
	}
}
