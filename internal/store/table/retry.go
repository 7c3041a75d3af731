package table

import (
	"errors"
	"net/http"
	"time"

	"hoplink/internal/base/chance"
	"hoplink/internal/base/problem"
)

// Retry repeats a read-modify-write for as long as another writer gets in between, and gives up with a 409 problem.
// The pauses are random and grow, so that writers who collide do not collide again.
func Retry(attempt func() error) error {
	const (
		attempts  = 30
		pauseStep = 4 * time.Millisecond
	)
	for tried := range time.Duration(attempts) {
		if err := attempt(); !errors.Is(err, ErrConflict) {
			return err
		}
		time.Sleep(chance.Under(1 + tried*pauseStep))
	}
	return problem.New(http.StatusConflict, "contended", "Too many requests are changing this at once. Try again.").After(time.Second)
}
