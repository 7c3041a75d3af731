package assistant

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"hoplink/internal/base/problem"
	"hoplink/internal/client"
	"hoplink/internal/contract"
	"hoplink/internal/link"
)

type whichLink struct {
	Link string `json:"link" jsonschema:"The short URL, or a code on the main domain."`
}

// onLink runs a call about the link that a model has named.
func onLink[Reply any](ctx context.Context, hop *client.Client, given string, call func(link.Name) (Reply, error)) (reply Reply, _ error) {
	if strings.TrimSpace(given) == "" {
		return reply, problem.Invalid("link", "required", "Give the link's short URL. find_links searches for it.")
	}
	pasted, err := (&client.Names{Hop: hop}).Parse(ctx, given)
	if err == nil {
		reply, err = call(pasted.Name)
	}
	if problem.Code(err) == "not_found" || errors.Is(err, client.ErrForeignLink) {
		err = problem.Invalid("link", "not_found", "%s. find_links searches by destination, title or code.", strings.TrimSuffix(err.Error(), "."))
	}
	return reply, err
}

// settings are what can be given to a new link and to an existing one.
type settings struct {
	Title      string       `json:"title,omitzero"`
	ExternalID string       `json:"externalId,omitzero" jsonschema:"Your own id for the link or its recipient."`
	ExpiresAt  string       `json:"expiresAt,omitzero" jsonschema:"RFC 3339 with a zone, or never."`
	ActiveFrom string       `json:"activeFrom,omitzero" jsonschema:"RFC 3339 with a zone."`
	Password   string       `json:"password,omitzero" jsonschema:"Visitors must enter it."`
	MaxClicks  int64        `json:"maxClicks,omitzero" jsonschema:"The link ends after so many clicks."`
	UTM        contract.UTM `json:"utm,omitzero" jsonschema:"Added to the destination as utm_source and so on."`
	Listed     bool         `json:"listed,omitzero" jsonschema:"Show it in the directory, to everyone in the organisation."`
}

// fields leaves empty values out. Models fill in arguments that they do not mean, and that must not take a password off a link.
func (s settings) fields(url string) contract.LinkFields {
	fields := contract.LinkFields{
		URL: contract.IfSet(url), Title: contract.IfSet(s.Title), ExternalID: contract.IfSet(s.ExternalID),
		ExpiresAt: contract.IfSet(s.ExpiresAt), ActiveFrom: contract.IfSet(s.ActiveFrom),
		Password: contract.IfSet(s.Password), MaxClicks: contract.IfSet(s.MaxClicks), Listed: contract.IfSet(s.Listed),
		UTM: contract.IfSet(contract.UTMFields{
			Source: contract.IfSet(s.UTM.Source), Medium: contract.IfSet(s.UTM.Medium), Campaign: contract.IfSet(s.UTM.Campaign),
			Term: contract.IfSet(s.UTM.Term), Content: contract.IfSet(s.UTM.Content),
		}),
	}
	if strings.EqualFold(s.ExpiresAt, "never") {
		fields.ExpiresAt = contract.Null[string]()
	}
	return fields
}

// described begins with whatever keeps the link from doing what its url suggests.
func described(l contract.Link) mcp.Content {
	var unused string
	if len(l.Split) > 0 {
		unused = "Nobody is sent to url while the link has an A/B split. Its team can end the split in the dashboard."
	}
	return asJSON(struct {
		Note string `json:"note,omitzero"`
		contract.Link
	}{cmp.Or(l.NeedsNote(), unused, l.PlaceholderNote()), l})
}

type newLink struct {
	URL    string   `json:"url" jsonschema:"The destination."`
	Alias  string   `json:"alias,omitzero" jsonschema:"The part after the slash. By default a short code is generated."`
	Domain string   `json:"domain,omitzero" jsonschema:"The short link's domain. By default the main one."`
	Team   string   `json:"team,omitzero" jsonschema:"By default the key's own."`
	Tags   []string `json:"tags,omitzero" jsonschema:"They group links, to count their clicks together."`
	settings
}

func createLink(ctx context.Context, hop *client.Client, given newLink) (mcp.Content, error) {
	wanted := contract.NewLink{LinkFields: given.fields(given.URL), Alias: given.Alias, Domain: given.Domain, Team: given.Team}
	if len(given.Tags) > 0 {
		wanted.Tags = contract.Some(given.Tags)
	}
	created, err := hop.CreateLink(ctx, wanted)
	return described(created), err
}

func getLink(ctx context.Context, hop *client.Client, given whichLink) (mcp.Content, error) {
	found, err := onLink(ctx, hop, given.Link, func(name link.Name) (contract.Link, error) { return hop.GetLink(ctx, name) })
	return described(found), err
}

type linkEdit struct {
	whichLink
	URL string `json:"url,omitzero" jsonschema:"The new destination."`
	settings
	AddTags    []string `json:"addTags,omitzero"`
	RemoveTags []string `json:"removeTags,omitzero"`
	Disable    bool     `json:"disable,omitzero" jsonschema:"Stop the link, until it is enabled again."`
	Enable     bool     `json:"enable,omitzero"`
	Clear      []string `json:"clear,omitzero" jsonschema:"Of title, externalId, expiresAt, activeFrom, password, maxClicks, utm, listed."`
}

var clearable = []string{"title", "externalId", "expiresAt", "activeFrom", "password", "maxClicks", "utm", "listed"}

func (e linkEdit) patch() (contract.LinkPatch, error) {
	patch := contract.LinkPatch{LinkFields: e.fields(e.URL), TagEdits: contract.TagEdits{AddTags: e.AddTags, RemoveTags: e.RemoveTags}}
	if e.Disable && e.Enable {
		return patch, problem.Invalid("disable", "conflict", "Send either disable or enable.")
	}
	patch.Disabled = contract.Optional[bool]{Value: e.Disable, Present: e.Disable || e.Enable}
	set := patch.LinkFields
	for _, name := range e.Clear {
		if !slices.Contains(clearable, name) {
			return patch, notAmong("clear", name, clearable)
		}
		if set.Has(name) {
			return patch, problem.Invalid("clear", "conflict", "Either set %s or clear it.", name)
		}
		patch.Clear(name)
	}
	return patch, nil
}

func editLink(ctx context.Context, hop *client.Client, given linkEdit) (mcp.Content, error) {
	patch, err := given.patch()
	if err != nil {
		return nil, err
	}
	edited, err := onLink(ctx, hop, given.Link, func(name link.Name) (contract.Link, error) { return hop.EditLink(ctx, name, patch) })
	switch {
	case problem.Code(err) != "cannot_be_listed":
	case patch.Listed.Value:
		err = fmt.Errorf(`%s To list it unprotected, add clear: ["password","maxClicks"]. A person must change viewers`, err.Error())
	default:
		err = fmt.Errorf(`%s To take it out, send clear: ["listed"]`, err.Error())
	}
	return described(edited), err
}
