package links

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"hoplink/internal/base/lists"
	"hoplink/internal/base/text"
	"hoplink/internal/contract"
	"hoplink/internal/contract/fieldtext"
	"hoplink/internal/link"
	"hoplink/internal/web/dashboard/ui"
)

// builder is the frame of a page that has the link form: the list for a new link, and a link's settings.
type builder struct {
	ui.Frame
	// Link is the one that is being edited. It is empty for a new one.
	Link contract.Link
	ui.DomainChoice
	Teams []ui.Option
	// ExpiryHint says when the link expires if its form does not.
	ExpiryHint string
	Draft      draft
	// HasFocus puts the cursor into the destination.
	HasFocus bool
	// forwardsQuery is the deployment's default.
	forwardsQuery bool
}

func (r *request) newBuilder(frame ui.Frame, edited contract.Link) builder {
	r.Allow("img-src", "https: http:") // The picture in the preview of a card can be on any site.
	return builder{
		Frame: frame, Link: edited, DomainChoice: ui.DomainChoice{Host: edited.Domain},
		ExpiryHint: "If this is empty, the link never expires.", forwardsQuery: r.Settings.ForwardQuery,
	}
}

// option is a button of the builder that opens a few fields.
type option struct {
	ID, Label string
	// Value sums up what the fields hold. It is empty while they have their defaults.
	Value  string
	IsOpen bool
}

// options has each button's fields, by the names that their errors have, and how it sums them up.
var options = []struct {
	id, label, fields string
	sumUp             func(builder) []string
}{
	{"title", "Title", "title", func(b builder) []string { return b.typed("title") }},
	{"utm", "UTM", "utm.source utm.medium utm.campaign utm.term utm.content", func(b builder) []string {
		return b.typed("utm.source", "utm.medium", "utm.campaign", "utm.term", "utm.content")
	}},
	{"dates", "Dates", "activeFrom expiresAt expiredUrl", func(b builder) []string {
		return []string{b.dated("from", "activeFrom"), b.dated("until", "expiresAt"), b.ifSet("never", "never expires"),
			b.ifSet("expiredUrl", "then "+ui.Bare(b.Form.Get("expiredUrl")))}
	}},
	{"protection", "Protection", "password maxClicks viewers needs", builder.protection},
	{"rules", "Rules", "rules", func(b builder) []string { return b.counted("rule.url", "rule") }},
	{"split", "A/B test", "split", func(b builder) []string { return b.counted("split.url", "variant") }},
	{"conversions", "Conversions", "", func(b builder) []string { return []string{b.ifSet("trackConversions", "tracked")} }},
	{"card", "Card", "card.title card.description card.image", func(b builder) []string {
		return []string{cmp.Or(b.Form.Get("card.title"), b.Form.Get("card.description"), b.ifSet("card.image", "picture"))}
	}},
	{"directory", "Directory", "listed", func(b builder) []string { return []string{b.ifSet("listed", "listed")} }},
	{"redirect", "Redirect", "redirectStatus pathUrl forwardPath", builder.redirect},
	{"external", "External id", "externalId", func(b builder) []string { return b.typed("externalId") }},
	{"team", "Team", "team", func(b builder) []string { return b.typed("team") }},
}

// Options returns the buttons by their ids. The one that has the refused field is open, or that of a password which a duplicate lacks.
func (b builder) Options() map[string]option {
	all := map[string]option{}
	for _, o := range options {
		parts := slices.DeleteFunc(o.sumUp(b), func(part string) bool { return strings.TrimSpace(part) == "" })
		isRefused := slices.ContainsFunc(strings.Fields(o.fields), func(name string) bool { return b.ErrorAt(name) != "" })
		isRefused = isRefused || o.id == "protection" && b.Problem == nil && b.Form.Get(hadPassword) != ""
		all[o.id] = option{ID: o.id, Label: o.label, Value: text.Shorten(strings.Join(parts, ", "), 100), IsOpen: isRefused}
	}
	return all
}

// IsEdit is true in a link's settings, whose form alone has fingerprints.
func (b builder) IsEdit() bool { return b.Link.Code != "" || b.Form.Has(ui.ShownField) }

// LinkBanner returns a problem that no field of the builder shows.
func (b builder) LinkBanner() string {
	shown := "url alias tags"
	for _, o := range options {
		shown += " " + o.fields
	}
	return b.Banner(shown)
}

// Tags returns each tag with its spelling in the form's field, from which the script makes chips.
func (b builder) Tags() []ui.Option {
	return lists.Convert(fieldtext.ParseTyped(b.Form.Get("tags")), func(tag string) ui.Option {
		return ui.Option{Value: fieldtext.FormatTyped([]string{tag}), Label: tag}
	})
}

func (b builder) typed(names ...string) []string { return lists.Convert(names, b.Form.Get) }

func (b builder) ifSet(name, words string) string {
	if strings.TrimSpace(b.Form.Get(name)) == "" {
		return ""
	}
	return words
}

func (b builder) dated(word, name string) string {
	at, err := time.Parse(localTime, b.Form.Get(name))
	if err != nil {
		return ""
	}
	return word + at.Format(" 2 Jan 2006")
}

func (b builder) counted(name, noun string) []string {
	return []string{b.ifSet(name, text.Counted(len(b.Form[name]), noun))}
}

func (b builder) protection() []string {
	var password string
	if b.Form.Get("noPassword") == "" && (b.Link.HasPassword || b.Form.Get("password") != "") {
		password = "password"
	}
	viewers := cmp.Or(b.ifSet("viewers", "named viewers"), b.ifSet("private", "team only"))
	if strings.TrimSpace(b.Form.Get("viewers")) == link.Anyone.Name {
		viewers = "anyone signed in"
	}
	return []string{password, viewers, b.ifSet("maxClicks", "limit of "+b.Form.Get("maxClicks"))}
}

func (b builder) redirect() []string {
	paths := cmp.Or(b.ifSet("forwardPath", "paths"), b.ifSet("pathUrl", "paths"))
	parts := []string{strings.TrimPrefix(b.Form.Get("redirectStatus"), "302"), paths}
	switch forwards := b.Form.Get("forwardQuery") != ""; {
	case forwards && !b.forwardsQuery:
		parts = append(parts, "query")
	case !forwards && b.forwardsQuery:
		parts = append(parts, "no query")
	}
	return parts
}
