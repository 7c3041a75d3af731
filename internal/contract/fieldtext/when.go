package fieldtext

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// lastYear is the last that RFC 3339 can spell.
const lastYear = 9999

var (
	span        = regexp.MustCompile(`^(\d{1,5})(m|min|h|d|w|y)$`)
	whenLayouts = []string{time.DateOnly, "2006-01-02T15:04", "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", time.RFC3339}
)

// ParseWhen reads the value of a flag, and returns a time in RFC 3339, or nothing for never. Times with no zone are in that of now.
func ParseWhen(text string, now time.Time, dateAlone TimeOfDay) (string, error) {
	if text == "" || text == "never" {
		return "", nil
	}
	if parts := span.FindStringSubmatch(text); parts != nil {
		amount, _ := strconv.Atoi(parts[1]) // It is digits.
		at := addSpan(now, amount, parts[2])
		if at.Year() > lastYear {
			return "", fmt.Errorf("%q ends after the year %d", text, lastYear)
		}
		return at.Format(time.RFC3339), nil
	}
	for _, layout := range whenLayouts {
		at, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), now.Location())
		if err != nil {
			continue
		}
		if layout == time.DateOnly && dateAlone == EndOfDay {
			at = at.AddDate(0, 0, 1).Add(-time.Second)
		}
		return at.Format(time.RFC3339), nil
	}
	return "", fmt.Errorf("%q is not a span such as 30d, a date such as 2031-05-10, or a time such as \"2031-05-10 18:00\"", text)
}

func addSpan(now time.Time, amount int, unit string) time.Time {
	switch unit {
	case "h":
		return now.Add(time.Duration(amount) * time.Hour)
	case "d":
		return now.AddDate(0, 0, amount)
	case "w":
		return now.AddDate(0, 0, 7*amount)
	case "y":
		return now.AddDate(amount, 0, 0)
	default:
		return now.Add(time.Duration(amount) * time.Minute)
	}
}
