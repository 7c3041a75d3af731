package people

import (
	"cmp"
	"strings"

	"hoplink/internal/account/audit"
	"hoplink/internal/base/lists"
	"hoplink/internal/web/dashboard/ui"
)

// verbs say what was done: before the subject in a line, and in the filter's list.
var verbs = map[audit.Action]struct{ one, choice string }{
	audit.LinkEdited:       {"edited the link", "Edited a link"},
	audit.LinkDeleted:      {"deleted the link", "Deleted a link"},
	audit.LinkRestored:     {"restored the link", "Restored a link"},
	audit.LinkErased:       {"erased the link", "Erased a link"},
	audit.LinkBlocked:      {"blocked the link", "Blocked a link"},
	audit.LinkUnblocked:    {"unblocked the link", "Unblocked a link"},
	audit.UserCreated:      {"created the user", "Created a user"},
	audit.UserEdited:       {"edited the user", "Edited a user"},
	audit.UserDeleted:      {"deleted the user", "Deleted a user"},
	audit.UserErased:       {"erased a user", "Erased a user"},
	audit.UserInvited:      {"invited", "Invited a user"},
	audit.UserSignedIn:     {"signed in", "Signed in"},
	audit.UserRefused:      {"refused a sign-in of", "Refused a sign-in"},
	audit.TeamCreated:      {"created the team", "Created a team"},
	audit.TeamEdited:       {"edited the team", "Edited a team"},
	audit.TeamDeleted:      {"deleted the team", "Deleted a team"},
	audit.MemberAdded:      {"added", "Added a member"},
	audit.MemberEdited:     {"changed the role of", "Changed a role"},
	audit.MemberRemoved:    {"removed", "Removed a member"},
	audit.KeyCreated:       {"created a key of", "Created a key"},
	audit.KeyRevoked:       {"revoked a key of", "Revoked a key"},
	audit.DomainEdited:     {"edited the domain", "Edited a domain"},
	audit.WebhookCreated:   {"created a webhook", "Created a webhook"},
	audit.WebhookEdited:    {"edited a webhook", "Edited a webhook"},
	audit.WebhookDeleted:   {"deleted a webhook", "Deleted a webhook"},
	audit.ShareCreated:     {"shared a report", "Shared a report"},
	audit.ShareRevoked:     {"revoked a report", "Revoked a report"},
	audit.CustomerErased:   {"erased a customer", "Erased a customer"},
	audit.BlocklistAdded:   {"blocked destinations at", "Added to the blocklist"},
	audit.BlocklistRemoved: {"unblocked destinations at", "Removed from the blocklist"},
	audit.ReportDismissed:  {"dismissed an abuse report about", "Dismissed an abuse report"},
}

// sentence follows the name of whoever has acted. Subject is set in bold, and Aside goes into the small print.
type sentence struct{ Verb, Subject, Rest, Aside string }

// Sentence words a line of the log.
func (auditView) Sentence(line audit.Line) sentence {
	action := audit.Action(line.Action)
	s := sentence{Verb: cmp.Or(verbs[action].one, line.Action), Subject: line.Subject, Aside: line.Detail}
	switch action.Kind() {
	case "member":
		s.Rest = map[audit.Action]string{audit.MemberAdded: "to", audit.MemberEdited: "in", audit.MemberRemoved: "from"}[action] +
			" the team " + line.Team
		if action != audit.MemberRemoved {
			s.Rest, s.Aside = s.Rest+" "+line.Detail, ""
		}
	case "key":
		id, holder, _ := strings.Cut(line.Subject, " of ")
		s.Subject, s.Aside = holder, line.Detail+" · id "+id
		if holder == line.Team {
			s.Verb += " the team"
		}
	case "share":
		s.Subject, s.Rest, s.Aside = "", line.Detail, "id "+line.Subject
		if line.Name != "" {
			s.Verb, s.Subject, s.Rest, s.Aside = strings.Replace(s.Verb, " a ", " the ", 1), line.Name, "", line.Detail+" · "+s.Aside
		}
	case "webhook":
		s.Subject, s.Aside = line.Name, strings.TrimPrefix(line.Detail+" · id "+line.Subject, " · ")
		if line.Name != "" {
			s.Verb += " to"
		}
	case "customer":
		s.Subject = ""
	}
	switch action {
	case audit.UserErased:
		s.Subject = ""
	case audit.UserSignedIn:
		s = signIn(line)
	case audit.LinkEdited, audit.DomainEdited, audit.UserEdited, audit.TeamEdited:
		fields := strings.Split(line.Detail, ", ")
		s.Aside = strings.Join(lists.Convert(fields, func(field string) string { return fieldInWords(field, line.Disabled) }), ", ")
		if line.Detail == "disabled" && line.Disabled != nil {
			s.Verb, s.Aside = strings.ToLower(s.Aside)+" the link", ""
		}
	default:
	}
	if line.Count > 1 {
		s.Verb, _, _ = strings.Cut(s.Verb, " ")
		s.Subject, s.Rest = ui.Number(line.Count)+" "+action.Kind()+"s", "in one go"
		if line.MayGoOn {
			s.Subject = "at least " + s.Subject
		}
		s.Aside = strings.TrimSuffix("the last was "+line.Subject+" · "+s.Aside, " · ")
	}
	return s
}

func signIn(line audit.Line) sentence {
	id, isByKey := strings.CutPrefix(line.Detail, audit.WithKey)
	switch {
	case !isByKey:
		return sentence{Verb: "signed in", Rest: line.Detail}
	case line.Name != "":
		return sentence{Verb: "signed in with the key", Subject: line.Name, Aside: "id " + id}
	}
	return sentence{Verb: "signed in with a key", Aside: "id " + id}
}

// fieldInWords names a field that has changed. An earlier release's events do not say which way a link was switched.
func fieldInWords(field string, isDisabled *bool) string {
	switch {
	case field != "disabled":
		return ui.Label(field)
	case isDisabled == nil:
		return "Disabled or enabled"
	case *isDisabled:
		return "Disabled"
	}
	return "Enabled"
}
