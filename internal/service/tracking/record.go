package tracking

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"time"

	"hoplink/internal/account"
	"hoplink/internal/analytics/clicklog"
	"hoplink/internal/analytics/conversion"
	"hoplink/internal/base/named"
	"hoplink/internal/base/problem"
	"hoplink/internal/base/text"
	"hoplink/internal/contract"
	"hoplink/internal/store/table"
)

// Report is a request for a conversion, as far as it could be read. Err says why that was not whole.
type Report struct {
	contract.NewConversion
	Err error
	// Team is empty for the caller's default.
	Team string
}

// Record stores a conversion, unless the team has had its event. It keeps a note of a refusal, for the team to see.
func (s *Service) Record(ctx context.Context, caller account.Caller, sent Report) (_ contract.RecordedConversion, isNew bool, _ error) {
	team, err := s.Accounts.Teams.For(ctx, caller, account.RecordConversions, sent.Team)
	if err != nil {
		return contract.RecordedConversion{}, false, err
	}
	var r report
	if err = sent.Err; err == nil {
		r, err = parse(sent.NewConversion, s.Now())
	}
	if err == nil {
		err = table.Retry(func() (err error) {
			isNew, err = s.record(ctx, team, &r)
			return err
		})
	}
	if err != nil {
		s.noteRefusal(ctx, team, sent.NewConversion, err)
		return contract.RecordedConversion{}, false, err
	}
	recorded := r.Document(team.ID, s.Domains).RecordedConversion
	recorded.HopID = r.hopID
	return recorded, isNew, nil
}

func (s *Service) noteRefusal(ctx context.Context, team named.Ref, request contract.NewConversion, err error) {
	if status := problem.Status(err); status < http.StatusBadRequest || status >= http.StatusInternalServerError {
		return
	}
	refusal := problem.From(err)
	shown := func(given string) string { return text.Shorten(text.OneLine(given), contract.MaxEvent) }
	err = s.Conversions.NoteRefusal(ctx, team.ID, contract.RefusedConversion{
		At: s.Now().UTC().Truncate(time.Millisecond), Event: shown(request.Event), EventID: shown(request.EventID),
		Code: refusal.Code, Field: shown(refusal.Field), Reason: refusal.Detail,
	})
	if err != nil { // The sender still learns why.
		slog.Warn("note a refused conversion", "team", team.ID, "err", err)
	}
}

// record looks for a repeat first, which then succeeds even if its token has lapsed or its customer has been erased.
func (s *Service) record(ctx context.Context, team named.Ref, r *report) (isNew bool, err error) {
	receipt, isRepeat, err := s.Conversions.Receipt(ctx, team.ID, r.EventID)
	switch {
	case err != nil:
		return false, err
	case isRepeat && receipt.Fingerprint != "" && receipt.Fingerprint != r.fingerprint:
		return false, problem.Invalid("eventId", "event_id_reused",
			"This eventId has been sent before with other content, and that has counted. Give each event, and each refund, an id of its own.")
	case isRepeat:
		r.At, r.Click = cmp.Or(receipt.At, r.At), conversion.OriginOf("", time.Time{}, receipt.LinkID, receipt.LinkKey, receipt.Variant)
		return false, nil
	case !s.Clicks.IsOn():
		return false, clicklog.ErrOff
	}

	var tie *conversion.Tie
	if r.CustomerID != "" {
		if tie, err = s.Conversions.Tie(ctx, team.ID, r.CustomerID); err != nil {
			return false, err
		}
	}
	if err := s.findClick(ctx, team, r, tie); err != nil {
		return false, err
	}
	if r.At.Before(r.Click.At.Add(-clockSkew)) {
		return false, problem.Invalid("at", "before_click",
			"%s is before the click, which was at %s.", r.At.UTC().Format(time.RFC3339), r.Click.At.UTC().Format(time.RFC3339))
	}
	if err := s.Conversions.Match(ctx, team.ID, &r.Click); err != nil {
		return false, err
	}
	if tie != nil {
		tie.Note(r.Click)
	}
	return true, s.Conversions.Accept(ctx, team.ID, r.Conversion, r.fingerprint, tie)
}

// findClick takes the token's, or else the customer's. A tie to a link that has been erased is none.
func (s *Service) findClick(ctx context.Context, team named.Ref, r *report, tie *conversion.Tie) (err error) {
	if r.Click = (conversion.Origin{}); r.hopID != "" {
		if r.Click, err = s.open(ctx, team, r.hopID); err != nil {
			return err
		}
	}
	if tie != nil && tie.Click != nil && tie.Click.LinkID != r.Click.LinkID {
		_, exists, err := s.links.Tracked(ctx, tie.Click.LinkID)
		if err != nil {
			return err
		}
		if !exists {
			tie.Click = nil
		}
	}
	switch {
	case r.hopID != "":
	case tie.Damage != nil:
		return tie.Damage
	case tie.Click == nil:
		return problem.New(http.StatusNotFound, contract.UnknownCustomer,
			`This customer is tied to no click of the team %s. Their first conversion needs a "hopId" too.`, team.Name).At("customerId")
	default:
		r.Click = *tie.Click
	}
	return nil
}

func (s *Service) open(ctx context.Context, team named.Ref, token string) (none conversion.Origin, _ error) {
	sealed, isToken := s.Tokens.Open(team.ID, token)
	if !isToken {
		return none, problem.Invalid("hopId", "invalid_hop_id",
			"This is not a hop_id of a link of the team %s. Send it exactly as it arrived, with a key of the team that has the link.", team.Name)
	}
	if sealed.At.Before(s.Clicks.Horizon()) {
		return none, problem.Invalid("hopId", "hop_id_expired",
			`This hop_id is older than the %s that clicks are kept. A customer who has converted before needs only "customerId".`,
			text.Counted(s.Clicks.Days(), "day"))
	}
	tracked, exists, err := s.links.Tracked(ctx, sealed.LinkID)
	if err == nil && !exists {
		err = problem.Invalid("hopId", "invalid_hop_id", "The link of this hop_id has been erased.")
	}
	return conversion.OriginOf(token, sealed.At, sealed.LinkID, tracked.LinkKey, sealed.VariantAmong(tracked.Variants)), err
}
