// Package password hashes the passwords of links with Argon2id.
package password

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"strings"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"
)

// scheme names the parameters below. Stored hashes start with it, so that a later scheme can stand beside it.
const scheme = "argon2id-1"

// turns bounds the memory that hashing takes, at 19 MB a time.
var turns = make(chan struct{}, 2)

// Hash returns what is stored for a password.
func Hash(password string) string { return hash(password, rand.Text()) }

// Matches reports whether a password is the one that was hashed.
func Matches(stored, password string) bool {
	parts := strings.Split(stored, "$")
	return len(parts) == 3 && subtle.ConstantTimeCompare([]byte(hash(password, parts[1])), []byte(stored)) == 1
}

func hash(password, salt string) string {
	turns <- struct{}{}
	defer func() { <-turns }()
	key := argon2.IDKey([]byte(norm.NFC.String(password)), []byte(salt), 2, 19<<10, 1, 32)
	return scheme + "$" + salt + "$" + base64.RawStdEncoding.EncodeToString(key)
}
