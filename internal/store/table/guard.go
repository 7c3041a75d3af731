package table

import (
	"context"
	"errors"
	"fmt"
)

// Guard returns the write of an empty item that fails if anyone has written it since. Take it before counting something,
// and send it with the change that the count allows: of two such changes, only one then goes by the same count.
func Guard(ctx context.Context, t Table, name string) (Write, error) {
	key := guardKey(name)
	item, err := t.Get(ctx, key, Consistent)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return Write{}, fmt.Errorf("read the guard of %s: %w", name, err)
	}
	return Put(NewItem(key, nil), item.Version), nil
}

// DropGuard returns the write that removes a guard whose subject has gone.
func DropGuard(name string) Write { return Delete(guardKey(name), AnyVersion) }

func guardKey(name string) Key { return Alone("guard#" + name) }
