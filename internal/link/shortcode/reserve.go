package shortcode

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"strings"
)

// Reservation is a code that was set aside for a link that does not exist yet, with the proof of that.
// A form can thus carry it, and nobody can pass a code of their choice off as a generated one.
type Reservation string

// Reserve sets the next code aside. If it is never used, only its id is lost.
func (a *Allocator) Reserve(ctx context.Context) (code string, _ Reservation, err error) {
	if code, err = a.Next(ctx); err != nil {
		return "", "", err
	}
	reservation, err := a.reservationOf(ctx, code)
	return code, reservation, err
}

// Reserved returns a reservation's code, or nothing if Reserve has not made it. A link may have the code by now.
func (a *Allocator) Reserved(ctx context.Context, shown Reservation) (string, error) {
	code, _, hasProof := strings.Cut(string(shown), ".")
	if !hasProof {
		return "", nil
	}
	if genuine, err := a.reservationOf(ctx, code); err != nil || !hmac.Equal([]byte(genuine), []byte(shown)) {
		return "", err
	}
	return code, nil
}

func (a *Allocator) reservationOf(ctx context.Context, code string) (Reservation, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if err := a.loadKey(ctx); err != nil {
		return "", err
	}
	proof := hmac.New(sha256.New, a.key)
	proof.Write([]byte("reservation of " + code))
	return Reservation(code + "." + base64.RawURLEncoding.EncodeToString(proof.Sum(nil)[:16])), nil
}
