package visitor

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"hoplink/internal/click"
)

func TestForwardedHeadersAreBelievedOnlyBehindAProxy(t *testing.T) {
	var got string
	record := http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		got = Address(r).String() + " " + Visit(r).Country + r.Header.Get(click.EdgeHeader)
	})
	for want, handler := range map[string]http.Handler{"192.0.2.1 ": Direct(record), "198.51.100.7 FR": BehindProxy("CF-IPCountry", record)} {
		r := httptest.NewRequest(http.MethodGet, "/", nil)
		for name, value := range map[string]string{"X-Forwarded-For": "203.0.113.9, 198.51.100.7", "CF-IPCountry": "FR", CountryHeader: "DE", click.EdgeHeader: "60"} {
			r.Header.Set(name, value)
		}
		if handler.ServeHTTP(nil, r); got != want {
			t.Errorf("the handler saw %q, want %q", got, want)
		}
	}
}
