// Package ban keeps what must stop redirecting at once, however many links it has: domains, URL prefixes and teams.
package ban

import (
	"cmp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"hoplink/internal/link"
)

// MaxPrefixBytes is the length of the longest prefix.
const MaxPrefixBytes = 500

// Entry is one ban. Exactly one of Domain, Prefix and Team is set.
type Entry struct {
	Domain string `json:"domain,omitzero"`
	Prefix string `json:"prefix,omitzero"`
	// Team is the id of a suspended or deleted team.
	Team   string    `json:"team,omitzero"`
	Reason string    `json:"reason,omitzero"`
	By     string    `json:"by,omitzero"`
	At     time.Time `json:"at,omitzero"`
	// DamagedID is set for an entry that cannot be decoded, or stands in for one. Of the other fields, it has a Prefix at most.
	DamagedID string `json:"damagedId,omitzero"`
}

// List answers whether something is banned. It never changes, so any goroutine may use it.
type List struct {
	domains, teams map[string]*Entry
	// prefixes holds each host's in order, without those that a shorter one covers.
	prefixes map[string][]prefix
	// queries holds the prefixes that reach into a query, by their host and path. Parameters can come in any order.
	queries map[string][]queryPrefix
	// damaged holds entries by their ids. An id is a hash of what is banned, so it still tells whether something is.
	damaged   map[string]*Entry
	addresses int
	serial    uint64
}

var listsMade atomic.Uint64

// Serial tells the list from every other in the process, and is never zero.
func (l *List) Serial() uint64 { return l.serial }

// Addresses returns how many entries ban a domain or a prefix.
func (l *List) Addresses() int { return l.addresses }

type prefix struct {
	// rest is what a banned address goes on with after its host, as restOf spells it.
	rest  string
	entry *Entry
}

func restOf(address string, page link.Page) string {
	_, rest := link.SplitHost(address)
	return page.Path + link.Plain(rest[len(link.BeforeQuery(rest)):])
}

type queryPrefix struct {
	pairs []string
	entry *Entry
}

// isIn reports whether a query has all of the prefix's pairs. The last may go on.
func (q queryPrefix) isIn(pairs []string) bool {
	last := len(q.pairs) - 1
	return slices.ContainsFunc(pairs, func(pair string) bool { return strings.HasPrefix(pair, q.pairs[last]) }) &&
		!slices.ContainsFunc(q.pairs[:last], func(pair string) bool { return !slices.Contains(pairs, pair) })
}

func queryKey(page link.Page) string { return page.Host + strings.TrimSuffix(page.Path, "/") }

func comparePrefix(p prefix, rest string) int { return strings.Compare(p.rest, rest) }

func newList(entries []Entry) *List {
	list := &List{domains: map[string]*Entry{}, teams: map[string]*Entry{}, prefixes: map[string][]prefix{}}
	list.queries = map[string][]queryPrefix{}
	list.damaged = map[string]*Entry{}
	list.serial = listsMade.Add(1)
	for _, entry := range entries {
		switch {
		case entry.DamagedID != "" && entry.Prefix == "":
			list.damaged[entry.DamagedID] = &entry
		case entry.Domain != "":
			list.domains[entry.Domain] = &entry
		case entry.Team != "":
			list.teams[entry.Team] = &entry
		case entry.Prefix != "":
			page := link.PageOf(entry.Prefix)
			list.prefixes[page.Host] = append(list.prefixes[page.Host], prefix{restOf(entry.Prefix, page), &entry})
			if page.Pairs != nil && !strings.Contains(entry.Prefix, "#") {
				list.queries[queryKey(page)] = append(list.queries[queryKey(page)], queryPrefix{page.Pairs, &entry})
			}
		}
	}
	list.addresses = len(entries) - len(list.teams)
	for host, all := range list.prefixes {
		list.prefixes[host] = shortestOf(all)
	}
	return list
}

// shortestOf leaves prefixes of which none starts with another, so that only one can match an address:
// the last that does not sort after it.
func shortestOf(all []prefix) (shortest []prefix) {
	slices.SortFunc(all, func(a, b prefix) int { return comparePrefix(a, b.rest) })
	for _, next := range all {
		if len(shortest) == 0 || !strings.HasPrefix(next.rest, shortest[len(shortest)-1].rest) {
			shortest = append(shortest, next)
		}
	}
	return shortest
}

// Stops reports whether the link's team, or any of its destinations, is banned.
func (l *List) Stops(target *link.Link) bool { return l.Stopping(target) != nil }

// StopsTeam reports whether a team is suspended or deleted.
func (l *List) StopsTeam(teamID string) bool { return l.ofTeam(teamID) != nil }

func (l *List) ofTeam(teamID string) *Entry {
	if entry := l.teams[teamID]; entry != nil {
		return entry
	}
	return l.ifDamaged(Entry{Team: teamID})
}

// ifDamaged returns an entry if it is on the list and cannot be decoded.
func (l *List) ifDamaged(wanted Entry) *Entry {
	if len(l.damaged) == 0 || l.damaged[wanted.ID()] == nil {
		return nil
	}
	return new(wanted)
}

// damagedPrefixOf returns a ban of some start of an address, if that is on the list and only its id is left.
// That is all that an entry of an earlier release keeps.
func (l *List) damagedPrefixOf(address string) *Entry {
	if len(l.damaged) == 0 {
		return nil
	}
	page := link.PageOf(address)
	_, asGiven, _ := strings.Cut(address, "://")
	for _, rest := range []string{asGiven, page.Host + restOf(address, page)} {
		for _, scheme := range []string{"https://", "http://"} {
			spelled := scheme + rest
			for end := len(scheme) + len(page.Host); end <= min(len(spelled), MaxPrefixBytes); end++ {
				if entry := l.ifDamaged(Entry{Prefix: spelled[:end]}); entry != nil {
					return entry
				}
			}
		}
	}
	return nil
}

// Stopping returns a ban of the link's team or of one of its destinations, or nil.
func (l *List) Stopping(target *link.Link) *Entry {
	if entry := l.ofTeam(target.Team.ID); entry != nil {
		return entry
	}
	for _, address := range target.Destinations() {
		if entry := l.Covering(address); entry != nil {
			return entry
		}
	}
	return nil
}

// MayCover is a quick look at a host. An address that is not known is empty.
func (l *List) MayCover(address string) bool {
	if len(l.domains) == 0 && len(l.prefixes) == 0 && len(l.damaged) == 0 {
		return false
	}
	host := link.Host(address)
	for domain := host; domain != ""; _, domain, _ = strings.Cut(domain, ".") {
		if l.domains[domain] != nil {
			return true
		}
	}
	return address == "" || l.prefixes[host] != nil || len(l.damaged) > 0
}

// Covering returns a ban of an address, or nil. The scheme, the port, letter case, percent-encoding,
// doubled slashes and the order of parameters make no difference.
func (l *List) Covering(address string) *Entry {
	if len(l.domains) == 0 && len(l.prefixes) == 0 && len(l.damaged) == 0 {
		return nil
	}
	host := link.Host(address)
	for domain := host; domain != ""; _, domain, _ = strings.Cut(domain, ".") {
		if entry := cmp.Or(l.domains[domain], l.ifDamaged(Entry{Domain: domain})); entry != nil {
			return entry
		}
	}
	if entry := l.damagedPrefixOf(address); entry != nil {
		return entry
	}
	prefixes := l.prefixes[host]
	if prefixes == nil {
		return nil
	}
	page := link.PageOf(address)
	for _, query := range l.queries[queryKey(page)] {
		if query.isIn(page.Pairs) {
			return query.entry
		}
	}
	rest := restOf(address, page)
	at, isExact := slices.BinarySearchFunc(prefixes, rest, comparePrefix)
	if !isExact {
		at--
	}
	if at < 0 || !strings.HasPrefix(rest, prefixes[at].rest) {
		return nil
	}
	return prefixes[at].entry
}
