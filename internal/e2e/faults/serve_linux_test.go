package faults

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"hoplink/internal/contract"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/processtest"
	"hoplink/internal/testkit/storetest"
)

// ledger is what the server has acknowledged: the title of each link.
type ledger struct{ titles sync.Map }

// write makes a link and edits it, and reports whether both were acknowledged.
func (l *ledger) write(c hoptest.Client) bool {
	made := c.Do("POST /links", `{"url":"example.org"}`)
	if made.Status != 201 {
		return false
	}
	code := hoptest.Read[contract.Link](made).Code
	l.titles.Store(code, "")
	if c.Do("PATCH /links/"+code, `{"title":"edited"}`).Status != 200 {
		return false
	}
	l.titles.Store(code, "edited")
	return true
}

func (l *ledger) check(t *testing.T, c hoptest.Client) {
	links := 0
	l.titles.Range(func(code, title any) bool {
		links++
		if c.Link(fmt.Sprint(code)).Title != title && title != "" {
			t.Errorf("the edit of %s is lost", code)
		}
		return true
	})
	t.Logf("%d acknowledged links are there", links)
	if links == 0 {
		t.Error("nothing was acknowledged")
	}
}

func TestKill9LosesNoAcknowledgedWrite(t *testing.T) {
	hop := processtest.Build(t, "cmd/hop")
	dir := t.TempDir()
	random := newDice()
	var acknowledged ledger
	type round struct {
		code   string
		visits []time.Time
		killed time.Time
		// shown is how many clicks the server had reported before it was killed.
		shown int
	}
	rounds := make([]round, shortOrLong(5, 50))
	for i := range rounds {
		r := &rounds[i]
		server := processtest.Serve(t, hop, dir)
		r.code = server.Create(`{"url":"example.org"}`).Code
		var load sync.WaitGroup
		for range 4 {
			load.Go(func() {
				for acknowledged.write(server.Client) {
					time.Sleep(5 * time.Millisecond)
				}
			})
		}
		load.Go(func() {
			for ; server.Visit("/"+r.code).Status == 302; time.Sleep(time.Millisecond) {
				r.visits = append(r.visits, time.Now())
			}
		})
		time.Sleep(time.Duration(300+random.roll(shortOrLong(700, 2200))) * time.Millisecond)
		if i%2 == 0 { // The others are killed before they have counted anything, with their clicks still in the stream.
			hoptest.Eventually(t, 2*time.Minute, "a click to be counted", func() bool {
				r.shown = int(server.Link(r.code).Clicks)
				return r.shown > 0
			})
		}
		r.killed = time.Now()
		server.Stop(os.Kill)
		load.Wait()
	}
	processtest.Serve(t, hop, dir).Stop(os.Interrupt) // Counts what is still in the stream.
	server := processtest.Serve(t, hop, dir)
	acknowledged.check(t, server.Client)
	var worst time.Duration
	for _, r := range rounds {
		switch counted := int(server.Link(r.code).Clicks); {
		case counted > len(r.visits)+1 || counted < r.shown: // One may have been in flight.
			t.Errorf("%d clicks for %d visits, of which %d had been shown", counted, len(r.visits), r.shown)
		case counted < len(r.visits):
			worst = max(worst, r.killed.Sub(r.visits[counted]))
		}
	}
	t.Logf("the oldest click lost came %v before its kill", worst)
	// This is a real time, so only the long form, which has the machine to itself, holds the server to it.
	// TestAClickIsOnDiskWithinAQuarterSecond does so on a simulated clock.
	if shortOrLong(false, true) && worst > 250*time.Millisecond {
		t.Error("more than a quarter second of clicks was lost")
	}
}

// The disk is made full by the limit on a file's size, which needs no privileges and fails every write as a full disk does.
func TestAFullDiskRefusesWritesAndRedirectsGoOn(t *testing.T) {
	hop := processtest.Build(t, "cmd/hop")
	dir := t.TempDir()
	server := processtest.Serve(t, hop, dir)
	limitFiles := func(bytes uint64) {
		must(t, unix.Prlimit(server.PID(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: unix.RLIM_INFINITY}, nil))
	}
	var acknowledged ledger
	hot := server.Create(`{"url":"example.org/hot"}`).Code
	cold := server.Create(`{"url":"example.org/cold"}`).Code
	member := server.NewUser(`{"name":"ana"}`)
	for _, isKilled := range []bool{false, true} {
		limitFiles(2 << 20)
		for i := 0; acknowledged.write(server.Client); i++ {
			if i == 10_000 {
				t.Fatal("the disk never filled")
			}
		}
		limitFiles(0)
		server.Do("POST /links", `{"url":"example.org"}`).WantProblem(503, "unavailable", "")
		server.Visit("/"+cold).WantRedirect(302, "https://example.org/cold")
		hoptest.Eventually(t, time.Minute, "health to fail", func() bool { return server.Visit("/healthz").Status == 503 })
		member.Do("GET /links", "").Want(200)
		if isKilled {
			server.Stop(os.Kill)
			break
		}
		for range 100 {
			server.Visit("/" + hot).Want(302)
			time.Sleep(5 * time.Millisecond)
		}
		limitFiles(unix.RLIM_INFINITY)
		server.Create(`{"url":"example.org"}`)
		hoptest.Eventually(t, time.Minute, "the clicks of the outage", func() bool { return server.Link(hot).Clicks == 100 })
	}
	server = processtest.Serve(t, hop, dir)
	acknowledged.check(t, server.Client)
	limitFiles(0)
	server.Visit("/" + hot).Want(302)
	if status := server.Stop(os.Interrupt); status != 1 {
		t.Errorf("exit status %d, after dropping a click", status)
	}
}

func TestIdleAndSilentConnectionsKeepNoVisitorOut(t *testing.T) {
	const files = 256
	serve := fmt.Sprintf(`ulimit -n %d && exec "$0" serve --addr 127.0.0.1:0 --data "$1"`, files)
	server := processtest.Listen(t, exec.Command("sh", "-c", serve, processtest.Build(t, "cmd/hop"), t.TempDir()))
	code := server.Create(`{"url":"example.org"}`).Code
	openings := []string{
		"GET /robots.txt HTTP/1.1\r\nHost: hop\r\n\r\n",
		"",
		"POST /app/login HTTP/1.1\r\nHost: hop\r\nContent-Length: 9\r\n\r\n",
	}
	for _, sent := range openings {
		for range files + 50 {
			connection, err := net.Dial("tcp", strings.TrimPrefix(server.Base, "http://"))
			must(t, err)
			t.Cleanup(func() { _ = connection.Close() })
			_, _ = io.WriteString(connection, sent) // Hop may have closed it already.
		}
		// Without a bound, the visitor would wait for the idle connections to time out, which takes two minutes.
		server.Transport = &http.Transport{ResponseHeaderTimeout: 50 * time.Second}
		server.Visit("/" + code).Want(302)
	}
}

// The load is a number of requests and not a time, so that a slow machine gets as far as a fast one.
func TestMemoryStaysFlatUnderLoadAndAFloodOfUnknownCodes(t *testing.T) {
	server := processtest.Serve(t, processtest.Build(t, "cmd/hop"), t.TempDir())
	var codes []string
	for range 100 {
		codes = append(codes, server.Create(`{"url":"example.org"}`).Code)
	}
	// Whatever kept a part of each request would gain 60 MB or more in the last three fifths.
	padding := strings.Repeat("x", 1500)
	visit := func(n int) {
		path := "/" + codes[n/2%len(codes)]
		status := 302
		if n%2 == 0 {
			path = fmt.Sprint("/unknown-", n)
			status = 404
		}
		agent := fmt.Sprint(hoptest.Desktop, n%5000)
		referrer := fmt.Sprintf("https://%d.example/%s", n%8, padding)
		if got := server.Visit(path+"?"+padding, "User-Agent", agent, "Referer", referrer).Status; got != status {
			t.Errorf("%s: %d", path, got)
		}
	}
	var peaks [5]float64
	const senders = 4
	each := shortOrLong(30_000, 1_000_000)
	for fifth := range peaks {
		var load sync.WaitGroup
		for sender := range senders {
			load.Go(func() {
				for n := fifth*each + sender; n < (fifth+1)*each && !t.Failed(); n += senders {
					visit(n)
				}
			})
		}
		load.Wait()
		peaks[fifth] = server.MemoryMB("VmHWM")
	}
	t.Logf("peak MB after each fifth: %.0f", peaks)
	if peaks[4] > 300 || peaks[4] > peaks[1]+30 {
		t.Error("memory grows")
	}
}

func TestAFloodOfUnknownCodesPushesNoLinkOutOfTheCache(t *testing.T) {
	backend := storetest.SQLite(t)
	links := storetest.Watch(&backend.Links)
	h := hoptest.On(t, backend)
	hot := "/" + h.Create(`{"url":"example.org"}`).Code
	h.Visit(hot)
	for i := range shortOrLong(20_000, 200_000) {
		h.Visit(fmt.Sprint("/unknown-", i)).Want(404)
	}
	links.Take()
	h.Visit(hot).Want(302)
	if links.Take().Calls > 0 {
		t.Error("the link had to be read again")
	}
}

// The disk is a small tmpfs that only the server sees.
func TestHopStartsOnAFullDiskAndServesRedirects(t *testing.T) {
	isolated := []string{"--map-root-user", "--mount", "sh", "-ec"}
	const mount = `mount -t tmpfs -o size=4m tmpfs "$2"`
	if err := exec.Command("unshare", append(isolated, mount, "", "", t.TempDir())...).Run(); err != nil && os.Getenv("CI") == "" {
		t.Skipf("cannot mount a tmpfs: %v", err)
	}
	hop := processtest.Build(t, "cmd/hop")
	dir := t.TempDir()
	server := processtest.Serve(t, hop, dir)
	code := server.Create(`{"url":"example.org/printed"}`).Code
	server.Stop(os.Interrupt)

	const fillAndServe = mount + `; cp "$1"/* "$2"; cat /dev/zero >"$2/filler" 2>&- || exec "$0" serve --addr 127.0.0.1:0 --data "$2"`
	server = processtest.Listen(t, exec.Command("unshare", append(isolated, fillAndServe, hop, dir, t.TempDir())...))
	server.Visit("/"+code).WantRedirect(302, "https://example.org/printed")
}
