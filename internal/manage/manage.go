// Package manage joins the handlers of the manage function.
package manage

import (
	"net/http"

	"hoplink/internal/api"
	"hoplink/internal/services"
)

// New returns the handler.
func New(s services.Services) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", api.Manage(s))
	return mux
}
