package named

import (
	"regexp"
	"sync"
)

// namePattern is compiled when it is first needed, so that the redirect function does not pay for it at start-up.
var namePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[\pL\pN]([\pL\pM\pN._@'’+& -]{0,62}[\pL\pM\pN])?$`)
})

// IsValid reports whether a user or a team can be called so.
func IsValid(name string) bool { return namePattern().MatchString(name) }
