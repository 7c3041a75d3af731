package dashboard

import (
	"net/http"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzhttp"
)

// compressed sends styles, scripts and pages compressed.
func compressed(site http.Handler) http.Handler {
	wrap, _ := gzhttp.NewWrapper( // These options are valid.
		gzhttp.ContentTypes([]string{"text/html", "text/css", "text/javascript"}),
		gzhttp.EnableZstd(false),
		gzhttp.AllowCompressedRequests(false),
	)
	compressing := wrap(site)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/app/static/") || isOpenedByTheUser(r) {
			compressing(w, r)
			return
		}
		site.ServeHTTP(w, r)
	})
}

// isOpenedByTheUser is false wherever another site could have chosen the address, as for what a page then loads by itself.
// A page repeats text from its address, and its compressed size would show an eavesdropper whether that text is among the team's links.
func isOpenedByTheUser(r *http.Request) bool {
	return r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-User") == "?1" &&
		slices.Contains([]string{"same-origin", "none"}, r.Header.Get("Sec-Fetch-Site"))
}
