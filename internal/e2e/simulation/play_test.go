package simulation

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"hoplink/internal/app/functions"
	"hoplink/internal/app/serve"
	"hoplink/internal/contract"
	"hoplink/internal/store/stream"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/simulator"
)

const (
	actors      = 12
	spells      = 3
	spellLength = 40 * time.Second
)

var flags = []string{"--links-per-minute=0", "--address-links-per-minute=0", "--calls-per-second=0", "--grace-days=0"}

// world is a simulation with its teams, and what the models know.
type world struct {
	*simulator.World
	teams   []*team
	victim  *victim
	visits  map[string]simulator.Answer
	changes map[string]change
	// holders has the destination of each generated code.
	holders map[string]string
	// erased holds the codes of the links that were clicked and then erased, and the ids of the erased customers.
	erased map[string]bool
	serial int
	isBusy bool
	// counted is how many records of each shard the aggregator has acknowledged.
	counted []int
	// offered has the clicks that the aggregator has been given, and acknowledged those that it has reported as counted.
	offered, acknowledged campaigns
}

type team struct {
	name string
	// key is an owner's.
	key string
	// popular links last for the whole run.
	popular []string
	feed    feed
	inbox   inbox
	shop    shop
}

var stories = []func(*world, *team){
	rivalsShareAName, rivalsShareAName, editorsEditAtOnce, aCreateIsRetried, aUserFillsAQuota, aUserFillsAKeyRing, aKeyIsEnded,
	visitorsRaceForALimit, aLinkIsTakenDown, aLinkExpires, aCrowdVisits, aCrowdVisits, tagsComeAndGo, aClickedLinkIsErased,
	aVisitorBuys, aVisitorBuys,
}

func play(simulated *simulator.World) {
	w := &world{
		World:        simulated,
		visits:       map[string]simulator.Answer{},
		changes:      map[string]change{},
		holders:      map[string]string{},
		erased:       map[string]bool{},
		counted:      make([]int, len(simulated.Shards)),
		offered:      campaigns{},
		acknowledged: campaigns{},
	}
	w.Sleep(time.Until(time.Date(2031, 1, 31, 23, 59, 30, 0, time.UTC))) // A day and a month end in the first spell.
	w.setUp()
	for spell := range spells {
		w.busySpell()
		w.checkPointers() // The tags are busy.
		w.Sleep(time.Hour + w.Under(5*time.Hour))
		if spell == 1 { // The erasures so far are then due.
			w.Sleep(26 * time.Hour)
		}
	}
	w.catchUp()
	w.checkConversions()
	w.checkClicks()
	w.checkChanges()
	w.sweep()
	w.checkPointers() // Their counts are stored.
}

func (w *world) setUp() {
	w.Work(func(ctx context.Context, app *serve.App) error {
		_, err := app.Accounts.Keys.First(ctx, hoptest.AdminKey)
		return err
	})
	receiver := http.NewServeMux()
	w.Receiver = receiver
	for _, name := range []string{"red", "blue"} {
		t := &team{name: name, inbox: newInbox(w)}
		w.teams = append(w.teams, t)
		t.key = w.newUser(name, fmt.Sprintf(`"team":%q,"role":"owner"`, name)).Key
		receiver.Handle("/"+name, &t.inbox)
		const events = `["link.clicked","link.converted","link.created","link.edited"]`
		w.insist(t.key, "POST /api/webhooks", fmt.Sprintf(`{"url":"https://hooks.example/%s","events":%s}`, name, events)).Want(201)
	}
	w.victim = w.newVictim()
	w.Sleep(5 * time.Second) // By then the webhooks get every change.
	for _, t := range w.teams {
		t.shop = shop{code: w.newLink(t, `,"trackConversions":true`).Code, sales: map[string]sale{}}
		for range 3 {
			t.popular = append(t.popular, w.newLink(t, "").Code)
		}
	}
}

// busySpell ends once the stories that it began are over.
func (w *world) busySpell() {
	w.isBusy = true
	tasks := []func(){w.act, w.changeWeather, w.sweep, w.sweep, w.deliver, w.deliver, w.archive, w.archive, func() { w.hurt(w.victim) }}
	for shard := range w.Shards {
		tasks = append(tasks, func() { w.countSome(shard) })
	}
	for _, t := range w.teams {
		tasks = append(tasks, func() { w.pollSome(t) }, func() { w.pollConversions(t) }, func() {
			w.watchALink(t) // These take turns, since the limit on statistics at once is the process's, and not on the simulated clock.
			w.watchRevenue(t)
		})
	}
	w.Together(len(tasks), func(number int) {
		for w.isBusy {
			tasks[number]()
			w.Sleep(w.Under(2 * time.Second))
		}
	})

	w.FaultRate = 0
	w.Sleep(10 * time.Second) // A producer pauses after a failure.
	w.SettleAll()
	w.countAll() // A click that waits for hours would be given up by its conversion.
	w.checkVisits()
}

func (w *world) act() {
	end := time.Now().Add(spellLength)
	w.Together(actors, func(int) {
		for time.Now().Before(end) {
			simulator.Pick(w.World, stories...)(w, simulator.Pick(w.World, w.teams...))
		}
	})
	w.isBusy = false
}

func (w *world) changeWeather() { w.FaultRate = simulator.Pick(w.World, 0.01, 0.03, 0.03, 0.1, 0.3) }

func (w *world) sweep() {
	w.Work(func(ctx context.Context, app *serve.App) error { return app.Run(ctx, functions.Sweep) })
	w.Sleep(w.Under(4 * time.Second))
}

func (w *world) deliver() {
	w.Work(func(ctx context.Context, app *serve.App) error { return app.Run(ctx, functions.Deliver) })
}

// countSome cuts a batch anywhere, and sometimes begins it among the records that were acknowledged.
func (w *world) countSome(shard int) {
	records := w.Shards[shard]
	from := w.counted[shard]
	if from == len(records) {
		return
	}
	to := from + 1 + w.Random.IntN(len(records)-from)
	if w.OneIn(5) {
		from = w.Random.IntN(from + 1)
	}
	batch := stream.Batch{Shard: fmt.Sprint("shard", shard), Records: records[from:to]}
	clicks := w.clicksIn(batch.Records)
	w.offered.add(clicks)
	if w.Work(func(ctx context.Context, app *serve.App) error { return app.Count(ctx, batch) }) {
		w.counted[shard] = to
		w.acknowledged.add(clicks)
	}
}

func (w *world) countAll() {
	for shard := range w.Shards {
		for range 1000 {
			w.countSome(shard)
		}
	}
}

// catchUp lets the background work finish, with no more faults.
func (w *world) catchUp() {
	for _, t := range w.teams {
		t.inbox.isReliable = true
		for w.pollSome(t) {
		}
	}
	w.deliver()
}

// broken reports a promise that was not kept.
func (w *world) broken(format string, arguments ...any) {
	w.T.Helper()
	w.T.Errorf("%s: %s", time.Now().UTC().Format(time.StampMilli), fmt.Sprintf(format, arguments...))
}

// unique returns a name that nothing else has.
func (w *world) unique(prefix string) string {
	w.serial++
	return fmt.Sprint(prefix, w.serial)
}

// insist repeats a request until its answer is sure.
func (w *world) insist(key, route, body string, headers ...string) simulator.Answer {
	for range 1000 {
		if answer := w.Do(key, route, body, headers...); !answer.IsUnsure() {
			return answer
		}
		w.Sleep(w.Under(time.Second))
	}
	w.T.Fatalf("%s %s fails for ever", route, body)
	return simulator.Answer{}
}

// newUser takes more fields of the user as JSON, and returns a key of theirs.
func (w *world) newUser(name, fields string) contract.Key {
	w.insist(hoptest.AdminKey, "POST /api/users", fmt.Sprintf(`{"name":%q,%s}`, name, fields)) // A repeat is refused.
	return hoptest.Read[contract.Key](w.insist(hoptest.AdminKey, "POST /api/users/"+name+"/keys", "{}").Want(201))
}

// newLink takes more fields of the link as JSON, each with a comma in front. The link has a host of its own.
func (w *world) newLink(t *team, fields string) contract.Link {
	address := w.newAddress()
	answer := w.insist(t.key, "POST /links", fmt.Sprintf(`{"url":%q%s}`, address, fields), "Idempotency-Key", address)
	w.changes[address] = change{t, done}
	return hoptest.Read[contract.Link](answer.Want(201))
}

func (w *world) newAddress() string { return "https://" + w.unique("site") + ".example/" }
