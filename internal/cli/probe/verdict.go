package probe

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"code.dny.dev/ssrf"
)

// Verdict is what a visit says about a destination.
type Verdict string

// The verdicts, from worst to best.
const (
	// Dead is an answer that the page is not there, or a site that is gone or broken.
	Dead Verdict = "dead"
	// Moved works, by way of a permanent redirect.
	Moved Verdict = "moved"
	// Slow has answered late, or not in time.
	Slow Verdict = "slow"
	// Refused turns robots or strangers away, and may well work for people.
	Refused Verdict = "refused"
	// Unchecked was not visited, or could not be from this machine.
	Unchecked Verdict = "unchecked"
	OK        Verdict = "ok"
)

// Verdicts lists them in that order.
var Verdicts = []Verdict{Dead, Moved, Slow, Refused, Unchecked, OK}

// Finding is the outcome for one destination.
type Finding struct {
	Verdict Verdict `json:"verdict"`
	// Status is that of the last answer, and zero if there was none.
	Status int    `json:"status,omitempty"`
	Detail string `json:"detail,omitempty"`
	// MovedTo is where the permanent redirects at its start lead.
	MovedTo string `json:"movedTo,omitempty"`
	// Milliseconds is the time that the site took, without the pauses between requests.
	Milliseconds int64 `json:"milliseconds"`

	// mayPass means that a second visit could find otherwise, after retryAfter if the site has named a time.
	mayPass    bool
	retryAfter time.Duration
}

// statusDenied is the status by which LinkedIn turns robots away.
const statusDenied = 999

var refusals = []int{
	http.StatusBadRequest,
	http.StatusUnauthorized, http.StatusPaymentRequired, http.StatusForbidden, http.StatusMethodNotAllowed, http.StatusNotAcceptable,
	http.StatusProxyAuthRequired, http.StatusTeapot, http.StatusTooManyRequests, http.StatusUnavailableForLegalReasons, statusDenied,
}

// judgeAnswer is for an answer that is no redirect.
func judgeAnswer(status int, header http.Header) Finding {
	found := Finding{Verdict: Dead, Status: status, Detail: strings.TrimSpace(fmt.Sprint(status, " ", http.StatusText(status)))}
	seconds, _ := strconv.Atoi(header.Get("Retry-After")) // Without one, the wait is the checker's to choose.
	found.retryAfter = time.Duration(min(seconds, 3600)) * time.Second
	switch {
	case status < http.StatusMultipleChoices:
		found.Verdict = OK
		found.Detail = ""
	case slices.Contains(refusals, status) || header.Get("Cf-Mitigated") != "":
		found.Verdict = Refused
		found.mayPass = status == http.StatusTooManyRequests
	case status == http.StatusRequestTimeout || status == http.StatusGatewayTimeout:
		found.Verdict = Slow
	case status == http.StatusServiceUnavailable || status == http.StatusInternalServerError: // Sites say "not you" by these too.
		found.Verdict = Refused
		found.mayPass = true
	case status >= http.StatusInternalServerError:
		found.mayPass = true
	}
	return found
}

// judgeFailure calls a destination dead only for what is its own fault, and never for a fault of this machine's network.
func judgeFailure(err error, timeout time.Duration) Finding {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	lookup, isLookup := errors.AsType[*net.DNSError](err)
	certificate, isCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	_, isUnknownIssuer := errors.AsType[x509.UnknownAuthorityError](err)
	network, isNetwork := errors.AsType[net.Error](err)
	switch {
	case errors.Is(err, ssrf.ErrProhibitedIP):
		return Finding{Verdict: Unchecked, Detail: "a private address, which needs --private"}
	case isLookup && lookup.IsNotFound:
		return Finding{Verdict: Dead, Detail: "no such host", mayPass: true}
	case isLookup:
		return Finding{Verdict: Unchecked, Detail: "its name could not be looked up: " + lookup.Err, mayPass: true}
	case errors.Is(err, syscall.ENETUNREACH):
		return Finding{Verdict: Unchecked, Detail: "this machine has no route to its network"}
	case isUnknownIssuer: // Browsers fetch a missing intermediate certificate, and may know more issuers.
		return Finding{Verdict: Unchecked, Detail: "this machine does not know the issuer of its certificate"}
	case isCertificate:
		return Finding{Verdict: Dead, Detail: "browsers warn of its certificate: " + certificate.Err.Error()}
	case isNetwork && network.Timeout():
		return Finding{Verdict: Slow, Detail: "no answer within " + timeout.String()}
	case errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, syscall.EHOSTUNREACH):
		return Finding{Verdict: Dead, Detail: "nothing accepts connections there", mayPass: true}
	case errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET):
		return Finding{Verdict: Refused, Detail: "it closed the connection with no answer", mayPass: true}
	}
	return Finding{Verdict: Unchecked, Detail: err.Error(), mayPass: true}
}
