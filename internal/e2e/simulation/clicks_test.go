package simulation

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"hoplink/internal/analytics/click"
	"hoplink/internal/contract"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/simulator"
	"hoplink/internal/testkit/storetest"
)

// visit comes from a new address, and has a campaign of its own, by which its click is known.
func (w *world) visit(path string) simulator.Answer {
	campaign := w.unique("visit")
	address := fmt.Sprintf("2001:db8:%x::1", w.serial)
	answer := w.Do("", "GET "+path+"?utm_campaign="+campaign, "", hoptest.AddressHeader, "["+address+"]")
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

// published returns each click in the stream by its campaign, however often it is there.
func (w *world) published() map[string]click.Click {
	clicks := map[string]click.Click{}
	for _, stored := range slices.Concat(w.Shards[:]...) {
		var record click.Record
		storetest.Must(w.T, record.Decode(stored.Data))
		for _, seen := range record.Clicks {
			clicks[seen.UTM.Campaign] = seen
		}
	}
	return clicks
}

func (w *world) checkClicks() {
	published := w.published()
	for campaign, answer := range w.visits {
		_, isPublished := published[campaign]
		isRedirected := strings.HasPrefix(answer.Header.Get("Location"), "https://site")
		if isPublished && !isRedirected || isRedirected && !isPublished && !answer.From.IsDead {
			w.broken("%s answered %d, and its click being published is %v", campaign, answer.Status, isPublished)
		}
	}

	for _, t := range w.teams {
		ofTeam := clicksOfTeam(t, published)
		w.checkDelivered("the feed of "+t.name, t.feed.clicks, ofTeam)
		w.checkDelivered("the webhook of "+t.name, t.inbox.clicks, ofTeam)
		w.checkFigures(t, ofTeam)
		w.Sleep(time.Hour)
		w.sweep() // The figures then come from summaries alone.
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

func (w *world) checkDelivered(to string, delivered []contract.Click, published map[string]click.Click) {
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
	const period = "?from=2031-01-31&to=2031-02-02"
	byCode := map[string]int64{}
	for _, seen := range published {
		byCode[seen.LinkKey]++
	}
	for _, code := range t.popular {
		total := hoptest.Read[contract.Link](w.Do(t.key, "GET /links/"+code, "").Want(200)).Clicks
		inDays := hoptest.Read[contract.Stats](w.Do(t.key, "GET /links/"+code+"/stats"+period, "").Want(200)).Clicks
		if total != byCode[code] || inDays != byCode[code] {
			w.broken("%s has a total of %d and %d in its days, of %d clicks that were published", code, total, inDays, byCode[code])
		}
	}
	for _, filter := range []string{"", "&trigger=link"} {
		figures := hoptest.Read[contract.TagStats](w.Do(t.key, "GET /api/stats"+period+filter, "").Want(200))
		if figures.Clicks != int64(len(published)) {
			w.broken("the figures of %s%s have %d clicks, of %d that were published", t.name, filter, figures.Clicks, len(published))
		}
	}
}
