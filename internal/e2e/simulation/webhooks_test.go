package simulation

import (
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"slices"

	"hoplink/internal/contract"
	"hoplink/internal/testkit/storetest"
)

// change is a request that gave one of a team's links a destination which no other has had.
type change struct {
	team    *team
	outcome outcome
}

// inbox is a team's receiver. As the manual says to, it skips a message whose id it has taken before.
type inbox struct {
	world       *world
	isReliable  bool
	messages    map[string]contract.WebhookMessage
	taken       map[string]bool
	clicks      []contract.Click
	conversions []contract.Conversion
	// addresses lists the destinations that links were created with or changed to.
	addresses []string
}

func newInbox(w *world) inbox {
	return inbox{world: w, messages: map[string]contract.WebhookMessage{}, taken: map[string]bool{}}
}

func (i *inbox) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	storetest.Must(i.world.T, err)
	var message contract.WebhookMessage
	storetest.Must(i.world.T, json.Unmarshal(body, &message))
	id := r.Header.Get("Webhook-Id")
	earlier, isRepeat := i.messages[id]
	if isRepeat && !slices.Equal(i.world.withoutErased(earlier.Data.Clicks), i.world.withoutErased(message.Data.Clicks)) {
		i.world.broken("message %s came again with other clicks", id)
	}
	i.messages[id] = message

	if !i.isReliable && i.world.OneIn(20) {
		w.WriteHeader(http.StatusInternalServerError)
		return
	}
	if i.taken[id] {
		return
	}
	i.taken[id] = true
	i.clicks = append(i.clicks, message.Data.Clicks...)
	i.conversions = append(i.conversions, message.Data.Conversions...)
	for _, changed := range message.Data.Links {
		if message.Type == contract.LinkCreated && !changed.Restored || slices.Contains(changed.Changed, "url") {
			i.addresses = append(i.addresses, changed.URL)
		}
	}
}

func (w *world) checkChanges() {
	for _, address := range slices.Sorted(maps.Keys(w.changes)) {
		made := w.changes[address]
		if times := count(made.team.inbox.addresses, address); !made.outcome.allows(times) {
			w.broken("the change to %s was %s, and the webhook has it %d times", address, made.outcome, times)
		}
	}
}
