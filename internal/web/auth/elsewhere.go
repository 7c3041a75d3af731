package auth

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"time"

	"hoplink/internal/account"
	"hoplink/internal/link"
	"hoplink/internal/store/table"
	"hoplink/internal/web/visitor"
)

// nonceLife leaves someone time to find their key.
const nonceLife = time.Hour

// BeginHandover gives the browser a secret on a further domain, and returns the hash that the main domain ties its ticket to.
// A browser keeps the secret that it has, so that several tabs can sign in at once.
func (a *Authenticator) BeginHandover(w http.ResponseWriter, r *http.Request, domain link.Domain) (nonceHash string) {
	nonce := cmp.Or(nonceCookie.read(r, domain), rand.Text())
	nonceCookie.set(w, domain, nonce, nonceLife)
	return table.Hash(nonce)
}

// IssueTicket returns what lets a caller who is signed in at the main domain begin a session with another's gate.
func (a *Authenticator) IssueTicket(r *http.Request, caller account.Caller, domain link.Domain, nonceHash string) (string, error) {
	return a.accounts.Sessions.IssueTicket(r.Context(), caller, domain, nonceHash)
}

// RedeemTicket begins a session with a further domain's gate, and sets its cookie.
func (a *Authenticator) RedeemTicket(w http.ResponseWriter, r *http.Request, domain link.Domain, ticket string) error {
	token, err := a.accounts.Sessions.RedeemTicket(r.Context(), ticket, domain, nonceCookie.read(r, domain))
	if err == nil {
		gateCookie.set(w, domain, token, account.SessionLife)
	}
	return err
}

// ByGateSession returns the caller who is signed in at a further domain's gate, or a 401 problem.
func (a *Authenticator) ByGateSession(r *http.Request, domain link.Domain) (account.Caller, error) {
	return a.accounts.Sessions.ByGateSession(r.Context(), gateCookie.read(r, domain), domain, visitor.Network(r))
}
