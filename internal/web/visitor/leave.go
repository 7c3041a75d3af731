package visitor

import (
	"errors"
	"net/http"
	"strings"

	"hoplink/internal/link"
	"hoplink/internal/link/ban"
	"hoplink/internal/link/site"
)

// ErrBanned means that the blocklist covers the address which a visitor would be sent to.
var ErrBanned = errors.New("the final address is on the blocklist")

// Exit is an address outside Hop that the blocklist has judged. Only this package makes one,
// so whatever has built an address, no visitor is sent to it unjudged.
type Exit struct{ address string }

func judge(bans *ban.List, address string) (Exit, error) {
	if bans.Covering(address) != nil {
		return Exit{}, ErrBanned
	}
	return Exit{address}, nil
}

// String returns the address. It is empty for the zero Exit.
func (e Exit) String() string { return e.address }

// Ending returns where the visitor of a link that is not active goes on to. Where that is the zero Exit, they are told of the state.
func Ending(on *site.Site, arrival Arrival, state link.State) (exit Exit, shown link.State) {
	shown, address := on.Ending(arrival.Link, state, arrival.Bans)
	if arrival.Link.TakesPaths() {
		address, _ = link.ForwardIfAsked(address, arrival.Rest) // A path that is refused leads nowhere.
	}
	exit, _ = judge(arrival.Bans, address) // Nor does an address that is banned.
	return exit, shown
}

// Root returns the exit to a domain's root address.
func Root(address string, bans *ban.List) (Exit, error) { return judge(bans, address) }

// Fallback returns the exit to a domain's address for unknown links, with the visitor's path in it.
func Fallback(r *http.Request, address string, bans *ban.List) (Exit, error) {
	asSent, decoded := strings.TrimPrefix(r.URL.EscapedPath(), "/"), strings.TrimPrefix(r.URL.Path, "/")
	location := link.Fill(address, site.CodePlaceholder, asSent, decoded)
	endsInPath := strings.HasSuffix(address, "/"+site.CodePlaceholder) && !strings.Contains(address, "?")
	if query := link.WithoutScanMarker(r.URL.RawQuery); query != "" && endsInPath {
		location += "?" + link.EscapeQuery(query)
	}
	return judge(bans, location)
}

// Leave answers with a redirect to the exit that nothing may keep.
func Leave(w http.ResponseWriter, status int, exit Exit) { SendOn(w, status, exit.address) }
