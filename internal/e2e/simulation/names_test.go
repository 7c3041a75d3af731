package simulation

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"hoplink/internal/contract"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/simulator"
)

// editDelay is how long a visitor can find what a link was.
const editDelay = 5*time.Second + simulator.MaxLag

// What a name can lead to, besides an address.
const (
	nowhere = ""
	// anywhere stands for the link of a restore that did not answer.
	anywhere = "*"
)

// write is a request that has, or may have, made a name lead somewhere.
type write struct {
	simulator.Answer
	leadsTo string
	// takesName is true of a create and a restore.
	takesName bool
}

// settled is when the write has had its effect, if it has any.
func (w write) settled() time.Time {
	if w.IsUnsure() {
		return w.Ended.Add(simulator.MaxLateness)
	}
	return w.Ended
}

// sighting is an answer that says where a name leads, and may be out of date by the delay.
type sighting struct {
	simulator.Answer
	leadsTo string
	delay   time.Duration
}

// nameHistory is the model of one name.
type nameHistory struct {
	name      string
	writes    []write
	sightings []sighting
}

// explains reports whether a write can be what was seen: no other surely came between them.
func (h *nameHistory) explains(cause write, seen sighting) bool {
	isAlike := cause.leadsTo == seen.leadsTo || cause.leadsTo == anywhere && seen.leadsTo != nowhere
	cameBetween := func(other write) bool {
		return !other.IsUnsure() && other.Began.After(cause.settled()) && other.Ended.Before(seen.Began.Add(-seen.delay))
	}
	return isAlike && !cause.Began.After(seen.Ended) && !slices.ContainsFunc(h.writes, cameBetween)
}

// wasFreed reports whether a delete can have come between two requests that both got the name.
func (h *nameHistory) wasFreed(first, second write) bool {
	return slices.ContainsFunc(h.writes, func(freeing write) bool {
		return freeing.leadsTo == nowhere && !freeing.settled().Before(first.Began) && !freeing.Began.After(second.Ended)
	})
}

func (h *nameHistory) check(w *world) {
	for _, seen := range h.sightings {
		if !slices.ContainsFunc(h.writes, func(cause write) bool { return h.explains(cause, seen) }) {
			w.broken("%s led to %q at %s, against what was acknowledged", h.name, seen.leadsTo, seen.Began.Format(time.StampMilli))
		}
	}
	holders := slices.DeleteFunc(slices.Clone(h.writes), func(w write) bool { return !w.takesName || w.IsUnsure() })
	for i, first := range holders {
		for _, second := range holders[i+1:] {
			if !h.wasFreed(first, second) && !h.wasFreed(second, first) {
				w.broken("%s has two holders: %s and %s", h.name, first.leadsTo, second.leadsTo)
			}
		}
	}
}

func (h *nameHistory) record(answer simulator.Answer, leadsTo string, takesName bool) {
	if outcomeOf(answer) != refused {
		h.writes = append(h.writes, write{answer, leadsTo, takesName})
	}
}

func (h *nameHistory) read(answer simulator.Answer) {
	switch answer.Status {
	case http.StatusOK:
		h.sightings = append(h.sightings, sighting{answer, hoptest.Read[contract.Link](answer.Response).URL, 0})
	case http.StatusNotFound:
		h.sightings = append(h.sightings, sighting{answer, nowhere, 0})
	}
}

func (h *nameHistory) visited(answer simulator.Answer) {
	switch answer.Status {
	case http.StatusFound:
		h.sightings = append(h.sightings, sighting{answer, answer.Header.Get("Location"), delayFor(answer, h.name)})
	case http.StatusNotFound, http.StatusGone:
		h.sightings = append(h.sightings, sighting{answer, nowhere, 0})
	}
}

// delayFor returns how old the link of a redirect may be. An instance that cannot read a link serves it from its cache.
func delayFor(answer simulator.Answer, code string) time.Duration {
	if answer.From.HasFailedToRead("link#"+code, answer.Began.Add(-5*time.Second)) {
		return 5*time.Minute + simulator.MaxLag
	}
	return editDelay
}

// rivalsShareAName has several clients create, edit, delete, restore and visit one alias, in every letter case.
func rivalsShareAName(w *world, t *team) {
	name := w.unique("name")
	unused := simulator.Answer{Response: hoptest.Response{Status: http.StatusOK}}
	h := &nameHistory{name: name, writes: []write{{Answer: unused, leadsTo: nowhere}}}
	w.Together(3, func(int) {
		for range 25 {
			w.useName(t, h, simulator.Pick(w.World, name, name, strings.ToUpper(name)))
			w.Sleep(w.Under(simulator.Pick(w.World, time.Millisecond, 20*time.Millisecond, time.Second)))
		}
	})
	h.read(w.insist(t.key, "GET /links/"+name, ""))
	h.check(w)
}

func (w *world) useName(t *team, h *nameHistory, spelled string) {
	address := w.newAddress()
	switch simulator.Pick(w.World, "create", "create", "edit", "edit", "delete", "restore", "read", "visit", "visit", "visit") {
	case "create":
		answer := w.Do(t.key, "POST /links", fmt.Sprintf(`{"url":%q,"alias":%q}`, address, spelled))
		w.changes[address] = change{t, outcomeOf(answer)}
		h.record(answer, address, true)
	case "edit":
		answer := w.Do(t.key, "PATCH /links/"+spelled, fmt.Sprintf(`{"url":%q}`, address))
		w.changes[address] = change{t, outcomeOf(answer)}
		h.record(answer, address, false)
	case "delete":
		h.record(w.Do(t.key, "DELETE /links/"+spelled, ""), nowhere, false)
	case "restore":
		answer := w.Do(t.key, "POST /links/"+spelled+"/restore", "")
		address = anywhere
		if outcomeOf(answer) == done {
			address = hoptest.Read[contract.Link](answer.Response).URL
		}
		h.record(answer, address, true)
	case "read":
		h.read(w.Do(t.key, "GET /links/"+spelled, ""))
	case "visit":
		h.visited(w.visit("/" + spelled))
	}
}
