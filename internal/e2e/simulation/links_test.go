package simulation

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"hoplink/internal/contract"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/simulator"
)

// outcome is what a client knows of its request.
type outcome string

const (
	done    outcome = "acknowledged"
	refused outcome = "refused"
	unsure  outcome = "unanswered"
)

func outcomeOf(answer simulator.Answer) outcome {
	switch {
	case answer.IsUnsure():
		return unsure
	case answer.Status < http.StatusBadRequest:
		return done
	}
	return refused
}

// allows reports whether a request with this outcome can have had its effect so many times.
func (o outcome) allows(times int) bool {
	return times == 1 && o != refused || times == 0 && o != done
}

func count[T comparable](list []T, wanted T) (times int) {
	for _, next := range list {
		if next == wanted {
			times++
		}
	}
	return times
}

// editorsEditAtOnce checks that no edit undoes another.
func editorsEditAtOnce(w *world, t *team) {
	path := "/links/" + w.newLink(t, "").Code
	var outcomes [9]outcome
	w.Together(len(outcomes), func(number int) {
		w.Sleep(w.Under(50 * time.Millisecond))
		outcomes[number] = outcomeOf(w.Do(t.key, "PATCH "+path, fmt.Sprintf(`{"addTags":["tag%d"]}`, number)))
	})
	tags := hoptest.Read[contract.Link](w.insist(t.key, "GET "+path, "").Want(200)).Tags
	for number, known := range outcomes {
		if !known.allows(count(tags, fmt.Sprint("tag", number))) {
			w.broken("edit %d of %s was %s, and the link has %v", number, path, known, tags)
		}
	}
}

// aCreateIsRetried sends one request with an Idempotency-Key from several clients. They must all get one link, which works at once.
func aCreateIsRetried(w *world, t *team) {
	address := w.newAddress()
	w.changes[address] = change{t, done}
	var codes []string
	w.Together(3, func(int) {
		answer := w.insist(t.key, "POST /links", fmt.Sprintf(`{"url":%q}`, address), "Idempotency-Key", address)
		code := hoptest.Read[contract.Link](answer.Want(201)).Code
		codes = append(codes, code)
		if visit := w.visit("/" + code); !visit.IsUnsure() && visit.Header.Get("Location") != address {
			w.broken("the new link %s answers %d", code, visit.Status)
		}
	})
	if len(slices.Compact(codes)) != 1 {
		w.broken("one request made the links %v", codes)
	}
	if other, isHeld := w.holders[codes[0]]; isHeld {
		w.broken("%s has two holders: %s and %s", codes[0], other, address)
	}
	w.holders[codes[0]] = address
}

// aLinkExpires races an extension against the sweep.
func aLinkExpires(w *world, t *team) {
	expiry := time.Now().Add(30 * time.Second).Truncate(time.Second)
	code := w.newLink(t, "").Code
	if outcomeOf(w.Do(t.key, "PATCH /links/"+code, fmt.Sprintf(`{"expiresAt":%q}`, expiry.Format(time.RFC3339)))) != done {
		return
	}
	w.Sleep(time.Until(expiry) + w.Under(3*time.Second))
	if w.visit("/"+code).Status == http.StatusFound {
		w.broken("%s works after its expiry", code)
	}
	if outcomeOf(w.Do(t.key, "PATCH /links/"+code, `{"expiresAt":null}`)) != done {
		return
	}
	w.Sleep(editDelay)
	if status := w.insist(t.key, "GET /links/"+code, "").Status; status != http.StatusOK {
		w.broken("%s was extended, and answers %d", code, status)
	}
}
