// Package probe visits destinations, politely for each host, and says which are dead.
package probe

import (
	"context"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"code.dny.dev/ssrf"
	whatwg "github.com/nlnwa/whatwg-url/url"
	"golang.org/x/sync/errgroup"

	"hoplink/internal/base/version"
	"hoplink/internal/link"
)

const (
	// hostsAtOnce is how many hosts are visited side by side.
	hostsAtOnce  = 64
	maxRedirects = 10
	// maxRetryWait is the longest that a site is waited for when it asks for that.
	maxRetryWait = 30 * time.Second
	// maxSetbacks is how many times in a row a host may time out or ask for less, before its other destinations are left alone.
	maxSetbacks = 5
)

// Options say how patient and how polite a Prober is.
type Options struct {
	// Pause is the time between one answer of a host and the next request to it.
	Pause time.Duration
	// Slow is the time from which an answer is slow, and Timeout that after which it is given up.
	Slow, Timeout time.Duration
	// AllowsPrivate lets it connect to addresses that are not public.
	AllowsPrivate bool
}

// Prober sends each host one request at a time.
type Prober struct {
	options   Options
	transport *http.Transport
	mu        sync.Mutex
	turns     map[string]*turn
}

// turn is held for a request to a host.
type turn struct {
	sync.Mutex
	// next is the earliest time for that request.
	next time.Time
}

// New returns a prober. It uses no proxy, since it could not then know which address it connects to.
func New(options Options) *Prober {
	dialer := &net.Dialer{}
	if !options.AllowsPrivate {
		dialer.Control = ssrf.New(ssrf.WithAnyPort()).Safe
	}
	transport := &http.Transport{DialContext: dialer.DialContext, ForceAttemptHTTP2: true, MaxIdleConns: 2 * hostsAtOnce}
	return &Prober{options: options, transport: transport, turns: map[string]*turn{}}
}

// All visits every address, and calls report for one at a time.
func (p *Prober) All(ctx context.Context, addresses []string, report func(address string, found Finding)) error {
	defer p.transport.CloseIdleConnections()
	byHost := map[string][]string{}
	for _, address := range addresses {
		byHost[link.Host(address)] = append(byHost[link.Host(address)], address)
	}
	// The longest queues start first, since they decide when all is over.
	queues := slices.SortedFunc(maps.Values(byHost), func(a, b []string) int { return len(b) - len(a) })

	var reporting sync.Mutex
	var group errgroup.Group
	group.SetLimit(hostsAtOnce)
	for _, queue := range queues {
		group.Go(func() error {
			return p.visitHost(ctx, queue, func(address string, found Finding) {
				reporting.Lock()
				defer reporting.Unlock()
				report(address, found)
			})
		})
	}
	return group.Wait()
}

func (p *Prober) visitHost(ctx context.Context, addresses []string, report func(string, Finding)) error {
	setbacks := 0
	for _, address := range addresses {
		if setbacks >= maxSetbacks {
			report(address, Finding{Verdict: Unchecked, Detail: "left alone, since its host did not answer or asked for fewer requests"})
			continue
		}
		found := p.visit(ctx, address)
		if found.mayPass && found.retryAfter <= maxRetryWait {
			sleep(ctx, max(found.retryAfter, 4*p.options.Pause))
			found = p.visit(ctx, address)
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		switch {
		case found.retryAfter > maxRetryWait && found.Verdict == Refused:
			setbacks = maxSetbacks
		case found.Status == http.StatusTooManyRequests || found.Verdict == Slow && found.Status == 0:
			setbacks++
		default:
			setbacks = 0
		}
		report(address, found)
	}
	return nil
}

func sleep(ctx context.Context, duration time.Duration) {
	select {
	case <-time.After(duration):
	case <-ctx.Done():
	}
}

// visit follows an address to its end. It keeps cookies meanwhile, since some sites redirect in a loop without them.
func (p *Prober) visit(ctx context.Context, address string) (found Finding) {
	jar, _ := cookiejar.New(nil) // It never fails.
	client := &http.Client{
		Transport: keepingLocation{p.transport},
		Jar:       jar,
		Timeout:   p.options.Timeout,
	}
	var spent time.Duration
	defer func() { found.Milliseconds = spent.Milliseconds() }()
	// movedTo advances with the redirects for as long as all of them are permanent.
	movedTo := address
	at := address
	for hops := range maxRedirects + 1 {
		if !strings.HasPrefix(at, "http://") && !strings.HasPrefix(at, "https://") {
			if hops == 0 {
				return Finding{Verdict: Unchecked, Detail: "not a web address"}
			}
			return Finding{Verdict: OK, Detail: "it leads on to an app"}
		}
		got, err := p.request(ctx, client, at)
		spent += got.took
		switch {
		case err != nil:
			return judgeFailure(err, p.options.Timeout)
		case got.location == "":
			return p.qualify(judgeAnswer(got.status, got.header), address, movedTo, spent)
		case movedTo == at && link.IsPermanentStatus(got.status):
			movedTo = got.location
		}
		at = got.location
	}
	return Finding{Verdict: Dead, Detail: "it redirects in a loop"}
}

// qualify says of a destination that works whether it has moved or is slow.
func (p *Prober) qualify(found Finding, address, movedTo string, spent time.Duration) Finding {
	if movedTo != address {
		found.MovedTo = movedTo
	}
	switch {
	case found.Verdict != OK:
	case found.MovedTo != "":
		found.Verdict = Moved
		found.Detail = "to " + movedTo
	case spent >= p.options.Slow:
		found.Verdict = Slow
		found.Detail = "it took " + spent.Round(100*time.Millisecond).String()
	}
	return found
}

const locationAside = "Hop-Location"

// keepingLocation hides a redirect from net/http, which would follow it, and cannot read all the addresses that browsers can.
type keepingLocation struct{ http.RoundTripper }

func (k keepingLocation) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := k.RoundTripper.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	response.Header.Del(locationAside)
	if response.StatusCode/100 == 3 {
		response.Header.Set(locationAside, response.Header.Get("Location"))
	}
	response.Header.Del("Location")
	return response, nil
}

type answer struct {
	status int
	header http.Header
	// location is empty unless the answer is a redirect.
	location string
	took     time.Duration
}

func (p *Prober) turnOf(host string) *turn {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.turns[host] == nil {
		p.turns[host] = &turn{}
	}
	return p.turns[host]
}

// request sends GET, since many sites answer HEAD wrongly. It reads only a page that is short, which keeps the connection for the next.
func (p *Prober) request(ctx context.Context, client *http.Client, address string) (got answer, err error) {
	const shortPage = 64 << 10
	// A browser sends a path as it is, also with a stray percent sign, which net/url cannot parse.
	_, rest := link.SplitHost(address)
	path := link.BeforeQuery(rest)
	parseable := address
	if _, err := url.PathUnescape(path); err != nil {
		parseable = strings.TrimSuffix(address, rest) + "/" + rest[len(path):]
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, parseable, nil)
	if err != nil {
		return got, err
	}
	if parseable != address {
		request.URL.Opaque = path
	}
	request.Header.Set("User-Agent", "Mozilla/5.0 (compatible; HopCheckBot/"+version.String()+")")
	request.Header.Set("Accept", "text/html,*/*;q=0.8")

	own := p.turnOf(link.Host(address))
	own.Lock()
	defer own.Unlock()
	sleep(ctx, time.Until(own.next))
	defer func() { own.next = time.Now().Add(p.options.Pause) }()

	began := time.Now()
	response, err := client.Do(request)
	got.took = time.Since(began)
	if err != nil {
		return got, err
	}
	defer response.Body.Close()
	if response.ContentLength >= 0 && response.ContentLength <= shortPage {
		_, _ = io.Copy(io.Discard, response.Body) // The status is all that counts.
	}
	got.status = response.StatusCode
	got.header = response.Header
	if next, err := whatwg.ParseRef(address, response.Header.Get(locationAside)); err == nil && response.Header.Get(locationAside) != "" {
		got.location = next.Href(false)
	}
	return got, nil
}
