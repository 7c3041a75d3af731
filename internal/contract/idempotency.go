package contract

import "hoplink/internal/base/problem"

// IdempotencyHeader has a value that the sender repeats when it sends a request again, and never otherwise.
const IdempotencyHeader = "Idempotency-Key"

// ErrIdempotencyKeyReused refuses a request that has the key of another.
var ErrIdempotencyKeyReused = problem.Invalid(IdempotencyHeader, "idempotency_key_reused",
	"This Idempotency-Key was used for another request in the last 24 hours. Give each request its own.")

// CheckIdempotencyKey refuses a value that is too long.
func CheckIdempotencyKey(key string) error {
	const longest = 255
	if len(key) > longest {
		return problem.Invalid(IdempotencyHeader, "too_long", "An Idempotency-Key has %d bytes at most.", longest)
	}
	return nil
}
