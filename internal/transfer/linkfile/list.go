package linkfile

import (
	"bytes"
	"slices"
	"strings"

	"hoplink/internal/link"
	"hoplink/internal/link/destination"
)

// isLoneURL reports whether the cells of a row are a web address and nothing else, as in a list with no header.
func isLoneURL(cells []string) bool {
	if len(cells) == 0 || !isBlank(cells[1:]) {
		return false
	}
	first := strings.TrimSpace(cells[0])
	address, err := destination.Normalize("url", first)
	isNoTitle := strings.Contains(first, "/") || strings.HasPrefix(first, "www.") // A title such as links.csv looks like a host.
	return err == nil && isNoTitle && link.Host(address) != "" && !strings.ContainsAny(first, " \t;|")
}

// headerOfList stands in for the header that a list of URLs lacks. It has no layout for any other file.
func headerOfList(start []byte) header {
	all := bytes.Split(bytes.TrimSpace(start), []byte("\n"))
	hasOneColumn := slices.ContainsFunc(all, func(line []byte) bool {
		cells := cellsOf(line, ",")
		return len(cells) == 1 && !isBlank(cells)
	})
	first := strings.TrimSpace(string(all[0]))
	if !isLoneURL(cellsOf(all[0], ",")) && (!hasOneColumn || !hasCommasOfItsOwn(first) || !isLoneURL([]string{first})) {
		return header{}
	}
	return header{layout: layout{colURL: 0}, cells: []string{string(colURL)}, delimiter: ",", hasOneColumn: hasOneColumn}
}

// hasCommasOfItsOwn reports whether a line's commas are in a query or among coordinates. After one in a path, a code may follow.
func hasCommasOfItsOwn(line string) bool {
	before, after, hasComma := strings.Cut(line, ",")
	return hasComma && strings.ContainsAny(before, "?@#") && !strings.ContainsAny(line, "\" \t") && !strings.Contains(after, "://")
}

// rowOfList is row for a list of URLs. It gives more than one cell for a line that may hold more than its URL.
func (s splitter) rowOfList(hasOneColumn bool) ([]string, error) {
	line, err := s.next()
	if err != nil {
		return nil, err
	}
	switch trimmed := strings.TrimSpace(line); {
	case strings.Contains(trimmed, "\t"):
		return strings.Split(trimmed, "\t"), nil
	case hasOneColumn && hasCommasOfItsOwn(trimmed):
		return []string{trimmed}, nil
	}
	s.takeBack([]string{line})
	return s.row()
}
