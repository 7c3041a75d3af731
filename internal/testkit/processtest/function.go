package processtest

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"hoplink/internal/app/awsenv"
	"hoplink/internal/app/lambdahttp"
	"hoplink/internal/testkit/emulator"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/storetest"
)

const originSecret = "the-origin-secret"

var errEnded = errors.New("the function's process has ended")

// Environment returns what any function needs to work on emulated resources.
func Environment(endpoint string, names storetest.Names) []string {
	return append(emulator.Environment(endpoint, emulator.Region, "test"),
		awsenv.LinksTable+"="+names.Links,
		awsenv.StatisticsTable+"="+names.Statistics,
		awsenv.ClickStream+"="+names.Clicks,
		awsenv.ArchiveBucket+"="+names.Bucket,
		awsenv.OriginSecrets+"="+originSecret,
		awsenv.VisitorKey+"=key",
		"HOP_BASE_URL="+hoptest.BaseURL,
	)
}

// Function is a function's process under a Lambda Runtime API. Unlike AWS's emulator, and like Lambda,
// it hands a response on while the extension is still at work. It takes one invocation at a time.
type Function struct {
	*Process
	// BeforeReply, if set, runs while the function waits for its response to be taken.
	BeforeReply func()

	hasExtension                 atomic.Bool
	runtimeAsked, extensionAsked chan struct{}
	runtimeEvent, extensionEvent chan []byte
	replies                      chan []byte
	isReleased                   bool
}

// StartFunction starts a function's program.
func StartFunction(t testing.TB, program string, environment []string) *Function {
	f := &Function{
		runtimeAsked:   make(chan struct{}, 1),
		extensionAsked: make(chan struct{}, 1),
		runtimeEvent:   make(chan []byte, 1),
		extensionEvent: make(chan []byte, 1),
		replies:        make(chan []byte, 1),
	}
	api := httptest.NewServer(f.runtimeAPI())
	t.Cleanup(api.Close)

	cmd := exec.Command(program)
	cmd.Env = append(slices.Clone(environment), "AWS_LAMBDA_RUNTIME_API="+api.Listener.Addr().String())
	f.Process = start(t, cmd)
	return f
}

// runtimeAPI serves the parts of Lambda's Runtime and Extensions APIs that the functions call.
func (f *Function) runtimeAPI() http.Handler {
	next := func(asked chan struct{}, event chan []byte) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			asked <- struct{}{}
			select {
			case data := <-event:
				w.Header().Set("Lambda-Runtime-Aws-Request-Id", "1")
				w.Header().Set("Lambda-Runtime-Deadline-Ms", strconv.FormatInt(time.Now().Add(time.Minute).UnixMilli(), 10))
				_, _ = w.Write(data) // The process may have been killed.
			case <-r.Context().Done():
			}
		}
	}

	mux := http.NewServeMux()
	mux.Handle("GET /2018-06-01/runtime/invocation/next", next(f.runtimeAsked, f.runtimeEvent))
	mux.Handle("GET /2020-01-01/extension/event/next", next(f.extensionAsked, f.extensionEvent))
	mux.HandleFunc("POST /2020-01-01/extension/register", func(http.ResponseWriter, *http.Request) { f.hasExtension.Store(true) })
	mux.HandleFunc("POST /2018-06-01/runtime/invocation/1/{outcome}", func(w http.ResponseWriter, r *http.Request) {
		reply, _ := io.ReadAll(r.Body)
		if f.BeforeReply != nil {
			f.BeforeReply()
		}
		f.replies <- reply
		w.WriteHeader(http.StatusAccepted)
	})
	return mux
}

func receive[T any](f *Function, from chan T) (value T, err error) {
	select {
	case value = <-from:
		return value, nil
	case <-f.ended:
		return value, errEnded
	}
}

// AwaitRelease waits until Lambda would freeze the process.
func (f *Function) AwaitRelease() (err error) {
	if f.isReleased {
		return nil
	}
	_, err = receive(f, f.runtimeAsked)
	if err == nil && f.hasExtension.Load() {
		_, err = receive(f, f.extensionAsked)
	}
	f.isReleased = true
	return err
}

// IsHeld reports whether the extension has yet to ask for the next event.
func (f *Function) IsHeld() bool { return !f.isReleased && len(f.extensionAsked) == 0 }

// Invoke returns as soon as the function has posted its response or its error.
func (f *Function) Invoke(event []byte) ([]byte, error) {
	if err := f.AwaitRelease(); err != nil {
		return nil, err
	}
	f.isReleased = false
	if !offer(f.runtimeEvent, event) {
		return nil, errEnded
	}
	if f.hasExtension.Load() && !offer(f.extensionEvent, []byte(`{"eventType":"INVOKE"}`)) {
		return nil, errEnded
	}
	return receive(f, f.replies)
}

// offer fails only if a process that has ended left the last event untaken.
func offer(to chan []byte, event []byte) bool {
	select {
	case to <- event:
		return true
	default:
		return false
	}
}

// Kill ends the process as a failing host would.
func (f *Function) Kill() { f.Stop(os.Kill) }

// Event turns a request into the event that API Gateway would send for it.
func Event(r *http.Request) []byte {
	event := events.APIGatewayV2HTTPRequest{
		Version:        "2.0",
		RawPath:        r.URL.Path,
		RawQueryString: r.URL.RawQuery,
		Headers:        map[string]string{lambdahttp.SecretHeader: originSecret},
	}
	event.RequestContext.HTTP.Method = r.Method
	event.RequestContext.HTTP.SourceIP = "192.0.2.1"
	for name := range r.Header {
		event.Headers[strings.ToLower(name)] = r.Header.Get(name)
	}
	if r.Body != nil {
		body, _ := io.ReadAll(r.Body) // Tests send strings.
		event.Body = string(body)
	}
	data, _ := json.Marshal(event) // The event's type always encodes.
	return data
}

// RoundTrip lets a hoptest.Client call the function.
func (f *Function) RoundTrip(r *http.Request) (*http.Response, error) {
	data, err := f.Invoke(Event(r))
	if err != nil {
		return nil, err
	}
	var reply events.APIGatewayV2HTTPResponse
	if err := json.Unmarshal(data, &reply); err != nil {
		return nil, err
	}
	response := &http.Response{StatusCode: reply.StatusCode, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(reply.Body))}
	for name, value := range reply.Headers {
		response.Header.Set(name, value)
	}
	return response, nil
}
