package archive

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"time"

	"hoplink/internal/analytics/clicklog"
	"hoplink/internal/analytics/packed"
	"hoplink/internal/analytics/tally"
	"hoplink/internal/link"
)

// footerKey names Hop's entry in a file's metadata.
const footerKey = "hop"

// footer is what Hop notes about a part.
type footer struct {
	// reached holds, for each shard, a position up to which the month has the log's clicks, in this part or an earlier one.
	reached  clicklog.Positions
	isSealed bool
	// isLost marks a part without rows that stands in for a damaged one.
	isLost bool
	// span holds the times of all the rows.
	span tally.Span
	// mainDomain is the name that the main domain has in the rows. Its links' keys have no domain, since that name can change.
	mainDomain string
}

func (f *footer) cover(at time.Time) {
	if f.span.IsEmpty() || at.Before(f.span.Start) {
		f.span.Start = at
	}
	if !at.Before(f.span.End) {
		f.span.End = at.Add(time.Millisecond)
	}
}

func (f *footer) nameOf(domain, code string) link.Name {
	if domain == f.mainDomain {
		domain = ""
	}
	return link.Name{Domain: domain, Code: code}
}

// encode writes a checksum, the format and then the fields. Parquet has no checksum of its own for the footer.
func (f *footer) encode() string {
	data := packed.AppendCount(nil, partKind.Newest)
	data = f.reached.Append(data)
	data = packed.AppendFlag(packed.AppendFlag(data, f.isSealed), f.isLost)
	data = packed.AppendChange(packed.AppendChange(data, f.span.Start.UnixMilli()), f.span.End.UnixMilli())
	data = packed.AppendText(data, f.mainDomain)
	return base64.StdEncoding.EncodeToString(append(binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE(data)), data...))
}

func (f *footer) decode(text string) (format int, err error) {
	data, err := base64.StdEncoding.DecodeString(text)
	if err != nil || len(data) < crc32.Size || binary.BigEndian.Uint32(data) != crc32.ChecksumIEEE(data[crc32.Size:]) {
		return 0, errors.New("its footer is not as Hop wrote it")
	}
	reader := packed.NewReader(data[crc32.Size:])
	format = int(reader.Count())
	f.reached = clicklog.ReadPositions(reader)
	f.isSealed, f.isLost = reader.Flag(), reader.Flag()
	f.span = tally.Span{Start: time.UnixMilli(reader.Change()), End: time.UnixMilli(reader.Change())}
	f.mainDomain = reader.Text()
	return format, reader.Err()
}
