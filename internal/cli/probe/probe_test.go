package probe

import (
	"bufio"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"hoplink/internal/testkit/storetest"
)

var patient = Options{Slow: time.Hour, Timeout: time.Minute, AllowsPrivate: true}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func findAll(t *testing.T, options Options, addresses ...string) map[string]Finding {
	findings := map[string]Finding{}
	storetest.Must(t, New(options).All(t.Context(), addresses, func(address string, found Finding) { findings[address] = found }))
	return findings
}

func TestAStrayPercentSignIsSentAsBrowsersSendIt(t *testing.T) {
	listener, err := (&net.ListenConfig{}).Listen(t.Context(), "tcp", "127.0.0.1:0")
	storetest.Must(t, err)
	defer listener.Close()
	go func() { // The standard server refuses such a path.
		if connection, err := listener.Accept(); err == nil {
			defer func() { _ = connection.Close() }()
			if line, _ := bufio.NewReader(connection).ReadString('\n'); strings.HasPrefix(line, "GET /50%off?a ") {
				fmt.Fprint(connection, "HTTP/1.1 204 No Content\r\n\r\n")
			}
		}
	}()
	address := "http://" + listener.Addr().String() + "/50%off?a"
	if found := findAll(t, patient, address)[address]; found.Verdict != OK {
		t.Errorf("%+v", found)
	}
}

func TestVerdicts(t *testing.T) {
	var flaky atomic.Bool
	// A path is a list of statuses, of which each redirects to the rest.
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		first, rest, _ := strings.Cut(r.URL.Path[1:], "/")
		status, _ := strconv.Atoi(first)
		switch first {
		case "loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		case "app":
			http.Redirect(w, r, "myapp://open", http.StatusFound)
		case "cookie":
			if len(r.Cookies()) == 0 {
				http.SetCookie(w, &http.Cookie{Name: "seen", Value: "1"})
				http.Redirect(w, r, "/cookie", http.StatusMovedPermanently)
			}
		case "flaky":
			if !flaky.Swap(true) {
				w.WriteHeader(http.StatusBadGateway)
			}
		case "hang-up":
			panic(http.ErrAbortHandler)
		default:
			w.Header().Set("Location", "/"+rest)
			w.WriteHeader(status)
		}
	})
	closed := httptest.NewServer(nil)
	closed.Close()
	want := map[string]Verdict{closed.URL: Dead, "tel:+1555": Unchecked}
	for verdict, paths := range map[Verdict]string{
		OK:      "200 204 302/200 307/301/200 app cookie flaky",
		Moved:   "301/200 308/301/302/200",
		Dead:    "404 410 502 301/404 loop",
		Refused: "400 401 403 429 500 503 999 301/403 hang-up",
		Slow:    "504",
	} {
		for path := range strings.FieldsSeq(paths) {
			want[site+"/"+path] = verdict
		}
	}
	findings := findAll(t, patient, slices.Collect(maps.Keys(want))...)
	for address, verdict := range want {
		if findings[address].Verdict != verdict {
			t.Errorf("%s: %+v, want %s", address, findings[address], verdict)
		}
	}
	if got := findings[site+"/308/301/302/200"].MovedTo; got != site+"/302/200" {
		t.Errorf("it has moved to %s", got)
	}
}

func TestAFaultOfThisMachineIsNotADeadDestination(t *testing.T) {
	for want, faults := range map[Verdict][]error{
		Dead: {&net.DNSError{IsNotFound: true}, &tls.CertificateVerificationError{Err: x509.CertificateInvalidError{Reason: x509.Expired}}},
		Unchecked: {
			&net.DNSError{IsTimeout: true},
			&net.OpError{Err: syscall.ENETUNREACH},
			&tls.CertificateVerificationError{Err: x509.UnknownAuthorityError{}},
		},
	} {
		for _, fault := range faults {
			if got := judgeFailure(&url.Error{Err: fault}, time.Second); got.Verdict != want {
				t.Errorf("%T: %+v, want %s", fault, got, want)
			}
		}
	}
}

func pagesOf(site string, count int) (addresses []string) {
	for i := range count {
		addresses = append(addresses, fmt.Sprint(site, "/", i))
	}
	return addresses
}

func TestASiteThatIsLateIsSlowAndOneThatHangsIsLeftAlone(t *testing.T) {
	options := patient
	options.Slow = time.Millisecond
	late := serve(t, func(http.ResponseWriter, *http.Request) { time.Sleep(2 * options.Slow) })
	if found := findAll(t, options, late)[late]; found.Verdict != Slow || found.Status != 200 {
		t.Errorf("late: %+v", found)
	}
	options.Timeout = 20 * time.Millisecond
	pages := pagesOf(serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }), maxSetbacks+1)
	findings := findAll(t, options, pages...)
	if findings[pages[maxSetbacks-1]].Verdict != Slow || findings[pages[maxSetbacks]].Verdict != Unchecked {
		t.Errorf("hanging: %+v", findings)
	}
}

func TestAHostGetsOneRequestAtATimeWithAPauseBetween(t *testing.T) {
	options := patient
	options.Pause = 10 * time.Millisecond
	var mu sync.Mutex
	var arrivals []time.Time
	note := func(http.ResponseWriter, *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		arrivals = append(arrivals, time.Now())
	}
	// Two ports are one host, and so is where another host redirects to.
	target := serve(t, note)
	other := strings.Replace(serve(t, http.RedirectHandler(target, http.StatusFound).ServeHTTP), "127.0.0.1", "localhost", 1)
	findAll(t, options, slices.Concat(pagesOf(target, 4), pagesOf(serve(t, note), 4), pagesOf(other, 4))...)
	if len(arrivals) != 12 {
		t.Fatalf("%d requests", len(arrivals))
	}
	for i := range len(arrivals) - 1 {
		if gap := arrivals[i+1].Sub(arrivals[i]); gap < options.Pause {
			t.Errorf("request %d came %s after the one before", i+1, gap)
		}
	}
}

func TestAHostThatAsksForALongWaitGetsNoMore(t *testing.T) {
	var requests atomic.Int64
	findAll(t, patient, pagesOf(serve(t, func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.Header().Set("Retry-After", "600")
		w.WriteHeader(http.StatusTooManyRequests)
	}), 3)...)
	if requests.Load() != 1 {
		t.Errorf("%d requests", requests.Load())
	}
}
