package hoptest

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"hoplink/internal/app/functions"
	"hoplink/internal/app/serve"
	"hoplink/internal/base/settings"
	"hoplink/internal/link/linkstore"
	"hoplink/internal/service"
	"hoplink/internal/testkit/storetest"
)

// What every in-process Hop has.
const (
	BaseURL      = "https://hop.example"
	AdminKey     = "an-admin-key-for-the-tests"
	ClientID     = "hop"
	ClientSecret = "the-client-secret-for-the-tests"
)

// PartRows is how many clicks fill a part of an in-process Hop's archive. It is few, so that tests have several parts.
const PartRows = 100

// AddressHeader tells an in-process Hop the address that a request comes from.
const AddressHeader = "Test-Address"

// Hop is one instance of every function, in process, and a client of it with the admin's key.
// It believes the headers that CloudFront would set.
type Hop struct {
	Client
	App     *serve.App
	Backend storetest.Backend
	Clock   *Clock

	parts service.Parts
}

// New starts Hop on SQLite with settings as flags, such as "--grace-days=1". The time is 2031-01-01T00:00:00Z.
func New(t testing.TB, flags ...string) *Hop { return On(t, storetest.SQLite(t), flags...) }

// On starts Hop on an empty back end.
func On(t testing.TB, backend storetest.Backend, flags ...string) *Hop {
	h := Reopen(t, backend, flags...)
	_, err := h.App.Accounts.Keys.First(t.Context(), AdminKey)
	storetest.Must(t, err)
	_, err = linkstore.New(backend.Links).AddPointers(t.Context(), h.Clock.Now, 0) // As the first sweep does.
	storetest.Must(t, err)
	return h
}

// Reopen starts Hop on a back end that has been in use.
func Reopen(t testing.TB, backend storetest.Backend, flags ...string) *Hop {
	chosen, set := settings.Define()
	storetest.Must(t, set.Parse(append([]string{"--base-url", BaseURL}, flags...)))
	h := &Hop{Client: Client{T: t, Base: chosen.BaseURL, Key: AdminKey}, Backend: backend, Clock: &Clock{}}
	h.Clock.Set("2031-01-01T00:00:00Z")
	h.parts = service.Parts{
		Table:         backend.Links,
		Statistics:    backend.Statistics,
		Objects:       backend.Objects,
		PartRows:      PartRows,
		ReputationKey: service.FixedSecret("the-reputation-key"),
		ClientSecret:  service.FixedSecret(ClientSecret),
		VisitorKey:    []byte("visitor key"),
		Settings:      *chosen,
		Now:           h.Clock.Now,
	}
	return h.Another()
}

// Another starts a second instance on the same data and clock.
func (h *Hop) Another() *Hop {
	other := *h
	other.App = serve.NewApp(functions.Parts{Set: service.New(h.parts), Clicks: h.Backend.Clicks})
	other.Transport = HandlerTransport{other.App}
	return &other
}

// Count publishes the instance's clicks, and aggregates all that are in the stream.
func (h *Hop) Count() {
	h.T.Helper()
	h.App.Settle(h.T.Context())
	storetest.Must(h.T, h.Backend.Deliver(h.T.Context(), h.App.Count))
}

// Sweep runs the sweep once, and then the archive, as five minutes do.
func (h *Hop) Sweep() {
	h.T.Helper()
	storetest.Must(h.T, h.App.Run(h.T.Context(), functions.Sweep))
	storetest.Must(h.T, h.App.Run(h.T.Context(), functions.Archive))
}

// Deliver sends what waits for webhooks.
func (h *Hop) Deliver() {
	h.T.Helper()
	storetest.Must(h.T, h.App.Run(h.T.Context(), functions.Deliver))
}

// Restarted returns Hop on the same data and at the same time, with other settings.
func (h *Hop) Restarted(flags ...string) *Hop {
	restarted := Reopen(h.T, h.Backend, flags...)
	restarted.Clock.Set(h.Clock.Now().Format(time.RFC3339Nano))
	return restarted
}

// HandlerTransport answers requests by calling a handler.
type HandlerTransport struct{ Handler http.Handler }

// RoundTrip implements http.RoundTripper.
func (t HandlerTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.RemoteAddr = cmp.Or(request.Header.Get(AddressHeader), "192.0.2.1") + ":1"
	if request.Body == nil {
		request.Body = http.NoBody
	}
	recorder := httptest.NewRecorder()
	t.Handler.ServeHTTP(recorder, request)
	return recorder.Result(), nil
}
