package clicklog

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"maps"
	"net/http"
	"slices"
	"time"

	"hoplink/internal/analytics/packed"
	"hoplink/internal/base/problem"
	"hoplink/internal/store/stream"
)

const (
	// A cursor has the second format, with the id of a restore, only in data that has been restored.
	cursorFormat, restoredCursorFormat = 1, 2
	maxCursorBytes                     = 64 << 10
)

// Cursor is how far a poller has read a team's log. The zero Cursor is before its first click.
type Cursor struct {
	// caughtUp is the term of a click that was logged when the poller last had them all, or when it began.
	caughtUp retention
	// positions are under the shards' tags, which are much shorter than their names.
	positions map[uint64]stream.Position
	// Restore is the log's LastRestore when the cursor was given out.
	Restore string
}

var errBadCursor = problem.Invalid("after", "invalid_cursor",
	`The cursor is not one that Hop gave out for this team. Pass the value of "next" as it is.`)

// tagOf returns 35 bits of a shard's hash, which take five bytes in a cursor.
func tagOf(shard string) uint64 {
	sum := sha256.Sum256([]byte(shard))
	return binary.BigEndian.Uint64(sum[:]) >> 29
}

// CursorAtEnd returns the cursor of a poller that wants only the clicks from now on.
func (l *Log) CursorAtEnd(ctx context.Context, teamID string) (Cursor, error) {
	cursor := Cursor{caughtUp: l.retentionFromNow(), positions: map[uint64]stream.Position{}}
	shards, err := l.Shards(ctx, teamID)
	if err != nil {
		return cursor, err
	}
	for _, shard := range shards {
		if cursor.positions[tagOf(shard)], err = l.End(ctx, teamID, shard); err != nil {
			return cursor, err
		}
	}
	return cursor, nil
}

// Spell returns the cursor as text. Its checksum covers the team, so that it is refused for any other.
func (c Cursor) Spell(teamID string) string {
	data := []byte{cursorFormat}
	if c.Restore != "" {
		data = packed.AppendText([]byte{restoredCursorFormat}, c.Restore)
	}
	data = packed.AppendCount(data, c.caughtUp.logged.Unix())
	data = packed.AppendCount(data, c.caughtUp.days)
	for _, tag := range slices.Sorted(maps.Keys(c.positions)) {
		data = packed.AppendCount(data, tag)
		data = AppendPosition(data, c.positions[tag])
	}
	return base64.RawURLEncoding.EncodeToString(append(checksum(teamID, data), data...))
}

func checksum(teamID string, data []byte) []byte {
	return binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE(append([]byte(teamID), data...)))
}

// ParseCursor reads what Spell wrote. Empty text is the zero Cursor.
func ParseCursor(teamID, text string) (Cursor, error) {
	if text == "" {
		return Cursor{}, nil
	}
	if len(text) > maxCursorBytes {
		return Cursor{}, errBadCursor
	}
	data, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil || len(data) < crc32.Size || !bytes.HasPrefix(data, checksum(teamID, data[crc32.Size:])) {
		return Cursor{}, errBadCursor
	}

	reader := packed.NewReader(data[crc32.Size:])
	format := reader.Count()
	cursor := Cursor{positions: map[uint64]stream.Position{}}
	if format == restoredCursorFormat {
		cursor.Restore = reader.Text()
	}
	cursor.caughtUp = retention{logged: time.Unix(reader.Count(), 0), days: int(reader.Count())}
	for reader.More() {
		tag := uint64(reader.Count())
		cursor.positions[tag] = ReadPosition(reader)
	}
	if format != cursorFormat && format != restoredCursorFormat || reader.Err() != nil {
		return Cursor{}, errBadCursor
	}
	return cursor, nil
}

// CheckFresh refuses a cursor past which clicks may have left the log.
func (l *Log) CheckFresh(c Cursor) error {
	if c.caughtUp.logged.IsZero() || !l.isOver(c.caughtUp) {
		return nil
	}
	return problem.New(http.StatusGone, "cursor_expired",
		"The cursor last caught up on %s, and clicks after it may have left the click log since. "+
			`Start again without "after", and skip the ids that you have.`, c.caughtUp.logged.UTC().Format(time.DateOnly)).At("after")
}
