package account

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"time"

	"hoplink/internal/base/problem"
	"hoplink/internal/link"
	"hoplink/internal/store/table"
)

// A browser's session is with the main domain. For a private link on another, the main domain gives it a ticket,
// which the other domain takes in exchange for a session with its gate alone.

// ticketLife has only to outlast one redirect.
const ticketLife = time.Minute

// ErrTicketRefused answers every ticket that does not work, whatever the reason.
var ErrTicketRefused = problem.New(http.StatusForbidden, "ticket_refused",
	"This sign-in is over a minute old, has been used, or began in another browser. It also needs cookies to be on.")

// childSession is a ticket or a gate session. It leads to the session that it came from, and so ends with that.
type childSession struct {
	// Parent is the partition of that session.
	Parent string `json:"parent"`
	Domain string `json:"domain"`
	// NonceHash ties a ticket to the browser that has asked for it.
	NonceHash string    `json:"nonce,omitzero"`
	Expires   time.Time `json:"expires"`
}

var childSessionKind = table.RecordKind[childSession]{Name: "ticket or gate session", Newest: 1, IsDisposable: true}

func ticketKey(ticket string) table.Key {
	return table.Alone(SessionPartition + "ticket#" + table.Hash(ticket))
}

func gateSessionKey(token string) table.Key {
	return table.Alone(SessionPartition + "gate#" + table.Hash(token))
}

func (o childSession) put(key table.Key, expect string) table.Write {
	item := childSessionKind.Encode(key, o)
	item.Expires = o.Expires
	return table.Put(item, expect)
}

func (o childSession) worksOn(domain link.Domain, now time.Time) bool {
	return o.Domain == domain.Name && now.Before(o.Expires)
}

// IssueTicket returns a ticket for a caller who has a session. nonceHash is the table.Hash of a secret that the domain gave the browser.
func (s *Sessions) IssueTicket(ctx context.Context, caller Caller, domain link.Domain, nonceHash string) (string, error) {
	ticket := rand.Text()
	issued := childSession{
		Parent:    sessionKey(caller.sessionToken).Partition,
		Domain:    domain.Name,
		NonceHash: nonceHash,
		Expires:   s.now().Add(ticketLife),
	}
	return ticket, problem.Wrap(s.table.Write(ctx, issued.put(ticketKey(ticket), table.Absent)), "issue a ticket for %s", domain.Name)
}

// RedeemTicket spends a ticket, and returns the token of a new gate session.
func (s *Sessions) RedeemTicket(ctx context.Context, ticket string, domain link.Domain, nonce string) (string, error) {
	issued, version, err := childSessionKind.Load(ctx, s.table, ticketKey(ticket))
	if err != nil {
		return "", err
	}
	if !issued.worksOn(domain, s.now()) || nonce == "" || issued.NonceHash != table.Hash(nonce) {
		return "", ErrTicketRefused
	}
	token := rand.Text()
	session := childSession{Parent: issued.Parent, Domain: domain.Name, Expires: s.now().Add(SessionLife)}
	spent := childSession{Expires: issued.Expires}
	err = s.table.Write(ctx, spent.put(ticketKey(ticket), version), session.put(gateSessionKey(token), table.Absent))
	if errors.Is(err, table.ErrConflict) {
		return "", ErrTicketRefused
	}
	return token, problem.Wrap(err, "redeem a ticket for %s", domain.Name)
}

// ByGateSession returns the caller whose session with a domain's gate has the token, or a 401 problem.
func (s *Sessions) ByGateSession(ctx context.Context, token string, domain link.Domain, network string) (Caller, error) {
	if token == "" {
		return Caller{}, ErrNoKey
	}
	session, _, err := childSessionKind.Load(ctx, s.table, gateSessionKey(token))
	if err != nil {
		return Caller{}, err
	}
	if !session.worksOn(domain, s.now()) {
		return Caller{}, ErrNoKey
	}
	return s.bySessionAt(ctx, table.Alone(session.Parent), network)
}
