package linkstore

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"hoplink/internal/base/lists"
	"hoplink/internal/base/named"
	"hoplink/internal/link"
	"hoplink/internal/store/table"
)

// bar keeps a team from leading visitors to a page again while one of its links to that page is blocked. It holds only hashes,
// since a tombstone keeps it. With colons between them, they are those of:
//
//   - the team, the host and the path, which names the bar's partition;
//   - the team, which names the partition that has all its bars;
//   - each folder that the path is in, for links that forward paths;
//   - the name and the pair of each parameter. The page is barred with these and any others, since on many sites they choose it.
//
// A bar of an earlier release is one hash, of the team and the whole address.
type bar string

// shortHash is how many characters the hash of a folder, a name or a pair has.
const shortHash = 6

// barRecord is what one blocked link has in a partition. A bar holds while any link has it, so lifting one block leaves the others.
type barRecord struct {
	LinkKey string `json:"code"`
	// Bars is empty in an item of an earlier release, which bars all of its partition.
	Bars []bar `json:"bars,omitempty"`
}

var barKind = table.RecordKind[barRecord]{Name: "bar", Newest: 1}

func short(parts ...string) string { return table.Hash(parts...)[:shortHash] }

func teamHash(team named.Ref) string { return table.Hash(team.ID)[:table.IDLength] }

func pageHash(team named.Ref, page link.Page) string {
	return table.Hash(team.ID, page.Host, strings.TrimRight(page.Path, "/"))
}

// wholeHash is an address's bar as earlier releases made it.
func wholeHash(team named.Ref, address string) string {
	address, _, _ = strings.Cut(address, "#")
	host, rest := link.SplitHost(address)
	return table.Hash(team.ID, host, strings.TrimRight(link.Plain(rest), "/?&"))
}

// barOf returns the bar of one destination. Campaign parameters choose no page, so they are left out.
func barOf(team named.Ref, address string) bar {
	const most = 12
	page := link.PageOf(address)
	var folders, pairs string
	for i, char := range page.Path {
		if char == '/' && len(folders) < most*shortHash {
			folders += short(team.ID, page.Host, page.Path[:i])
		}
	}
	for _, pair := range page.Pairs {
		name, _, _ := strings.Cut(pair, "=")
		if !strings.HasPrefix(name, "utm_") && !strings.Contains(pair, link.PathPlaceholder) && len(pairs) < most*2*shortHash {
			pairs += short(team.ID, name) + short(team.ID, pair)
		}
	}
	return bar(pageHash(team, page) + ":" + teamHash(team) + ":" + folders + ":" + pairs)
}

func (b bar) isHashOnly() bool { return !strings.Contains(string(b), ":") }

func (b bar) parts() (page, team string, folders, pairs []string) {
	page, rest, _ := strings.Cut(string(b), ":")
	team, rest, _ = strings.Cut(rest, ":")
	ofFolders, ofPairs, _ := strings.Cut(rest, ":")
	split := func(hashes string) []string {
		return lists.Convert(slices.Collect(slices.Chunk([]byte(hashes), shortHash)), func(hash []byte) string { return string(hash) })
	}
	return page, team, split(ofFolders), split(ofPairs)
}

// reach is the pages that visitors can get to by one destination of a link.
type reach struct {
	team named.Ref
	page link.Page
	// whole is the destination's wholeHash.
	whole string
	// folder is the hash of the folder below which a visitor chooses the path. It is empty if they do not.
	folder     string
	takesQuery bool
}

func reachOf(l *link.Link, address string) reach {
	r := reach{team: l.Team, page: link.PageOf(address), whole: wholeHash(l.Team, address), takesQuery: l.ForwardQuery}
	start, _, hasPlaceholder := strings.Cut(r.page.Path, link.PathPlaceholder)
	isAppendedTo := l.ForwardPath && l.PathURL == "" && address != l.ExpiredURL && !strings.Contains(address, link.PathPlaceholder)
	switch {
	case hasPlaceholder && l.TakesPaths():
		r.folder = short(l.Team.ID, r.page.Host, start[:max(strings.LastIndexByte(start, '/'), 0)])
	case isAppendedTo:
		r.folder = short(l.Team.ID, r.page.Host, strings.TrimRight(start, "/"))
	}
	return r
}

// covers reports whether a visitor can get to the barred page.
func (b bar) covers(r reach) bool {
	page, _, folders, pairs := b.parts()
	if page == r.whole && b.isHashOnly() {
		return true
	}
	if page != pageHash(r.team, r.page) && !slices.Contains(folders, r.folder) {
		return false
	}
	for hashes := range slices.Chunk(pairs, 2) {
		if !r.canHave(hashes[0], hashes[len(hashes)-1]) {
			return false
		}
	}
	return true
}

// canHave reports whether the final address has a parameter, or a visitor can give it that.
func (r reach) canHave(nameHash, pairHash string) bool {
	isSetOtherwise := false
	for _, pair := range r.page.Pairs {
		if name, _, _ := strings.Cut(pair, "="); short(r.team.ID, name) == nameHash {
			if short(r.team.ID, pair) == pairHash || strings.Contains(pair, link.PathPlaceholder) {
				return true
			}
			isSetOtherwise = true
		}
	}
	return r.takesQuery && !isSetOtherwise
}

// blockedDestinationHashes returns the hashes of the addresses that the link's team may not shorten while it is blocked.
func blockedDestinationHashes(l link.Link) []string {
	if !l.IsSweptWithFallback() && (l.Bars != nil || l.IsTombstone()) {
		return l.Bars
	}
	bars := lists.Convert(l.Destinations(), func(address string) string { return string(barOf(l.Team, address)) })
	return slices.Compact(slices.Sorted(slices.Values(append(bars, l.Bars...))))
}

// withWholeBars returns a link's bars, and beside each of an earlier release today's for the same address, if the link still has it.
func withWholeBars(l link.Link) []string {
	const most = 60 // They must fit into one transaction.
	bars := slices.Clone(l.Bars)
	for _, address := range l.Destinations() {
		whole := string(barOf(l.Team, address))
		if slices.Contains(l.Bars, wholeHash(l.Team, address)) && !slices.Contains(bars, whole) && len(bars) < most {
			bars = append(bars, whole)
		}
	}
	return bars
}

// withBars returns the link with the bars that go with its being blocked or not.
func withBars(l link.Link) link.Link {
	if l.Blocked != "" {
		l.Bars = blockedDestinationHashes(l)
	} else if !l.IsTombstone() {
		l.Bars = nil
	}
	return l
}

// barItems returns what a blocked link has stored for its bars: an item under each page, and one for its team.
// Only the links whose visitors choose the path are checked against the latter.
func barItems(l link.Link) (items []table.Item) {
	records := map[string]barRecord{}
	for _, stored := range l.Bars {
		page, team, _, _ := bar(stored).parts()
		partitions := []string{BarPartition + page, BarPartition + team}
		if bar(stored).isHashOnly() {
			partitions = partitions[:1]
		}
		for _, partition := range partitions {
			records[partition] = barRecord{LinkKey: l.Key(), Bars: append(records[partition].Bars, bar(stored))}
		}
	}
	for _, partition := range slices.Sorted(maps.Keys(records)) {
		items = append(items, barKind.Encode(table.Key{Partition: partition, Sort: l.ID}, records[partition]))
	}
	return items
}

// IsBarred reports whether one of a link's destinations can take visitors to where a blocked link of its team led.
func (s *Store) IsBarred(ctx context.Context, l *link.Link, address string) (bool, error) {
	r := reachOf(l, address)
	partitions := slices.Compact([]string{BarPartition + pageHash(l.Team, r.page), BarPartition + r.whole})
	if r.folder != "" {
		partitions = append(partitions, BarPartition+teamHash(l.Team))
	}
	items, err := s.table.QueryEach(ctx, partitions, "", "")
	if err != nil {
		return false, fmt.Errorf("read the bars of team %s: %w", l.Team.Name, err)
	}
	for _, item := range items {
		// A damaged one has no Bars, and so bars all of its partition.
		record, err := barKind.Decode(item)
		if err := table.UnlessDamaged(ctx, err); err != nil {
			return false, err
		}
		if record.Bars == nil || slices.ContainsFunc(record.Bars, func(b bar) bool { return b.covers(r) }) {
			return true, nil
		}
	}
	return false, nil
}

// LeadsLike reports whether a link can take visitors to a page that a blocked link has barred, or would.
func LeadsLike(l *link.Link, blocked link.Link) bool {
	return slices.ContainsFunc(l.Destinations(), func(address string) bool {
		r := reachOf(l, address)
		return slices.ContainsFunc(blockedDestinationHashes(blocked), func(stored string) bool { return bar(stored).covers(r) })
	})
}
