package shortener

import (
	"context"

	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/link/linkstore"
	"hoplink/internal/store/table"
)

// reuse looks for an existing link that does what a request asks. A pointer leads from the team and the address to the link.
type reuse struct {
	creator *Creator
	asked   contract.LinkFields
	// wanted is the link that would be created otherwise.
	wanted      *link.Link
	isForImport bool
	// isFromFile is set for anyone's import.
	isFromFile bool

	// slot is the pointer as it was last read. Writing to it fails if another request has done so since.
	slot linkstore.ReuseSlot
}

func isStopped(l *link.Link) bool { return l.Disabled || l.Blocked != "" || len(l.Needs) > 0 }

// address is what the pointer is stored under. Stopped links have their own, apart from those that work.
func (r *reuse) address() string {
	if isStopped(r.wanted) {
		return r.liveAddress() + " stopped"
	}
	return r.liveAddress()
}

// liveAddress includes a chosen lifetime, so that nobody who asks for a lasting link is given a brief one,
// and an external id, so that each recipient has a link of their own.
func (r *reuse) liveAddress() string {
	address := r.wanted.Location(r.wanted.URL, "")
	if r.asked.ExpiresAt.Given() || r.asked.ActiveFrom.Given() {
		address += " " + r.asked.ActiveFrom.Value + " " + r.asked.ExpiresAt.Value
	}
	if r.wanted.ExternalID != "" {
		address += "\n" + r.wanted.ExternalID
	}
	return address
}

// find returns nil if no link will do. It judges the link as it is now: it may have been edited, moved or ended since.
func (r *reuse) find(ctx context.Context) (_ *link.Link, err error) {
	if r.slot, err = r.creator.links.ReuseSlot(ctx, r.wanted, r.address()); err != nil {
		return nil, err
	}
	found := r.slot.Link
	switch {
	case found == nil && isStopped(r.wanted):
		return r.findStoppedOfFirstRelease(ctx)
	case found == nil || found.IsTombstone():
		return nil, nil
	// A row that has been imported stays imported, whatever has been done to its link since.
	case r.isForImport && (r.slot.Imported || r.leadsAlike(found)):
		return found, nil
	// A file must not open a second way to what has been stopped or protected.
	case r.isFromFile && r.leadsAlike(found) && (isStopped(found) || found.IsGated()):
		return found, nil
	case !r.isServedBy(found):
		return nil, nil
	}
	bans, err := r.creator.bans.Get(ctx, bansFreshFor)
	if err != nil || bans.Stops(found) {
		return nil, err
	}
	return found, nil
}

// findStoppedOfFirstRelease looks under the live address, where the first release kept the pointers of stopped links too.
func (r *reuse) findStoppedOfFirstRelease(ctx context.Context) (*link.Link, error) {
	slot, err := r.creator.links.ReuseSlot(ctx, r.wanted, r.liveAddress())
	if err != nil {
		return nil, err
	}
	found := slot.Link
	if found == nil || found.IsTombstone() || slot.Imported || !r.leadsAlike(found) || !isStopped(found) {
		return nil, nil
	}
	return found, nil
}

// pointAt returns the write that lets later requests reuse a new link.
func (r *reuse) pointAt(l link.Link) table.Write { return r.slot.Fill(l.Name, r.isForImport) }

func (r *reuse) leadsAlike(l *link.Link) bool {
	return l.Team.ID == r.wanted.Team.ID && l.ExternalID == r.wanted.ExternalID && l.Location(l.URL, "") == r.wanted.Location(r.wanted.URL, "")
}

// isServedBy reports whether a link does for visitors all that the request asks.
// The first three conditions are the rules for the fields that link.Fields marks as custom.
func (r *reuse) isServedBy(l *link.Link) bool {
	now := r.creator.now()
	return r.leadsAlike(l) &&
		r.lastsAsAsked(l) &&
		l.OwnState(now) == r.wanted.OwnState(now) &&
		l.MatchForReuse(r.wanted.Fields, r.asked.Has)
}

// lastsAsAsked judges a link's expiry. A request that names none must not get a link that someone has chosen to end early.
func (r *reuse) lastsAsAsked(l *link.Link) bool {
	usualExpiry := r.creator.settings.UsualExpiry(l.CreatedAt)
	switch {
	case r.asked.ExpiresAt.Present:
		return l.ExpiresAt.Equal(r.wanted.ExpiresAt)
	case l.ExpiresAt.IsZero() || l.Renews(r.creator.settings):
		return true
	case r.wanted.ExpiresAt.IsZero(): // The request's own link would never expire, so any chosen end is early.
		return l.ExpiresAt.Equal(usualExpiry)
	}
	return !l.ExpiresAt.Before(usualExpiry)
}
