package link

import (
	"slices"
	"strings"

	"hoplink/internal/base/named"
)

// HasTag reports whether a list has a tag, in any letter case.
func HasTag(tags []string, wanted string) bool {
	wanted = named.Fold(strings.TrimSpace(wanted))
	return slices.ContainsFunc(tags, func(tag string) bool { return named.Fold(tag) == wanted })
}

// HasTags reports whether a list has all of the wanted tags.
func HasTags(tags, wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(tag string) bool { return !HasTag(tags, tag) })
}

// EditTags returns the tags without some and with others. A tag that stays keeps its spelling and its place.
func EditTags(tags, added, removed []string) []string {
	edited := slices.Clone(tags)
	for _, unwanted := range removed {
		edited = slices.DeleteFunc(edited, func(tag string) bool { return HasTag([]string{tag}, unwanted) })
	}
	for _, tag := range added {
		if !HasTag(edited, tag) {
			edited = append(edited, tag)
		}
	}
	return edited
}
