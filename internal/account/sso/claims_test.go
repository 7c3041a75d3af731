package sso

import (
	"encoding/json"
	"slices"
	"testing"

	"hoplink/internal/base/settings"
)

func TestWhichAddressesAreVouchedFor(t *testing.T) {
	google := settings.SignIn{Issuer: googleIssuer}
	for _, c := range []struct {
		at   settings.SignIn
		said string
		want bool
	}{
		{said: `"email_verified":true`, want: true},
		{said: `"email_verified":"true"`, want: true},
		{said: `"xms_edov":"1"`, want: true},
		{said: `"email_verified":"false","xms_edov":false`},
		{said: `"email_verified":null`},
		{at: settings.SignIn{TrustsEmail: true}, said: `"name":"Ana"`, want: true},
		{at: google, said: `"email_verified":true,"hd":"example.org"`, want: true},
		{at: google, said: `"email_verified":true`},
		{at: google, said: `"hd":"example.org"`},
	} {
		var said claims
		if err := json.Unmarshal([]byte(`{"email":"ana@example.org",`+c.said+`}`), &said); err != nil {
			t.Fatal(err)
		}
		if got := vouchesForAddress(c.at, said); got != c.want {
			t.Errorf("%s at %+v: %v", c.said, c.at, got)
		}
	}
}

func TestGroupsAreFoundInEveryShapeThatProvidersSend(t *testing.T) {
	for _, c := range []struct{ claim, token string }{
		{"realm_access.roles", `{"realm_access":{"roles":["it","pr"]}}`},
		{"resource_access.hop.example.roles", `{"resource_access":{"hop.example":{"roles":["it","pr"]}}}`},
		{"https://example.org/groups", `{"https://example.org/groups":["it","pr"]}`},
		{"roles", `{"roles":{"pr":{"1":"example.org"},"it":{"1":"example.org"}}}`},
		{"roles", `{"roles":{"admin":false,"it":true,"ops":null,"pr":true}}`},
		{"roles", `{"roles":[{"name":"it"},7,{"value":"pr"}]}`},
	} {
		var token claims
		if err := json.Unmarshal([]byte(c.token), &token); err != nil || !slices.Equal(token.list(c.claim), []string{"it", "pr"}) {
			t.Errorf("%s of %s is %q (%v)", c.claim, c.token, token.list(c.claim), err)
		}
	}
}

func TestAnAddressInAnotherClaimCountsOnlyIfItIsTrusted(t *testing.T) {
	token := claims{"upn": []byte(`"ana@example.org"`), "email": []byte(`"ana@elsewhere.example"`), "email_verified": []byte("true")}
	if vouchesForAddress(settings.SignIn{EmailClaim: "upn"}, token) {
		t.Error("the word for one address is taken for another")
	}
	if !vouchesForAddress(settings.SignIn{EmailClaim: "upn", TrustsEmail: true}, token) {
		t.Error("a trusted address is refused")
	}
}
