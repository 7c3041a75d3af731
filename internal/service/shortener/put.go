package shortener

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"hoplink/internal/account"
	"hoplink/internal/base/named"
	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/link/password"
)

// Put creates a link, or makes it match. The outcome is one of the values of contract.OutcomeHeader.
func (e *Editor) Put(
	ctx context.Context, caller account.Caller, name link.Name, wanted contract.WantedLink, ifMatch string,
) (l contract.Link, outcome string, err error) {
	if err := caller.Authorize(account.ChangeLinks, account.AnyTeam); err != nil {
		return l, "", err
	}
	if name, err = e.agreeOnName(name, wanted); err != nil {
		return l, "", err
	}
	l, outcome, err = e.makeMatch(ctx, caller, name, wanted, ifMatch)
	// Only a document that names a new expiry starts a swept link's life again.
	isAbsent := problem.Status(err) == http.StatusNotFound || errors.Is(err, errLinkSwept) && wanted.ExpiresAt.Present
	switch {
	case !isAbsent:
		return l, outcome, err
	case ifMatch != "":
		return l, "", errLinkChanged
	case wanted.HasPassword && !wanted.Password.Given():
		return l, "", errPasswordMissing
	case (wanted.Blocked != "" || wanted.Stopped != "") && !wanted.Disabled.Value:
		return l, "", problem.Invalid("blocked", "link_blocked",
			`The document is that of a blocked link, and the new one would work. Set "disabled", or leave "blocked" and "stopped" out.`)
	}

	request := contract.NewLink{LinkFields: wanted.LinkFields, Domain: name.Domain, Alias: name.Code, Team: wanted.Team}
	created, err := e.creator.Create(ctx, caller, request, "")
	if problem.Code(err) == "alias_taken" { // The same request may have been sent twice at once.
		if l, outcome, matchErr := e.makeMatch(ctx, caller, name, wanted, ""); matchErr == nil {
			return l, outcome, nil
		}
	}
	return created.Link, contract.PutCreated, err
}

var errPasswordMissing = problem.Invalid("hasPassword", "password_missing",
	`The link would have no password. Give "password", or leave "hasPassword" out.`)

// agreeOnName refuses a document that is about another link than the address, and takes its domain if the address names none.
func (e *Editor) agreeOnName(name link.Name, wanted contract.WantedLink) (link.Name, error) {
	disagree := func(field, given, inAddress string) error {
		return problem.Invalid(field, "name_mismatch", "The document has the %s %s, and the address has %s. A link cannot be renamed.",
			field, problem.Quote(given), problem.Quote(inAddress))
	}
	inDocument := link.Name{Domain: cmp.Or(wanted.Domain, name.Domain), Code: name.Code}
	switch {
	case wanted.Code != "" && named.Fold(wanted.Code) != named.Fold(name.Code):
		return name, disagree("code", wanted.Code, name.Code)
	case wanted.Alias != "" && named.Fold(wanted.Alias) != named.Fold(name.Code):
		return name, disagree("alias", wanted.Alias, name.Code)
	case name.Domain != "" && e.sites.Resolve(name) != e.sites.Resolve(inDocument):
		return name, disagree("domain", wanted.Domain, name.Domain)
	}
	return inDocument, nil
}

func (e *Editor) makeMatch(
	ctx context.Context, caller account.Caller, name link.Name, wanted contract.WantedLink, ifMatch string,
) (contract.Link, string, error) {
	patchFor := func(current *link.Link) (patch contract.LinkPatch, err error) {
		if wanted.Team != "" && named.Fold(wanted.Team) != named.Fold(current.Team.Name) {
			return patch, problem.New(http.StatusConflict, "alias_taken", "%s belongs to the team %s, and not to %s.",
				problem.Quote(current.String()), problem.Quote(current.Team.Name), problem.Quote(wanted.Team)).At("team")
		}
		patch.LinkFields, err = e.wholePatch(ctx, current, wanted)
		return patch, err
	}
	done, err := e.edit(ctx, caller, edit{
		name:           name,
		ifMatch:        ifMatch,
		patchFor:       patchFor,
		maySendBack:    true,
		hasUsualExpiry: !wanted.ExpiresAt.Present,
	})
	if err != nil {
		return contract.Link{}, "", err
	}
	outcome := contract.PutChanged
	if done.before.Version == done.after.Version {
		outcome = contract.PutUnchanged
	}
	document, err := e.reader.describe(ctx, done.after)
	return document, outcome, err
}

// wholePatch gives each field that the document lacks what a new link would have.
// But what protects or stops the link stays, until null removes it.
func (e *Editor) wholePatch(ctx context.Context, current *link.Link, wanted contract.WantedLink) (contract.LinkFields, error) {
	fields := wanted.Whole()
	if !wanted.ForwardQuery.Present {
		fields.ForwardQuery = contract.Some(e.settings.ForwardQuery)
	}
	if !wanted.ExpiresAt.Present {
		fields.ExpiresAt = e.unaskedExpiry(current)
	}
	fields.Password, fields.Viewers, fields.MaxClicks, fields.Needs = wanted.Password, wanted.Viewers, wanted.MaxClicks, wanted.Needs
	fields.Disabled, fields.ActiveFrom = wanted.Disabled, wanted.ActiveFrom
	keepsPassword := current.PasswordHash != "" && !wanted.Password.Null
	if wanted.HasPassword && !keepsPassword && !wanted.Password.Present {
		return fields, errPasswordMissing
	}
	if !keepsPassword || !wanted.Password.Given() {
		return fields, nil
	}
	// A new hash of the same password would be a change.
	isSame, err := password.Matches(ctx, string(current.PasswordHash), wanted.Password.Value)
	if isSame {
		fields.Password = contract.Optional[string]{}
	}
	return fields, err
}

// unaskedExpiry returns the usual expiry of a link that was created when this one was. It never shortens the link's life,
// since the link may be in print, and never revives a link that has expired.
func (e *Editor) unaskedExpiry(l *link.Link) contract.Optional[string] {
	usual := e.settings.UsualExpiry(l.CreatedAt)
	switch {
	case !l.ExpiresAt.After(e.now()):
		return contract.Optional[string]{}
	case usual.IsZero():
		return contract.Null[string]()
	case !usual.After(l.ExpiresAt):
		return contract.Optional[string]{}
	}
	return contract.Some(usual.Format(time.RFC3339))
}
