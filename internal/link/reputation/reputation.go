// Package reputation asks Google Safe Browsing or Web Risk whether a destination is known to be harmful.
package reputation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/maypok86/otter/v2"

	"hoplink/internal/base/age"
	"hoplink/internal/base/settings"
	"hoplink/internal/link"
	"hoplink/internal/store/table"
)

// Timeout is how long a look-up may take.
const Timeout = time.Second

// ErrUnreadable means that the service refused the address itself, so asking again will not help.
var ErrUnreadable = errors.New("it cannot read the address")

// KeySource returns the API key.
type KeySource func(context.Context) (string, error)

type provider struct {
	baseURL string
	path    func(address string) string
	parse   func(contentType string, body []byte, now time.Time) (verdict, error)
}

// verdict is the service's answer about one address. The threat is empty for a clean one. It may be reused until it expires.
type verdict struct {
	threat  string
	expires time.Time
	// given is when Hop got it.
	given time.Time
}

// Checker looks addresses up. The nil Checker, of a deployment with no provider, needs no look-up for anything.
type Checker struct {
	provider provider
	key      KeySource
	trusted  []string
	now      func() time.Time
	client   *http.Client
	verdicts *otter.Cache[string, verdict]
}

// New returns the checker that the settings ask for, or nil.
func New(s settings.Settings, key KeySource, now func() time.Time) *Checker {
	var chosen provider
	switch s.ReputationProvider {
	case "safe-browsing":
		chosen = safeBrowsing
	case "web-risk":
		chosen = webRisk
	default:
		return nil
	}
	chosen.baseURL = cmp.Or(s.ReputationURL, chosen.baseURL)

	return &Checker{
		provider: chosen,
		key:      key,
		trusted:  s.TrustedDomains,
		now:      now,
		// A redirect would take the key along.
		client:   &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
		verdicts: otter.Must(&otter.Options[string, verdict]{MaximumSize: 50_000}),
	}
}

// Covers reports whether an address is one that is sent to the provider.
func (c *Checker) Covers(address string) bool {
	isWeb := strings.HasPrefix(address, "http://") || strings.HasPrefix(address, "https://")
	if c == nil || !isWeb {
		return false
	}
	host := link.Host(address)
	return !slices.ContainsFunc(c.trusted, func(domain string) bool { return link.IsWithin(host, domain) })
}

// Check returns the kind of threat at an address, such as "social engineering", or nothing for a clean one.
// Its errors hold neither the key nor the address.
func (c *Checker) Check(ctx context.Context, address string) (threat string, err error) {
	if !c.Covers(address) {
		return "", nil
	}
	address, _, _ = strings.Cut(address, "#") // The lists ignore fragments, which can hold secrets.
	id := table.Hash(address)
	if known, ok := c.verdicts.GetIfPresent(id); ok && age.IsUnder(known.expires.Sub(known.given), known.given, c.now()) {
		return known.threat, nil
	}

	asked := c.now()
	found, err := c.lookUp(ctx, address)
	if err != nil {
		if failed, ok := errors.AsType[*url.Error](err); ok {
			err = failed.Err // The outer error quotes the request's URL, which holds the address.
		}
		return "", fmt.Errorf("ask the reputation service: %w", err)
	}
	found.given = asked
	found.threat = strings.ToLower(strings.ReplaceAll(found.threat, "_", " "))
	c.verdicts.Set(id, found)
	return found.threat, nil
}

func (c *Checker) lookUp(ctx context.Context, address string) (verdict, error) {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	key, err := c.key(ctx)
	if err != nil {
		return verdict{}, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.provider.baseURL+c.provider.path(address), nil)
	if err != nil {
		return verdict{}, err
	}

	request.Header.Set("X-Goog-Api-Key", strings.TrimSpace(key))
	response, err := c.client.Do(request)
	if err != nil {
		return verdict{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, 1<<20))
	if err != nil {
		return verdict{}, err
	}

	switch status := response.StatusCode; {
	// Google answers 400 to a wrong key too, and that must not pass for a checked address.
	case status == http.StatusRequestURITooLong, status == http.StatusBadRequest && !strings.Contains(string(body), "API key"):
		return verdict{}, ErrUnreadable
	case status != http.StatusOK:
		return verdict{}, fmt.Errorf("it answered %d", status)
	}
	return c.provider.parse(response.Header.Get("Content-Type"), body, c.now())
}
