package links

import (
	"html/template"
	"strings"

	"hoplink/internal/base/plainjson"
	"hoplink/internal/web/dashboard/ui"
)

type bookmarkletView struct {
	ui.Frame
	Script template.URL
	// Opens is the start of the address that the script opens.
	Opens string
}

func (r *request) bookmarkletPage() error {
	opens := ui.WithParameter(r.Settings.BaseURL+r.InTeam("/app"), "url", "")
	script := "void(open(" + plainjson.String(opens) +
		"+encodeURIComponent(location.href)+'&title='+encodeURIComponent(document.title),'_blank','noopener'))"
	// A browser decodes the script once before it runs it.
	address := template.URL("javascript:" + strings.ReplaceAll(script, "%", "%25"))
	return ui.Render(r.Page, "bookmarklet", bookmarkletView{Frame: r.Frame("Bookmarklet", "links", nil), Script: address, Opens: opens})
}
