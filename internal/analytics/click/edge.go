package click

import (
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"

	"hoplink/internal/link"
)

// EdgeHeader is the origin header by which CloudFront says for how many seconds it may cache a redirect.
// It is deployed together with the real-time log, which then counts the clicks.
// A function that does not get it publishes its clicks itself. So when marks change, a new name keeps old functions from writing any.
const EdgeHeader = "X-Hop-Edge-Cache"

// EdgeFields are the fields of the real-time log, in the order in which CloudFront writes them.
var EdgeFields = []string{
	"timestamp", "c-ip", "sc-status", "cs-method", "cs-uri-stem", "cs-user-agent", "cs-referer", "sc-content-type", "c-country",
}

// ParseEdgeLine reads a line of the real-time log. It is a click if it is a marked GET with a redirect status.
// No error repeats the line, which holds a visitor's address.
func (key VisitorKey) ParseEdgeLine(line string) (click Click, isClick bool, err error) {
	fields := strings.Split(strings.TrimRight(line, "\r\n"), "\t")
	if len(fields) != len(EdgeFields) {
		return click, false, fmt.Errorf("a log line has %d fields, not %d", len(fields), len(EdgeFields))
	}
	timestamp, address, statusText, method, uri := fields[0], fields[1], fields[2], fields[3], fields[4]
	agent, referrer, contentType, country := unescape(fields[5]), unescape(fields[6]), unescape(fields[7]), unescape(fields[8])
	seconds, timeErr := strconv.ParseFloat(timestamp, 64)
	status, statusErr := strconv.Atoi(statusText)
	if timeErr != nil || statusErr != nil {
		return click, false, errors.New("a log line has no time or no status")
	}
	if method != http.MethodGet || !link.IsRedirectStatus(status) || !strings.Contains(contentType, "hop=") {
		return click, false, nil
	}
	mark, err := parseMark(contentType)
	if err != nil {
		return click, false, err
	}
	// The log encodes the query's own percent signs again, or may not: a second decoding is right for both.
	_, query, _ := strings.Cut(uri, "?")
	query = strings.ReplaceAll(query, "%25", "%")
	visitor, _ := netip.ParseAddr(address) // The click counts even if its visitor cannot be told from others.
	visit := Visit{Address: visitor, UserAgent: agent, Referrer: referrer, Place: Place{Country: country}, Query: query}
	click = key.Observe(visit, time.UnixMilli(int64(seconds*1000))).With(mark)
	if !click.isStorable() {
		return Click{}, false, errors.New("a log line has a damaged mark or time")
	}
	return click, true, nil
}

func unescape(field string) string {
	if field == "-" {
		return ""
	}
	if decoded, err := url.PathUnescape(field); err == nil {
		return decoded
	}
	return field
}
