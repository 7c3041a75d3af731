package linkstore

import (
	"hash/fnv"
	"strconv"
	"strings"
	"time"

	"hoplink/internal/base/named"
	"hoplink/internal/link"
)

// The last line of a search attribute has the facts by which the index can judge a link's creator and its state.
// It is all capital letters, which no folded word of a search can match. Each fact is a letter from Q on,
// and then, if it has a number, that number's hexadecimal digits as the letters A to P.
const (
	creatorFact    = 'Z'
	disabledFact   = 'Q'
	blockedFact    = 'R'
	limitFact      = 'S'
	addressesFact  = 'T'
	expiryFact     = 'U'
	activeFromFact = 'V'
)

func creatorHash(name string) uint64 {
	sum := fnv.New32a()
	_, _ = sum.Write([]byte(named.Fold(name))) // A hash takes everything.
	return uint64(sum.Sum32())
}

// factsLine spells the facts of a link whose search text has this last line.
func factsLine(l *link.Link, lastLine string) string {
	var line []byte
	add := func(fact byte, holds bool, number uint64) {
		if !holds {
			return
		}
		line = append(line, fact)
		for _, digit := range strings.TrimLeft(strconv.FormatUint(number, 16), "0") {
			line = append(line, 'A'+byte(strings.IndexRune("0123456789abcdef", digit)))
		}
	}
	addresses := l.Destinations()
	add(creatorFact, true, creatorHash(l.CreatedBy.Name))
	add(disabledFact, l.Disabled || len(l.Needs) > 0, 0)
	add(blockedFact, l.Blocked != "", 0)
	add(limitFact, l.MaxClicks > 0, 0)
	add(addressesFact, len(addresses) > 1 || link.Host(lastLine) != link.Host(addresses[0]), 0)
	add(expiryFact, !l.ExpiresAt.IsZero(), uint64(l.ExpiresAt.Unix()))
	add(activeFromFact, !l.ActiveFrom.IsZero(), uint64(l.ActiveFrom.Unix()))
	return string(line)
}

// Outline is what the index knows of a link. It can tell only that a link is not wanted.
type Outline struct {
	TeamID string
	// Address has the host of the link's only destination. It is empty if the index cannot tell.
	Address  string
	HasLimit bool

	creator               uint64
	isDisabled, isBlocked bool
	expiresAt, activeFrom time.Time
}

// outlineOf reports false for an entry that an earlier release wrote, or that was cut within its tags.
func outlineOf(entry *entry) (outline Outline, isKnown bool) {
	start := strings.LastIndexByte(entry.search, '\n')
	line := entry.search[start+1:]
	if line == "" || line[0] != creatorFact {
		return outline, false
	}
	text := entry.search[:max(start, 0)]
	outline = Outline{TeamID: entry.teamID, Address: text[strings.LastIndexByte(text, '\n')+1:]}
	for line != "" {
		fact, number := line[0], uint64(0)
		for line = line[1:]; line != "" && 'A' <= line[0] && line[0] <= 'P'; line = line[1:] {
			number = number<<4 | uint64(line[0]-'A')
		}
		switch fact {
		case creatorFact:
			outline.creator = number
		case disabledFact:
			outline.isDisabled = true
		case blockedFact:
			outline.isBlocked = true
		case limitFact:
			outline.HasLimit = true
		case addressesFact:
			outline.Address = ""
		case expiryFact:
			outline.expiresAt = time.Unix(int64(number), 0)
		case activeFromFact:
			outline.activeFrom = time.Unix(int64(number), 0)
		}
	}
	return outline, true
}

// MayHaveOwnState reports whether the link's OwnState can be this one. The index has its times only to the second.
func (o Outline) MayHaveOwnState(state link.State, now time.Time) bool {
	l := link.Link{Fields: link.Fields{Disabled: o.isDisabled, ExpiresAt: o.expiresAt, ActiveFrom: o.activeFrom}}
	if o.isBlocked {
		l.Blocked = UsualReason
	}
	return l.OwnState(now) == state || l.OwnState(now.Add(-time.Second)) == state
}
