package link

// Convert maps a link's lists to their stored or public form and back. Nil stays nil, and empty stays empty.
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
