package shortener

import (
	"context"
	"net/http"
	"slices"
	"time"

	"hoplink/internal/account"
	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/link/linkstore"
	"hoplink/internal/link/shortcode"
	"hoplink/internal/store/table"
)

// creation takes one request for a link to its outcome. Whatever it reads (a receipt, a reuse pointer, the holders of a
// name) is a condition of its one write, so after losing any race it reads again and finds the winner's work.
type creation struct {
	creator *Creator
	caller  account.Caller
	request contract.NewLink
	origin  origin
	policy  policy
	receipt *receipt

	draft link.Link
	// reserved is the first choice of a generated code.
	reserved shortcode.Reservation
	// reuse is nil unless the request asks for it.
	reuse *reuse
	// reusable is the link that answers the request, which then has only its receipt to store.
	reusable *link.Link

	// A creation is over once it has an outcome or an error.
	outcome *outcome
	err     error
}

// outcome is the link that answers a request.
type outcome struct {
	link link.Link
	// existed means that the link was there before the request was first sent.
	existed bool
	// isNew means that this very sending has created the link, or in a dry run would have.
	isNew bool
}

// policy holds the plain switches in which requests differ.
type policy struct {
	isDryRun bool
	// neverExpires leaves out the deployment's usual lifetime.
	neverExpires bool
	// overridesBlocks lets the link have a blocked link's code or destination.
	overridesBlocks bool
	skipsReputation bool
	// reusesEarlierRows has reuse find what an earlier import created, whatever has been done to that link since.
	reusesEarlierRows bool
	// choosesTeamLater means that the origin puts the link into a team, so the caller needs none of their own.
	choosesTeamLater bool
	// skipsCounts answers with an existing link without reading its clicks.
	skipsCounts bool
}

// origin is the steps in which a link that is created here differs from one that is imported.
type origin interface {
	// keepsAddress reports whether a destination was in use before, and so is not held to the rules for new ones.
	keepsAddress(address string) bool
	// completeDraft checks and finishes a draft that has the request's fields.
	completeDraft(ctx context.Context, draft *link.Link, now time.Time) error
	// findEarlier returns the link that an earlier run has created for a draft that is now refused, or nil.
	findEarlier(ctx context.Context, draft *link.Link) *link.Link
	// refuseHolder says why the draft cannot have a name that is held. Nil means that the holder is the link that was asked for.
	refuseHolder(draft, holder *link.Link) error
	// beforeStoring does what must wait until the link is sure to be stored, and returns the writes that go with it.
	beforeStoring(ctx context.Context, l *link.Link) ([]table.Write, error)
}

func (s *Creator) newCreation(caller account.Caller, request contract.NewLink) *creation {
	c := &creation{
		creator: s,
		caller:  caller,
		request: request,
		origin:  createdHere{},
		policy:  policy{overridesBlocks: caller.May(account.OverrideBlocks, account.Own)},
	}
	if request.Past != nil {
		c.origin = fromSheet{past: *request.Past}
	}
	return c
}

func (c *creation) isOver() bool { return c.outcome != nil || c.err != nil }

// mayHaveLink is also true after a failure that is not a refusal, since the link may have been stored.
func (c *creation) mayHaveLink() bool { return problem.Status(c.err) == 0 }

// conflictKey is equal for two creations that cannot both create a link, or not at the same moment.
func (c *creation) conflictKey() string {
	if c.reuse != nil {
		return c.draft.Domain + " " + c.reuse.address()
	}
	if c.draft.Code == "" {
		return c.draft.ID
	}
	return c.draft.FirstSegment().Folded().Key()
}

// prepare validates the request, and looks for a replayed or reusable link. It writes nothing.
func (c *creation) prepare(ctx context.Context, now time.Time) {
	if !c.isOver() {
		c.outcome, c.err = c.findAnswer(ctx, now)
	}
}

// findAnswer returns an outcome if it takes no write. It looks for a receipt before it checks the request,
// which may have been valid only when it was first sent.
func (c *creation) findAnswer(ctx context.Context, now time.Time) (*outcome, error) {
	if err := c.enterTeam(ctx); err != nil {
		return nil, err
	}
	earlier, err := c.receipt.replay(ctx, c.caller)
	if earlier != nil || err != nil {
		return earlier, err
	}
	if err := c.makeDraft(ctx, now); err != nil {
		return nil, err
	}
	if !c.request.Reuse {
		return nil, nil
	}
	c.reuse = &reuse{creator: c.creator, asked: c.request.LinkFields, wanted: &c.draft, isForImport: c.policy.reusesEarlierRows}
	c.reuse.isFromFile = c.request.Past != nil && !c.request.Past.Revive
	c.reusable, err = c.reuse.find(ctx)
	if c.reusable == nil && err == nil {
		err = c.refuseRevival(c.reuse.slot.Link)
	}
	if c.reusable == nil || c.receipt.isWanted() {
		return nil, err
	}
	return &outcome{link: *c.reusable, existed: true}, nil
}

// enterTeam has the caller act in the team that the request names, if they may create links there.
func (c *creation) enterTeam(ctx context.Context) (err error) {
	c.caller, err = c.creator.accounts.Teams.Within(ctx, c.caller, c.request.Team)
	switch {
	case problem.Status(err) == http.StatusNotFound:
		return problem.Invalid("team", "unknown_team", "%v", err)
	case err != nil || c.policy.choosesTeamLater:
		return err
	}
	return c.caller.Authorize(account.CreateLinks, account.Own)
}

// commit ends a creation that prepare has not.
func (c *creation) commit(ctx context.Context) { c.outcome, c.err = c.checkAndStore(ctx) }

func (c *creation) checkAndStore(ctx context.Context) (*outcome, error) {
	var needsRecheck bool
	if c.reusable == nil {
		var err error
		if needsRecheck, err = c.finishDraft(ctx); err != nil {
			if earlier := c.origin.findEarlier(ctx, &c.draft); earlier != nil {
				return c.answerWithExisting(ctx, *earlier)
			}
			return nil, err
		}
	}

	var result *outcome
	hasLostRace := false
	err := table.Retry(func() (err error) {
		if hasLostRace {
			if result, err = c.readAgain(ctx); result != nil || err != nil {
				return err
			}
		}
		hasLostRace = true // Retry calls this again only after a conflict.
		if c.reusable != nil {
			result, err = c.answerWithExisting(ctx, *c.reusable)
		} else {
			result, err = c.store(ctx, needsRecheck)
		}
		return err
	})
	return result, err
}

// readAgain looks for the work of the request that has won a race against this one.
func (c *creation) readAgain(ctx context.Context) (*outcome, error) {
	earlier, err := c.receipt.replay(ctx, c.caller)
	if earlier != nil || err != nil {
		return earlier, err
	}
	if c.reuse != nil && c.reusable == nil {
		c.reusable, err = c.reuse.find(ctx)
	}
	return nil, err
}

// answerWithExisting answers with a link that was there already.
func (c *creation) answerWithExisting(ctx context.Context, found link.Link) (*outcome, error) {
	if err := c.receipt.recordReuse(ctx, found); err != nil {
		return nil, err
	}
	return &outcome{link: found, existed: true}, nil
}

// store writes the draft, under its chosen name or a generated one.
func (c *creation) store(ctx context.Context, needsRecheck bool) (*outcome, error) {
	planned, instead, err := c.plan(ctx, needsRecheck)
	if instead != nil || err != nil {
		return instead, err
	}
	stored, err := c.creator.links.Insert(ctx, planned)
	if err != nil {
		return nil, err
	}
	return &outcome{link: stored[0], isNew: true}, nil
}

// plan returns what is to be stored, or the outcome if nothing is.
func (c *creation) plan(ctx context.Context, needsRecheck bool) (planned linkstore.Draft, instead *outcome, err error) {
	l := c.draft
	var holders linkstore.Holders
	var with []table.Write
	if l.Code != "" {
		if holders, err = c.creator.links.Holders(ctx, l.Name); err != nil {
			return planned, nil, err
		}
		if holder := c.conflictingLink(holders); holder != nil {
			instead, err = c.resolveNameConflict(ctx, holder)
			return planned, instead, err
		}
		if err := c.refuseRevival(holders.Conflicting(l.IsAlias)...); err != nil {
			return planned, nil, err
		}
		if with, err = c.creator.checker.claimSegment(ctx, &l, nameField(&l)); err != nil {
			return planned, nil, err
		}
		planned.Holders = &holders
	}
	if c.policy.isDryRun {
		return planned, &outcome{link: l, isNew: true}, nil
	}

	ofOrigin, err := c.origin.beforeStoring(ctx, &l)
	if err != nil {
		return planned, nil, err
	}
	if l.Team != c.draft.Team { // Another import has created the team meanwhile, so what was checked is out of date.
		c.draft.Team = l.Team
		return planned, nil, table.ErrConflict
	}
	if l.Code == "" {
		with, err = c.creator.generateCode(ctx, &l, c.reserved)
		if c.reserved = ""; err != nil { // Another attempt must have another code.
			return planned, nil, err
		}
	}
	notices, err := c.creator.journal.Created(ctx, c.caller, l, holders.Exact)
	planned.Link, planned.With = l, slices.Concat(with, ofOrigin, notices, c.writesBeside(l, needsRecheck))
	return planned, nil, err
}

// writesBeside returns what is stored together with a new link.
func (c *creation) writesBeside(l link.Link, needsRecheck bool) (with []table.Write) {
	if c.receipt.isWanted() {
		with = append(with, c.receipt.forNew(l))
	}
	if c.reuse != nil {
		with = append(with, c.reuse.pointAt(l))
	}
	if needsRecheck {
		with = append(with, c.creator.checker.recheck(l.Name))
	}
	return with
}

// conflictingLink returns the link or tombstone that keeps the draft from having its name, or nil.
func (c *creation) conflictingLink(holders linkstore.Holders) *link.Link {
	for _, holder := range holders.Conflicting(c.draft.IsAlias) {
		isOwnSpelling := holder.Team.ID == c.draft.Team.ID && holder.Blocked == "" && slices.Contains(holders.Spellings, holder)
		if !isOwnSpelling && !holder.GivesUpNameTo(c.draft.Team, c.policy.overridesBlocks, c.creator.now()) {
			return holder
		}
	}
	return nil
}

// resolveNameConflict refuses a name that is taken, unless the link that has it is the one that was asked for.
func (c *creation) resolveNameConflict(ctx context.Context, holder *link.Link) (*outcome, error) {
	// The holder may be the work of this very request, sent twice at once.
	earlier, err := c.receipt.replay(ctx, c.caller)
	if earlier != nil || err != nil {
		return earlier, err
	}
	if err := c.origin.refuseHolder(&c.draft, holder); err != nil {
		return nil, err
	}
	return c.answerWithExisting(ctx, *holder)
}
