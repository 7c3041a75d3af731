package fieldtext

import (
	"testing"
	"time"
)

func TestExpiries(t *testing.T) {
	now := time.Date(2031, 1, 31, 9, 0, 0, 0, time.FixedZone("", 3600))
	for text, want := range map[string]string{
		"90m":                  "2031-01-31T10:30:00+01:00",
		"12h":                  "2031-01-31T21:00:00+01:00",
		"30d":                  "2031-03-02T09:00:00+01:00",
		"2w":                   "2031-02-14T09:00:00+01:00",
		"1y":                   "2032-01-31T09:00:00+01:00",
		"2031-05-10":           "2031-05-10T23:59:59+01:00",
		"2031-05-10 18:00":     "2031-05-10T18:00:00+01:00",
		"2031-05-10T18:00:00Z": "2031-05-10T18:00:00Z",
		"never":                "",
	} {
		if got, err := ParseWhen(text, now, EndOfDay); got != want || err != nil {
			t.Errorf("%s: %s %v, want %s", text, got, err, want)
		}
	}
}
