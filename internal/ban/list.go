// Package ban keeps what must stop redirecting at once, however many links it has: domains, URL prefixes and teams.
package ban

import (
	"slices"
	"strings"
	"time"

	"hoplink/internal/link"
)

// Entry is one ban. Exactly one of Domain, Prefix and Team is set.
type Entry struct {
	Domain string `json:"domain,omitzero"`
	Prefix string `json:"prefix,omitzero"`
	// Team is the id of a suspended or deleted team.
	Team   string    `json:"team,omitzero"`
	Reason string    `json:"reason,omitzero"`
	By     string    `json:"by,omitzero"`
	At     time.Time `json:"at,omitzero"`
}

// List answers whether something is banned. It never changes, so any goroutine may use it.
type List struct {
	domains, teams map[string]bool
	// prefixes holds, by host, what a banned address goes on with.
	prefixes map[string][]string
	entries  int
}

func newList(entries []Entry) *List {
	list := &List{map[string]bool{}, map[string]bool{}, map[string][]string{}, len(entries)}
	for _, entry := range entries {
		switch {
		case entry.Domain != "":
			list.domains[entry.Domain] = true
		case entry.Team != "":
			list.teams[entry.Team] = true
		case entry.Prefix != "":
			host, rest := link.SplitHost(entry.Prefix)
			list.prefixes[host] = append(list.prefixes[host], link.Plain(rest))
		}
	}
	return list
}

// Stops reports whether the link's team, or any of its destinations, is banned.
func (l *List) Stops(target *link.Link) bool {
	if l.teams[target.Team.ID] {
		return true
	}
	if target.Adapts() {
		return slices.ContainsFunc(target.Destinations(), l.Covers)
	}
	return l.Covers(target.URL)
}

// Covers reports whether an address is banned. Scheme, port, letter case and percent-encoding make no difference.
func (l *List) Covers(address string) bool {
	if len(l.domains) == 0 && len(l.prefixes) == 0 {
		return false
	}
	host, rest := link.SplitHost(address)
	for domain, more := host, true; more; _, domain, more = strings.Cut(domain, ".") {
		if l.domains[domain] {
			return true
		}
	}
	return slices.ContainsFunc(l.prefixes[host], func(prefix string) bool { return strings.HasPrefix(link.Plain(rest), prefix) })
}

// Len returns the number of entries.
func (l *List) Len() int { return l.entries }
