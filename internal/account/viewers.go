package account

import (
	"context"
	"fmt"
	"slices"
	"time"

	"hoplink/internal/base/age"
	"hoplink/internal/base/lists"
	"hoplink/internal/base/named"
	"hoplink/internal/base/problem"
	"hoplink/internal/link"
	"hoplink/internal/store/table"
)

// knownID is who had a name when it was last read. The id is empty if nobody had.
type knownID struct {
	id     string
	loaded time.Time
}

// Resolve returns the users who have these names now, or a problem about the field that names one who does not exist.
// One of those listed before who has been deleted may stay, so that a list can be sent back as it was stored.
func (u *Users) Resolve(ctx context.Context, field string, names []string, before []named.Ref) ([]named.Ref, error) {
	found, err := u.usersNamed(ctx, lists.Convert(names, userKey))
	if err != nil {
		return nil, err
	}
	users := []named.Ref{}
	for _, name := range names {
		user, exists := found[userKey(name)]
		if name == link.Anyone.Name {
			user = link.Anyone
		} else if !exists {
			i := slices.IndexFunc(before, func(listed named.Ref) bool { return userKey(listed.Name) == userKey(name) })
			if i < 0 {
				return nil, problem.Invalid(field, "unknown_user", "There is no user %s.", problem.Quote(name))
			}
			user = before[i]
		}
		users = append(users, user)
	}
	return users, nil
}

// Existing sorts the names of users into those who are still there, and those who have been deleted.
// A user who was made later under the same name is someone else. Nil gives nil.
func (u *Users) Existing(ctx context.Context, users []named.Ref) (present, deleted []string, err error) {
	if users == nil {
		return nil, nil, nil
	}
	ids, err := u.idsOf(ctx, lists.Convert(users, func(user named.Ref) table.Key { return userKey(user.Name) }))
	if err != nil {
		return nil, nil, err
	}
	present = []string{}
	for _, user := range users {
		if user == link.Anyone || ids[userKey(user.Name)] == user.ID {
			present = append(present, user.Name)
		} else {
			deleted = append(deleted, user.Name)
		}
	}
	return present, deleted, nil
}

// idsOf spares a page of links from reading the same viewers for each.
func (u *Users) idsOf(ctx context.Context, keys []table.Key) (map[table.Key]string, error) {
	ids := map[table.Key]string{}
	var unknown []table.Key
	for _, key := range keys {
		if known, ok := u.userIDs.GetIfPresent(key); ok && age.IsUnder(callerFreshFor, known.loaded, u.now()) {
			ids[key] = known.id
		} else {
			unknown = append(unknown, key)
		}
	}
	found, err := u.usersNamed(ctx, unknown)
	for _, key := range unknown {
		ids[key] = found[key].ID
	}
	return ids, err
}

// usersNamed reads the table, and leaves out the keys that no user has.
func (u *Users) usersNamed(ctx context.Context, keys []table.Key) (map[table.Key]named.Ref, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	now := u.now()
	items, err := u.table.BatchGet(ctx, keys...)
	if err != nil {
		return nil, fmt.Errorf("read the viewers of a link: %w", err)
	}
	users := map[table.Key]named.Ref{}
	for key, item := range items {
		user, err := userKind.Decode(item)
		if table.Skip(ctx, err) {
			continue
		}
		if err != nil {
			return nil, err
		}
		users[key] = user.ref()
	}
	for _, key := range keys {
		u.userIDs.Set(key, knownID{id: users[key].ID, loaded: now})
	}
	return users, nil
}
