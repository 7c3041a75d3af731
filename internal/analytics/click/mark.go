package click

import (
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// markStart begins the Content-Type of a redirect that the edge counts. The format follows, and then the parameters.
const markStart = "text/plain;hop="

// markParameter is one text of a mark, under its letter. A reader passes over a letter that it does not know.
type markParameter struct {
	letter string
	text   *string
}

func (m *LinkFacts) parameters() []markParameter {
	return []markParameter{
		{"d", &m.Destination}, {"c", &m.Campaign},
		{"t", &m.TeamID}, {"n", &m.LinkKey}, {"s", &m.Source}, {"m", &m.Medium},
		{"o", &m.Content}, {"e", &m.Term},
	}
}

// ContentType spells the mark in characters that neither a header nor the log's encoding alters.
func (m LinkFacts) ContentType() string {
	spelled := markStart + strconv.Itoa(Format) + ";l=" + m.LinkID
	for _, parameter := range m.parameters() {
		// The underscore keeps the value from being empty.
		spelled += ";" + parameter.letter + "=_" + base64.RawURLEncoding.EncodeToString([]byte(*parameter.text))
	}
	return spelled
}

func parseMark(contentType string) (mark LinkFacts, err error) {
	rest, isMark := strings.CutPrefix(strings.ReplaceAll(contentType, " ", ""), markStart)
	parts := strings.Split(rest, ";")
	format, err := strconv.Atoi(parts[0])
	if !isMark || err != nil || format < 1 {
		return mark, errors.New("the mark names no format")
	}
	if format > Format {
		return mark, fmt.Errorf("the mark has format %d: %w", format, ErrLaterFormat)
	}

	parameters := mark.parameters()
	for _, part := range parts[1:] {
		letter, value, _ := strings.Cut(part, "=")
		if letter == "l" {
			mark.LinkID = value
		}
		i := slices.IndexFunc(parameters, func(known markParameter) bool { return known.letter == letter })
		if i < 0 {
			continue
		}
		text, err := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(value, "_"))
		if err != nil {
			return mark, fmt.Errorf("read the mark's parameter %s: %w", letter, err)
		}
		*parameters[i].text = string(text)
	}
	return mark, nil
}
