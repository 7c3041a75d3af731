package figures

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"hoplink/internal/analytics/agent"
	"hoplink/internal/analytics/click"
	"hoplink/internal/base/country"
	"hoplink/internal/base/lists"
	"hoplink/internal/base/text"
	"hoplink/internal/contract"
	"hoplink/internal/web/dashboard/ui"
)

const barsShown = 8

// panel is a breakdown, or the list of links.
type panel struct {
	Name, Title, Meaning string
	Shown, Rest          []bar
	// IsOpen means that it is the tab that its card shows first.
	IsOpen bool
	// Unlisted counts the links that are in neither Shown nor Rest.
	Unlisted int
	// Load is set if the page does not have the lines. It is the address of a page that has.
	Load string
}

// bar is one line of a panel.
type bar struct {
	// Shown is the Name, or as much of it as tells it from the others. Outcome says what its clicks have brought.
	Name, Shown, Detail, Outcome string
	Clicks                       int64
	// Width is its length beside the longest, and Part its share of all clicks.
	Width, Part string
	// Filter is the address that keeps only its clicks, or that stops doing so if IsChosen.
	Filter   string
	IsChosen bool
	// Page is the address of a link's own page.
	Page string
	// isRest means that it sums up all that is not listed, and can dwarf every other line.
	isRest bool
}

// nameOfLine returns what people call a line of a breakdown.
func nameOfLine(filter, name string) string {
	if filter == "code" {
		return ui.SpellKey(name)
	}
	if filter == "trigger" && name == click.TriggerQR {
		return "QR code"
	}
	if filter == "country" {
		return country.Name(name)
	}
	return name
}

func (a *Analytics) newCards() (cards [][]panel) {
	panels := map[int][]panel{}
	if a.subject.code == "" {
		links := a.newPanel(contract.Dimension{Name: contract.LinksTable}, a.Clicks, lists.Convert(a.Links, a.linkBar))
		links.Unlisted = a.LinkCount - len(a.Links)
		panels[0] = []panel{links}
	}
	if len(a.Teams) > 0 {
		panels[-1] = []panel{a.newPanel(contract.Dimension{Name: contract.TeamsTable}, a.Clicks, lists.Convert(a.Teams, a.teamBar))}
	}
	if len(a.Events) > 0 {
		panels[-2] = []panel{a.eventsPanel()}
	}
	byTab := func(a, b contract.Dimension) int { return a.Tab - b.Tab }
	for _, dimension := range slices.SortedStableFunc(slices.Values(contract.Dimensions), byTab) {
		shares := *dimension.In(&a.Stats)
		bars := lists.Convert(shares, func(share contract.Share) bar { return a.shareBar(dimension.Filter, share) })
		next := a.newPanel(dimension, a.Clicks, bars)
		if dimension.IsOnRequest() && shares == nil && a.Clicks > 0 && (!dimension.IsPlace() || !a.subject.isShared()) {
			next.Load = a.including(dimension)
		}
		if len(shares) > 0 || next.Load != "" {
			panels[dimension.Card] = append(panels[dimension.Card], next)
		}
	}

	for _, place := range slices.Sorted(maps.Keys(panels)) {
		card := panels[place]
		// The tab in which a line has been chosen stays open, and so does the one that has just been loaded.
		chosen := slices.IndexFunc(card, func(p panel) bool { return len(p.Shown) > 0 && p.Shown[0].IsChosen })
		if included := a.query["include"]; len(included) > 0 {
			chosen = max(chosen, slices.IndexFunc(card, func(p panel) bool { return p.Name == included[len(included)-1] }))
		}
		card[max(chosen, 0)].IsOpen = true
		cards = append(cards, card)
	}
	// Only one link's page has a card that begins with the destinations, and there it says least.
	if i := slices.IndexFunc(cards, func(card []panel) bool { return card[0].Name == "destinations" }); i >= 0 {
		cards = slices.Concat(cards[:i], cards[i+1:], cards[i:i+1])
	}
	return cards
}

// canFilterBy is false for the rest of a breakdown, which has no one name, and for the trigger of clicks from before the log.
func canFilterBy(filter, name string) bool {
	return name != contract.Other && (filter != "trigger" || name != agent.Unknown)
}

func (a *Analytics) shareBar(filter string, share contract.Share) bar {
	line := bar{Name: nameOfLine(filter, share.Name), Clicks: share.Clicks, Outcome: share.Spell(share.Clicks)}
	line.isRest = share.Name == contract.Other
	if a.CanFilter && canFilterBy(filter, share.Name) {
		a.makeChoosable(&line, filter, share.Name)
	}
	return line
}

// including returns the page's address with one more breakdown. Those of a card come together, since they cost little more than one.
func (a *Analytics) including(wanted contract.Dimension) string {
	with := *a
	with.query = maps.Clone(a.query)
	with.query["include"] = slices.Clone(a.query["include"])
	for _, other := range contract.Dimensions {
		if other.IsOnRequest() && other.Card == wanted.Card && other.Number != wanted.Number {
			with.addFilter("include", []string{other.Name})
		}
	}
	with.addFilter("include", []string{wanted.Name})
	return with.with()
}

func (a *Analytics) teamBar(team contract.TeamTotal) bar {
	return bar{Name: team.Name, Clicks: team.Clicks, Outcome: team.Spell(team.Clicks), Filter: a.with("team", team.Name)}
}

func (a *Analytics) linkBar(l contract.LinkTotal) bar {
	line := bar{Name: l.Name().String(), Detail: cmp.Or(l.Title, ui.Bare(l.URL)), Clicks: l.Clicks, Outcome: l.Spell(l.Clicks)}
	switch {
	case l.Gone:
		line.Detail = "deleted or moved"
	case !a.subject.isShared():
		line.Page = ui.LinkPath(l.Name()) + "?" + onlyRange(a.query).Encode()
		a.makeChoosable(&line, "code", l.Name().Key())
	}
	return line
}

func (a *Analytics) makeChoosable(line *bar, parameter, value string) {
	line.IsChosen = a.query.Get(parameter) != ""
	if line.IsChosen {
		value = ""
	}
	line.Filter = a.with(parameter, value)
}

func (a *Analytics) newPanel(of contract.Dimension, total int64, bars []bar) panel {
	var most, all int64
	for _, line := range bars {
		if !line.isRest {
			most = max(most, line.Clicks)
		}
		all += line.Clicks
	}
	var addresses []string
	if of.Number == contract.Destinations {
		addresses = lists.Convert(bars, func(line bar) string { return line.Name })
	}
	for i := range bars {
		if bars[i].Shown = bars[i].Name; addresses != nil {
			bars[i].Shown = apart(bars[i].Name, addresses)
		}
		bars[i].Width = percent(min(float64(bars[i].Clicks)/float64(max(most, 1)), 1))
		bars[i].Part = fmt.Sprintf("%.0f%%", 100*float64(bars[i].Clicks)/float64(max(all, total, 1)))
	}
	shown := min(len(bars), barsShown)
	return panel{Name: of.Name, Title: text.Capitalize(of.Name), Meaning: of.Meaning, Shown: bars[:shown], Rest: bars[shown:]}
}
