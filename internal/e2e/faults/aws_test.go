package faults

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/service/kinesis"

	"hoplink/internal/analytics/click"
	"hoplink/internal/contract"
	"hoplink/internal/store/stream"
	"hoplink/internal/testkit/emulator"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/processtest"
	"hoplink/internal/testkit/storetest"
)

var must = storetest.Must

// shortOrLong returns long if HOP_LONG is set, and short otherwise.
func shortOrLong[T any](short, long T) T {
	if os.Getenv("HOP_LONG") != "" {
		return long
	}
	return short
}

// dice is a seeded source that goroutines can share.
type dice struct {
	mu     sync.Mutex
	random *rand.Rand
}

func newDice() *dice { return &dice{random: rand.New(rand.NewPCG(1, 1))} }

func (d *dice) roll(sides int) int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.random.IntN(sides)
}

// chaos stands before the emulator, and spoils about one call in eight.
type chaos struct {
	*dice
	emulator http.Handler
	isCalm   atomic.Bool
	faults   [5]atomic.Int64
}

func (c *chaos) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	fault := c.roll(32)
	isBatch := strings.HasSuffix(r.Header.Get("X-Amz-Target"), "BatchGetItem")
	if c.isCalm.Load() || fault >= 4 && (!isBatch || fault > 12) {
		c.emulator.ServeHTTP(w, r)
		return
	}
	c.faults[min(fault, 4)].Add(1)
	switch fault {
	case 0:
		http.Error(w, `{"__type":"ProvisionedThroughputExceededException"}`, http.StatusBadRequest)
	case 1:
		http.Error(w, `{"__type":"InternalServerError"}`, http.StatusInternalServerError)
	case 2: // The call arrives late, perhaps after its caller has given up and sent another.
		body, _ := io.ReadAll(r.Body)
		time.Sleep(time.Duration(c.roll(400)) * time.Millisecond)
		late, cancel := context.WithCancel(context.Background())
		defer cancel()
		r = r.WithContext(late)
		r.Body = io.NopCloser(bytes.NewReader(body))
		c.emulator.ServeHTTP(w, r)
	case 3:
		c.emulator.ServeHTTP(httptest.NewRecorder(), r)
		panic(http.ErrAbortHandler)
	default:
		c.leaveUnprocessed(w, r)
	}
}

// leaveUnprocessed answers a batch read for its first key alone.
func (c *chaos) leaveUnprocessed(w http.ResponseWriter, r *http.Request) {
	type keys map[string]struct{ Keys []json.RawMessage }
	var request struct{ RequestItems keys }
	_ = json.NewDecoder(r.Body).Decode(&request) // A caller that is killed mid-request hears nothing.
	reply := struct {
		Responses       json.RawMessage
		UnprocessedKeys keys
	}{UnprocessedKeys: keys{}}
	for name, wanted := range request.RequestItems {
		first := wanted
		rest := wanted
		first.Keys = wanted.Keys[:1]
		rest.Keys = wanted.Keys[1:]
		request.RequestItems[name] = first
		reply.UnprocessedKeys[name] = rest
	}
	body, _ := json.Marshal(request)
	r.Body = io.NopCloser(bytes.NewReader(body))
	r.ContentLength = int64(len(body))
	recorded := httptest.NewRecorder()
	c.emulator.ServeHTTP(recorded, r)
	answered := struct{ Responses json.RawMessage }{}
	_ = json.Unmarshal(recorded.Body.Bytes(), &answered)
	reply.Responses = answered.Responses
	_ = json.NewEncoder(w).Encode(reply)
}

// mortal is a function whose process is killed now and then, at any point of an invocation.
type mortal struct {
	*dice
	t           *testing.T
	program     string
	environment []string
	kills       *atomic.Int64
	running     *processtest.Function
}

func (m *mortal) use(invoke func(*processtest.Function) error) error {
	if m.running == nil {
		m.running = processtest.StartFunction(m.t, m.program, m.environment)
	}
	function := m.running
	isDoomed := m.roll(25) == 0
	if isDoomed {
		m.running = nil
		m.kills.Add(1)
		time.AfterFunc(time.Duration(m.roll(8000))*time.Microsecond, function.Kill)
	}
	return invoke(function)
}

func (m *mortal) RoundTrip(r *http.Request) (response *http.Response, err error) {
	err = m.use(func(f *processtest.Function) error {
		response, err = f.RoundTrip(r) //nolint:bodyclose // The caller closes it.
		return err
	})
	return response, err
}

func TestTheFunctionsLoseNothingWhileAWSMisbehavesAndTheyAreKilled(t *testing.T) {
	backend := storetest.AWS(t, storetest.Kumo())
	calm := hoptest.On(t, backend)
	calm.Clock.Set(time.Now().Format(time.RFC3339))
	kumo, _ := url.Parse(storetest.Kumo())
	proxy := httputil.NewSingleHostReverseProxy(kumo)
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	trouble := &chaos{dice: newDice(), emulator: proxy}
	aws := httptest.NewServer(trouble)
	t.Cleanup(aws.Close)
	programs := map[string]string{}
	kills := &atomic.Int64{}
	for _, name := range []string{"create", "redirect", "gate", "aggregate"} {
		programs[name] = processtest.Build(t, "functions/"+name)
	}
	instance := func(name string) *mortal {
		return &mortal{
			dice:        trouble.dice,
			t:           t,
			program:     programs[name],
			environment: processtest.Environment(aws.URL, backend.Names),
			kills:       kills,
		}
	}
	client := func(name string) hoptest.Client {
		return hoptest.Client{T: t, Base: hoptest.BaseURL, Key: hoptest.AdminKey, Transport: instance(name)}
	}
	const maxClicks = 15
	calm.Create(fmt.Sprintf(`{"url":"example.org/limited","alias":"limited","maxClicks":%d}`, maxClicks))
	calm.Create(`{"url":"example.org/hot","alias":"hot"}`)

	config, err := emulator.Config(storetest.Kumo())
	must(t, err)
	poller := &emulator.Poller{Client: kinesis.NewFromConfig(config), Stream: backend.Names.Clicks, Region: emulator.Region}
	aggregator := instance("aggregate")
	aggregate := func() (delivered int, err error) {
		// Vary the batch size, so that a redelivery does not hold the same records.
		poller.BatchSize = int32(1 + trouble.roll(30))
		err = poller.Poll(t.Context(), func(_ context.Context, batch events.KinesisEvent) error {
			delivered += len(batch.Records)
			return aggregator.use(func(f *processtest.Function) error {
				event, _ := json.Marshal(batch)
				if reply, err := f.Invoke(event); err != nil || string(reply) != "null" {
					return fmt.Errorf("%s %w", reply, err)
				}
				return nil
			})
		})
		return delivered, err
	}

	var made sync.Map // The destination of each code that was answered with 201.
	var admitted atomic.Int64
	var workers sync.WaitGroup
	for worker := range 10 {
		create := client("create")
		redirect := client("redirect")
		gate := client("gate")
		workers.Go(func() {
			for i := range shortOrLong(12, 200) {
				address := fmt.Sprintf("https://example.org/%d/%d", worker, i)
				alias := ""
				if i%2 == 0 {
					alias = fmt.Sprint("contested-", i)
				}
				var response hoptest.Response
				// Retry with the same idempotency key, as the command line does.
				for response.Status == 0 || response.Status >= 500 {
					response = create.Do("POST /links", fmt.Sprintf(`{"url":%q,"alias":%q}`, address, alias), "Idempotency-Key", address)
				}
				if response.Status != 201 {
					if response.Status != 409 || alias == "" {
						t.Errorf("%s: %d %s", address, response.Status, response.Body)
					}
					continue
				}
				code := hoptest.Read[contract.Link](response).Code
				if winner, isTaken := made.LoadOrStore(code, address); isTaken {
					t.Errorf("%s was given to both %s and %s", code, winner, address)
				}
				if visit := redirect.Visit("/" + code); visit.Status != 0 && visit.Status != 503 && visit.Header.Get("Location") != address {
					t.Errorf("%s answers %d %s", code, visit.Status, visit.Header.Get("Location"))
				}
				for range 5 {
					redirect.Visit("/hot")
				}
				if gate.Press("/open/limited").Status == 303 {
					admitted.Add(1)
				}
			}
		})
	}
	finished := make(chan struct{})
	go func() {
		workers.Wait()
		close(finished)
	}()
	for isOver := false; !isOver; {
		select {
		case <-finished:
			isOver = true
		case <-time.After(50 * time.Millisecond):
			_, _ = aggregate() // A batch that fails comes again.
		}
	}
	trouble.isCalm.Store(true)
	// Let the calls that are still being delayed arrive.
	time.Sleep(time.Second)
	for delivered := 1; delivered > 0 || err != nil; {
		delivered, err = aggregate()
	}

	type clickID struct{ producer, number uint64 }
	inStream := map[clickID]bool{}
	acknowledged := 0
	must(t, backend.Deliver(t.Context(), func(_ context.Context, batch stream.Batch) error {
		for _, delivered := range batch.Records {
			var record click.Record
			must(t, record.Decode(delivered.Data))
			for i := range record.Clicks {
				inStream[clickID{producer: record.Producer, number: uint64(record.First) + uint64(i)}] = true
			}
		}
		return nil
	}))
	made.Range(func(code, address any) bool {
		acknowledged++
		calm.Visit(fmt.Sprint("/", code)).WantRedirect(302, fmt.Sprint(address))
		return true
	})
	var stored, counted int
	for page := (contract.LinkPage{}); stored == 0 || page.Next != ""; {
		page = hoptest.Read[contract.LinkPage](calm.Do("GET /links?limit=1000&cursor="+page.Next, "").Want(200))
		for _, l := range page.Links {
			stored++
			counted += int(l.Clicks)
		}
	}
	t.Logf("%d links, %d clicks, %d admitted, %d kills", acknowledged, counted, admitted.Load(), kills.Load())
	if stored != acknowledged+2 || counted != len(inStream) || counted == 0 ||
		admitted.Load() > maxClicks || admitted.Load() == 0 || kills.Load() == 0 {
		t.Errorf("%d links are stored; %d clicks reached the stream", stored, len(inStream))
	}
	for kind := range trouble.faults {
		if trouble.faults[kind].Load() == 0 {
			t.Errorf("fault %d never happened", kind)
		}
	}
}
