package importer

import (
	"crypto/sha256"
	"fmt"

	"hoplink/internal/base/named"
	"hoplink/internal/link"
	"hoplink/internal/link/destination"
	"hoplink/internal/transfer/linkfile"
)

// sharedKey is equal for rows with no code that Hop gives one link. It is a hash, since a file may have millions.
type sharedKey [16]byte

// sharedLink is the link of the rows with one key.
type sharedLink struct {
	firstLine int
	clicks    int64
}

// sharedKeyOf hashes the same parts of a link that the server's reuse goes by.
func sharedKeyOf(row linkfile.Row) (key sharedKey, isShared bool) {
	if len(row.Links) != 1 || !row.Links[0].Reuse {
		return key, false
	}
	l := row.Links[0]
	address, _ := destination.Normalize("url", l.URL.Value) // The reader has checked it.
	utm := l.UTM.Value
	var campaign link.Link
	campaign.UTM = link.UTM{
		Source:   utm.Source.Value,
		Medium:   utm.Medium.Value,
		Campaign: utm.Campaign.Value,
		Term:     utm.Term.Value,
		Content:  utm.Content.Value,
	}
	isStopped := l.Disabled.Value || l.Blocked != ""
	parts := fmt.Appendln(nil, campaign.Location(address, ""), l.Domain, named.Fold(l.Team), l.ActiveFrom.Value, l.ExpiresAt.Value, isStopped)
	sum := sha256.Sum256(append(parts, l.ExternalID.Value...))
	return sharedKey(sum[:len(key)]), true
}

func (p *Plan) noteShared(row linkfile.Row) {
	key, isShared := sharedKeyOf(row)
	if !isShared {
		return
	}
	if p.shared[key] == nil {
		p.shared[key] = &sharedLink{firstLine: row.Line}
	}
	p.shared[key].clicks += row.Links[0].Clicks
}

// merge gives the first of the rows that share a link the clicks of them all, and has the others say so.
func (p *Plan) merge(row linkfile.Row) Row {
	key, isShared := sharedKeyOf(row)
	shared := p.shared[key]
	if !isShared || shared == nil {
		return Row{Row: row}
	}
	if shared.firstLine == row.Line {
		row.Links[0].Clicks = shared.clicks
		return Row{Row: row}
	}
	warning := fmt.Sprintf("it has no code and the URL of %[1]s %[2]d, so the two share that %[1]s's link, title and tags",
		p.Unit, shared.firstLine)
	if clicks := row.Links[0].Clicks; clicks > 0 {
		warning += fmt.Sprintf("; its clicks (%d) are added", clicks)
	}
	asked := row.Links[0]
	row.Links = nil
	row.Warnings = []string{warning}
	row.IsMerged = true
	return Row{Row: row, Shared: &asked}
}

// owner is the one row of a result that can change a link.
type owner struct {
	line    int
	address [sha256.Size]byte
}

func addressHash(row linkfile.Row) [sha256.Size]byte {
	address, _ := destination.Normalize("url", row.Address) // What is no URL differs from every one.
	return sha256.Sum256([]byte(address))
}

func (p *Plan) noteOwner(row linkfile.Row) {
	if _, isKnown := p.owners[row.OwnURL]; row.OwnURL != "" && !row.IsMerged && !isKnown {
		p.owners[row.OwnURL] = owner{line: row.Line, address: addressHash(row)}
	}
}

// explainSharing tells a row that shares a link, and no longer its destination, why that has no effect.
func (p *Plan) explainSharing(row linkfile.Row) linkfile.Row {
	if first, isKnown := p.owners[row.OwnURL]; row.IsMerged && isKnown && first.address != addressHash(row) {
		row.Warnings = []string{fmt.Sprintf(
			"its URL is not used, since %s %d has the same link and decides where that leads. For a link of its own, empty the row's Hop link",
			p.Unit, first.line)}
	}
	return row
}
