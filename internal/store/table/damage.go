package table

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"hoplink/internal/base/age"
	"hoplink/internal/base/metric"
	"hoplink/internal/base/problem"
	"hoplink/internal/base/text"
)

// Damage is the error for an item that cannot be decoded, although this release knows its format.
//
// Whoever needs that very item fails with it, and the caller is told the cause. Whoever reads many passes it over with Skip.
// Either way it counts towards the alarm.
type Damage struct {
	Kind string
	// Name, if it is set, is what users know the item by.
	Name  string
	Item  Item
	Cause error
}

// ErrNewerFormat means that a later release wrote an item.
var ErrNewerFormat = errors.New("upgrade Hop")

// DamageCode is that of the problem which a caller is told.
const DamageCode = "item_damaged"

func (d *Damage) Error() string {
	return fmt.Sprintf("%s %s %s is damaged: %v", d.Kind, d.Item.Partition, d.Item.Sort, d.Cause)
}

// Unwrap returns the problem for the caller.
func (d *Damage) Unwrap() error {
	return problem.New(http.StatusInternalServerError, DamageCode,
		"A stored item that this needs is damaged (%s). An admin can find and mend it with hop admin check.", d.Kind)
}

// DecodeError returns why an item cannot be used, given the error of decoding it, or nil.
// A later release's format explains any fault, and is no damage. Such an item is refused, so that it is never rewritten with parts missing.
func (k Kind) DecodeError(item Item, decodeErr error) error {
	switch {
	case item.Format > k.Newest:
		return fmt.Errorf("%s %s has format %d and this release reads up to %d: %w",
			k.Name, item.Partition, item.Format, k.Newest, ErrNewerFormat)
	case decodeErr == nil:
		return nil
	}
	damage := &Damage{Kind: k.Name, Item: item, Cause: decodeErr}
	damage.raiseAlarm()
	return damage
}

// alarmed holds when each damaged item was last logged, so that a popular one does not fill the log.
var alarmed = struct {
	sync.Mutex
	at map[string]time.Time
}{at: map[string]time.Time{}}

func (d *Damage) raiseAlarm() {
	const most = 10_000
	name, now := d.Item.Partition+d.Item.Sort+d.Item.Version, time.Now()
	alarmed.Lock()
	defer alarmed.Unlock()
	if age.IsUnder(time.Minute, alarmed.at[name], now) {
		return
	}
	if len(alarmed.at) == most {
		clear(alarmed.at)
	}
	alarmed.at[name] = now
	slog.Error("item is damaged", "kind", d.Kind, "pk", d.Item.Partition, "sk", d.Item.Sort, metric.Count(metric.DamagedItems, 1))
}

// DamageIn returns the damage that an error is about, or nil.
func DamageIn(err error) *Damage {
	damage, _ := errors.AsType[*Damage](err)
	return damage
}

// skipped holds the damaged items that one request has passed over.
type skipped struct {
	mu    sync.Mutex
	items []*Damage
}

type skippedKey struct{}

// WatchDamage returns a context that remembers what Skip has passed over.
func WatchDamage(ctx context.Context) context.Context {
	return context.WithValue(ctx, skippedKey{}, &skipped{})
}

// Skip reports whether an error is that of a damaged item, which the caller then passes over. The answer's DamageNote says so.
func Skip(ctx context.Context, err error) bool {
	const most = 1000
	damage := DamageIn(err)
	if damage == nil {
		return false
	}
	if seen, isWatched := ctx.Value(skippedKey{}).(*skipped); isWatched {
		seen.mu.Lock()
		defer seen.mu.Unlock()
		isKnown := slices.ContainsFunc(seen.items, func(known *Damage) bool { return known.Item.Key == damage.Item.Key })
		if !isKnown && len(seen.items) < most {
			seen.items = append(seen.items, damage)
		}
	}
	return true
}

// UnlessDamaged is Skip for a caller that has nothing more to do either way. It returns any other error.
func UnlessDamaged(ctx context.Context, err error) error {
	if Skip(ctx, err) {
		return nil
	}
	return err
}

// Skipped returns what has been passed over under a context of WatchDamage.
func Skipped(ctx context.Context) []*Damage {
	seen, isWatched := ctx.Value(skippedKey{}).(*skipped)
	if !isWatched {
		return nil
	}
	seen.mu.Lock()
	defer seen.mu.Unlock()
	return slices.Clone(seen.items)
}

// DamageNote tells a caller that an answer lacks something. It is empty if it does not.
func DamageNote(ctx context.Context) string {
	items := Skipped(ctx)
	if len(items) == 0 {
		return ""
	}
	const mostNamed = 5
	var kinds []string
	for _, damage := range items {
		kind := damage.Kind
		if damage.Name != "" && len(items) <= mostNamed {
			kind += " " + damage.Name
		}
		if !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	return fmt.Sprintf("This leaves out %s (%s). An admin can find out more with hop admin check.",
		text.Counted(len(items), "damaged item"), strings.Join(kinds, ", "))
}

// AsidePartition holds copies of the damaged items that have been taken out of use, under both their keys.
const AsidePartition = "set-aside"

// ForgetAside deletes the copies whose keys hold any of these texts.
func ForgetAside(ctx context.Context, t Table, texts ...string) error {
	for item, err := range All(ctx, t, Query{Partition: AsidePartition}) {
		if err == nil && slices.ContainsFunc(texts, func(part string) bool { return strings.Contains(item.Sort, part) }) {
			err = t.Write(ctx, Delete(item.Key, AnyVersion))
		}
		if err != nil {
			return fmt.Errorf("delete the copies of damaged items: %w", err)
		}
	}
	return nil
}

// Inspector knows the items whose partition keys start in one way, for hop admin check.
type Inspector struct {
	Prefix string
	// Decode returns the error of reading an item. It may also read the items that this one names, and Skip those.
	Decode func(ctx context.Context, t Table, item Item) error
	// Implies, if it is set, returns other items that a whole one tells enough about to write them again.
	Implies func(Item) []Item
	// Replace, if it is set, takes a damaged item out of use. Otherwise it is deleted.
	Replace func(ctx context.Context, t Table, damaged Item) error
	// Complete, if it is set, adds to an item that another has implied what further items tell.
	Complete func(ctx context.Context, t Table, implied Item) (Item, error)
	// Advice is for an admin who has repaired such an item.
	Advice string
}
