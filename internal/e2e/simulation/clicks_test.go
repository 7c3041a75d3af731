package simulation

import (
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"hoplink/internal/analytics/click"
	"hoplink/internal/contract"
	"hoplink/internal/store/stream"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/simulator"
	"hoplink/internal/testkit/storetest"
)

// period covers a whole world.
const period = "?from=2031-01-31&to=2031-02-05"

// visit comes from a new address, and has a campaign of its own, by which its click is known.
func (w *world) visit(path string) simulator.Answer { return w.visitBy(http.MethodGet, path) }

func (w *world) visitBy(method, path string) simulator.Answer {
	campaign := w.unique("visit")
	address := fmt.Sprintf("2001:db8:%x::1", w.serial)
	answer := w.Do("", method+" "+path+"?utm_campaign="+campaign, "", hoptest.AddressHeader, "["+address+"]")
	w.visits[campaign] = answer
	return answer
}

func aCrowdVisits(w *world, t *team) {
	w.Together(4, func(int) {
		for range 15 {
			code := simulator.Pick(w.World, t.popular...)
			if answer := w.visit("/" + code); !answer.IsUnsure() && answer.Status != http.StatusFound {
				w.broken("%s answers %d", code, answer.Status)
			}
			w.Sleep(w.Under(200 * time.Millisecond))
		}
	})
}

// feed is what a team's poller has been given.
type feed struct {
	cursor string
	clicks []contract.Click
}

func (w *world) pollSome(t *team) (hasMore bool) {
	answer := w.Do(t.key, fmt.Sprintf("GET /api/clicks?limit=%d&after=%s", 1+w.Random.IntN(60), url.QueryEscape(t.feed.cursor)), "")
	if answer.IsUnsure() {
		return false
	}
	page := hoptest.Read[contract.ClickPage](answer.Want(200))
	t.feed.cursor = page.Next
	t.feed.clicks = append(t.feed.clicks, page.Clicks...)
	return page.More
}

func (w *world) clicksIn(records []stream.Record) (clicks []click.Click) {
	for _, stored := range records {
		var record click.Record
		storetest.Must(w.T, record.Decode(stored.Data))
		clicks = append(clicks, record.Clicks...)
	}
	return clicks
}

// published returns each click in the stream by its campaign, however often it is there.
func (w *world) published() map[string]click.Click {
	clicks := map[string]click.Click{}
	for _, seen := range w.clicksIn(slices.Concat(w.Shards[:]...)) {
		clicks[seen.Campaign] = seen
	}
	return clicks
}

// campaigns holds those of each code's clicks.
type campaigns map[string]map[string]bool

func (c campaigns) add(clicks []click.Click) {
	for _, seen := range clicks {
		if c[seen.LinkKey] == nil {
			c[seen.LinkKey] = map[string]bool{}
		}
		c[seen.LinkKey][seen.Campaign] = true
	}
}

// checkVisits follows a spell, once every instance that has survived it has published its clicks.
func (w *world) checkVisits() {
	published := w.published()
	for _, campaign := range slices.Sorted(maps.Keys(w.visits)) {
		answer := w.visits[campaign]
		_, isPublished := published[campaign]
		isRedirected := strings.HasPrefix(answer.Header.Get("Location"), "https://site")
		if isPublished && !isRedirected || isRedirected && !isPublished && !answer.From.IsDead {
			w.broken("%s answered %d, and its click being published is %v", campaign, answer.Status, isPublished)
		}
	}
	clear(w.visits)
}

// watchALink reads a link's days while they are being written. They have every click that was acknowledged, and none twice.
func (w *world) watchALink(t *team) {
	code := simulator.Pick(w.World, t.popular...)
	atLeast := len(w.acknowledged[code])
	answer := w.Do(t.key, "GET /links/"+code+"/stats"+period, "")
	if answer.IsUnsure() {
		return
	}
	clicks := int(hoptest.Read[contract.Stats](answer.Want(200)).Clicks)
	if atMost := len(w.offered[code]); clicks < atLeast || clicks > atMost {
		w.broken("%s has %d clicks in its days meanwhile, and not %d to %d", code, clicks, atLeast, atMost)
	}
}

func (w *world) checkClicks() {
	published := w.published()
	maps.DeleteFunc(published, func(_ string, seen click.Click) bool { return w.erased[seen.LinkKey] })
	defer func() {
		w.Sleep(27 * time.Hour)
		w.sweep()
		// The victim's clicks are lost with the items of its log that are damaged.
		mayLack := func(campaign string) bool { return slices.Contains(w.victim.popular, published[campaign].LinkKey) }
		checkArchived(w.World, slices.Sorted(maps.Keys(published)), mayLack)
	}()
	for _, t := range w.teams {
		ofTeam := clicksOfTeam(t, published)
		w.checkDelivered("the feed of "+t.name, t.feed.clicks, ofTeam)
		w.checkDelivered("the webhook of "+t.name, t.inbox.clicks, ofTeam)
		w.checkFigures(t, ofTeam)
		w.Sleep(time.Hour)
		w.archive() // The figures then come from the summaries and the archive alone.
		w.checkFigures(t, ofTeam)
	}
}

// clicksOfTeam finds the team's id in a click of one of its popular links.
func clicksOfTeam(t *team, published map[string]click.Click) map[string]click.Click {
	teamID := ""
	for _, seen := range published {
		if slices.Contains(t.popular, seen.LinkKey) {
			teamID = seen.TeamID
		}
	}
	ofTeam := maps.Clone(published)
	maps.DeleteFunc(ofTeam, func(_ string, seen click.Click) bool { return seen.TeamID != teamID })
	return ofTeam
}

func (w *world) withoutErased(clicks []contract.Click) []contract.Click {
	return slices.DeleteFunc(slices.Clone(clicks), func(seen contract.Click) bool { return w.erased[seen.Code] })
}

func (w *world) checkDelivered(to string, delivered []contract.Click, published map[string]click.Click) {
	delivered = w.withoutErased(delivered)
	times := map[string]int{}
	for _, seen := range delivered {
		times[seen.Campaign]++
	}
	for _, campaign := range slices.Sorted(maps.Keys(published)) {
		if times[campaign] != 1 {
			w.broken("%s has the click of %s %d times", to, campaign, times[campaign])
			return
		}
	}
	if len(delivered) != len(published) {
		w.broken("%s has %d clicks, of %d that were published", to, len(delivered), len(published))
	}
}

func (w *world) checkFigures(t *team, published map[string]click.Click) {
	byCode := map[string]int64{}
	for _, seen := range published {
		byCode[seen.LinkKey]++
	}
	for _, code := range t.popular {
		total := hoptest.Read[contract.Link](w.Do(t.key, "GET /links/"+code, "").Want(200)).Clicks
		days := hoptest.Read[contract.Stats](w.Do(t.key, "GET /links/"+code+"/stats"+period, "").Want(200))
		if total != byCode[code] || days.Clicks != byCode[code] {
			w.broken("%s has a total of %d and %d in its days, of %d clicks that were published", code, total, days.Clicks, byCode[code])
		}
		// Each click is a new visitor's, with the same browser.
		isBrokenDown := slices.Equal(days.Browsers, []contract.Share{{Name: "Chrome", Clicks: total}})
		if total > 0 && (!isBrokenDown || math.Abs(float64(days.Visitors-total)) > 1+0.03*float64(total)) {
			w.broken("%s has %d visitors and the browsers %v, with %d clicks", code, days.Visitors, days.Browsers, total)
		}
	}
	for _, filter := range []string{"", "&trigger=link"} {
		figures := hoptest.Read[contract.TagStats](w.Do(t.key, "GET /api/stats"+period+filter, "").Want(200))
		if figures.Clicks != int64(len(published)) {
			w.broken("the figures of %s%s have %d clicks, of %d that were published", t.name, filter, figures.Clicks, len(published))
		}
	}
}
