package tracking

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"net/http"

	"hoplink/internal/account"
	"hoplink/internal/analytics/clicklog"
	"hoplink/internal/analytics/conversion"
	"hoplink/internal/analytics/erasure"
	"hoplink/internal/analytics/packed"
	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
	"hoplink/internal/store/table"
)

// maxPageText keeps a page, as JSON, within what Lambda can return.
const maxPageText = 1 << 20

var (
	errBadCursor = problem.Invalid("after", "invalid_cursor",
		`The cursor is not one that Hop gave out for this team's conversions. Pass the value of "next" as it is.`)
	errCursorExpired = problem.New(http.StatusGone, "cursor_expired",
		`Conversions after this cursor have left the log. Start again without "after", and skip the ids that you have.`).At("after")
)

// cursor is how far a poller has read.
type cursor struct {
	after int64
	// gone is the last number that had left the log before the poller began.
	gone int64
	// restore is the log's last one.
	restore string
}

// spell has a checksum that covers the team.
func (c cursor) spell(teamID string) string {
	data := packed.AppendText(packed.AppendCount(packed.AppendCount(nil, c.after), c.gone), c.restore)
	return base64.RawURLEncoding.EncodeToString(binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(append([]byte(teamID), data...))))
}

func parseCursor(teamID, text string) (cursor, error) {
	data, _ := base64.RawURLEncoding.DecodeString(text) // Only a cursor is spelled the same again.
	reader := packed.NewReader(data)
	parsed := cursor{after: reader.Count(), gone: reader.Count(), restore: reader.Text()}
	if parsed.spell(teamID) != text {
		return parsed, errBadCursor
	}
	return parsed, nil
}

// Feed returns the conversions of a team's log that follow a cursor.
func (s *Service) Feed(ctx context.Context, caller account.Caller, query contract.ConversionQuery) (none contract.ConversionPage, _ error) {
	team, err := s.Accounts.Teams.For(ctx, caller, account.ReadLinks, query.Team)
	if err != nil {
		return none, err
	}
	if !s.Clicks.IsOn() {
		return none, clicklog.ErrOff
	}
	var place cursor
	if place.restore, err = s.Clicks.LastRestore(ctx); err != nil {
		return none, err
	}
	if restore := place.restore; query.After != "" {
		if place, err = parseCursor(team.ID, query.After); err != nil {
			return none, err
		}
		if place.restore != restore {
			return none, clicklog.ErrRestored
		}
	}
	poll := conversion.Poll{TeamID: team.ID, After: place.after, Limit: query.Limit, MaxBytes: maxPageText}
	if poll.ErasedLinks, err = erasure.Hidden(ctx, s.Links, team.ID); err != nil {
		return none, err
	}
	page, err := s.Conversions.Poll(ctx, poll)
	switch {
	case err != nil:
		return none, err
	case page.Count < place.after:
		return none, clicklog.ErrRestored
	case query.After == "" && page.Next == 0:
		place.gone = page.Count
	case query.After != "" && page.Missed > place.gone:
		return none, errCursorExpired
	}
	place.after = page.Next
	conversions := s.documents(team.ID, page.Conversions)
	return contract.ConversionPage{Conversions: conversions, Next: place.spell(team.ID), More: page.HasMore, Note: table.DamageNote(ctx)}, nil
}
