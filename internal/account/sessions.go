package account

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"hoplink/internal/account/audit"
	"hoplink/internal/base/problem"
	"hoplink/internal/store/table"
)

// SessionLife is how long a browser stays signed in.
const SessionLife = 30 * 24 * time.Hour

// SessionPartition starts the key of every session.
const SessionPartition = "session#"

// sessionRecord leads to a credential, so a session can do what that can, and ends with it.
type sessionRecord struct {
	credential
	// Suspensions is that of the user when the session began, so a suspension ends it for good.
	Suspensions int       `json:"suspensions,omitzero"`
	Expires     time.Time `json:"expires"`
}

var sessionKind = table.RecordKind[sessionRecord]{Name: "session", Newest: 1, IsDisposable: true}

func sessionKey(token string) table.Key { return table.Alone(SessionPartition + table.Hash(token)) }

// BeginSession begins a browser session with a key that can read. The caller has the session's token.
func (d *Directory) BeginSession(ctx context.Context, secret, network string) (Caller, error) {
	caller, err := d.ByKey(ctx, secret, network)
	if err != nil {
		return Caller{}, err
	}
	if err := caller.Authorize(SignIn, Own); err != nil {
		return Caller{}, err
	}
	caller.sessionToken = rand.Text()
	signedIn := d.Record(caller, audit.Event{Action: audit.UserSignedIn, Subject: caller.User.Name, Detail: "with the key " + caller.KeyID})
	session := d.putSession(caller.sessionToken, caller.credential, caller.account.Suspensions, SessionLife)
	if err := d.table.Write(ctx, session, signedIn); err != nil {
		return Caller{}, fmt.Errorf("begin a session of %s: %w", caller.User.Name, err)
	}
	return caller, nil
}

func (d *Directory) putSession(token string, shown credential, suspensions int, life time.Duration) table.Write {
	session := sessionRecord{credential: shown, Suspensions: suspensions, Expires: d.now().Add(life)}
	item := sessionKind.Encode(sessionKey(token), session)
	item.Expires = session.Expires
	return table.Put(item, table.Absent)
}

// EndSession ends the session that has the token, if there is one.
func (d *Directory) EndSession(ctx context.Context, token string) error {
	return problem.Wrap(d.table.Write(ctx, table.Delete(sessionKey(token), table.AnyVersion)), "end a session")
}

// BySession returns the caller whose session has the token, or a 401 problem.
func (d *Directory) BySession(ctx context.Context, token, network string) (Caller, error) {
	if token == "" {
		return Caller{}, ErrNoKey
	}
	caller, err := d.bySessionAt(ctx, sessionKey(token), network)
	caller.sessionToken = token
	return caller, err
}

func (d *Directory) bySessionAt(ctx context.Context, key table.Key, network string) (Caller, error) {
	session, _, err := sessionKind.Load(ctx, d.table, key)
	if err != nil {
		return Caller{}, err
	}
	if !d.now().Before(session.Expires) {
		return Caller{}, ErrNoKey
	}
	caller, err := d.admit(ctx, session.credential, network)
	if err == nil && caller.account.Suspensions > session.Suspensions {
		return Caller{}, ErrNoKey
	}
	return caller, err
}
