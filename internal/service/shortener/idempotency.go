package shortener

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	json "github.com/go-json-experiment/json/v1"

	"hoplink/internal/account"
	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/link/linkstore"
	"hoplink/internal/store/table"
)

var errLinkGone = problem.New(http.StatusGone, "link_gone",
	"The link that this request created has since been deleted or moved.").At(contract.IdempotencyHeader)

// requestKey identifies a request that has an Idempotency-Key. The zero value is a request without one.
type requestKey struct {
	// slot names the place of the receipt.
	slot []string
	// hash tells the request from another that is sent with the same key.
	hash string
}

// newRequestKey must go on giving the same slot and hash in every release, since stored receipts hold them.
// That is why it has json.Marshal and its escapes, and why a single request is hashed as a list of one.
func newRequestKey[Request any](caller account.Caller, idempotencyKey, operation string, requests ...Request) (requestKey, error) {
	if idempotencyKey == "" {
		return requestKey{}, nil
	}
	if err := contract.CheckIdempotencyKey(idempotencyKey); err != nil {
		return requestKey{}, err
	}
	owner := caller.User.ID
	if caller.IsAnonymous() {
		owner = caller.Network
	}
	encoded, err := json.Marshal(requests)
	if err != nil {
		return requestKey{}, fmt.Errorf("encode a request for its receipt: %w", err)
	}
	// A request can hold a password, so the hash is salted with the key, which is not stored.
	return requestKey{slot: []string{owner, idempotencyKey}, hash: table.Hash(idempotencyKey, operation, string(encoded))}, nil
}

// forEntry gives each link of a batch a receipt of its own. The batch as a whole has the one that a single link would.
func (k requestKey) forEntry(position int) requestKey {
	if k.slot != nil {
		k.slot = append(slices.Clone(k.slot), strconv.Itoa(position))
	}
	return k
}

// receipt reads and writes the record of what a request has done. For a request without a key it does nothing.
type receipt struct {
	links *linkstore.Store
	now   func() time.Time
	key   requestKey
	// slot is as it was last read. Writing to it fails if another request has done so since.
	slot linkstore.ReceiptSlot
}

func (s *Creator) receiptFor(key requestKey) *receipt {
	return &receipt{links: s.links, now: s.now, key: key}
}

func (r *receipt) isWanted() bool { return r.key.slot != nil }

// read returns what an earlier sending has recorded, or nil. It refuses a key that another request has used.
func (r *receipt) read(ctx context.Context) (_ *linkstore.Receipt, err error) {
	if !r.isWanted() {
		return nil, nil
	}
	if r.slot, err = r.links.ReceiptSlot(ctx, r.now(), r.key.slot...); err != nil {
		return nil, err
	}
	if r.slot.Receipt != nil && r.slot.Receipt.Request != r.key.hash {
		return nil, contract.ErrIdempotencyKeyReused
	}
	return r.slot.Receipt, nil
}

// replay returns the outcome of an earlier sending, or nil.
func (r *receipt) replay(ctx context.Context, caller account.Caller) (*outcome, error) {
	earlier, err := r.read(ctx)
	if earlier == nil {
		return nil, err
	}
	found, err := r.links.Get(ctx, earlier.LinkName())
	if err != nil {
		return nil, fmt.Errorf("read link %s for its receipt: %w", earlier.LinkName(), err)
	}
	if found.ID != earlier.LinkID || found.IsTombstone() || !caller.May(account.CreateLinks, account.OnLink(&found)) {
		return nil, errLinkGone
	}
	return &outcome{link: found, existed: earlier.Reused}, nil
}

// forNew returns the write that records a link, for the transaction that stores the link.
func (r *receipt) forNew(l link.Link) table.Write {
	return r.slot.Fill(linkstore.Receipt{Request: r.key.hash, LinkKey: l.Key(), LinkID: l.ID, At: r.now()})
}

// recordReuse records that a link which was there already has answered the request.
func (r *receipt) recordReuse(ctx context.Context, l link.Link) error {
	if !r.isWanted() {
		return nil
	}
	reused := linkstore.Receipt{Request: r.key.hash, LinkKey: l.Key(), LinkID: l.ID, Reused: true, At: r.now()}
	return r.links.WriteReceipt(ctx, r.slot.Fill(reused))
}

// claim ties the key to a batch, unless an earlier sending has.
func (r *receipt) claim(ctx context.Context) error {
	if !r.isWanted() {
		return nil
	}
	return table.Retry(func() error {
		if earlier, err := r.read(ctx); earlier != nil || err != nil {
			return err
		}
		return r.links.WriteReceipt(ctx, r.slot.Fill(linkstore.Receipt{Request: r.key.hash, At: r.now()}))
	})
}

// release undoes claim.
func (r *receipt) release(ctx context.Context) error {
	return table.Retry(func() error {
		claimed, err := r.read(ctx)
		if errors.Is(err, contract.ErrIdempotencyKeyReused) {
			return nil // A repeat of this batch has released the key, and another request has it now.
		}
		if claimed == nil {
			return err
		}
		return r.links.WriteReceipt(ctx, r.slot.Free())
	})
}
