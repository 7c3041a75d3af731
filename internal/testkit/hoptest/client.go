// Package hoptest drives Hop over HTTP for tests: in process with a clock that they control, or at any address.
package hoptest

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/testkit/storetest"
)

// User agents of people.
const (
	Desktop = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/141.0.0.0 Safari/537.36"
	IPhone  = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_6 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) " +
		"Version/18.6 Mobile/15E148 Safari/604.1"
	Android = "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/141.0.0.0 Mobile Safari/537.36"
)

// Client sends requests as a desktop browser, with a key if it has one. It never follows a redirect.
type Client struct {
	T         testing.TB
	Base, Key string
	// Host, if it is set, is asked for at Base.
	Host      string
	Transport http.RoundTripper
}

// As returns the same client with another key, or with none.
func (c Client) As(key string) Client {
	c.Key = key
	return c
}

// At returns the same client for another of Hop's domains.
func (c Client) At(host string) Client {
	c.Host = host
	return c
}

// In returns the same client for a subtest.
func (c Client) In(t testing.TB) Client {
	c.T = t
	return c
}

// Do sends a request such as "POST /links", with headers as names and values in turn.
func (c Client) Do(route, body string, headers ...string) Response {
	method, path, _ := strings.Cut(route, " ")
	result := Response{t: c.T, request: route + " " + body[:min(len(body), 200)]}
	request, err := http.NewRequest(method, c.Base+path, strings.NewReader(body))
	if err != nil {
		result.Body = err.Error()
		return result
	}
	request.Host = cmp.Or(c.Host, request.Host)
	request.Header.Set("User-Agent", Desktop)
	if c.Key != "" {
		request.Header.Set("Authorization", "Bearer "+c.Key)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}

	response, err := c.Transport.RoundTrip(request)
	if err != nil {
		result.Body = err.Error()
		return result
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil {
		result.Body = err.Error()
		return result
	}
	result.Status = response.StatusCode
	result.Header = response.Header
	result.Body = string(data)
	return result
}

// Visit opens a path with no key.
func (c Client) Visit(path string, headers ...string) Response {
	return c.As("").Do("GET "+path, "", headers...)
}

// Submit posts a form with no key.
func (c Client) Submit(path string, form url.Values, headers ...string) Response {
	return c.As("").Do("POST "+path, form.Encode(), append(headers, "Content-Type", "application/x-www-form-urlencoded")...)
}

// Press presses the button of a page of the gate that asks for nothing else.
func (c Client) Press(path string, headers ...string) Response {
	return c.Submit(path, nil, headers...)
}

// Create makes a link, which must succeed.
func (c Client) Create(body string) contract.Link {
	c.T.Helper()
	return Read[contract.Link](c.Do("POST /links", body).Want(http.StatusCreated))
}

// Link reads a link, which must exist.
func (c Client) Link(code string) contract.Link {
	c.T.Helper()
	return Read[contract.Link](c.Do("GET /links/"+code, "").Want(http.StatusOK))
}

// Edit patches a link, which must succeed.
func (c Client) Edit(code, patch string) contract.Link {
	c.T.Helper()
	return Read[contract.Link](c.Do("PATCH /links/"+code, patch).Want(http.StatusOK))
}

// Stats reads a link's statistics.
func (c Client) Stats(code, query string) contract.Stats {
	c.T.Helper()
	return Read[contract.Stats](c.Do("GET /links/"+code+"/stats?"+query, "").Want(http.StatusOK))
}

// TeamStats reads the statistics of the team, or of the links that the query selects.
func (c Client) TeamStats(query string) contract.TagStats {
	c.T.Helper()
	return Read[contract.TagStats](c.Do("GET /api/stats?"+query, "").Want(http.StatusOK))
}

// Feed reads a page of clicks.
func (c Client) Feed(query string) contract.ClickPage {
	c.T.Helper()
	return Read[contract.ClickPage](c.Do("GET /api/clicks?"+query, "").Want(http.StatusOK))
}

// Share shares a report, and returns it with the path of its address in place of the whole.
func (c Client) Share(body string) contract.SharedReport {
	c.T.Helper()
	shared := Read[contract.SharedReport](c.Do("POST /api/shares", body).Want(http.StatusCreated))
	address, err := url.Parse(shared.URL)
	storetest.Must(c.T, err)
	shared.URL = address.Path
	return shared
}

// NewUser makes a user, and returns a client with their key.
func (c Client) NewUser(body string) Client {
	c.T.Helper()
	user := Read[contract.User](c.Do("POST /api/users", body).Want(http.StatusCreated))
	return c.As(c.NewKey(user.Name, "full").Key)
}

// NewKey makes a key.
func (c Client) NewKey(user, scope string) contract.Key {
	c.T.Helper()
	return Read[contract.Key](c.Do("POST /api/users/"+user+"/keys", `{"scope":"`+scope+`"}`).Want(http.StatusCreated))
}

// Quote spells text as a JSON string.
func Quote(text string) string {
	quoted, _ := json.Marshal(text) // A string always encodes.
	return string(quoted)
}

// Eventually waits for something that another process does, and stops the test if it never happens.
func Eventually(t testing.TB, within time.Duration, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(within); !happened(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting after %v: %s", within, what)
		}
	}
}

// Token visits a link that tracks conversions, and returns the hop_id that its destination gets.
func (c Client) Token(path string, headers ...string) string {
	c.T.Helper()
	destination, err := url.Parse(c.Visit(path, headers...).Want(http.StatusFound).Header.Get("Location"))
	storetest.Must(c.T, err)
	return destination.Query().Get(link.TokenParameter)
}

// Convert reports a conversion with these fields, which are JSON without its braces.
func (c Client) Convert(fields string) Response { return c.Do("POST /api/conversions", "{"+fields+"}") }
