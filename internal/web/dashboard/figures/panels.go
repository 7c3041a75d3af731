package figures

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"

	"golang.org/x/text/language"
	"golang.org/x/text/language/display"

	"hoplink/internal/analytics/agent"
	"hoplink/internal/analytics/click"
	"hoplink/internal/base/lists"
	"hoplink/internal/base/named"
	"hoplink/internal/base/text"
	"hoplink/internal/contract"
	"hoplink/internal/web/dashboard/ui"
	"hoplink/internal/web/statscsv"
)

const barsShown = 8

// countryCodes holds each country's code under its folded English name.
var countryCodes = sync.OnceValue(func() map[string]string {
	codes := map[string]string{}
	for first := 'A'; first <= 'Z'; first++ {
		for second := 'A'; second <= 'Z'; second++ {
			code := string([]rune{first, second})
			if region, err := language.ParseRegion(code); err == nil && region.IsCountry() && region.Canonicalize() == region {
				codes[named.Fold(nameOfLine("country", code))] = code
			}
		}
	}
	return codes
})

// panel is a breakdown, or the list of links.
type panel struct {
	Name, Title, Meaning string
	Shown, Rest          []bar
	// IsOpen means that it is the tab that its card shows first.
	IsOpen bool
	// Unlisted counts the links that are in neither Shown nor Rest.
	Unlisted int
}

// bar is one line of a panel.
type bar struct {
	Name, Detail string
	Clicks       int64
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
	if region, err := language.ParseRegion(name); filter == "country" && err == nil && region.IsCountry() {
		return cmp.Or(display.English.Regions().Name(region), name)
	}
	return name
}

func (a *Analytics) newCards() (cards [][]panel) {
	panels := map[int][]panel{}
	if a.subject.code == "" {
		links := a.newPanel(contract.Dimension{Name: statscsv.Links}, lists.Convert(a.Links, a.linkBar))
		links.Unlisted = a.LinkCount - len(a.Links)
		panels[0] = []panel{links}
	}
	byTab := func(a, b contract.Breakdown) int { return a.Tab - b.Tab }
	for _, breakdown := range slices.SortedStableFunc(slices.Values(a.Breakdowns()), byTab) {
		if len(breakdown.Shares) > 0 {
			toBar := func(share contract.Share) bar { return a.shareBar(breakdown.Filter, share) }
			panels[breakdown.Card] = append(panels[breakdown.Card], a.newPanel(breakdown.Dimension, lists.Convert(breakdown.Shares, toBar)))
		}
	}

	for _, place := range slices.Sorted(maps.Keys(panels)) {
		card := panels[place]
		// The tab in which a line has been chosen stays open.
		chosen := slices.IndexFunc(card, func(p panel) bool { return len(p.Shown) > 0 && p.Shown[0].IsChosen })
		card[max(chosen, 0)].IsOpen = true
		cards = append(cards, card)
	}
	if a.subject.code != "" && len(cards) > 0 && cards[0][0].Name == "destinations" { // Of one link, that says least.
		cards = append(cards[1:], cards[0])
	}
	return cards
}

// canFilterBy is false for the rest of a breakdown, which has no one name, and for the trigger of clicks from before the log.
func canFilterBy(filter, name string) bool {
	return name != contract.Other && (filter != "trigger" || name != agent.Unknown)
}

func (a *Analytics) shareBar(filter string, share contract.Share) bar {
	line := bar{Name: nameOfLine(filter, share.Name), Clicks: share.Clicks}
	line.isRest = share.Name == contract.Other
	if a.CanFilter && canFilterBy(filter, share.Name) {
		a.makeChoosable(&line, filter, share.Name)
	}
	return line
}

func (a *Analytics) linkBar(l contract.LinkTotal) bar {
	line := bar{Name: l.Name().String(), Detail: cmp.Or(l.Title, ui.Bare(l.URL)), Clicks: l.Clicks}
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

func (a *Analytics) newPanel(of contract.Dimension, bars []bar) panel {
	var most, all int64
	for _, line := range bars {
		if !line.isRest {
			most = max(most, line.Clicks)
		}
		all += line.Clicks
	}
	for i := range bars {
		bars[i].Width = percent(min(float64(bars[i].Clicks)/float64(max(most, 1)), 1))
		bars[i].Part = fmt.Sprintf("%.0f%%", 100*float64(bars[i].Clicks)/float64(max(all, a.Clicks, 1)))
	}
	shown := min(len(bars), barsShown)
	return panel{Name: of.Name, Title: text.Capitalize(of.Name), Meaning: of.Meaning, Shown: bars[:shown], Rest: bars[shown:]}
}
