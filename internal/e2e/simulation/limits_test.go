package simulation

import (
	"fmt"
	"net/http"
	"time"

	"hoplink/internal/contract"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/simulator"
)

// aUserFillsAQuota creates, deletes and restores links at the limit, and then takes whatever room Hop believes to be left.
func aUserFillsAQuota(w *world, t *team) {
	const quota = 3
	user := w.unique("user")
	key := w.newUser(user, fmt.Sprintf(`"team":%q,"maxLinks":%d`, t.name, quota)).Key
	var aliases []string
	create := func() {
		alias := w.unique("quota")
		aliases = append(aliases, alias)
		w.Do(key, "POST /links", fmt.Sprintf(`{"url":"https://example.org/","alias":%q}`, alias))
	}
	w.Together(3, func(int) {
		for range 4 {
			create()
			w.Do(key, "DELETE /links/"+simulator.Pick(w.World, aliases...), "")
			if w.OneIn(2) {
				w.Do(key, "POST /links/"+simulator.Pick(w.World, aliases...)+"/restore", "")
			}
		}
	})
	for range quota + 1 {
		create()
	}

	w.Sleep(simulator.MaxLateness)
	links := 0
	for _, alias := range aliases {
		if w.insist(key, "GET /links/"+alias, "").Status == http.StatusOK {
			links++
		}
	}
	if links > quota {
		w.broken("%s has %d links, and a quota of %d", user, links, quota)
	}
}

func aUserFillsAKeyRing(w *world, t *team) {
	const mostKeys = 40
	user := w.unique("user")
	key := w.newUser(user, fmt.Sprintf(`"team":%q`, t.name)).Key
	route := "/api/users/" + user + "/keys"
	w.Together(4, func(int) {
		for range 13 {
			w.Do(key, "POST "+route, "{}")
		}
	})
	if keys := hoptest.Read[contract.Keys](w.insist(key, "GET "+route, "").Want(200)).Keys; len(keys) > mostKeys {
		w.broken("%s has %d keys", user, len(keys))
	}
}

func visitorsRaceForALimit(w *world, t *team) {
	const maxClicks = 3
	created := w.newLink(t, fmt.Sprintf(`,"maxClicks":%d`, maxClicks))
	admitted := 0
	w.Together(5, func(int) {
		for range 2 {
			if answer := w.visitBy(http.MethodPost, "/open/"+created.Code); !answer.IsUnsure() && answer.Header.Get("Location") == created.URL {
				admitted++
			}
			w.Sleep(w.Under(10 * time.Millisecond))
		}
	})
	if admitted > maxClicks {
		w.broken("%s let %d visitors through, with a limit of %d", created.Code, admitted, maxClicks)
	}
}
