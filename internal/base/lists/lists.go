// Package lists holds what the standard library's slices lacks.
package lists

import "slices"

// Convert returns a list of what convert makes of each element. Nil stays nil, and empty stays empty.
func Convert[From, To any](list []From, convert func(From) To) []To {
	if list == nil {
		return nil
	}
	converted := make([]To, len(list))
	for i, element := range list {
		converted[i] = convert(element)
	}
	return converted
}

// Distinct removes the repeats from a list in place, and keeps its order.
func Distinct[Item comparable](list []Item) []Item {
	isSeen := make(map[Item]bool, len(list))
	return slices.DeleteFunc(list, func(item Item) bool {
		wasSeen := isSeen[item]
		isSeen[item] = true
		return wasSeen
	})
}
