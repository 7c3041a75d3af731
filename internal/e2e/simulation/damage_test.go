package simulation

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"hoplink/internal/contract"
	"hoplink/internal/store/table"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/simulator"
)

// victim is a team whose items are damaged one after another. Its clicks share the stream with those of the teams that are checked.
type victim struct {
	team
	// marks are in the keys of its items.
	marks []string
}

func (w *world) newVictim() *victim {
	v := &victim{team: team{name: "grey"}}
	v.key = w.newUser(v.name, `"role":"owner"`).Key
	w.insist(v.key, "POST /api/webhooks", `{"url":"https://hooks.example/grey"}`).Want(201)
	w.insist(hoptest.AdminKey, "POST /api/blocklist", `{"domain":"bad.example"}`)
	v.marks = []string{"bans entry#"}
	for i := range 8 {
		body := fmt.Sprintf(`{"url":"https://site.example/grey","alias":"grey-%d"}`, i)
		made := hoptest.Read[contract.Link](w.insist(v.key, "POST /links", body, "Idempotency-Key", fmt.Sprint(i)).Want(201))
		v.popular = append(v.popular, made.Code)
		v.marks = append(v.marks, made.Code)
	}
	return v
}

// hurt visits a link of the victim, and now and then cuts an item that is the victim's or the blocklist's.
func (w *world) hurt(v *victim) {
	w.visit("/" + simulator.Pick(w.World, v.popular...))
	if !w.OneIn(3) {
		return
	}
	for _, seen := range w.clicksIn(slices.Concat(w.Shards[:]...)) {
		if slices.Contains(v.popular, seen.LinkKey) && !slices.Contains(v.marks, seen.LinkID) {
			v.marks = append(v.marks, seen.LinkID, seen.TeamID)
		}
	}
	w.Damage(func(item table.Item) bool {
		return slices.ContainsFunc(v.marks, func(mark string) bool {
			// Other stories block addresses too, and expect them to stay blocked.
			isOthersBan := item.Partition == "bans" && !strings.Contains(string(item.Data), "bad.example")
			return strings.Contains(item.Partition+" "+item.Sort, mark) && !isOthersBan
		})
	})
	w.Sleep(w.Under(time.Second))
}
