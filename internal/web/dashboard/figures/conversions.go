package figures

import (
	"slices"
	"strings"

	"hoplink/internal/base/lists"
	"hoplink/internal/base/money"
	"hoplink/internal/base/text"
	"hoplink/internal/contract"
	"hoplink/internal/web/dashboard/ui"
)

const (
	eventFilter = "event"
	// measureParameter chooses what the chart shows.
	measureParameter = "chart"
)

// measure is something that the chart can show.
type measure struct {
	name, label string
	of          func(contract.Point) int64
	spell       func(int64) string
	// leastTop keeps the scale of an empty chart sensible.
	leastTop int64
}

// measures begins with the clicks.
func (a Analytics) measures() []measure {
	all := []measure{{label: "Clicks", of: func(p contract.Point) int64 { return p.Clicks }, spell: ui.Number}}
	if a.Outcome == nil {
		return all
	}
	const million = 1_000_000
	all = append(all, measure{
		name: "conversions", label: "Conversions", spell: ui.Number, of: func(p contract.Point) int64 { return p.Conversions },
	}, measure{
		name: "rate", label: "Rate", leastTop: million / 1000, spell: func(millionths int64) string { return text.Percent(millionths, million) },
		of: func(p contract.Point) int64 { return million * p.Conversions / max(p.Clicks, 1) * min(p.Clicks, 1) },
	})
	for _, total := range a.Revenue {
		revenue := measure{name: total.Currency, label: "Revenue", leastTop: 200}
		revenue.of = func(p contract.Point) int64 { return p.In(total.Currency).Amount }
		revenue.spell = func(amount int64) string { return money.Spell(amount, total.Currency) }
		if len(a.Revenue) > 1 {
			revenue.label = total.Currency
		}
		all = append(all, revenue)
	}
	return all
}

// measure returns the one that the page's address names, if the figures have it.
func (a Analytics) measure() measure {
	all := a.measures()
	return all[max(slices.IndexFunc(all, func(m measure) bool { return m.name == a.query.Get(measureParameter) }), 0)]
}

// Measures returns the menu of what the chart can show. There is none without conversions.
func (a Analytics) Measures() []ui.Choice {
	if a.Outcome == nil {
		return nil
	}
	chosen := a.measure()
	return lists.Convert(a.measures(), func(m measure) ui.Choice {
		return ui.Choice{Label: m.label, Address: a.with(measureParameter, m.name), IsChosen: m.name == chosen.name}
	})
}

// Event returns that of the only conversions which the page counts, or nothing.
func (a Analytics) Event() string { return a.query.Get(eventFilter) }

// eventsPanel counts conversions where the others count clicks.
func (a *Analytics) eventsPanel() panel {
	bars := lists.Convert(a.Events, func(event contract.EventTotal) bar {
		line := a.shareBar(eventFilter, contract.Share{Name: event.Name, Clicks: event.Conversions})
		line.Outcome = event.SpellRevenue()
		return line
	})
	return a.newPanel(contract.Dimension{Name: contract.EventsTable, Meaning: "Conversions, by what has happened"}, a.Conversions, bars)
}

// Distinct returns a variant's address, short enough for its card.
func (a Analytics) Distinct(address string) string {
	return apart(ui.Bare(address), lists.Convert(a.Variants, func(v contract.Variant) string { return ui.Bare(v.URL) }))
}

// apart shortens a long name around the place where it first differs from the most similar of some others.
func apart(name string, others []string) string {
	const start, lead, most = 16, 6, 44
	letters, shared := []rune(name), 0
	for _, other := range others {
		same, otherLetters := 0, []rune(other)
		for other != name && same < min(len(letters), len(otherLetters)) && letters[same] == otherLetters[same] {
			same++
		}
		shared = max(shared, same)
	}
	if len(letters) > most && shared > start+lead {
		name = strings.TrimSpace(string(letters[:start])) + "…" + string(letters[shared-lead:])
	}
	return text.Shorten(name, 2*most)
}
