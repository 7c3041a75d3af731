package shortener

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"hoplink/internal/account"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/linkstore"
	"hoplink/internal/password"
	"hoplink/internal/problem"
	"hoplink/internal/table"
)

// job takes one request for a link to its result. Whatever it reads (a receipt, a reuse pointer, the holders of a
// name) is a condition of its one write, so after losing any race it reads again and finds the winner's work.
type job struct {
	*Service
	caller  account.Caller
	mode    mode
	request contract.ImportedLink
	once    once
	teams   *teamCache

	draft   link.Link
	receipt linkstore.ReceiptSlot
	reuse   linkstore.ReuseSlot

	// A job is settled once it has an answer or an error.
	answer   *contract.Link
	status   int
	err      error
	inserted bool
}

func (j *job) isSettled() bool { return j.answer != nil || j.err != nil }

func (j *job) result() contract.Result {
	if j.err != nil {
		refusal := problem.From(j.err)
		return contract.Result{Status: refusal.Status, Error: refusal}
	}
	return contract.Result{Status: j.status, Link: j.answer}
}

// contestedName is equal for jobs that cannot both make a link.
func (j *job) contestedName() string {
	if j.request.Reuse {
		return j.reuseName()
	}
	return cmp.Or(link.Fold(j.draft.Code), j.draft.ID)
}

// reuseName keeps links with a chosen lifetime apart, so that nobody who asks for a lasting link is given a brief one.
func (j *job) reuseName() string {
	name := j.draft.Location(j.draft.URL, "")
	if j.request.ExpiresAt.Given() || j.request.ActiveFrom.Given() {
		name += " " + j.request.ActiveFrom.Value + " " + j.request.ExpiresAt.Value
	}
	return name
}

// mayOverrideBlocks is false for an import, which can be run again without a thought for what was blocked since.
func (j *job) mayOverrideBlocks() bool { return j.caller.Admin && j.mode != importing }

// prepare looks for a receipt before it checks the request, which may have been valid only when it was first sent.
func (j *job) prepare(ctx context.Context, now time.Time) {
	if j.err != nil {
		return
	}
	j.err = table.Retry(func() error {
		if err := j.replay(ctx); err != nil || j.answer != nil {
			return err
		}
		if err := j.makeDraft(ctx, now); err != nil {
			return err
		}
		return j.findReusable(ctx)
	})
}

func (j *job) commit(ctx context.Context) {
	// An import brings links that are public already, by the thousand, so it leaves their reputation to the rescan's budget.
	unchecked, err := j.vet(ctx, &j.draft, vetting{skipBars: j.mayOverrideBlocks(), skipReputation: j.mode == importing})
	if j.err = err; err != nil {
		j.findImported(ctx)
		return
	}
	if j.request.Password.Given() {
		j.draft.PasswordHash = password.Hash(j.request.Password.Value)
	}
	isRetry := false
	j.err = table.Retry(func() error {
		if isRetry {
			if err := j.replay(ctx); err != nil || j.answer != nil {
				return err
			}
			if err := j.findReusable(ctx); err != nil || j.answer != nil {
				return err
			}
		}
		isRetry = true
		return j.write(ctx, unchecked)
	})
}

// findImported withdraws the refusal of a row whose link is there already, as one that was blocked since is.
func (j *job) findImported(ctx context.Context) {
	if j.mode != importing || j.draft.Code == "" {
		return
	}
	if holder, err := j.links.Get(ctx, j.draft.Code); err == nil && j.isImportedAs(&holder) {
		j.err = j.adopt(ctx, holder)
	}
}

func (j *job) isImportedAs(l *link.Link) bool {
	return j.mode == importing && l.Code == j.draft.Code && l.URL == j.draft.URL && l.Team.ID == j.draft.Team.ID
}

// replay answers as the first request with this Idempotency-Key was answered.
func (j *job) replay(ctx context.Context) (err error) {
	if j.once.names == nil {
		return nil
	}
	if j.receipt, err = j.links.Receipt(ctx, j.now(), j.once.names...); err != nil || j.receipt.Receipt == nil {
		return err
	}
	receipt := j.receipt.Receipt
	if receipt.Request != j.once.request {
		return errKeyReused
	}
	made, err := j.links.Get(ctx, receipt.Code)
	switch {
	case err != nil:
		return err
	case made.ID != receipt.LinkID || made.IsTombstone() || !j.caller.Admin && made.Team.ID != j.caller.Team.ID:
		return problem.New(http.StatusGone, "link_gone", "The link that this request made has since been deleted or moved.").At("Idempotency-Key")
	case receipt.Reused:
		return j.settle(ctx, made, http.StatusOK)
	}
	return j.settle(ctx, made, http.StatusCreated)
}

// findReusable goes by the live link, which may have been edited, moved or ended since the pointer was made.
func (j *job) findReusable(ctx context.Context) (err error) {
	if !j.request.Reuse {
		return nil
	}
	if j.reuse, err = j.links.Reusable(ctx, j.draft.Team, j.reuseName()); err != nil || j.reuse.Link == nil || !j.isServedBy(j.reuse.Link) {
		return err
	}
	bans, err := j.bans.Get(ctx, bansFreshFor)
	if err != nil || bans.Stops(j.reuse.Link) {
		return err
	}
	return j.adopt(ctx, *j.reuse.Link)
}

// isServedBy reports whether a link does for visitors all that the request asks. Its title and tags may differ.
func (j *job) isServedBy(l *link.Link) bool {
	asked, wanted := j.request, &j.draft
	return l.Team.ID == wanted.Team.ID && l.Location(l.URL, "") == wanted.Location(wanted.URL, "") &&
		!l.IsGated() && !l.Adapts() && l.State(j.now()) == wanted.State(j.now()) &&
		(!asked.ExpiresAt.Present || l.ExpiresAt.Equal(wanted.ExpiresAt)) &&
		(!asked.RedirectStatus.Present || l.RedirectStatus == wanted.RedirectStatus) &&
		(!asked.ForwardQuery.Present || l.ForwardQuery == wanted.ForwardQuery)
}

// adopt answers with a link that was there already.
func (j *job) adopt(ctx context.Context, found link.Link) error {
	if err := j.links.Write(ctx, j.receiptWrites(found, true)...); err != nil {
		return err
	}
	return j.settle(ctx, found, http.StatusOK)
}

// settle tells a caller who may only create no more than it takes to use the link.
func (j *job) settle(ctx context.Context, l link.Link, status int) (err error) {
	document := j.document(l)
	switch mayRead := j.caller.Require(account.Read) == nil; {
	case mayRead && j.mode != importing:
		document, err = j.describe(ctx, l)
	case !mayRead && (status == http.StatusOK || !l.UpdatedAt.IsZero()): // It holds what others have written.
		document = contract.Link{
			Code: l.Code, ShortURL: document.ShortURL, URL: j.request.URL.Value, State: document.State, Team: l.Team.Name,
			CreatedAt: document.CreatedAt, ExpiresAt: document.ExpiresAt, RedirectStatus: l.RedirectStatus,
		}
	}
	j.answer, j.status = &document, status
	return err
}

func (j *job) receiptWrites(l link.Link, reused bool) []table.Write {
	if j.once.names == nil {
		return nil
	}
	return []table.Write{j.receipt.Fill(linkstore.Receipt{Request: j.once.request, Code: l.Code, LinkID: l.ID, Reused: reused, At: j.now()})}
}

func (j *job) write(ctx context.Context, unchecked bool) (err error) {
	l, isNamed := j.draft, j.draft.Code != ""
	var holders linkstore.Holders
	if !isNamed {
		l.Code, err = j.codes.Next(ctx)
	} else if holders, err = j.links.Holders(ctx, l.Code); err == nil {
		err = j.contest(ctx, holders)
	}
	if err != nil || j.answer != nil {
		return err
	}
	with := j.receiptWrites(l, false)
	if j.request.Reuse {
		with = append(with, j.reuse.Fill(l.Code))
	}
	if unchecked {
		with = append(with, j.recheck(l.Code))
	}
	if l.MaxClicks > 0 && l.ImportedClicks > 0 {
		with = append(with, linkstore.StartUses(l.ID, min(l.ImportedClicks, l.MaxClicks)))
	}
	if isNamed {
		l, err = j.links.Claim(ctx, l, holders, with...)
	} else {
		l, err = j.links.Insert(ctx, l, with...)
	}
	if err == nil {
		j.answer, j.status, j.inserted = new(j.document(l)), http.StatusCreated, true
	}
	return err
}

// contest settles or refuses a job whose name is held.
func (j *job) contest(ctx context.Context, holders linkstore.Holders) error {
	field := "code"
	if j.draft.IsAlias {
		field = "alias"
	}
	for _, holder := range []*link.Link{holders.Exact, holders.Alias} {
		if holder == nil || holder.YieldsTo(j.draft.Team, j.mayOverrideBlocks(), j.now()) {
			continue
		}
		// The holder may be the work of this very request, sent twice at once.
		if err := j.replay(ctx); err != nil || j.answer != nil {
			return err
		}
		switch {
		case j.isImportedAs(holder):
			return j.adopt(ctx, *holder)
		case j.mode == importing && j.caller.Require(account.Read) == nil && !holder.IsTombstone():
			return problem.New(http.StatusConflict, field+"_taken", "%s is taken by %s, which leads to %s and belongs to the team %s. Edit that link, or leave this row out.",
				problem.Quote(j.draft.Code), problem.Quote(holder.Code), problem.Quote(holder.URL), problem.Quote(holder.Team.Name)).At(field)
		case holder.IsTombstone():
			return problem.New(http.StatusConflict, field+"_taken", "%s belonged to a link that may still be in print, or that was blocked. Choose another %s.", problem.Quote(j.draft.Code), field).At(field)
		}
		return problem.New(http.StatusConflict, field+"_taken", "%s is taken by another link. Choose another %s.", problem.Quote(j.draft.Code), field).At(field)
	}
	return nil
}
