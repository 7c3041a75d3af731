package serve

import (
	"context"
	"net/http"
	"net/http/httptest"
	"runtime"
	"testing"

	"hoplink/internal/store/table"
	"hoplink/internal/testkit/storetest"
)

func TestProcessorsAreSpareOnlyForLongWork(t *testing.T) {
	usual := runtime.GOMAXPROCS(0)
	wantAtOnce := func(when string, spare int) {
		t.Helper()
		if got := runtime.GOMAXPROCS(0) - usual; got != spare {
			t.Errorf("%s there are %d spare processors, want %d", when, got, spare)
		}
	}
	want := func(when string, spare int) {
		t.Helper()
		spares.review()
		wantAtOnce(when, spare)
	}

	for path, spare := range map[string]int{"/menu": 0, "/links": spareCount} {
		handler := sparesForAllButRedirects(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { wantAtOnce("during "+path, spare) }))
		handler.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, path, nil))
		want("after "+path, 0)
	}

	nothing := withSpares(func(context.Context) error { return nil })
	storetest.Must(t, withSpares(func(ctx context.Context) error {
		storetest.Must(t, nothing(ctx))
		want("when one of two jobs has ended", spareCount)
		return nil
	})(t.Context()))
	want("when both have", 0)

	links := sparesForReads{storetest.NewMemory()}
	read := func(times int) {
		for range times {
			_, _ = links.Get(t.Context(), table.Alone("none"), table.Eventual)
		}
	}
	read(manyReads - 1)
	want("after a few reads", 0)
	read(manyReads)
	want("after many", spareCount)
	read(manyReads)
	spares.release()
	wantAtOnce("when the server has stopped", 0)

	spares.changing.Lock()
	spares.begin()
	spares.changing.Unlock()
	want("after work has begun during a change", spareCount)
	spares.end()
	want("when that has ended", 0)
}
