package api

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"strings"
	"time"

	"hoplink/internal/base/busy"
	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
	"hoplink/internal/store/once"
	"hoplink/internal/store/table"
)

// replyLife is as long as the receipt of a link lasts.
const replyLife = 24 * time.Hour

// replies keeps what requests with an Idempotency-Key were answered, sealed with the key that sent them.
type replies = once.Outcomes[keptReply]

// keptReply is an answer that was no refusal.
type keptReply struct {
	// Request is a hash of what was asked.
	Request string
	Status  int
	Headers http.Header
	Body    []byte
}

func (r *keptReply) Header() http.Header    { return r.Headers }
func (r *keptReply) WriteHeader(status int) { r.Status = status }

func (r *keptReply) Write(data []byte) (int, error) {
	r.Body = append(r.Body, data...)
	return len(data), nil
}

// needsKeptReply is true for a DELETE too, whose repeat would otherwise be told that there is no such thing.
func (op operation) needsKeptReply() bool {
	return !op.isRepeatable && (strings.HasPrefix(op.route, "POST ") || strings.HasPrefix(op.route, "DELETE "))
}

// serveOnce runs the operation for the first request with an Idempotency-Key, and gives its repeats the same answer.
func (op operation) serveOnce(c *exchange, kept replies) error {
	key := c.Header.Get(idempotencyKey.Name)
	if err := contract.CheckIdempotencyKey(key); err != nil {
		return err
	}
	body, err := busy.ReadBody(c.Request, contract.MaxBodyBytes)
	if err != nil {
		return err
	}
	asked := table.Hash(c.Method, c.URL.RequestURI(), string(body))
	sent := once.Form{ID: table.Hash(c.caller.KeyID, key), Secret: c.Header.Get("Authorization"), Content: asked}
	reply, err := kept.Do(c.Context(), sent, func(ctx context.Context) (keptReply, error) {
		reply := keptReply{Request: asked, Status: http.StatusOK, Headers: http.Header{}}
		var hasDeleted bool
		if c.Method == http.MethodDelete {
			if ctx, hasDeleted, err = once.Track(ctx); err != nil {
				return reply, err
			}
		}
		first := *c
		first.Request, first.w = c.WithContext(ctx), &reply
		first.Body = io.NopCloser(bytes.NewReader(body))
		err := op.serve(&first)
		if hasDeleted && problem.Status(err) == http.StatusNotFound {
			reply.Status, err = http.StatusNoContent, nil
		}
		return reply, err
	})
	switch {
	case errors.Is(err, once.ErrOtherContent):
		return contract.ErrIdempotencyKeyReused
	case err != nil:
		return err
	case reply.Request != asked:
		return contract.ErrIdempotencyKeyReused
	}
	maps.Copy(c.w.Header(), reply.Headers)
	c.w.WriteHeader(reply.Status)
	_, _ = c.w.Write(reply.Body) // Only a caller who has gone makes this fail.
	return nil
}
