package shortener

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"hoplink/internal/account"
	"hoplink/internal/base/busy"
	"hoplink/internal/base/named"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/link/linkstore"
)

// Vocabulary returns a team's tags with their counts, and other words that it has used.
func (r *Reader) Vocabulary(ctx context.Context, caller account.Caller, teamName, domain string) (contract.Vocabulary, error) {
	// An entry of the index is far smaller than a link.
	const entriesPerRead = 10
	filter, err := r.filterFor(ctx, caller, account.ReadLinks, contract.LinkFilter{Team: teamName, Domain: domain})
	if err != nil {
		return contract.Vocabulary{}, err
	}
	end, err := busy.Listings.Begin(ctx)
	if err != nil {
		return contract.Vocabulary{}, err
	}
	defer end()
	census, err := r.links.CountTags(ctx, filter.Team, filter.Domains)
	if err != nil {
		return contract.Vocabulary{}, err
	}
	if err := r.countReads(ctx, caller, census.Examined/entriesPerRead+len(census.Samples)); err != nil {
		return contract.Vocabulary{}, err
	}
	return vocabularyOf(census), nil
}

// spellings holds the first spelling of each folded word.
type spellings map[string]string

func (s spellings) add(word string) {
	if folded := named.Fold(word); word != "" && s[folded] == "" {
		s[folded] = word
	}
}

func (s spellings) sorted() []string {
	words := []string{}
	for _, folded := range slices.Sorted(maps.Keys(s)) {
		words = append(words, s[folded])
	}
	return words
}

func vocabularyOf(census linkstore.TagCount) contract.Vocabulary {
	tags := spellings{}
	creators := spellings{}
	var queries []url.Values
	for _, l := range census.Samples {
		for _, tag := range l.Tags {
			tags.add(tag)
		}
		creators.add(l.CreatedBy.Name)
		if address, err := url.Parse(l.Location(l.URL, "")); err == nil {
			queries = append(queries, address.Query())
		}
	}
	valuesOf := func(parameter string) []string {
		values := spellings{}
		for _, query := range queries {
			if value, err := link.ParseText(parameter, query.Get(parameter), maxUTMValue); err == nil {
				values.add(value)
			}
		}
		return values.sorted()
	}
	return contract.Vocabulary{
		Tags:     countTags(census.Tags, tags),
		Creators: creators.sorted(),
		Note:     censusNote(census),
		UTM: contract.UTMValues{
			Source:   valuesOf("utm_source"),
			Medium:   valuesOf("utm_medium"),
			Campaign: valuesOf("utm_campaign"),
			Term:     valuesOf("utm_term"),
			Content:  valuesOf("utm_content"),
		},
	}
}

func countTags(counts map[string]int, spelled spellings) []contract.TagCount {
	tags := []contract.TagCount{}
	for _, folded := range slices.Sorted(maps.Keys(counts)) {
		tags = append(tags, contract.TagCount{Name: cmp.Or(spelled[folded], folded), Links: counts[folded]})
	}
	slices.SortStableFunc(tags, func(a, b contract.TagCount) int { return b.Links - a.Links })
	return tags
}

func censusNote(census linkstore.TagCount) string {
	var notes []string
	if census.HasMoreLinks {
		notes = append(notes, fmt.Sprintf("This covers only the team's newest %d links.", census.Examined))
	}
	if census.HasMoreTags {
		notes = append(notes, fmt.Sprintf("Only the %d tags of the newest links are listed.", linkstore.MaxCensusTags))
	}
	return strings.Join(notes, " ")
}
