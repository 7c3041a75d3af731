package archive

import (
	"sync"
	"time"

	"hoplink/internal/analytics/tally"
)

// Search adds up some single clicks, whether they come from parts or from the log.
type Search struct {
	// Span is the time whose clicks go into the figures. Of those in Before, only the times are counted.
	Span, Before tally.Span
	// Dates holds the UTC days to read. One that has a set is read only for those links.
	Dates map[tally.Date]map[string]bool
	// Links, if it is set, holds the ids of the only links that count. Hidden holds those that do not.
	Links, Hidden map[string]bool
	Filter        tally.Filter

	// Seen has the times of the clicks before the filter, and Timeline after it.
	Seen, Timeline tally.Timeline
	Figures        *tally.Figures
	// Visit, if it is set, takes the place of Figures. It is given each click's time, visitor, variant and destination, one at a time.
	Visit func(*tally.Click)
	// OfAllLinks, if it is set, gets what Seen would if Links were not set. It tells whether any rows are missing.
	OfAllLinks tally.Timeline
	// IsDamaged means that a part could not be read.
	IsDamaged bool

	mu sync.Mutex
}

// Covers reports whether the search is about a click, whatever the filter makes of it.
func (s *Search) Covers(seen *tally.Click) bool {
	only := s.Dates[tally.DateOf(seen.At)]
	return s.Reads(seen.At) && s.hasLink(seen.LinkID) && (only == nil || only[seen.LinkID])
}

// Reads reports whether the search is about any link's clicks at a time.
func (s *Search) Reads(at time.Time) bool {
	_, isRead := s.Dates[tally.DateOf(at)]
	return isRead && (s.Span.Has(at) || s.Before.Has(at))
}

func (s *Search) hasLink(id string) bool { return (s.Links == nil || s.Links[id]) && !s.Hidden[id] }

// Add takes a click that is in no part.
func (s *Search) Add(seen *tally.Click) {
	if s.OfAllLinks != nil && s.Reads(seen.At) && !s.Hidden[seen.LinkID] {
		s.OfAllLinks.Add(seen)
	}
	if !s.Covers(seen) {
		return
	}
	s.Seen.Add(seen)
	if !s.Filter.Matches(seen) {
		return
	}
	s.Timeline.Add(seen)
	switch {
	case !s.Span.Has(seen.At):
	case s.Visit != nil:
		s.Visit(seen)
	default:
		s.Figures.Add(seen)
	}
}

// touches reports whether any of the time that is read is in a span.
func (s *Search) touches(span tally.Span) bool {
	for date := range s.Dates {
		day := date.Span().Within(span)
		if !day.Within(s.Span).IsEmpty() || !day.Within(s.Before).IsEmpty() {
			return true
		}
	}
	return false
}
