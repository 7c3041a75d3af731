package sso

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
	json "github.com/go-json-experiment/json/v1"
	"golang.org/x/oauth2"

	"hoplink/internal/account"
	"hoplink/internal/base/settings"
)

const googleIssuer = "https://accounts.google.com"

// claims are those of an ID token, or of the userinfo endpoint.
type claims map[string]json.RawMessage

// at returns a claim by its name, or else by a path such as realm_access.roles. Names can have dots too.
func (c claims) at(path string) json.RawMessage {
	if value, exists := c[path]; exists {
		return value
	}
	for i, char := range path {
		var inner claims
		if char == '.' && json.Unmarshal(c[path[:i]], &inner) == nil {
			if value := inner.at(path[i+1:]); value != nil {
				return value
			}
		}
	}
	return nil
}

func (c claims) text(name string) (value string) {
	_ = json.Unmarshal(c.at(name), &value) // A claim that is missing or no text counts as empty.
	return value
}

// isTrue allows for the providers that send a truth value as text.
func (c claims) isTrue(name string) bool {
	return slices.Contains([]string{"true", "1"}, strings.ToLower(strings.Trim(string(c[name]), `"`)))
}

// list reads one name, a list of names, a list of objects that have one, or an object with the names as its keys.
func (c claims) list(name string) (values []string) {
	var byName claims
	if json.Unmarshal(c.at(name), &byName) == nil {
		maps.DeleteFunc(byName, func(_ string, value json.RawMessage) bool {
			return slices.Contains([]string{"false", "null", "0", ""}, strings.ToLower(strings.Trim(string(value), `"`)))
		})
		return slices.Sorted(maps.Keys(byName))
	}
	var entries []json.RawMessage
	if json.Unmarshal(c.at(name), &entries) != nil {
		return []string{c.text(name)}
	}
	for _, entry := range entries {
		group := claims{"name": entry}
		if entry[0] == '{' {
			group = nil
			_ = json.Unmarshal(entry, &group) // It was part of valid JSON.
		}
		for _, field := range []string{"name", "displayName", "display", "value", "id"} {
			if value := group.text(field); value != "" {
				values = append(values, value)
			}
		}
	}
	return values
}

func emailClaim(s settings.SignIn) string { return cmp.Or(s.EmailClaim, "email") }

// vouchesForAddress reports whether the address in these claims is sure to be the person's.
func vouchesForAddress(s settings.SignIn, c claims) bool {
	address := c.text(emailClaim(s))
	// These say nothing of an address in another claim.
	isVerified := (c.isTrue("email_verified") || c.isTrue("xms_edov")) && address == c.text("email")
	if s.Issuer == googleIssuer {
		// A personal Google account keeps its verified address after the mailbox has gone to someone else.
		return isVerified && c.text("hd") != ""
	}
	return address != "" && (isVerified || s.TrustsEmail)
}

// describe asks the userinfo endpoint for what the token lacks, since some providers keep their tokens small.
func (p *Provider) describe(ctx context.Context, known *discovery, token *oidc.IDToken, tokens *oauth2.Token) (account.Identity, error) {
	var inToken claims
	if err := token.Claims(&inToken); err != nil {
		return account.Identity{}, explainToken(err)
	}
	groupsClaim := p.settings.GroupsClaim
	lacksGroups := p.settings.Groups != nil && inToken.at(groupsClaim) == nil
	var elsewhere claims
	if lacksGroups && json.Unmarshal(inToken["_claim_names"], &elsewhere) == nil && elsewhere[groupsClaim] != nil {
		return account.Identity{}, refused("too_many_groups",
			"You are in too many groups for the provider to list. Ask an admin to have it send only those that Hop needs.")
	}

	address, groups := inToken, inToken
	if lacksAddress := !vouchesForAddress(p.settings, inToken); (lacksAddress || lacksGroups) && known.UserInfoEndpoint() != "" {
		more, err := askUserInfo(ctx, known, token, tokens)
		if err != nil {
			return account.Identity{}, err
		}
		if lacksAddress && more.text(emailClaim(p.settings)) != "" {
			address = more
		}
		if lacksGroups {
			groups = more
		}
	}
	if p.settings.Groups != nil && groups.at(groupsClaim) == nil {
		slog.Warn("the provider has sent no groups", "oidcGroupsClaim", groupsClaim, "claims", slices.Sorted(maps.Keys(inToken)))
	}
	return account.Identity{
		Issuer:       p.settings.Issuer,
		Subject:      token.Subject,
		Email:        address.text(emailClaim(p.settings)),
		IsVouchedFor: vouchesForAddress(p.settings, address),
		Groups:       groups.list(groupsClaim),
	}, nil
}

func askUserInfo(ctx context.Context, known *discovery, token *oidc.IDToken, tokens *oauth2.Token) (more claims, err error) {
	info, err := known.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
	if err == nil {
		err = info.Claims(&more)
	}
	// AD FS refuses every token there, which asking again does not change. The library's error starts with the status.
	if err != nil && (strings.HasPrefix(err.Error(), "401 ") || strings.HasPrefix(err.Error(), "403 ")) {
		slog.Warn("the provider's userinfo endpoint refuses its own token, so only the ID token counts")
		return nil, nil
	}
	if err != nil {
		return nil, unavailable("ask the provider's userinfo endpoint", causeOf(err))
	}
	if info.Subject != token.Subject {
		return nil, refused("invalid_token", "The provider's answers are about two different people.")
	}
	return more, nil
}
