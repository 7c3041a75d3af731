// Package manage joins the handlers of the manage function.
package manage

import (
	"net/http"

	"hoplink/internal/api"
	"hoplink/internal/dashboard"
	"hoplink/internal/services"
	"hoplink/internal/yourls"
)

// New returns the handler.
func New(s services.Services) http.Handler {
	mux := http.NewServeMux()
	pages := dashboard.New(s)
	mux.Handle("/app", pages)
	mux.Handle("/app/", pages)
	mux.Handle("/yourls-api.php", yourls.New(s))
	mux.Handle("/", api.Manage(s))
	return mux
}
