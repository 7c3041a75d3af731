// Package linkstore lays links out in the table.
package linkstore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"hoplink/internal/base/lists"
	"hoplink/internal/link"
	"hoplink/internal/link/shortcode"
	"hoplink/internal/store/table"
)

// Store reads and writes links. A link that does not exist is table.ErrNotFound.
type Store struct {
	table table.Table
	busy  busyTags
}

// New returns the store that lives in a table.
func New(t table.Table) *Store { return &Store{table: t} }

// Get reads the link or tombstone with exactly this name, consistently.
func (s *Store) Get(ctx context.Context, name link.Name) (link.Link, error) {
	return s.GetByKey(ctx, linkKey(name))
}

// GetByKey does the same for a key from an index.
func (s *Store) GetByKey(ctx context.Context, key table.Key) (link.Link, error) {
	return s.read(ctx, key, table.Consistent)
}

// GetAll reads the links or tombstones with exactly these names, and leaves out those that have none or a damaged one.
func (s *Store) GetAll(ctx context.Context, names []link.Name) (map[link.Name]link.Link, error) {
	return s.getAll(ctx, names, table.Skip)
}

// getAll passes over the items whose errors mayPass lets it.
func (s *Store) getAll(ctx context.Context, names []link.Name, mayPass func(context.Context, error) bool) (map[link.Name]link.Link, error) {
	items, err := s.table.BatchGet(ctx, lists.Convert(names, linkKey)...)
	if err != nil {
		return nil, fmt.Errorf("read %d links: %w", len(names), err)
	}
	links := make(map[link.Name]link.Link, len(items))
	for _, item := range items {
		found, err := decode(item)
		if mayPass(ctx, err) {
			continue
		}
		if err != nil {
			return nil, err
		}
		links[found.Name] = found
	}
	return links, nil
}

func (s *Store) read(ctx context.Context, key table.Key, consistency table.Consistency) (link.Link, error) {
	item, err := s.table.Get(ctx, key, consistency)
	if err != nil {
		return link.Link{}, err
	}
	return decode(item)
}

// Find returns the link or tombstone that a name leads to: the exact code first, then the alias in any case.
// Only a link that is there can come from an eventual read. Its absence is always confirmed.
func (s *Store) Find(ctx context.Context, name link.Name, consistency table.Consistency) (link.Link, error) {
	return s.LookUp(ctx, link.Lookup{Domain: name.Domain, Exact: name.Code}, consistency)
}

// LookUp is Find for a visitor's path. Where no link has all of it, the longest name wins that forwards the rest.
// A link that is spelled exactly takes one call to the table, and any other answer three at most.
func (s *Store) LookUp(ctx context.Context, lookup link.Lookup, consistency table.Consistency) (link.Link, error) {
	exactName := link.Name{Domain: lookup.Domain, Code: lookup.Exact}
	names := lookup.Bases()
	if lookup.Exact != "" {
		exact, err := s.read(ctx, linkKey(exactName), consistency)
		if err == nil && !exact.IsTombstone() {
			return exact, nil
		}
		if err != nil && !errors.Is(err, table.ErrNotFound) {
			return link.Link{}, fmt.Errorf("find link %s: %w", exactName, err)
		}
		names = slices.Insert(names, 0, exactName)
	}
	claims, err := s.holdersOf(ctx, names...)
	if err != nil {
		return link.Link{}, err
	}
	for i, holders := range claims {
		if found := holders.forVisitors(); found != nil && (names[i] == exactName || found.TakesPaths()) {
			return *found, nil
		}
	}
	return link.Link{}, table.ErrNotFound
}

// FindTyped is a consistent Find for a name as someone has typed it, which may be one that no link can have.
func (s *Store) FindTyped(ctx context.Context, typed link.Name) (link.Link, error) {
	name, isPossible := typed.Normalized()
	if !isPossible {
		return link.Link{}, table.ErrNotFound
	}
	return s.Find(ctx, name, table.Consistent)
}

// IsGenerated reports whether Hop has made up a link's code, so that nobody means it as a word.
func (s *Store) IsGenerated(ctx context.Context, l *link.Link) (bool, error) {
	if l.IsAlias || !shortcode.LooksGenerated(l.Code) {
		return false, nil
	}
	noted, _, err := aliasKind.Load(ctx, s.table, aliasKey(l.Name))
	return err == nil && !slices.Contains(noted.Spellings, l.Code), table.UnlessDamaged(ctx, err)
}

// FurtherDomains scans the table for the further domains that have links or tombstones, and says of each whether a link is listed.
// After an error it returns what it has found so far.
func (s *Store) FurtherDomains(ctx context.Context) (hasListed map[string]bool, err error) {
	hasListed = map[string]bool{}
	for item, err := range table.Everything(ctx, s.table) {
		if err != nil {
			return hasListed, fmt.Errorf("look for the domains of the links: %w", err)
		}
		if domain := nameOf(item).Domain; domain != "" && strings.HasPrefix(item.Partition, LinkPartition) {
			hasListed[domain] = hasListed[domain] || item.Listing != table.Key{}
		}
	}
	return hasListed, nil
}
