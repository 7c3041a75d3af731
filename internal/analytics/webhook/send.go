package webhook

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"syscall"
	"time"

	"code.dny.dev/ssrf"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"hoplink/internal/base/plainjson"
	"hoplink/internal/contract"
	"hoplink/internal/store/table"
)

const (
	// Timeout is how long a receiver has to answer.
	Timeout = 15 * time.Second
	// maxReplyBytes of a reply are read, so that its connection can be used again.
	maxReplyBytes = 64 << 10
)

// sender posts messages. It uses no proxy, since the guard would then see only the proxy's address.
type sender struct {
	guard     *ssrf.Guardian
	transport http.RoundTripper
	timeout   time.Duration
	now       func() time.Time
}

func newSender(networks []string, now func() time.Time) *sender {
	guard := newGuard(networks)
	dialer := &net.Dialer{Control: guard.Safe, Timeout: Timeout}
	transport := &http.Transport{
		DialContext:            dialer.DialContext,
		TLSHandshakeTimeout:    Timeout,
		IdleConnTimeout:        20 * time.Second,
		MaxResponseHeaderBytes: maxReplyBytes,
	}
	return &sender{guard: guard, transport: transport, timeout: Timeout, now: now}
}

// send makes one attempt. A redirect is a failure, and is not followed.
func (s *sender) send(ctx context.Context, to hook, id string, content contract.WebhookMessage) attempt {
	result := attempt{ID: id, At: s.now().UTC().Truncate(time.Millisecond), Type: content.Type, Clicks: len(content.Data.Clicks)}
	result.Links = len(content.Data.Links)
	result.Conversions = len(content.Data.Conversions)
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()

	status, header, err := s.post(ctx, to, id, plainjson.Bytes(content))
	result.Status = status
	result.retryAfter = s.askedWait(header.Get("Retry-After"))
	switch {
	case err != nil:
		result.Error = s.explain(err)
	case status >= 300 && status < 400:
		result.Error = fmt.Sprintf("The receiver answered %d, and Hop follows no redirect. Only a 2xx counts, so the message is sent again "+
			"even if it has arrived. Have the receiver answer 200, or create the webhook for the address that it redirects to.", status)
	case status == http.StatusGone:
		result.Error = "The receiver answered 410, which asks Hop to stop."
	case status < 200 || status >= 300:
		result.Error = fmt.Sprintf("The receiver answered %d.", status)
	}
	return result
}

// askedWait reads a Retry-After header, which has seconds or a date.
func (s *sender) askedWait(header string) time.Duration {
	if seconds, err := strconv.ParseInt(header, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	until, _ := http.ParseTime(header) // What is neither is long ago.
	return max(until.Sub(s.now()), 0)
}

// post signs each attempt afresh, because receivers refuse a signature that is minutes old.
func (s *sender) post(ctx context.Context, to hook, id string, body []byte) (status int, header http.Header, err error) {
	signer, err := standardwebhooks.NewWebhook(to.Secret)
	if err != nil {
		return 0, nil, err
	}
	signedAt := time.Now() // The receiver compares it with the real clock.
	signature, err := signer.Sign(id, signedAt, body)
	if err != nil {
		return 0, nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, to.URL, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "Hop-Webhooks")
	for name, value := range to.Headers {
		request.Header.Set(name, value)
	}
	request.Header.Set(standardwebhooks.HeaderWebhookID, id)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(signedAt.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	request.Header["Idempotency-Key"] = nil // This lets Go try again on a kept connection that has closed, and is not sent.

	response, err := s.transport.RoundTrip(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, maxReplyBytes) // The status is the answer, whatever follows it.
	return response.StatusCode, response.Header, nil
}

// explain names a failure in Hop's own words. The error's text could hold an address inside the operator's network.
func (s *sender) explain(err error) string {
	_, isUnknownName := errors.AsType[*net.DNSError](err)
	_, isBadCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case errors.Is(err, ssrf.ErrProhibitedIP):
		return "The receiver's address " + notPublic
	case isUnknownName:
		return "The receiver's host name could not be looked up."
	case errors.Is(err, context.DeadlineExceeded) || os.IsTimeout(err):
		return fmt.Sprintf("The receiver did not answer within %v.", s.timeout)
	case isBadCertificate:
		return "The receiver's TLS certificate is not valid."
	case errors.Is(err, syscall.ECONNREFUSED):
		return "The receiver refused the connection."
	}
	return "The connection to the receiver failed before it answered."
}

func newMessageID() string { return "msg_" + table.NewID() }
