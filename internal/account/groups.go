package account

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"

	"hoplink/internal/base/settings"
	"hoplink/internal/store/table"
)

// byProvider is who makes the changes that a sign-in brings.
var byProvider = Named("single sign-on")

// rulesFor returns the rules that hold for someone in these groups.
func (s *Sessions) rulesFor(groups []string) []settings.GroupRule {
	isForOthers := func(rule settings.GroupRule) bool { return !slices.Contains(groups, rule.Group) }
	return slices.DeleteFunc(s.settings.SignIn.GroupRules(), isForOthers)
}

// mayJoin goes by the domains if there is a list of them, and otherwise by the groups.
func (s *Sessions) mayJoin(address string, groups []string) bool {
	if domains := s.settings.SignIn.Domains; domains != nil {
		return slices.Contains(domains, address[strings.LastIndex(address, "@")+1:])
	}
	return len(s.rulesFor(groups)) > 0
}

// applyGroups gives a user what their groups get now, and takes away what groups gave them and no longer do.
// It returns the writes that must go with that.
func (s *Sessions) applyGroups(ctx context.Context, change *userChange, groups []string) (writes []table.Write, err error) {
	user := &change.after
	rules := s.rulesFor(groups)
	if writes, err = s.applyRoles(ctx, user, rules); err != nil {
		return nil, err
	}
	isAdminByGroups := slices.ContainsFunc(rules, func(rule settings.GroupRule) bool { return rule.Team == "" })
	switch {
	case isAdminByGroups && !user.Admin:
		user.Admin = true
		user.AdminByGroups = true
	case !isAdminByGroups && user.AdminByGroups:
		guard, err := s.keepAnAdmin(ctx, user.ID, "")
		if errors.Is(err, errLastAdmin) {
			slog.Warn("a user has left the admins' group, and stays an admin because no other has a key", "user", user.Name)
			return writes, nil
		}
		if err != nil {
			return nil, err
		}
		writes = append(writes, guard)
		user.Admin = false
		user.AdminByGroups = false
	}
	// Where groups decide on teams, a newcomer gets only those. Otherwise they need a team to create links in.
	if change.version == table.Absent && s.settings.SignIn.Groups == nil {
		return s.users.placeInTeam(ctx, byProvider, change, "")
	}
	return writes, nil
}

func (s *Sessions) applyRoles(ctx context.Context, user *userRecord, rules []settings.GroupRule) (writes []table.Write, err error) {
	roles := map[table.Key]role{}
	for _, rule := range rules {
		roles[teamKey(rule.Team)] = higher(roles[teamKey(rule.Team)], role(rule.Role))
	}
	// New teams come first, so that a user who leaves their default team has another.
	for _, rule := range rules {
		isIn := func(member membership) bool { return teamKey(member.Team.Name) == teamKey(rule.Team) }
		if rule.Team == "" || slices.ContainsFunc(user.memberships(), isIn) {
			continue
		}
		team, join, err := s.teams.joinTeam(ctx, rule.Team)
		if err != nil {
			return nil, err
		}
		writes = append(writes, s.teams.withTeamCreated(byProvider, team, join)...)
		user.setMembership(membership{Team: team.ref(), FromGroups: roles[teamKey(rule.Team)]})
	}
	for _, member := range user.memberships() {
		member.FromGroups = roles[teamKey(member.Team.Name)]
		user.setMembership(member)
	}
	return writes, nil
}
