package shortener

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"hoplink/internal/account"
	"hoplink/internal/contract"
	"hoplink/internal/linkstore"
	"hoplink/internal/problem"
	"hoplink/internal/ratelimit"
	"hoplink/internal/table"
)

const maxIdempotencyKey = 255

var errKeyReused = problem.Invalid("Idempotency-Key", "idempotency_key_reused", "This Idempotency-Key was used for another request in the last 24 hours. Give each request its own.")

// Entry is one request of a batch. One that could not be read has Err, and keeps its place in the results.
type Entry struct {
	contract.ImportedLink
	Err error `json:"-"`
}

// Create makes a link. The status is 201, or 200 when reuse found one.
func (s *Service) Create(ctx context.Context, caller account.Caller, request contract.NewLink, idempotencyKey string) (contract.Link, int, error) {
	return s.runOne(ctx, caller, single, request, idempotencyKey)
}

func (s *Service) runOne(ctx context.Context, caller account.Caller, how mode, request contract.NewLink, idempotencyKey string) (contract.Link, int, error) {
	results, err := s.run(ctx, caller, how, []Entry{{ImportedLink: contract.ImportedLink{NewLink: request}}}, idempotencyKey)
	if err != nil {
		return contract.Link{}, 0, err
	}
	if results[0].Error != nil {
		return contract.Link{}, 0, results[0].Error
	}
	return *results[0].Link, results[0].Status, nil
}

// Shorten makes or finds a link that never expires, for clients that know nothing of expiry.
func (s *Service) Shorten(ctx context.Context, caller account.Caller, request contract.NewLink, idempotencyKey string) (contract.Link, int, error) {
	request.Reuse = request.Alias == ""
	return s.runOne(ctx, caller, shortening, request, idempotencyKey)
}

// Batch makes each link that it can.
func (s *Service) Batch(ctx context.Context, caller account.Caller, entries []Entry, idempotencyKey string) ([]contract.Result, error) {
	return s.run(ctx, caller, batch, entries, idempotencyKey)
}

// Import is Batch for links that have a past. A link that is there already gives 200, so an import can be run again.
func (s *Service) Import(ctx context.Context, caller account.Caller, entries []Entry, idempotencyKey string) ([]contract.Result, error) {
	if err := caller.RequireAdmin(account.Create); err != nil {
		return nil, err
	}
	return s.run(ctx, caller, importing, entries, idempotencyKey)
}

type mode string

const (
	single     mode = "single"
	shortening mode = "shorten"
	batch      mode = "batch"
	importing  mode = "import"
)

func (m mode) isBatch() bool { return m == batch || m == importing }

// run first settles what costs nothing (refusals, repeats and reuse), then counts the rest against the caller's
// limits, and only then does what is slow or billed.
func (s *Service) run(ctx context.Context, caller account.Caller, how mode, entries []Entry, idempotencyKey string) ([]contract.Result, error) {
	if err := caller.Require(account.Create); err != nil {
		return nil, err
	}
	if len(entries) == 0 || len(entries) > contract.MaxBatchLinks {
		return nil, problem.Invalid("links", "invalid_batch", "A batch has 1 to %d links, not %d.", contract.MaxBatchLinks, len(entries))
	}
	once, err := s.beginOnce(ctx, caller, how, entries, idempotencyKey)
	if err != nil {
		return nil, err
	}
	jobs, teams := make([]*job, len(entries)), &teamCache{}
	for i, entry := range entries {
		jobs[i] = &job{Service: s, caller: caller, mode: how, request: entry.ImportedLink, once: once.at(how, i), teams: teams, err: entry.Err}
	}
	// One reading of the clock, and a microsecond for each position, keeps a batch in its order when it is listed.
	now := s.now().UTC().Truncate(time.Microsecond)
	each(jobs, func(i int, j *job) { j.prepare(ctx, now.Add(time.Duration(i)*time.Microsecond)) })

	queues := queueByName(jobs)
	wanted := 0
	for _, queue := range queues {
		wanted += len(queue)
	}
	if err := s.charge(ctx, caller, wanted); err != nil {
		return nil, err
	}
	each(queues, func(_ int, queue []*job) {
		for _, j := range queue {
			j.commit(ctx)
		}
	})
	results := make([]contract.Result, len(jobs))
	for i, j := range jobs {
		if results[i] = j.result(); j.inserted {
			wanted--
		}
	}
	if wanted > 0 && countsInQuota(caller) {
		s.links.ReleaseQuota(ctx, caller.User, wanted)
	}
	return results, nil
}

func each[T any](items []T, do func(int, T)) {
	var group errgroup.Group
	group.SetLimit(concurrency)
	for i, item := range items {
		group.Go(func() error {
			do(i, item)
			return nil
		})
	}
	_ = group.Wait() // No member returns an error.
}

// queueByName puts the unsettled jobs that compete for a name behind one another, so that the first in the batch wins.
func queueByName(jobs []*job) (queues [][]*job) {
	positions := map[string]int{}
	for _, j := range jobs {
		if j.isSettled() {
			continue
		}
		name := j.contestedName()
		position, ok := positions[name]
		if !ok {
			position, queues = len(queues), append(queues, nil)
			positions[name] = position
		}
		queues[position] = append(queues[position], j)
	}
	return queues
}

func countsInQuota(caller account.Caller) bool { return !caller.Admin && !caller.IsAnonymous() }

// charge counts new links against the caller's rates and total.
func (s *Service) charge(ctx context.Context, caller account.Caller, links int) error {
	if caller.Admin || links == 0 {
		return nil
	}
	perMinute := func(name string, most int, whose string) ratelimit.Limit {
		return ratelimit.Limit{Name: name, Most: most, Window: time.Minute, What: "links a minute for " + whose}
	}
	limits := []ratelimit.Limit{
		perMinute("links#"+caller.User.ID, s.settings.LinksPerMinute, "each user"),
		perMinute("links-from#"+caller.Network, s.settings.AddressLinksPerMinute, "each address"),
	}
	switch {
	case caller.IsAnonymous():
		return s.accounts.Take(ctx, caller, links, perMinute("anonymous#"+caller.Network, s.settings.AnonymousLinksPerMinute, "each address, without a key"))
	case caller.LinksPerMinute > 0: // An admin has set this rate on purpose, so it holds from any address.
		limits = []ratelimit.Limit{perMinute("links#"+caller.User.ID, caller.LinksPerMinute, "this user")}
	}
	if err := s.accounts.Take(ctx, caller, links, limits...); err != nil {
		return err
	}
	most := caller.MaxLinks
	if most == 0 {
		most = s.settings.MaxLinks
	}
	err := s.links.TakeQuota(ctx, caller.User, links, most)
	if errors.Is(err, table.ErrLimit) {
		return problem.New(http.StatusForbidden, "quota_exceeded", "That would pass your limit of %d links. Delete some, or ask an admin to raise \"maxLinks\".", most)
	}
	return err
}

// once identifies a request that has an Idempotency-Key. The zero value is a request without one.
type once struct {
	names   []string
	request string
}

// at gives each link of a batch a receipt of its own.
func (o once) at(how mode, position int) once {
	if o.names != nil && how.isBatch() {
		o.names = []string{o.names[0], o.names[1], strconv.Itoa(position)}
	}
	return o
}

// beginOnce also ties a batch's key to the whole batch, in the slot that a single link would use.
func (s *Service) beginOnce(ctx context.Context, caller account.Caller, how mode, entries []Entry, key string) (once, error) {
	if key == "" {
		return once{}, nil
	}
	if len(key) > maxIdempotencyKey {
		return once{}, problem.Invalid("Idempotency-Key", "too_long", "An Idempotency-Key has %d bytes at most.", maxIdempotencyKey)
	}
	owner := caller.User.ID
	if caller.IsAnonymous() {
		owner = caller.Network
	}
	request, err := json.Marshal(entries)
	if err != nil {
		return once{}, err
	}
	// The key, which is not stored, salts the hash: a request can hold a password.
	begun := once{[]string{owner, key}, table.Hash(key, string(how), string(request))}
	if !how.isBatch() {
		return begun, nil
	}
	return begun, table.Retry(func() error {
		slot, err := s.links.Receipt(ctx, s.now(), begun.names...)
		switch {
		case err != nil:
			return err
		case slot.Receipt == nil:
			return s.links.Write(ctx, slot.Fill(linkstore.Receipt{Request: begun.request, At: s.now()}))
		case slot.Receipt.Request != begun.request:
			return errKeyReused
		}
		return nil
	})
}
