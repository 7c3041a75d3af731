package shortener

import (
	"slices"
	"testing"

	"hoplink/internal/account"
	"hoplink/internal/base/named"
	"hoplink/internal/contract"
	"hoplink/internal/store/table"
)

// A retry that straddles an upgrade must find the receipt that the earlier release stored.
func TestARequestHashesAsInTheFirstRelease(t *testing.T) {
	request := contract.NewLink{LinkFields: contract.LinkFields{URL: contract.Some("https://example.org/?a=1&b=2")}, Alias: "menu"}
	key, err := newRequestKey(account.Caller{User: named.Ref{ID: "user"}}, "the key", "single", request)
	if err != nil {
		t.Fatal(err)
	}
	if want := table.Hash("the key", "single", `[{"url":"https://example.org/?a=1\u0026b=2","alias":"menu"}]`); key.hash != want {
		t.Errorf("the hash is %s, want %s", key.hash, want)
	}
	if slot := key.forEntry(7).slot; !slices.Equal(slot, []string{"user", "the key", "7"}) {
		t.Errorf("an entry's slot is %q", slot)
	}
}
