package api

import (
	"net/http"
	"slices"
	"strings"

	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
)

// crossOrigin lets the scripts of some sites call the API. It never allows credentials, and the API reads no cookie,
// so a script can do only what its key allows.
func crossOrigin(origins []string, next http.Handler) http.Handler {
	if len(origins) == 0 {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Add("Vary", "Origin")
		origin := r.Header.Get("Origin")
		isPreflight := r.Method == http.MethodOptions && r.Header.Get("Access-Control-Request-Method") != ""
		switch isListed := slices.Contains(origins, origin); {
		case isListed && isPreflight:
			header.Set("Access-Control-Allow-Origin", origin)
			header.Set("Access-Control-Allow-Methods", "GET, POST, PUT, PATCH, DELETE")
			header.Set("Access-Control-Allow-Headers", "Authorization, Content-Type, If-Match, "+idempotencyKey.Name)
			header.Set("Access-Control-Max-Age", "600")
			w.WriteHeader(http.StatusNoContent)
			return
		case isPreflight:
			problem.Write(w, problem.Forbidden(`The setting "corsOrigins" does not list %s.`, problem.Quote(origin)))
			return
		case isListed:
			header.Set("Access-Control-Allow-Origin", origin)
			header.Set("Access-Control-Expose-Headers", strings.Join(
				[]string{"ETag", "Location", "Retry-After", contract.OutcomeHeader, contract.NoteHeader, contract.NextHeader}, ", "))
		}
		next.ServeHTTP(w, r)
	})
}
