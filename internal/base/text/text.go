// Package text makes users' text fit a length or a line.
package text

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Cut returns valid UTF-8 of at most limit bytes. It shares no memory with the whole, which may be part of a long header.
func Cut(whole string, limit int) string {
	start := strings.Clone(whole[:min(len(whole), limit)])
	if utf8.ValidString(start) {
		return start
	}
	return strings.ToValidUTF8(start, "")
}

// Shorten returns at most limit characters, which end in an ellipsis if the whole was longer.
func Shorten(whole string, limit int) string {
	if characters := []rune(whole); len(characters) > limit {
		return string(characters[:limit-1]) + "…"
	}
	return whole
}

// ShortenMiddle is Shorten for a text such as an address, whose end may be all that tells it from another.
func ShortenMiddle(whole string, limit int) string {
	if characters := []rune(whole); len(characters) > limit {
		return string(characters[:limit/2]) + "…" + string(characters[len(characters)-(limit-limit/2-1):])
	}
	return whole
}

// Percent spells a part of a whole, such as 4.2% or 0.031%. It is empty if the whole is nothing.
func Percent(part, whole int64) string {
	if whole == 0 {
		return ""
	}
	percent := 100 * float64(part) / float64(whole)
	if percent > 0 && percent < 1 {
		return fmt.Sprintf("%.2g%%", max(percent, 0.0001))
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", percent), ".0") + "%"
}

// OneLine turns line breaks and control characters into single spaces.
func OneLine(lines string) string {
	return strings.Join(strings.FieldsFunc(lines, unicode.IsControl), " ")
}

// Duration spells a number of seconds in its largest whole unit, such as "3 minutes".
func Duration(seconds int64) string {
	amount := seconds
	unit := "second"
	switch {
	case seconds >= 2*86400:
		amount = seconds / 86400
		unit = "day"
	case seconds >= 2*3600:
		amount = seconds / 3600
		unit = "hour"
	case seconds >= 60:
		amount = seconds / 60
		unit = "minute"
	}
	if amount != 1 {
		unit += "s"
	}
	return strconv.FormatInt(amount, 10) + " " + unit
}

// Capitalize returns an ASCII word, such as the name of a breakdown, with a capital first letter.
func Capitalize(word string) string { return strings.ToUpper(word[:1]) + word[1:] }

// Counted returns a number with its noun, such as "1 link" or "2 links".
func Counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
