package simulation

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/simulator"
)

const (
	keyDelay = 5 * time.Second
	banDelay = 30 * time.Second
)

// keepTrying calls try from before something is ended until well after its delay. It says how long ago that was acknowledged.
func (w *world) keepTrying(delay time.Duration, end func(), try func(endedFor time.Duration)) {
	var ended time.Time
	w.Together(2, func(number int) {
		if number == 0 {
			w.Sleep(w.Under(3 * time.Second))
			end()
			ended = time.Now()
			return
		}
		for ended.IsZero() {
			try(0)
			w.Sleep(w.Under(300 * time.Millisecond))
		}
		for time.Since(ended) < delay+3*time.Second {
			try(time.Since(ended))
			w.Sleep(w.Under(delay / 15))
		}
	})
}

func aKeyIsEnded(w *world, t *team) {
	user := w.unique("user")
	key := w.newUser(user, fmt.Sprintf(`"team":%q`, t.name))
	way := simulator.Pick(w.World,
		[2]string{"DELETE /api/users/" + user + "/keys/" + key.ID},
		[2]string{"PATCH /api/users/" + user, `{"suspended":true}`},
		[2]string{"DELETE /api/users/" + user},
	)
	w.keepTrying(keyDelay, func() { w.insist(hoptest.AdminKey, way[0], way[1]) }, func(endedFor time.Duration) {
		if w.Do(key.Key, "GET /api/me", "").Status == http.StatusOK && endedFor > keyDelay {
			w.broken("a key works %v after %s", endedFor, way[0])
		}
	})
}

// aLinkIsTakenDown ends a link in one of five ways. Where its team has no right to bring it back, the team may try all the while.
func aLinkIsTakenDown(w *world, t *team) {
	created := w.newLink(t, "")
	path := "/links/" + created.Code
	host := strings.Trim(strings.TrimPrefix(created.URL, "https://"), "/")
	type takedown struct {
		route, body string
		delay       time.Duration
		isFinal     bool
	}
	way := simulator.Pick(w.World,
		takedown{route: "DELETE " + path, delay: editDelay},
		takedown{route: "PATCH " + path, body: `{"disabled":true}`, delay: editDelay},
		takedown{route: "DELETE " + path + "?erase=true", delay: editDelay, isFinal: true},
		takedown{route: "POST " + path + "/block", delay: editDelay, isFinal: true},
		takedown{route: "POST /api/blocklist", body: fmt.Sprintf(`{"domain":%q}`, host), delay: banDelay, isFinal: true},
	)
	delete(w.changes, created.URL) // An erasure takes the address out of the messages that wait.

	teamResists := way.isFinal && w.OneIn(2)
	isEnded := false
	// Unless the team has got in the way, a refusal means that an attempt without an answer has succeeded.
	end := func() { isEnded = outcomeOf(w.insist(hoptest.AdminKey, way.route, way.body)) == done || !teamResists }
	w.keepTrying(way.delay, end, func(endedFor time.Duration) {
		// A HEAD request is no click, and so leaves none that an erasure would hide.
		answer := w.Do("", "HEAD /"+created.Code, "")
		isExcused := delayFor(answer, created.Code) > editDelay ||
			way.delay == banDelay && answer.From.HasFailedToRead("bans", answer.Began.Add(-banDelay))
		if answer.Status == http.StatusFound && isEnded && endedFor > way.delay && !isExcused {
			w.broken("%s works %v after %s %s", created.Code, endedFor, way.route, way.body)
		}
		if teamResists && w.OneIn(3) {
			w.Do(t.key, "DELETE "+path, "")
			w.Do(t.key, "POST "+path+"/restore", "")
		}
	})
}
