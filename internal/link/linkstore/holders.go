package linkstore

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"hoplink/internal/base/lists"
	"hoplink/internal/link"
	"hoplink/internal/store/table"
)

// Holders are the links or tombstones that have a claim on a name.
type Holders struct {
	// Exact has this very spelling.
	Exact *link.Link
	// Alias is the alias that has the name in some letter case.
	Alias *link.Link

	// Spellings are the imported, case-sensitive codes that have the name in another letter case. An alias would take their visitors.
	Spellings []*link.Link

	pointer        pointer
	pointerVersion string
}

// Conflicting returns the holders that an alias, or else a case-sensitive code, would have to displace.
func (h Holders) Conflicting(isAlias bool) []*link.Link {
	rivals := []*link.Link{h.Exact, h.Alias}
	if isAlias {
		rivals = append(rivals, h.Spellings...)
	}
	return slices.DeleteFunc(rivals, func(rival *link.Link) bool { return rival == nil })
}

// forVisitors returns the holder that a visitor gets, or nil. An alias that was created again in another case answers
// for its tombstone. The tombstone of a case-sensitive code stands, or another team could take the address over with an alias.
func (h Holders) forVisitors() *link.Link {
	if h.Alias != nil && (h.Exact == nil || h.Exact.IsAlias && h.Exact.IsTombstone()) {
		return h.Alias
	}
	return h.Exact
}

// Holders reads the claims on a name consistently.
func (s *Store) Holders(ctx context.Context, name link.Name) (Holders, error) {
	claims, err := s.holdersOf(ctx, name)
	if err != nil {
		return Holders{}, err
	}
	holders := claims[0]
	others := slices.DeleteFunc(slices.Clone(holders.pointer.Spellings), func(code string) bool { return code == name.Code })
	if len(others) == 0 {
		return holders, nil
	}
	found, err := s.GetAll(ctx, lists.Convert(others, func(code string) link.Name { return link.Name{Domain: name.Domain, Code: code} }))
	for _, code := range others {
		if spelling, exists := found[link.Name{Domain: name.Domain, Code: code}]; exists && !spelling.IsAlias {
			holders.Spellings = append(holders.Spellings, &spelling)
		}
	}
	return holders, err
}

// BlockedAbove returns the blocked link or tombstone that answers for a nested name as one of its paths, or nil.
func (s *Store) BlockedAbove(ctx context.Context, name link.Name) (*link.Link, error) {
	lookup := link.Lookup{Domain: name.Domain, Base: name.Code[:max(strings.LastIndexByte(name.Code, '/'), 0)]}
	if lookup.Base == "" {
		return nil, nil
	}
	claims, err := s.holdersOf(ctx, lookup.Bases()...)
	for _, holders := range claims {
		if above := holders.forVisitors(); above != nil && above.TakesPaths() && above.Blocked != "" {
			return above, nil
		}
	}
	return nil, err
}

// holdersOf reads the claims on each of some names, in two calls at most.
func (s *Store) holdersOf(ctx context.Context, names ...link.Name) ([]Holders, error) {
	items, err := s.table.BatchGet(ctx, append(lists.Convert(names, linkKey), lists.Convert(names, aliasKey)...)...)
	if err != nil {
		return nil, fmt.Errorf("read the holders of %s: %w", names, err)
	}
	claims := make([]Holders, len(names))
	for i, name := range names {
		if item, exists := items[aliasKey(name)]; exists {
			claims[i].pointerVersion = item.Version
			if claims[i].pointer, err = aliasKind.Decode(item); err != nil {
				return nil, err
			}
		}
	}
	aliases, err := s.readAliases(ctx, claims)
	if err != nil {
		return nil, fmt.Errorf("read the aliases that hold %s: %w", names, err)
	}
	for i, name := range names {
		if item, exists := items[linkKey(name)]; exists {
			exact, err := decode(item)
			if err != nil {
				return nil, err
			}
			claims[i].Exact = &exact
		}
		if alias := aliases[name.Folded()]; alias.IsAlias { // An import may have taken the spelling over from a tombstone.
			claims[i].Alias = &alias
		}
	}
	return claims, nil
}

// readAliases returns the links that the pointers of some names lead to, by their folded names.
// It reads them after the pointers, since one call can see a pointer and miss the link that was written with it.
func (s *Store) readAliases(ctx context.Context, claims []Holders) (map[link.Name]link.Link, error) {
	var targets []link.Name
	for _, claim := range claims {
		if claim.pointer.LinkKey != "" {
			targets = append(targets, claim.pointer.name())
		}
	}
	if targets == nil {
		return nil, nil
	}
	found, err := s.getAll(ctx, targets, func(context.Context, error) bool { return false }) // A damaged alias keeps its name.
	aliases := make(map[link.Name]link.Link, len(found))
	for name, alias := range found {
		aliases[name.Folded()] = alias
	}
	return aliases, err
}

// claimFor returns the write that notes a link under its folded name, provided that nobody else has done so meanwhile.
func (h Holders) claimFor(l link.Link) table.Write {
	const mostSpellings = 64 // So many holders keep any other team's alias out.
	noted := h.pointer
	switch {
	case l.IsAlias:
		noted.LinkKey = l.Key()
	case len(noted.Spellings) < mostSpellings && !slices.Contains(noted.Spellings, l.Code):
		noted.Spellings = append(slices.Clip(noted.Spellings), l.Code)
	default:
		return table.Check(aliasKey(l.Name), h.pointerVersion)
	}
	return table.Put(aliasKind.Encode(aliasKey(l.Name), noted), h.pointerVersion)
}
