// Package client calls Hop's API.
package client

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"hoplink/internal/base/lists"
	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
	"hoplink/internal/link"
)

const (
	maxAttempts = 8
	maxWait     = 5 * time.Minute
)

// Client calls one Hop with one key.
type Client struct {
	BaseURL, Key string
	// Waiting is told of each wait before a call is tried again.
	Waiting func(wait time.Duration, cause error)
	// Warned, if it is set, is told that an answer leaves something out.
	Warned func(warning string)
}

// Request describes one call to the API.
type Request struct {
	Method, Path string
	Query        url.Values
	// Body is JSON, or empty.
	Body   string
	Header map[string]string
	// OnHeader, if it is set, is given the header of an answer that is no refusal.
	OnHeader func(http.Header)
	// hasNoKey leaves out the Idempotency-Key that makes a repeat do nothing twice.
	hasNoKey bool
}

// A redirect is never followed: it would turn a POST into a GET, or take the key elsewhere.
var httpClient = &http.Client{
	Timeout:       time.Minute,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// Call makes a call and decodes its answer.
func Call[Reply any](ctx context.Context, c *Client, request Request) (reply Reply, err error) {
	data, err := c.Do(ctx, request)
	if err == nil && json.Unmarshal(data, &reply) != nil {
		err = fmt.Errorf("%s does not answer as Hop does: check the address", c.BaseURL)
	}
	return reply, err
}

// Do makes a call, and waits and tries again while Hop answers 429 or 503. A refusal is a *problem.Problem.
func (c *Client) Do(ctx context.Context, request Request) ([]byte, error) {
	if (request.Method == http.MethodPost || request.Method == http.MethodDelete) && !request.hasNoKey {
		header := map[string]string{contract.IdempotencyHeader: rand.Text()}
		maps.Copy(header, request.Header)
		request.Header = header
	}
	for attempt := 1; ; attempt++ {
		data, err := c.send(ctx, request)
		refusal, _ := errors.AsType[*problem.Problem](err)
		if !isTemporary(refusal) || attempt == maxAttempts {
			return data, err
		}
		if err := c.wait(ctx, refusal, attempt); err != nil {
			return nil, err
		}
	}
}

func (c *Client) wait(ctx context.Context, refusal *problem.Problem, attempt int) error {
	backoff := 125 * time.Millisecond << attempt
	wait := min(max(refusal.RetryAfter, backoff), maxWait)
	c.Waiting(wait, refusal)
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func isTemporary(refusal *problem.Problem) bool {
	if refusal == nil {
		return false
	}
	return refusal.Status == http.StatusTooManyRequests || refusal.Status == http.StatusServiceUnavailable
}

// send makes one attempt at a call.
func (c *Client) send(ctx context.Context, call Request) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, call.Method, c.BaseURL+call.Path, bytes.NewReader([]byte(call.Body)))
	if err != nil {
		return nil, err
	}
	request.URL.RawQuery = call.Query.Encode()
	request.Header.Set("Content-Type", "application/json")
	if c.Key != "" {
		request.Header.Set("Authorization", "Bearer "+c.Key)
	}
	for name, value := range call.Header {
		request.Header.Set(name, value)
	}
	response, err := httpClient.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("cannot reach %s (%w): check that Hop runs there, or choose another with hop login", c.BaseURL, failed.Err)
	}
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	if response.StatusCode < 300 {
		if warning := response.Header.Get(contract.WarningHeader); warning != "" && c.Warned != nil {
			c.Warned(warning)
		}
		if call.OnHeader != nil {
			call.OnHeader(response.Header)
		}
		return data, nil
	}
	refusal := &problem.Problem{}
	if json.Unmarshal(data, refusal) != nil || refusal.Code == "" {
		// The body is not one of Hop's problem documents, so a proxy or the gateway has answered.
		refusal = problem.New(response.StatusCode, "unexpected_answer",
			"%s answered %s. Check the address, and that it starts with https:// if it must.", c.BaseURL, response.Status)
	}
	seconds, _ := strconv.Atoi(response.Header.Get("Retry-After")) // Without one, the wait is the client's to choose.
	return nil, refusal.After(time.Duration(seconds) * time.Second)
}

// Domains returns those that Hop's short links start with. The main one need not be the address that Hop is called at.
func (c *Client) Domains(ctx context.Context) (link.Domains, error) {
	found, err := Call[contract.Domains](ctx, c, Request{Method: http.MethodGet, Path: "/api/domains"})
	if err != nil {
		return link.Domains{}, err
	}
	if len(found.Domains) == 0 {
		return link.Domains{}, fmt.Errorf("%s lists no domain, so it is not Hop: check the address", c.BaseURL)
	}
	addresses := lists.Convert(found.Domains, func(domain contract.Domain) string { return domain.BaseURL })
	return link.NewDomains(addresses[0], addresses[1:]...), nil
}

// Pages calls each with every page of links that a query finds, until it returns false.
func (c *Client) Pages(ctx context.Context, query contract.LinkQuery, each func([]contract.Link) (more bool, err error)) error {
	for {
		parameters := query.Parameters()
		parameters.Set("cursor", query.Cursor)
		parameters.Set("limit", strconv.Itoa(query.Limit))
		page, err := Call[contract.LinkPage](ctx, c, Request{Method: http.MethodGet, Path: "/links", Query: parameters})
		if err != nil {
			return err
		}
		more, err := each(page.Links)
		if err != nil || !more || page.Next == "" {
			return err
		}
		query.Cursor = page.Next
	}
}
