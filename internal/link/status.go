package link

import (
	"net/http"
	"slices"
)

var redirectStatuses = []int{http.StatusMovedPermanently, http.StatusFound, http.StatusTemporaryRedirect, http.StatusPermanentRedirect}

// IsRedirectStatus reports whether a link can answer with a status.
func IsRedirectStatus(status int) bool { return slices.Contains(redirectStatuses, status) }

// IsPermanentStatus reports whether a status says that the address has moved for good.
func IsPermanentStatus(status int) bool {
	return status == http.StatusMovedPermanently || status == http.StatusPermanentRedirect
}
