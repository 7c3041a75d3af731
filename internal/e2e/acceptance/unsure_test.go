package acceptance

import (
	"context"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/storetest"
)

// atEachCall runs a test once for each call that a request makes to the links table.
func atEachCall(t *testing.T, test func(h *hoptest.Hop, links *storetest.Watched, isTheCall func() bool)) {
	for chosen, wasReached := int64(1), true; wasReached; chosen++ {
		h, links := watched(t)
		var calls atomic.Int64
		test(h, links, func() bool { return calls.Add(1) == chosen })
		wasReached = calls.Load() >= chosen
	}
}

func TestARestoreNeverUndoesWhatHappensInTheMiddleOfIt(t *testing.T) {
	t.Parallel()
	atEachCall(t, func(h *hoptest.Hop, links *storetest.Watched, isTheCall func() bool) {
		h.Create(aliased("secret"))
		h.Do("DELETE /links/secret", "").Want(204)
		isErased := false
		links.Intercept(func(_ bool, call func() error) error {
			if isTheCall() {
				isErased = true
				h.Another().Do("DELETE /links/secret?erase=true", "").Want(204)
			}
			return call()
		})
		h.Do("POST /links/secret/restore", "")
		links.Intercept(nil)
		if isErased {
			h.Visit("/secret").Want(410)
		}
	})
}

func TestARestoreThatIsUndoneAtOnceStillSaysThatItHappened(t *testing.T) {
	t.Parallel()
	h, links := watched(t)
	h.Create(aliased("doc"))
	h.Do("DELETE /links/doc", "").Want(204)
	var wasDeleted atomic.Bool
	links.Intercept(func(isWrite bool, call func() error) error {
		err := call()
		if isWrite && !wasDeleted.Swap(true) {
			h.Do("DELETE /links/doc", "").Want(204)
		}
		return err
	})
	h.Do("POST /links/doc/restore", "").Want(200)
}

func TestAClientThatLeavesLosesNoPlaceInItsQuota(t *testing.T) {
	t.Parallel()
	for path, body := range map[string]string{"/links": aliased("new"), "/links/old/restore": ""} {
		atEachCall(t, func(h *hoptest.Hop, links *storetest.Watched, isTheCall func() bool) {
			user := h.NewUser(`{"name":"ana","maxLinks":1}`)
			user.Create(aliased("old"))
			user.Do("DELETE /links/old", "").Want(204)
			ctx, leave := context.WithCancel(t.Context())
			defer leave()
			links.Intercept(func(_ bool, call func() error) error {
				if isTheCall() {
					leave()
				}
				return call()
			})
			request := httptest.NewRequestWithContext(ctx, "POST", hoptest.BaseURL+path, strings.NewReader(body))
			request.Header.Set("Authorization", "Bearer "+user.Key)
			h.App.ServeHTTP(httptest.NewRecorder(), request)
			links.Intercept(nil)

			user.Do("DELETE /links/old", "")
			user.Do("DELETE /links/new", "")
			user.Create(aliased("last"))
		})
	}
}

func TestALinkThatMayBeStoredStaysInItsQuota(t *testing.T) {
	t.Parallel()
	for route, body := range map[string]string{"POST /links": aliased("new"), "POST /links/old/restore": ""} {
		atEachCall(t, func(h *hoptest.Hop, links *storetest.Watched, isTheCall func() bool) {
			user := h.NewUser(`{"name":"ana","maxLinks":1}`)
			user.Create(aliased("old"))
			user.Do("DELETE /links/old", "").Want(204)
			var failNext atomic.Bool
			links.Intercept(func(_ bool, call func() error) error {
				if failNext.Swap(false) { // This is the read that would tell.
					return errOutage
				}
				err := call()
				if isTheCall() {
					failNext.Store(true)
					return errOutage
				}
				return err
			})
			user.Do(route, body)
			links.Intercept(nil)

			user.Do("POST /links", aliased("last"))
			existing := 0
			for _, alias := range []string{"old", "new", "last"} {
				if user.Do("GET /links/"+alias, "").Status == 200 {
					existing++
				}
			}
			if existing > 1 {
				t.Errorf("after %s, the user has %d links", route, existing)
			}
		})
	}
}
