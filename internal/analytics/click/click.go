// Package click says what is recorded of a visit, and gets it into the stream exactly once.
package click

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"net/netip"
	"net/url"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"hoplink/internal/base/text"
	"hoplink/internal/link"
)

// The most that a click keeps of what a visitor sends, in bytes.
const (
	maxUserAgent   = 512
	maxName        = 100
	maxDestination = 256
	maxLinkKey     = 768
	maxExternalID  = 1020
	maxVariant     = 160
)

// The triggers, which say how a visitor came by a short link.
const (
	TriggerLink = "link"
	TriggerQR   = "qr"
)

// Click is a visit that was answered with a destination. It holds no address.
type Click struct {
	LinkFacts
	At time.Time
	// Visitor is a keyed hash of the address and the user agent.
	Visitor   uint64
	UserAgent string
	// Referrer is a host, or the name of an Android app.
	Referrer string
	Place
	Trigger string
	// Variant is the name of the visitor's variant of a split, and HopID the token that the destination was given. Both may be empty.
	Variant, HopID string
}

// Visit is what a request says about its sender.
type Visit struct {
	Address                    netip.Addr
	UserAgent, Referrer, Query string
	Place
}

// Place is where a visitor is. Any of it may be empty.
type Place struct {
	Country string
	// Region is the code of a state or a province. In a Click it follows the country's, as in US-CA.
	Region, City string
}

// tidy leaves out what cannot be a place. A proxy's headers can hold anything.
func (p Place) tidy() (tidied Place) {
	if len(p.Country) != 2 || !isLetter(p.Country[0]) || !isLetter(p.Country[1]) {
		return tidied
	}
	tidied.Country = strings.ToUpper(p.Country)
	if p.Region != "" {
		if region := strings.TrimPrefix(strings.ToUpper(p.Region), tidied.Country+"-"); region != "" && len(region) <= 3 && isID(region) {
			tidied.Region = tidied.Country + "-" + region
		}
	}
	if city := strings.TrimSpace(p.City); utf8.ValidString(city) && !strings.ContainsFunc(city, unicode.IsControl) {
		tidied.City = text.Cut(city, maxName)
	}
	return tidied
}

// VisitorKey makes visitors' hashes meaningless to anyone who lacks it.
type VisitorKey []byte

// Observe returns the click of a visit, so far as it does not depend on the link.
func (key VisitorKey) Observe(visit Visit, at time.Time) Click {
	agent := visit.UserAgent
	if len(agent) > maxUserAgent || !utf8.ValidString(agent) { // Cut would copy every header.
		agent = text.Cut(agent, maxUserAgent)
	}
	address := visit.Address.As16()
	input := make([]byte, 0, 640) // A fixed size that usually suffices stays on the stack.
	input = append(input, key...)
	input = append(input, address[:]...)
	input = append(input, agent...)
	sum := sha256.Sum256(input)
	return Click{
		At:        at,
		Visitor:   binary.BigEndian.Uint64(sum[:]),
		UserAgent: agent,
		Referrer:  text.Cut(link.Host(visit.Referrer), maxName),
		LinkFacts: LinkFacts{UTM: utmIn(visit.Query)},
		Place:     visit.tidy(),
		Trigger:   triggerIn(visit.Query),
	}
}

func isLetter(b byte) bool { return 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' }

// triggerIn finds the bare parameter qr, which marks the address in a QR code.
func triggerIn(query string) string {
	for parameter := range strings.SplitSeq(query, "&") {
		if parameter == link.ScanMarker {
			return TriggerQR
		}
	}
	return TriggerLink
}

// LinkFacts is what a link adds to a click.
type LinkFacts struct {
	LinkID string
	// TeamID is the link's at the time of the click, and LinkKey is the Key of its name. Format 1 of records and marks has neither.
	TeamID, LinkKey string
	Destination     string
	// ExternalID is in no mark, since visitors can see that.
	ExternalID string
	UTM
}

// UTM is the campaign parameters that statistics know.
type UTM struct{ Campaign, Source, Medium, Content, Term string }

// FactsOf returns what a link adds to a click that it sends to one of its stored addresses.
func FactsOf(l *link.Link, address string) LinkFacts {
	// The sides of a split often share a host, so only the whole address tells them apart.
	name := address
	if !l.HasRulesOrSplit() {
		scheme, _, _ := strings.Cut(address, ":")
		name = cmp.Or(link.Host(address), scheme)
	}
	withoutFragment, _, _ := strings.Cut(address, "#")
	_, query, _ := strings.Cut(withoutFragment, "?")
	inAddress := utmIn(query)
	return LinkFacts{
		LinkID:      l.ID,
		TeamID:      l.Team.ID,
		LinkKey:     l.Key(),
		Destination: shortened(name),
		ExternalID:  l.ExternalID,
		UTM: UTM{
			Campaign: text.Cut(cmp.Or(l.UTM.Campaign, inAddress.Campaign, l.UTM.Source), maxName),
			Source:   text.Cut(cmp.Or(l.UTM.Source, inAddress.Source), maxName),
			Medium:   text.Cut(cmp.Or(l.UTM.Medium, inAddress.Medium), maxName),
			Content:  text.Cut(cmp.Or(l.UTM.Content, inAddress.Content), maxName),
			Term:     text.Cut(cmp.Or(l.UTM.Term, inAddress.Term), maxName),
		},
	}
}

// shortened ends a name that is too long with a checksum, so that two which differ only further on stay apart.
func shortened(name string) string {
	if len(name) <= maxDestination {
		return text.Cut(name, maxDestination)
	}
	end := fmt.Sprintf("…%08x", crc32.ChecksumIEEE([]byte(name)))
	return text.Cut(name, maxDestination-len(end)) + end
}

// With completes the click. Each campaign parameter on the short link goes before the link's own.
func (c Click) With(facts LinkFacts) Click {
	facts.Campaign = cmp.Or(c.Campaign, facts.Campaign)
	facts.Source = cmp.Or(c.Source, facts.Source)
	facts.Medium = cmp.Or(c.Medium, facts.Medium)
	facts.Content = cmp.Or(c.Content, facts.Content)
	facts.Term = cmp.Or(c.Term, facts.Term)
	c.LinkFacts = facts
	return c
}

// utmIn takes the source for the campaign where a query names none.
func utmIn(query string) UTM {
	if !strings.Contains(query, "utm_") {
		return UTM{}
	}
	values := url.Values{}
	for pair := range strings.SplitSeq(query, "&") { // As a browser reads it: a stray percent sign or a semicolon is itself.
		name, value, _ := strings.Cut(strings.ReplaceAll(pair, "+", " "), "=")
		values.Add(link.Unescape(name), strings.ToValidUTF8(link.Unescape(value), "\ufffd"))
	}
	tidy := func(value string) string { return text.Cut(strings.TrimSpace(value), maxName) }
	return UTM{
		Campaign: tidy(cmp.Or(values.Get("utm_campaign"), values.Get("utm_source"))),
		Source:   tidy(values.Get("utm_source")),
		Medium:   tidy(values.Get("utm_medium")),
		Content:  tidy(values.Get("utm_content")),
		Term:     tidy(values.Get("utm_term")),
	}
}

const textsPerClick = 18

// texts lists the click's texts in the order in which a record has them. A new one goes at the end.
func (c *Click) texts() [textsPerClick]*string {
	return [...]*string{
		&c.LinkID, &c.UserAgent, &c.Referrer, &c.Country, &c.Campaign, &c.Destination,
		&c.TeamID, &c.LinkKey, &c.Source, &c.Medium, &c.Trigger, &c.ExternalID,
		&c.Region, &c.City, &c.Content, &c.Term, &c.Variant, &c.HopID,
	}
}
