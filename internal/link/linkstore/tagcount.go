package linkstore

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"hoplink/internal/base/named"
	"hoplink/internal/link"
	"hoplink/internal/store/table"
)

// These bound how many links are read to count a team's tags, and so what that costs.
const (
	MaxCensusLinks = 25_000
	MaxCensusTags  = 1000
	// maxCensusValues is for the values of each campaign parameter.
	maxCensusValues = 100
	// maxCutEntries is for the links whose tags do not all fit into the index, and that must be read to be counted.
	maxCutEntries = 500
	newestSamples = 100
)

// TagCount is what the index knows of the words in a team's newest links.
type TagCount struct {
	// Tags counts the links of each folded tag.
	Tags map[string]int
	// Samples are the newest links, and for each tag and campaign parameter the oldest that has it. The oldest is first.
	// They have the spellings, which the index has folded.
	Samples []link.Link
	// Examined counts the links that were counted. HasMoreLinks and HasMoreTags say that a bound has cut it short.
	Examined                  int
	HasMoreLinks, HasMoreTags bool
}

// tagCounter walks from the newest entry to the oldest.
type tagCounter struct {
	TagCount
	newest []table.Key
	// oldest holds the link of each folded word, under "tag" or the name of a campaign parameter.
	oldest map[string]map[string]table.Key
	cut    int
}

// CountTags reads the index, and only a few links.
func (s *Store) CountTags(ctx context.Context, team named.Ref, domains link.Scope) (TagCount, error) {
	taker := tagCounter{TagCount: TagCount{Tags: map[string]int{}}, oldest: map[string]map[string]table.Key{}}
	query := table.Query{Index: table.ListingIndex, Partition: team.ID, Descending: true, Limit: maxExamined}
	for entry, err := range table.All(ctx, s.table, query) {
		if err != nil {
			return TagCount{}, fmt.Errorf("list the tags of team %s: %w", team.ID, err)
		}
		if taker.Examined == MaxCensusLinks || taker.cut == maxCutEntries {
			taker.HasMoreLinks = true
			break
		}
		taker.Examined++
		if !domains.Has(nameOf(entry)) {
			continue
		}
		if !strings.Contains(entry.Search, "\n") {
			taker.cut++
			whole, err := s.GetByKey(ctx, entry.Key)
			if table.Skip(ctx, err) {
				continue
			}
			if err != nil {
				return TagCount{}, fmt.Errorf("read the tags of link %s: %w", nameOf(entry), err)
			}
			entry.Search = searchText(whole)
		}
		taker.add(entry)
	}
	var err error
	taker.Samples, err = s.readSamples(ctx, team, taker.sampleKeys())
	return taker.TagCount, err
}

func (c *tagCounter) add(entry table.Item) {
	if len(c.newest) < newestSamples {
		c.newest = append(c.newest, entry.Key)
	}
	tags, rest, _ := strings.Cut(entry.Search, "\n")
	for tag := range strings.FieldsFuncSeq(tags, func(r rune) bool { return r == '\t' }) {
		if c.note("tag", tag, entry.Key, MaxCensusTags) {
			c.Tags[tag]++
		} else {
			c.HasMoreTags = true
		}
	}
	for pair := range strings.FieldsFuncSeq(rest, func(r rune) bool { return strings.ContainsRune("?&#\n"+wholeMark, r) }) {
		if name, value, _ := strings.Cut(pair, "="); slices.Contains(campaignParameters, name) {
			c.note(name, named.Fold(link.Unescape(value)), entry.Key, maxCensusValues)
		}
	}
}

var campaignParameters = []string{"utm_source", "utm_medium", "utm_campaign", "utm_term", "utm_content"}

// note remembers a link that has a word, and reports whether there was room for the word.
func (c *tagCounter) note(kind, word string, key table.Key, most int) bool {
	if c.oldest[kind] == nil {
		c.oldest[kind] = map[string]table.Key{}
	}
	words := c.oldest[kind]
	if _, isKnown := words[word]; !isKnown && len(words) == most {
		return false
	}
	words[word] = key
	return true
}

func (c *tagCounter) sampleKeys() []table.Key {
	keys := c.newest
	for _, words := range c.oldest {
		keys = slices.AppendSeq(keys, maps.Values(words))
	}
	slices.SortFunc(keys, func(a, b table.Key) int { return strings.Compare(a.Partition, b.Partition) })
	return slices.Compact(keys)
}

func (s *Store) readSamples(ctx context.Context, team named.Ref, keys []table.Key) (samples []link.Link, err error) {
	for chunk := range slices.Chunk(keys, linksPerRead) {
		items, err := s.table.BatchGet(ctx, chunk...)
		if err != nil {
			return nil, fmt.Errorf("read links of team %s for their tags: %w", team.ID, err)
		}
		for _, item := range items {
			if item.Listing.Partition != team.ID { // The index lags behind a deletion or a move.
				continue
			}
			found, err := decode(item)
			if table.Skip(ctx, err) {
				continue
			}
			if err != nil {
				return nil, err
			}
			// Only these are wanted, and the rest of a link can be large.
			found.Fields = link.Fields{URL: found.URL, Tags: found.Tags, UTM: found.UTM}
			samples = append(samples, found)
		}
	}
	slices.SortFunc(samples, func(a, b link.Link) int { return strings.Compare(listingOf(a).Sort, listingOf(b).Sort) })
	return samples, nil
}
