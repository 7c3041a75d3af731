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

// These bound how much of the index is read for the words that a team uses.
const (
	sampledLinks  = 10_000
	newestSamples = 100
	// maxSampledValues is for the values of each campaign parameter.
	maxSampledValues = 100
)

var campaignParameters = []string{"utm_source", "utm_medium", "utm_campaign", "utm_term", "utm_content"}

// Samples returns a team's newest links, and for each campaign value that it has lately used, a link with that. The oldest is first.
// They have the spellings, which the index has folded, and lack most other fields.
func (f *Finder) Samples(ctx context.Context, team named.Ref, domains link.Scope) ([]link.Link, error) {
	entries, err := f.table.Query(ctx, table.Query{Index: table.ListingIndex, Partition: team.ID, Descending: true, Limit: sampledLinks})
	if err != nil {
		return nil, fmt.Errorf("list the newest links of team %s: %w", team.ID, err)
	}
	entries = slices.DeleteFunc(entries, func(entry table.Item) bool { return !domains.Has(nameOf(entry)) })
	oldest := map[string]map[string]table.Key{}
	for _, name := range campaignParameters {
		oldest[name] = map[string]table.Key{}
	}
	var keys []table.Key
	for _, entry := range entries {
		if len(keys) < newestSamples {
			keys = append(keys, entry.Key)
		}
		if !strings.Contains(entry.Search, "utm_") {
			continue
		}
		for pair := range strings.FieldsFuncSeq(entry.Search, func(r rune) bool { return strings.ContainsRune("?&#\n"+wholeMark, r) }) {
			name, value, _ := strings.Cut(pair, "=")
			if values := oldest[name]; values != nil {
				value = named.Fold(link.Unescape(value))
				if _, isKnown := values[value]; isKnown || len(values) < maxSampledValues {
					values[value] = entry.Key
				}
			}
		}
	}
	for _, values := range oldest {
		keys = slices.AppendSeq(keys, maps.Values(values))
	}
	return f.readSamples(ctx, team, keys)
}

func (f *Finder) readSamples(ctx context.Context, team named.Ref, keys []table.Key) (samples []link.Link, err error) {
	slices.SortFunc(keys, func(a, b table.Key) int { return strings.Compare(a.Partition, b.Partition) })
	for chunk := range slices.Chunk(slices.Compact(keys), linksPerRead) {
		items, err := f.table.BatchGet(ctx, chunk...)
		if err != nil {
			return nil, fmt.Errorf("read links of team %s for their words: %w", team.ID, err)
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
	slices.SortFunc(samples, func(a, b link.Link) int { return strings.Compare(PlaceOf(&a), PlaceOf(&b)) })
	return samples, nil
}

// tagsInIndex is Tags for the time before every link has its pointers. It looks through a team's newest million links.
func (f *Finder) tagsInIndex(ctx context.Context, team named.Ref, domains link.Scope) (tags []Tag, hasMore bool, err error) {
	const mostExamined = 1_000_000
	counts, oldest, examined := map[string]int{}, map[string]table.Key{}, 0
	query := table.Query{Index: table.ListingIndex, Partition: team.ID, Descending: true, Limit: maxEntriesPerRead}
	for entry, err := range table.All(ctx, f.table, query) {
		if err != nil {
			return nil, false, fmt.Errorf("list the tags of team %s: %w", team.ID, err)
		}
		if examined++; examined > mostExamined || len(counts) >= MaxTags {
			hasMore = true
			break
		}
		if !domains.Has(nameOf(entry)) {
			continue
		}
		if !strings.Contains(entry.Search, "\n") { // It was cut within its tags.
			whole, err := New(f.table).GetByKey(ctx, entry.Key)
			if err != nil && !table.Skip(ctx, err) {
				return nil, false, fmt.Errorf("read the tags of link %s: %w", nameOf(entry), err)
			}
			entry.Search = searchText(whole)
		}
		for _, folded := range tagsIn(entry.Search) {
			counts[folded]++
			oldest[folded] = entry.Key
		}
	}
	samples, err := f.readSamples(ctx, team, slices.Collect(maps.Values(oldest)))
	for _, l := range samples {
		for _, tag := range l.Tags {
			if folded := named.Fold(tag); counts[folded] > 0 {
				tags = append(tags, Tag{Name: tag, Links: counts[folded], HasMore: hasMore})
				delete(counts, folded)
			}
		}
	}
	return tags, hasMore, err
}
