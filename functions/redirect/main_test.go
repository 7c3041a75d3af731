package main

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/processtest"
	"hoplink/internal/testkit/storetest"
)

// startRedirect runs the built function, with a link "menu". Each call to Kinesis goes through publish.
func startRedirect(t *testing.T, publish func(pass func())) (*processtest.Function, hoptest.Client, *hoptest.Hop) {
	hop := hoptest.On(t, storetest.AWS(t, storetest.Kumo()))
	hop.Create(`{"url":"example.org/menu","alias":"menu"}`)
	kumo, _ := url.Parse(storetest.Kumo())
	proxy := httputil.NewSingleHostReverseProxy(kumo)
	aws := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.Header.Get("X-Amz-Target"), "Kinesis") {
			proxy.ServeHTTP(w, r)
			return
		}
		passed := false
		publish(func() {
			passed = true
			proxy.ServeHTTP(w, r)
		})
		if !passed {
			w.WriteHeader(http.StatusInternalServerError)
		}
	}))
	t.Cleanup(aws.Close)

	program := processtest.Build(t, "functions/redirect")
	function := processtest.StartFunction(t, program, processtest.Environment(aws.URL, hop.Backend.Names))
	return function, hoptest.Client{T: t, Base: hoptest.BaseURL, Transport: function}, hop
}

func TestTheResponseGoesOutBeforeKinesisIsCalledAndTheFreezeWaitsForIt(t *testing.T) {
	called := make(chan struct{}, 10)
	proceed := make(chan struct{})
	function, visitor, hop := startRedirect(t, func(pass func()) {
		called <- struct{}{}
		<-proceed
		pass()
	})
	var replied time.Time
	function.BeforeReply = func() {
		defer func() { replied = time.Now() }()
		// Wait long enough for a call to Kinesis to arrive, if the function makes one too early.
		time.Sleep(100 * time.Millisecond)
		if len(called) > 0 {
			t.Error("Kinesis was called before the response had been taken")
		}
	}

	visitor.Visit("/menu").WantRedirect(302, "https://example.org/menu")
	<-called
	// The function abandons a publish after 250 ms, and an overloaded machine can take that long to get here.
	if !function.IsHeld() && time.Since(replied) < 250*time.Millisecond {
		t.Error("the environment was released while the click was in flight")
	}
	close(proceed)
	storetest.Must(t, function.AwaitRelease())
	function.Stop(syscall.SIGTERM)
	hop.Count()
	if hop.Link("menu").Clicks != 1 {
		t.Errorf("%d clicks", hop.Link("menu").Clicks)
	}
}

func TestBufferedClicksArePublishedOnSIGTERM(t *testing.T) {
	outage := make(chan struct{}, 1)
	outage <- struct{}{}
	function, visitor, hop := startRedirect(t, func(pass func()) {
		if len(outage) == 0 {
			pass()
		}
	})
	for range 5 {
		visitor.Visit("/menu").Want(302)
	}
	storetest.Must(t, function.AwaitRelease())
	<-outage
	status := function.Stop(syscall.SIGTERM)
	hop.Count()
	if status != 0 || hop.Link("menu").Clicks != 5 {
		t.Errorf("exit status %d, %d clicks", status, hop.Link("menu").Clicks)
	}
}

func TestAConnectionThatDiedInTheFreezeCostsNoWait(t *testing.T) {
	var calls atomic.Int64
	function, visitor, hop := startRedirect(t, func(pass func()) {
		if calls.Add(1) == 1 {
			panic(http.ErrAbortHandler)
		}
		pass()
	})
	visitor.Visit("/menu").Want(302)
	storetest.Must(t, function.AwaitRelease())
	if calls.Load() != 2 {
		t.Errorf("%d calls before the freeze", calls.Load())
	}
	function.Stop(syscall.SIGTERM)
	hop.Count()
	if hop.Link("menu").Clicks != 1 {
		t.Errorf("%d clicks", hop.Link("menu").Clicks)
	}
}

func TestProgramsLinkOnlyWhatTheyNeed(t *testing.T) {
	equipment := []string{"kumo", "awscdk", "hoplink/infra", "hoplink/internal/testkit/emulator"}
	const core = "hoplink/internal/service/shortener hoplink/internal/analytics/aggregate " +
		"hoplink/internal/upkeep/sweep hoplink/internal/web/gate"
	for packages, unwanted := range map[string][]string{
		"hoplink/functions/redirect": {
			"useragent", "huma", "html/template", "text/template", "whatwg", "hyperloglog", "aws-sdk-go-v2/config",
			"oidc", "oauth2", "jose", "hoplink/internal/account", "parquet", "service/s3", "maxmind",
		},
		"hoplink/functions/aggregate": {"parquet", "service/s3", "store/object"},
		"hoplink/functions/...":       append(equipment, "sqlite"),
		"hoplink/cmd/hop":             equipment,
		core:                          {"github.com/aws/", "sqlite", "database/sql\n"},
	} {
		arguments := append([]string{"list", "-deps", "-tags=lambda.norpc"}, strings.Fields(packages)...)
		linked, err := exec.Command("go", arguments...).Output()
		storetest.Must(t, err)
		for _, name := range unwanted {
			if strings.Contains(string(linked), name) {
				t.Errorf("%s links %s", packages, name)
			}
		}
	}
}
