package api

import (
	"cmp"
	"context"
	"errors"
	"reflect"

	json "github.com/go-json-experiment/json/v1"

	"hoplink/internal/account"
	"hoplink/internal/base/busy"
	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
	"hoplink/internal/service/shortener"
)

// createOperations keep a receipt in the same write as each link, which no crash can part from it.
func createOperations(links *shortener.Creator) []operation {
	operations := []operation{{
		route:   "POST /links",
		id:      "createLink",
		summary: "Create a link. Answers 200 when reuse finds one.",
		headers: []contract.Parameter{idempotencyKey},
		creates: true,
		handler: takes(func(c *callWith[contract.Defaults], request contract.NewLink) (contract.Link, error) {
			request.UseDomain(c.query.Domain)
			request.UseTeam(c.query.Team)
			created, err := links.Create(c.Context(), c.caller, request, c.Header.Get(idempotencyKey.Name))
			if err != nil {
				return contract.Link{}, err
			}
			c.status = created.Status
			c.w.Header().Set("Location", contract.LinkRoute(created.Link.Name(), "", nil))
			return c.withETag(created.Link, nil)
		}),
	}, {
		route:   "POST /api/batch",
		id:      "createLinks",
		summary: "Create up to 100 links, each with its own result.",
		headers: []contract.Parameter{idempotencyKey},
		handler: takesBatch(links.Batch),
	}, {
		route:   "POST /api/import",
		id:      "importLinks",
		summary: "Import up to 100 links with their codes, dates and click totals. For admins.",
		headers: []contract.Parameter{idempotencyKey},
		handler: takesBatch(links.Import),
	}, {
		route:   "POST /api/shorten",
		id:      "shorten",
		summary: "Create a link that never expires, or find it again with 200.",
		headers: []contract.Parameter{idempotencyKey},
		creates: true,
		handler: takes(func(c *callWith[contract.Defaults], request contract.ShortenRequest) (contract.Shortened, error) {
			wanted := contract.NewLink{LinkFields: contract.LinkFields{URL: contract.Some(request.LongURL)}}
			wanted.Domain = cmp.Or(request.Domain, c.query.Domain)
			wanted.Team = c.query.Team
			created, err := links.Shorten(c.Context(), c.caller, wanted, c.Header.Get(idempotencyKey.Name))
			if refusal, ok := errors.AsType[*problem.Problem](err); ok && refusal.Field == "url" {
				err = refusal.At("long_url")
			}
			c.status = created.Status
			return contract.Shortened{ShortURL: created.Link.ShortURL, ShortCode: created.Link.Code, Domain: created.Link.Domain}, err
		}),
	}}
	for i := range operations {
		operations[i].isRepeatable = true
	}
	return operations
}

// rawBatch has room for one link more than a batch may have. The decoder skips the rest of a longer list without storing it.
type rawBatch struct {
	Links  [contract.MaxBatchLinks + 1]json.RawMessage `json:"links"`
	DryRun bool                                        `json:"dryRun"`
}

// request is a pointer to an entry of a batch.
type request[Entry any] interface {
	*Entry
	UseDomain(domain string)
	UseTeam(team string)
}

// takesBatch reads each entry by itself, so that one with a wrong type or an unknown field costs only its own link.
func takesBatch[Entry any, Request request[Entry]](
	run func(context.Context, account.Caller, shortener.Order[Entry]) ([]contract.Result, error),
) handler {
	h := gives(func(c *callWith[contract.Defaults]) (reply contract.BatchResults, err error) {
		data, err := busy.ReadBody(c.Request, contract.MaxBatchBytes)
		if err != nil {
			return reply, err
		}
		end, err := busy.Batches.Begin(c.Context())
		if err != nil {
			return reply, err
		}
		defer end()
		request, err := decodeBody[rawBatch](c.exchange, data)
		if err != nil {
			return reply, err
		}
		order := shortener.Order[Entry]{IdempotencyKey: c.Header.Get(idempotencyKey.Name), DryRun: request.DryRun}
		for _, raw := range request.Links {
			if raw != nil {
				entry, err := contract.Decode[Entry](raw)
				if err != nil {
					entry = contract.Salvage[Entry](raw)
				}
				Request(&entry).UseDomain(c.query.Domain)
				Request(&entry).UseTeam(c.query.Team)
				order.Entries = append(order.Entries, shortener.Entry[Entry]{Request: entry, Err: err})
			}
		}
		reply.Results, err = run(c.Context(), c.caller, order)
		return reply, err
	})
	h.body = reflect.TypeFor[contract.Batch[Entry]]()
	return h
}
