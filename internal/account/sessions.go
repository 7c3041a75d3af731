package account

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"hoplink/internal/account/audit"
	"hoplink/internal/account/ratelimit"
	"hoplink/internal/base/problem"
	"hoplink/internal/store/table"
)

// SessionLife is how long a browser stays signed in.
const SessionLife = 30 * 24 * time.Hour

// SessionPartition starts the key of every session.
const SessionPartition = "session#"

// Sessions signs browsers in and out, with a key or at the provider.
type Sessions struct {
	*records
	limiter *ratelimit.Limiter
	callers *Callers
	teams   *Teams
	users   *Users
	scim    *Provisioning
}

// sessionRecord leads to a credential, so a session can do what that can, and ends with it.
type sessionRecord struct {
	credential
	// Suspensions is that of the user when the session began, so a suspension ends it for good.
	Suspensions int       `json:"suspensions,omitzero"`
	Expires     time.Time `json:"expires"`
}

var sessionKind = table.RecordKind[sessionRecord]{Name: "session", Newest: 1, IsDisposable: true}

func sessionKey(token string) table.Key { return table.Alone(SessionPartition + table.Hash(token)) }

// Begin begins a browser session with a key that can read. The caller has the session's token.
func (s *Sessions) Begin(ctx context.Context, secret, network string) (Caller, error) {
	caller, err := s.callers.ByKey(ctx, secret, network)
	if err == nil {
		err = caller.Authorize(SignIn, Own)
	}
	if err != nil {
		s.RecordRefusal(ctx, Refusal{Who: s.userOfKey(ctx, secret), How: "with a key", Network: network, Cause: err})
		return Caller{}, err
	}
	caller.sessionToken = rand.Text()
	signedIn := s.Record(caller,
		audit.Event{Action: audit.UserSignedIn, Subject: caller.User.Name, Detail: audit.WithKey + caller.KeyID, Name: caller.keyName})
	session := s.putSession(caller.sessionToken, caller.credential, caller.account.Suspensions, SessionLife)
	if err := s.table.Write(ctx, session, signedIn); err != nil {
		return Caller{}, fmt.Errorf("begin a session of %s: %w", caller.User.Name, err)
	}
	return caller, nil
}

func (s *Sessions) putSession(token string, shown credential, suspensions int, life time.Duration) table.Write {
	session := sessionRecord{credential: shown, Suspensions: suspensions, Expires: s.now().Add(life)}
	item := sessionKind.Encode(sessionKey(token), session)
	item.Expires = session.Expires
	return table.Put(item, table.Absent)
}

// End ends the session that has the token, if there is one.
func (s *Sessions) End(ctx context.Context, token string) error {
	return problem.Wrap(s.table.Write(ctx, table.Delete(sessionKey(token), table.AnyVersion)), "end a session")
}

// BySession returns the caller whose session has the token, or a 401 problem.
func (s *Sessions) BySession(ctx context.Context, token, network string) (Caller, error) {
	if token == "" {
		return Caller{}, ErrNoKey
	}
	caller, err := s.bySessionAt(ctx, sessionKey(token), network)
	caller.sessionToken = token
	return caller, err
}

func (s *Sessions) bySessionAt(ctx context.Context, key table.Key, network string) (Caller, error) {
	session, _, err := sessionKind.Load(ctx, s.table, key)
	if err != nil {
		return Caller{}, err
	}
	if !s.now().Before(session.Expires) {
		return Caller{}, ErrNoKey
	}
	caller, err := s.callers.admit(ctx, session.credential, network)
	if err == nil && caller.account.Suspensions > session.Suspensions {
		return Caller{}, ErrNoKey
	}
	return caller, err
}
