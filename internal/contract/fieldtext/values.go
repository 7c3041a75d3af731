package fieldtext

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	json "github.com/go-json-experiment/json/v1"

	"hoplink/internal/base/lists"
	"hoplink/internal/base/plainjson"
	"hoplink/internal/base/problem"
)

// wholeNumber allows any grouping of thousands, and zeros behind a decimal mark. A count has no fraction, so 1.234 is not ambiguous.
var wholeNumber = regexp.MustCompile(`^\+?(\d+|\d{1,3}(?:[,.'’\pZ]\d{2,3})*[,.'’\pZ]\d{3})(?:[.,]0{1,2})?$`)

// ParseCount reads a whole number as a spreadsheet in any locale saves it. An empty cell is zero.
func ParseCount(text string) (int64, error) {
	if text == "" || text == "-" || strings.EqualFold(text, "n/a") {
		return 0, nil
	}
	if strings.ContainsAny(text, "eE") { // A spreadsheet writes 1.204E+03 in a narrow column.
		n, err := strconv.ParseFloat(text, 64)
		if err == nil && n >= 0 && n < 1<<53 && n == math.Trunc(n) {
			return int64(n), nil
		}
	}
	if match := wholeNumber.FindStringSubmatch(text); match != nil {
		isSeparator := func(r rune) bool { return r < '0' || r > '9' }
		digits := strings.Join(strings.FieldsFunc(match[1], isSeparator), "")
		if count, err := strconv.ParseInt(digits, 10, 64); err == nil {
			return count, nil
		}
	}
	return 0, fmt.Errorf("%s is not a whole number", problem.Quote(text))
}

// ParseSwitch reads the usual words for yes and no. An empty cell is no.
func ParseSwitch(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "t", "yes", "y", "1", "on":
		return true, nil
	case "false", "f", "no", "n", "0", "off", "":
		return false, nil
	}
	return false, fmt.Errorf("%s is neither true nor false", problem.Quote(text))
}

// ParseList reads a JSON array of names or of objects that have one, or names with bars, commas or semicolons between them.
func ParseList(text string) (list []string) {
	var names []string
	if json.Unmarshal([]byte(text), &names) == nil && names != nil {
		return names
	}
	type named struct{ Name string }
	var objects []named
	if json.Unmarshal([]byte(text), &objects) == nil && objects != nil {
		return lists.Convert(objects, func(object named) string { return object.Name })
	}

	separators := ",;"
	if strings.Contains(text, "|") {
		separators = "|"
	}
	for _, name := range strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(separators, r) }) {
		if name = strings.TrimSpace(name); name != "" {
			list = append(list, name)
		}
	}
	return list
}

// FormatList is the inverse of ParseList, as plain as the names allow.
func FormatList(list []string) string {
	if !strings.ContainsAny(strings.Join(list, ""), ",;|[") {
		return strings.Join(list, ", ")
	}
	return plainjson.String(list)
}

// typedName is one name of a typed list, in quotes or not, with the separator after it.
var typedName = regexp.MustCompile(`\s*"((?:[^"]|"")*)"\s*(?:[,;|]|$)|([^,;|]+)`)

// ParseTyped is ParseList for a field that people edit, where quotes keep a name with a comma together.
func ParseTyped(text string) (list []string) {
	if !strings.Contains(text, `"`) || strings.HasPrefix(text, "[") && json.Valid([]byte(text)) {
		return ParseList(text)
	}
	for _, match := range typedName.FindAllStringSubmatch(text, -1) {
		if name := strings.TrimSpace(strings.ReplaceAll(match[1], `""`, `"`) + match[2]); name != "" {
			list = append(list, name)
		}
	}
	return list
}

// FormatTyped is the inverse of ParseTyped.
func FormatTyped(list []string) string {
	return strings.Join(lists.Convert(list, func(name string) string {
		if strings.ContainsAny(name, `,;|["`) {
			return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
		}
		return name
	}), ", ")
}
