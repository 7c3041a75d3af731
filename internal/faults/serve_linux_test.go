package faults

import (
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"hoplink/internal/contract"
	"hoplink/internal/hoptest"
	"hoplink/internal/processtest"
	"hoplink/internal/storetest"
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
		if links++; c.Link(fmt.Sprint(code)).Title != title && title != "" {
			t.Errorf("the edit of %s is lost", code)
		}
		return true
	})
	if t.Logf("%d acknowledged links are there", links); links == 0 {
		t.Error("nothing was acknowledged")
	}
}

func TestKill9LosesNoAcknowledgedWrite(t *testing.T) {
	hop, dir, random := processtest.Build(t, "cmd/hop"), t.TempDir(), newDice()
	var acknowledged ledger
	type round struct {
		code   string
		visits []time.Time
		killed time.Time
	}
	rounds := make([]round, form(5, 50))
	for i := range rounds {
		r, server := &rounds[i], processtest.Serve(t, hop, dir)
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
		time.Sleep(time.Duration(300+random.roll(form(700, 2200))) * time.Millisecond)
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
		case counted > len(r.visits)+1: // One may have been in flight.
			t.Errorf("%d clicks for %d visits", counted, len(r.visits))
		case counted < len(r.visits):
			worst = max(worst, r.killed.Sub(r.visits[counted]))
		}
	}
	// This is a time, so only the long form, which has the machine to itself, holds the server to it.
	if t.Logf("the oldest click lost came %v before its kill", worst); form(false, true) && worst > 250*time.Millisecond {
		t.Error("more than a quarter second of clicks was lost")
	}
}

// The disk is made full by the limit on a file's size, which needs no privileges and fails every write as a full disk does.
func TestAFullDiskRefusesWritesAndRedirectsGoOn(t *testing.T) {
	hop, dir := processtest.Build(t, "cmd/hop"), t.TempDir()
	server := processtest.Serve(t, hop, dir)
	limitFiles := func(bytes uint64) {
		must(t, unix.Prlimit(server.PID(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: unix.RLIM_INFINITY}, nil))
	}
	var acknowledged ledger
	hot, cold := server.Create(`{"url":"example.org/hot"}`).Code, server.Create(`{"url":"example.org/cold"}`).Code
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
	acknowledged.check(t, processtest.Serve(t, hop, dir).Client)
}

func TestMemoryStaysFlatUnderLoadAndAFloodOfUnknownCodes(t *testing.T) {
	server := processtest.Serve(t, processtest.Build(t, "cmd/hop"), t.TempDir())
	var codes []string
	for range 1000 {
		codes = append(codes, server.Create(`{"url":"example.org"}`).Code)
	}
	var requests atomic.Int64
	var isOver atomic.Bool
	var load sync.WaitGroup
	for range 4 {
		load.Go(func() {
			for !isOver.Load() {
				n := requests.Add(1)
				path, status := "/"+codes[n/2%1000], 302
				if n%2 == 0 {
					path, status = fmt.Sprint("/unknown-", n), 404
				}
				if got := server.Visit(path, "User-Agent", fmt.Sprint(hoptest.Desktop, n%50_000), "Referer", fmt.Sprintf("https://%d.example/", n%8)).Status; got != status {
					t.Errorf("%s: %d", path, got)
					return
				}
			}
		})
	}
	var peaks [5]float64
	for i := range peaks {
		for range 20 {
			time.Sleep(form(15*time.Second, 10*time.Minute) / 100)
			peaks[i] = max(peaks[i], server.MemoryMB("VmRSS"))
		}
	}
	isOver.Store(true)
	load.Wait()
	if t.Logf("%d requests; peak MB in each fifth: %.0f", requests.Load(), peaks); peaks[4] > 300 || form(false, true) && peaks[4] > 1.2*peaks[2] {
		t.Error("memory grows")
	}
}

func TestAFloodOfUnknownCodesPushesNoLinkOutOfTheCache(t *testing.T) {
	backend := storetest.SQLite(t)
	links := storetest.Watch(&backend.Links)
	h := hoptest.On(t, backend)
	hot := "/" + h.Create(`{"url":"example.org"}`).Code
	h.Visit(hot)
	for i := range form(20_000, 200_000) {
		h.Visit(fmt.Sprint("/unknown-", i)).Want(404)
	}
	links.Take()
	if h.Visit(hot).Want(302); links.Take().Calls > 0 {
		t.Error("the link had to be read again")
	}
}
