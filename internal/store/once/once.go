// Package once makes a form that is sent twice take effect once, and gives both senders the same outcome.
//
// A browser shows the answer to the last request of a double click, so that one must learn what the first has done.
package once

import (
	"cmp"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"log/slog"
	"maps"
	"net/http"
	"time"

	json "github.com/go-json-experiment/json/v1"

	"hoplink/internal/base/plainjson"
	"hoplink/internal/base/problem"
	"hoplink/internal/store/table"
)

// Field is the hidden field that tells one showing of a form from another.
const Field = "token"

// Partition starts the key of every item that this package writes.
const Partition = "form#"

const (
	// lease is longer than any request lasts, so a claim that outlives it belongs to an instance that has died.
	lease = time.Minute
	// patience leaves a repeat time to answer within API Gateway's 30 seconds.
	patience  = 25 * time.Second
	pollEvery = 50 * time.Millisecond
)

// NewToken returns the value of Field for one showing of a form.
func NewToken() string { return rand.Text() }

// Outcomes keeps the outcomes of forms in a table.
type Outcomes[Outcome any] struct {
	Table table.Table
	Now   func() time.Time
	// Life is how long an outcome is kept.
	Life time.Duration
}

// Form identifies one sending of a form, and its repeats.
type Form struct {
	// ID may be shown. It takes Secret too to read the outcome.
	ID string
	// Secret is something that only the sender has, and that is stored nowhere. It seals the outcome.
	Secret string
	// Content is a hash of what is asked, where ID does not already depend on that.
	Content string
}

// PreviewField is one that a page's script fills in by itself, perhaps between the two clicks of a double click.
// Forms that differ only in that are the same.
const PreviewField = "reserved"

// FormOf identifies a request whose form has been read. A form with no token has no repeats.
func FormOf(r *http.Request, secret string) Form {
	token := cmp.Or(r.PostForm.Get(Field), NewToken())
	const idLength = 20
	typed := maps.Clone(r.PostForm)
	typed.Del(PreviewField)
	return Form{ID: table.Hash(token, secret, r.URL.Path, r.URL.RawQuery, typed.Encode())[:idLength], Secret: secret}
}

// entry is a claim until it has an outcome.
type entry struct {
	Until  time.Time `json:"until"`
	Sealed []byte    `json:"sealed,omitempty"`
	// Content is that of the form, in a receipt.
	Content string `json:"content,omitzero"`
}

var entryKind = table.RecordKind[entry]{Name: "form", Newest: 1, IsDisposable: true}

// Inspector is for hop admin check.
func Inspector() table.Inspector { return entryKind.Under(Partition) }

func (f Form) key() table.Key { return table.Alone(Partition + table.Hash(f.ID)) }

func (f Form) sealer() cipher.AEAD {
	key := sha256.Sum256([]byte(f.ID + "\x00" + f.Secret))
	block, _ := aes.NewCipher(key[:])                // The key has a valid length.
	sealer, _ := cipher.NewGCMWithRandomNonce(block) // The block is AES.
	return sealer
}

// Do runs the work, unless this form has been sent before: then it returns the outcome of that time, waiting for it if need be.
// Work that fails leaves no outcome, so the form can be sent again.
func (l Outcomes[Outcome]) Do(ctx context.Context, form Form, work func(context.Context) (Outcome, error)) (Outcome, error) {
	var none Outcome
	earlier, err := l.claim(ctx, form)
	if err != nil {
		return none, err
	}
	if earlier != nil {
		return open[Outcome](form, earlier)
	}
	// The second click makes the browser drop the first request, whose work must still be finished.
	deadline := time.Now().Add(lease)
	if end, hasEnd := ctx.Deadline(); hasEnd && end.Before(deadline) {
		deadline = end
	}
	ctx, cancel := context.WithDeadline(context.WithoutCancel(ctx), deadline)
	defer cancel()
	var outcome Outcome
	if err = l.refuseOtherContent(ctx, form); err == nil {
		outcome, err = work(context.WithValue(ctx, sendingKey{}, l.sending(form)))
	}
	result := entry{Until: l.Now()}
	if err == nil {
		result.Until = l.Now().Add(l.Life)
		result.Sealed = seal(form, outcome)
	}
	if _, saveErr := l.save(ctx, l.item(form, result), table.AnyVersion); saveErr != nil {
		slog.Warn("keep the outcome of a form", "err", saveErr)
	}
	return outcome, err
}

func (l Outcomes[Outcome]) sending(form Form) sending {
	return sending{form: form, table: l.Table, now: l.Now(), life: l.Life}
}

func (l Outcomes[Outcome]) refuseOtherContent(ctx context.Context, form Form) error {
	if form.Content == "" {
		return nil
	}
	earlier, err := l.sending(form).anyReceipt(ctx)
	if earlier.Sealed != nil && earlier.Content != form.Content {
		return ErrOtherContent
	}
	return err
}

// claim returns the sealed outcome of an earlier sending, or nothing once this sending has the form to itself.
func (l Outcomes[Outcome]) claim(ctx context.Context, form Form) (earlier []byte, err error) {
	for range patience / pollEvery {
		found, version, err := l.load(ctx, form)
		if err != nil || found.Sealed != nil {
			return found.Sealed, err
		}
		if found.Until.IsZero() {
			claim := l.item(form, entry{Until: l.Now().Add(lease)})
			claimed, err := l.save(ctx, claim, version)
			if err != nil { // It may be stored all the same, and would keep a retry waiting.
				_, _ = l.save(ctx, l.item(form, entry{Until: l.Now()}), claim.Version)
			}
			if claimed || err != nil {
				return nil, err
			}
		}
		select {
		case <-time.After(pollEvery):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return nil, problem.New(http.StatusConflict, "still_working", "This was sent twice, and Hop has not finished with the first.")
}

// load returns the zero entry in place of one whose time is over.
func (l Outcomes[Outcome]) load(ctx context.Context, form Form) (entry, string, error) {
	found, version, err := entryKind.Load(ctx, l.Table, form.key())
	if !l.Now().Before(found.Until) {
		found = entry{}
	}
	return found, version, err
}

func (Outcomes[Outcome]) item(form Form, value entry) table.Item {
	item := entryKind.Encode(form.key(), value)
	item.Expires = value.Until
	return item
}

// save reports false if another request has changed the entry. It finishes even if the sender has gone,
// or a claim could be stored that nobody works on.
func (l Outcomes[Outcome]) save(ctx context.Context, item table.Item, expect string) (saved bool, err error) {
	err = l.Table.Write(context.WithoutCancel(ctx), table.Put(item, expect))
	if errors.Is(err, table.ErrConflict) {
		return false, nil
	}
	return err == nil, problem.Wrap(err, "store the state of a form")
}

// HasSeen reports whether the form has an outcome or a receipt, or is being worked on.
func (l Outcomes[Outcome]) HasSeen(ctx context.Context, form Form) (bool, error) {
	found, _, err := l.load(ctx, form)
	if err == nil && found.Until.IsZero() {
		found, err = l.sending(form).anyReceipt(ctx)
	}
	return !found.Until.IsZero(), err
}

// Recall returns a form's outcome. It is table.ErrNotFound if there is none.
func (l Outcomes[Outcome]) Recall(ctx context.Context, form Form) (Outcome, error) {
	found, _, err := l.load(ctx, form)
	if err != nil || found.Sealed == nil {
		var none Outcome
		return none, cmp.Or(err, table.ErrNotFound)
	}
	return open[Outcome](form, found.Sealed)
}

func seal[Outcome any](form Form, outcome Outcome) []byte {
	return form.sealer().Seal(nil, nil, plainjson.Bytes(outcome), nil)
}

// open takes an outcome that was sealed for someone else for one that does not exist.
func open[Outcome any](form Form, sealed []byte) (outcome Outcome, err error) {
	plain, err := form.sealer().Open(nil, nil, sealed, nil)
	if err != nil {
		return outcome, table.ErrNotFound
	}
	err = json.Unmarshal(plain, &outcome)
	return outcome, err
}
