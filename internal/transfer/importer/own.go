package importer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"hoplink/internal/base/named"
	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/link/destination"
	"hoplink/internal/transfer/linkfile"
)

// maxChain is how many short links in a row are followed.
const maxChain = 20

// ownLinks resolves rows that lead to one of Hop's own short links, which Hop does not take for a destination.
// If that link is in the file, the row leads where that link does.
type ownLinks struct {
	parser destination.Parser
	// wanted holds the folded names that rows lead to, and targets the links that have them.
	wanted  map[link.Name]bool
	targets map[linkName]contract.ImportedLink
}

// linkName is a code as it is, or an alias folded.
type linkName struct {
	link.Name
	isAlias bool
}

func asCode(domain, code string) linkName {
	return linkName{Name: link.Name{Domain: domain, Code: code}}
}

func asAlias(domain, alias string) linkName {
	return linkName{Name: link.Name{Domain: domain, Code: named.Fold(alias)}, isAlias: true}
}

func nameOf(l contract.ImportedLink) linkName {
	if l.Alias != "" {
		return asAlias(l.Domain, l.Alias)
	}
	return asCode(l.Domain, l.Code)
}

func newOwnLinks(domains link.Domains) ownLinks {
	return ownLinks{
		parser:  destination.Parser{Domains: domains},
		wanted:  map[link.Name]bool{},
		targets: map[linkName]contract.ImportedLink{},
	}
}

// leadsTo returns the name of the short link that is a link's destination, which has no code if there is none.
func (o ownLinks) leadsTo(l contract.ImportedLink) link.Name {
	// Parsing every destination would double the time that a large file takes.
	isMentioned := func(domain link.Domain) bool {
		return strings.Contains(strings.ToLower(l.URL.Value), link.Host(domain.BaseURL))
	}
	if !slices.ContainsFunc(o.parser.Domains.All(), isMentioned) {
		return link.Name{}
	}
	address, err := destination.Normalize("url", l.URL.Value)
	if err != nil || !o.parser.IsShortLink(address) {
		return link.Name{}
	}
	return o.parser.Domains.ParsePasted(address).Name
}

func (o ownLinks) noteWanted(row linkfile.Row) {
	if len(row.Links) == 0 {
		return
	}
	if name := o.leadsTo(row.Links[0]); name.Code != "" {
		o.wanted[name.Folded()] = true
	}
}

func (o ownLinks) noteTargets(row linkfile.Row) bool {
	for _, l := range row.Links {
		name := nameOf(l)
		if _, isKnown := o.targets[name]; !isKnown && o.wanted[name.Folded()] {
			o.targets[name] = l
		}
	}
	return true
}

func (o ownLinks) target(name link.Name) (contract.ImportedLink, bool) {
	if exact, found := o.targets[asCode(name.Domain, name.Code)]; found {
		return exact, true
	}
	alias, found := o.targets[asAlias(name.Domain, name.Code)]
	return alias, found
}

func (o ownLinks) resolve(row linkfile.Row) linkfile.Row {
	if len(o.targets) == 0 || len(row.Links) == 0 {
		return row
	}
	for step := range maxChain {
		name := o.leadsTo(row.Links[0])
		target, found := o.target(name)
		if !found {
			return row
		}
		if step == 0 && name.Code != "" {
			warning := fmt.Sprintf("it leads to Hop's own short link %s, so it gets that link's destination", problem.Quote(name.String()))
			row.Warnings = append(row.Warnings, warning)
		}
		hasOtherViewers := target.Viewers.Given() &&
			(!row.Links[0].Viewers.Given() || !slices.Equal(target.Viewers.Value, row.Links[0].Viewers.Value))
		if hasOtherViewers {
			linkfile.Need(&target, link.NeedsViewers)
		}
		if target.MaxClicks.Given() || target.Disabled.Value || target.Blocked != "" {
			row.Warnings = append(row.Warnings, "the link that it leads to is protected or stopped, so it comes in disabled")
			target.Disabled = contract.Some(true)
		}
		if row.Links[0].Reuse &&
			(len(target.Rules.Value) > 0 || len(target.Split.Value) > 0 || target.ForwardPath.Value || target.PathURL.Given()) {
			needsName := errors.New("it leads to a link with rules, a split or a forwarded path, so it needs a code or an alias")
			return row.Refused(needsName)
		}
		for i := range row.Links {
			follow(&row.Links[i], target)
		}
		if !row.Links[0].Disabled.Value { // Otherwise an update would give a protected destination to a link that works.
			row.Patch.URL = target.URL
		}
	}
	return row.Refused(errors.New("it leads through Hop's own short links in a loop, and never to a destination"))
}

// follow makes a link do for visitors what its target does.
func follow(l *contract.ImportedLink, target contract.ImportedLink) {
	l.URL = target.URL
	l.Disabled = cmp.Or(l.Disabled, target.Disabled)
	if !l.ExpiresAt.Given() || isBefore(target.ExpiresAt, l.ExpiresAt) {
		l.ExpiresAt = target.ExpiresAt
	}
	if !l.ActiveFrom.Given() || isBefore(l.ActiveFrom, target.ActiveFrom) {
		l.ActiveFrom = target.ActiveFrom
	}
	if target.ForwardPath.Value { // Its destination may have a placeholder.
		l.ForwardPath = target.ForwardPath
	}
	for _, need := range target.Needs.Value {
		linkfile.Need(l, need)
	}
	l.PathURL = cmp.Or(l.PathURL, target.PathURL)
	l.ExpiredURL = cmp.Or(l.ExpiredURL, target.ExpiredURL)
	l.UTM = cmp.Or(target.UTM, l.UTM)
	if !l.Rules.Given() && !l.Split.Given() {
		l.Rules, l.Split = target.Rules, target.Split
	}
}

// isBefore is false if either time is missing.
func isBefore(a, b contract.Optional[string]) bool {
	first, firstErr := time.Parse(time.RFC3339, a.Value)
	second, secondErr := time.Parse(time.RFC3339, b.Value)
	return firstErr == nil && secondErr == nil && first.Before(second)
}
