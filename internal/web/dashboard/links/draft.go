package links

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/link/shortcode"
	"hoplink/internal/store/once"
	"hoplink/internal/web/dashboard/ui"
	"hoplink/internal/web/qr"
)

// draft is what would come of the builder's form as it is now.
type draft struct {
	// Address is where visitors are sent, once the destination is one.
	Address string
	// ShortURL and QRCode, the address of a picture, are set once the link has a free name. AliasRefusal says why an alias is not one.
	ShortURL, QRCode, AliasRefusal string
	IsAliasFree                    bool
	// Reserved has the code that the link gets without an alias.
	Reserved shortcode.Reservation
}

var addressPart = regexp.MustCompile(`[^/&]*[/&]|[^/&]+`)

// AddressParts returns the address without the usual scheme, cut after each slash and ampersand, where a line may break.
func (d draft) AddressParts() []string {
	return addressPart.FindAllString(strings.TrimPrefix(d.Address, "https://"), -1)
}

func reservationIn(form url.Values) shortcode.Reservation {
	return shortcode.Reservation(form.Get(once.PreviewField))
}

// drawDraft must follow any change to the builder's form.
func (r *request) drawDraft(b *builder) {
	get := func(name string) string { return strings.TrimSpace(b.Form.Get(name)) }
	b.Draft.Reserved = reservationIn(b.Form)
	b.Draft.Address = r.Links.Creator.FinalAddress(get("url"), contract.UTM{
		Source: get("utm.source"), Medium: get("utm.medium"), Campaign: get("utm.campaign"), Term: get("utm.term"), Content: get("utm.content"),
	})
	wanted := contract.NewLink{Alias: get("alias"), Domain: b.Host, Team: r.ShownTeam()}
	wanted.ForwardPath.Value = get("forwardPath")+get("pathUrl") != ""
	var name link.Name
	var err error
	switch {
	case b.IsEdit() || b.ErrorAt("alias") != "":
		return
	case b.Problem != nil && b.Problem.Status >= http.StatusInternalServerError: // The table would only fail again.
		return
	case wanted.Alias != "":
		name, err = r.Links.Creator.TryAlias(r.Context(), r.Caller, wanted)
		b.Draft.IsAliasFree = err == nil
	case b.Draft.Address+get("split.url") != "" || b.Draft.Reserved != "":
		name, b.Draft.Reserved, err = r.Links.Creator.TryCode(r.Context(), r.Caller, wanted, b.Draft.Reserved)
	default: // No code is spent on a form that nobody has begun.
		return
	}
	switch status := problem.Status(err); {
	case err == nil:
		b.Draft.ShortURL = r.Hosts.ShortURL(name)
		b.Draft.QRCode = "/app/draft/qr?" + url.Values{"domain": {b.Host}, "alias": {name.Code}}.Encode()
	case status == http.StatusConflict || status == http.StatusUnprocessableEntity:
		b.Draft.AliasRefusal = ui.Reword(problem.From(err), b.Zone).Detail
	default: // Whether it is free is not known, so nothing is said.
		problem.Log(err)
	}
}

// draftParts answers the builder's script with the parts of the page that depend on what has been typed.
func (r *request) draftParts() error {
	dropEmptyRows(r.Form)
	b := r.newBuilder(r.Frame("", "", nil), contract.Link{HasPassword: r.PostFormValue("hasPassword") != ""})
	b.Host = cmp.Or(r.PostFormValue("domain"), r.Hosts.Main().Name)
	r.drawDraft(&b)
	return ui.Render(r.Page, "draft", b)
}

// draftCode draws the QR code that a link would have.
func (r *request) draftCode() error {
	domain, err := r.Hosts.Parse("domain", r.FormValue("domain"))
	if err != nil {
		return err
	}
	code, err := link.ParseAlias(domain.Key(), r.FormValue("alias"))
	if err != nil {
		return err
	}
	style, _ := qr.ParseStyle(contract.QRStyle{Format: "svg", Track: contract.Some("true")}) // It is valid.
	image, err := r.renderer().Draw(r.Context(), contract.Link{ShortURL: r.Hosts.ShortURL(link.Name{Domain: domain.Key(), Code: code})}, style)
	if err != nil {
		return err
	}
	return r.SendFile("inline", "preview.svg", image)
}
