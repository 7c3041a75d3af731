package webhook

import (
	"context"
	"fmt"
	"time"

	"hoplink/internal/analytics/conversion"
	"hoplink/internal/analytics/erasure"
	"hoplink/internal/base/lists"
	"hoplink/internal/contract"
)

const conversionsPerMessage = 100

// advanceConversions is advanceClicks for the conversions.
func (d *Deliverer) advanceConversions(
	ctx context.Context, h hook, state *progress,
) (content contract.WebhookMessage, hasChanged bool, err error) {
	if !h.wantsConversions() {
		return content, false, nil
	}
	poll := conversion.Poll{TeamID: h.Team.ID, After: state.Converted, Limit: conversionsPerMessage}
	if state.Pending != nil {
		poll.Until = state.Pending.LastConversion
	}
	if poll.ErasedLinks, err = erasure.Hidden(ctx, d.table, h.Team.ID); err != nil {
		return content, false, err
	}
	page, err := d.conversions.Poll(ctx, poll)
	if err != nil {
		return content, false, err
	}

	const cause = "Conversions left the log before they could be delivered. It keeps %d days, and no conversion of an erased link."
	lost := loss(d.now(), contract.LinkConverted, fmt.Sprintf(cause, d.log.Days()))
	if page.Missed > 0 && state.Pending == nil {
		state.remember(lost)
	}
	switch {
	case state.Pending != nil && len(page.Conversions) < state.Pending.Conversions:
		state.Pending.Conversions = len(page.Conversions)
		state.shorten(lost)
	case state.Pending != nil:
	case len(page.Conversions) > 0:
		d.checkLag(h, page.Oldest)
		state.Pending = &message{
			ID:             newMessageID(),
			LastConversion: page.Next,
			Conversions:    len(page.Conversions),
			Timestamp:      d.now().UTC().Truncate(time.Millisecond),
			Oldest:         page.Oldest,
		}
	case page.Next != state.Converted:
		state.Converted = page.Next
	default:
		return content, false, nil
	}
	documents := lists.Convert(page.Conversions, func(c conversion.Conversion) contract.Conversion { return c.Document(h.Team.ID, d.domains) })
	return contract.WebhookMessage{Type: contract.LinkConverted, Data: contract.WebhookData{Conversions: documents}}, true, nil
}
