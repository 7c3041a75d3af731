package busy

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"hoplink/internal/base/problem"
	"hoplink/internal/testkit/storetest"
)

func TestWorkWaitsInABoundedQueueThatCallersCanLeave(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		kind := newKind("testing", 1, 2)
		end, err := kind.Begin(t.Context())
		storetest.Must(t, err)
		results := make(chan error)
		wait := func(ctx context.Context) {
			_, err := kind.Begin(ctx)
			results <- err
		}
		impatient, hangUp := context.WithCancel(t.Context())
		go wait(impatient)
		go wait(t.Context())
		synctest.Wait()
		if _, err := kind.Begin(t.Context()); problem.Status(err) != 503 || problem.From(err).RetryAfter == 0 {
			t.Errorf("with the queue full: %v", err)
		}
		hangUp()
		if err := <-results; !errors.Is(err, context.Canceled) {
			t.Errorf("for a caller who has gone: %v", err)
		}
		if err := <-results; problem.Status(err) != 503 {
			t.Errorf("after a long wait: %v", err)
		}
		go wait(t.Context())
		end()
		storetest.Must(t, <-results)
	})
}

func TestLargeBodiesShareABoundThatSmallOnesAreFreeOf(t *testing.T) {
	// Each request sends the next while it is under way.
	var statuses []int
	var send func(sizes ...int)
	send = func(sizes ...int) {
		handler := BoundBodies(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			_, err := ReadBody(r, maxBodyBytes)
			statuses = append(statuses, problem.Status(err))
			if len(sizes) > 1 {
				send(sizes[1:]...)
			}
		}))
		handler.ServeHTTP(nil, httptest.NewRequest(http.MethodPost, "/", bytes.NewReader(make([]byte, sizes[0]))))
	}
	send(maxBodyBytes, 1<<20, freeBodyBytes)
	send(1 << 20)
	if !slices.Equal(statuses, []int{0, 503, 0, 0}) {
		t.Errorf("statuses: %v", statuses)
	}
}

// slowReader calls a function before it takes a reply.
type slowReader struct {
	http.ResponseWriter
	meanwhile func()
}

func (w slowReader) Write(data []byte) (int, error) {
	w.meanwhile()
	return len(data), nil
}

func TestLargeRepliesAreRefusedWhileOthersWaitForTheirReaders(t *testing.T) {
	get := func(w http.ResponseWriter, size int) {
		handler := BoundReplies(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusAccepted)
			_, _ = w.Write(make([]byte, size))
		}))
		handler.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/", nil))
	}
	large := httptest.NewRecorder()
	small := httptest.NewRecorder()
	later := httptest.NewRecorder()
	reader := slowReader{
		ResponseWriter: httptest.NewRecorder(),
		meanwhile: func() {
			get(large, 1<<20)
			get(small, freeReplyBytes)
		},
	}
	get(reader, maxReplyBytes)
	get(later, 1<<20)
	if statuses := []int{large.Code, small.Code, later.Code}; !slices.Equal(statuses, []int{503, 202, 202}) {
		t.Errorf("statuses: %v", statuses)
	}
}

func TestOneOwnerCannotTakeAllTurnsOrTheWholeQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		kind := newKind("testing", 3, 8)
		flooding, stop := context.WithCancel(For(t.Context(), "flood"))
		var working, refused atomic.Int64
		for range 100 {
			go func() {
				end, err := kind.Begin(flooding)
				if problem.Status(err) == 503 {
					refused.Add(1)
				} else if err == nil {
					working.Add(1)
					<-flooding.Done()
					end()
				}
			}()
		}
		synctest.Wait()
		began := time.Now()
		end, err := kind.Begin(For(t.Context(), "quiet"))
		storetest.Must(t, err)
		if working.Load() != 2 || refused.Load() != 93 || time.Since(began) != 0 {
			t.Errorf("%d at work, %d refused, and the other waited %v", working.Load(), refused.Load(), time.Since(began))
		}
		end()
		stop()
		synctest.Wait()
		if len(kind.owners) != 0 || kind.held != 0 {
			t.Errorf("left over: %v, %d", kind.owners, kind.held)
		}
	})
}
