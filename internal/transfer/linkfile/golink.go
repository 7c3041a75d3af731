package linkfile

import (
	"fmt"
	"regexp"
	"strings"

	"hoplink/internal/base/problem"
	"hoplink/internal/link"
)

// colTwin is a further alias, which only a translation gives.
const colTwin column = "twin"

var (
	// golinkPath matches an action of a template that puts the rest of the path in, escaped or not.
	golinkPath = regexp.MustCompile(`\{\{-?\s*(?:(?:Path|Query)Escape\s+)?\.(?:Path)?\s*(?:\|\s*(?:Path|Query)Escape\s*)?-?\}\}`)
	// golinkIfPath matches the part for a visitor who has given a path, and perhaps the part for one who has not.
	golinkIfPath = regexp.MustCompile(`\{\{-?\s*(?:if|with)\s+\.Path\s*-?\}\}(.*?)(?:\{\{-?\s*else\s*-?\}\}(.*?))?\{\{-?\s*end\s*-?\}\}`)
)

// translateGolink gives a name with hyphens a second name without them, since golink ignores them.
func translateGolink(row *Row, cell func(column) string, options Options) (map[column]string, error) {
	template := cell(colURL)
	if isOtherGolink := strings.HasPrefix(template, "/") && !strings.HasPrefix(template, "//"); isOtherGolink && options.knowsDomains() {
		template = options.Domains.Of(options.placeOf("")).BaseURL + template
	}
	long := golinkPath.ReplaceAllLiteralString(template, link.PathPlaceholder)
	withPath := golinkIfPath.ReplaceAllString(long, "$1")
	withoutPath := strings.ReplaceAll(golinkIfPath.ReplaceAllString(long, "$2"), link.PathPlaceholder, "")
	if strings.Contains(withPath+withoutPath, "{{") {
		return nil, fmt.Errorf("its template %s does more than put in the path, which is all that Hop can", problem.Quote(cell(colURL)))
	}
	beforeQuery, _, _ := strings.Cut(template, "?")
	if strings.Contains(strings.Join(golinkPath.FindAllString(beforeQuery, -1), ""), "Escape") {
		row.warn("golink turned a slash in the visitor's path into %%2F, and Hop leaves it a slash")
	}

	cells := map[column]string{colURL: withoutPath, colForwardPath: "true", colForwardQuery: "true"}
	switch {
	case !strings.Contains(template, "{{") || withPath == withoutPath+"/"+link.PathPlaceholder: // Hop adds the path by itself.
	case strings.Contains(withPath, link.PathPlaceholder) && strings.ReplaceAll(withPath, link.PathPlaceholder, "") == withoutPath:
		cells[colURL] = withPath
	default:
		cells[colPathURL] = withPath
	}
	if twin := strings.ReplaceAll(cell(colAlias), "-", ""); twin != cell(colAlias) && twin != "" {
		cells[colTwin] = twin
		row.warn("golink ignored its hyphens, so it also comes in as %s, which is a link of its own", problem.Quote(twin))
	}
	return cells, nil
}
