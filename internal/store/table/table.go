// Package table is the storage port: the part of DynamoDB's model that Hop uses,
// and that SQLite serves too.
package table

import (
	"cmp"
	"context"
	"errors"
	"time"
)

var (
	// ErrNotFound means that no item has the key.
	ErrNotFound = errors.New("item not found")
	// ErrConflict means that a write's condition did not hold, and nothing was written.
	ErrConflict = errors.New("item changed meanwhile")
	// ErrLimit means that an addition would pass its limit, and was not made.
	ErrLimit = errors.New("counter at its limit")
)

// Table holds items by key. After any error but the three above, a write may or may not have happened.
type Table interface {
	// Get reads one item.
	Get(ctx context.Context, key Key, read Consistency) (Item, error)
	// BatchGet reads consistently, and leaves out the keys that have no item.
	BatchGet(ctx context.Context, keys ...Key) (map[Key]Item, error)
	// Write applies all the writes or none. Sending the same writes again succeeds, unless one is a Take.
	Write(ctx context.Context, writes ...Write) error
	// Add changes an item's Count atomically and returns the new value.
	Add(ctx context.Context, add Addition) (int64, error)
	// Query returns items in sort order. Fewer than Limit means that there are no more.
	Query(ctx context.Context, query Query) ([]Item, error)
	// QueryEach returns a range of each of several partitions, in no particular order. It is for ranges that hold few items.
	QueryEach(ctx context.Context, partitions []string, from, to string) ([]Item, error)
	// Scan returns some items that follow the key, in no particular order, and the key to go on from.
	// The zero Key stands for both the start and the end.
	Scan(ctx context.Context, after Key, limit int) ([]Item, Key, error)
	// Scrub asks the storage to remove, within about an hour, what deleted and overwritten items have left where the operator can read it.
	Scrub(ctx context.Context) error
}

// Consistency says whether a read must see every write that has been acknowledged.
type Consistency bool

// An eventual read costs half as much on DynamoDB.
const (
	Eventual   Consistency = false
	Consistent Consistency = true
)

// Key places an item in the table or in an index.
type Key struct{ Partition, Sort string }

// Alone is the key of an item that shares its partition with no other.
func Alone(partition string) Key { return Key{Partition: partition, Sort: "-"} }

// Item is a record and its place in the indexes.
type Item struct {
	Key
	// Version is random and new with every write. A counter has none.
	Version string
	// Format is the version of the layout of Data, among those of the item's Kind.
	Format int
	Data   []byte
	// Count is the value of a counter.
	Count int64
	// Listing is the key in the listing index, which also holds Search. The zero Key stays out of it.
	Listing Key
	Search  string
	// Due is the key in the index of due work. The zero Key stays out of it.
	Due Key
	// Expires lets the table remove the item, which stays readable until it does.
	Expires time.Time
}

// Index names an order in which items can be queried.
type Index string

// Index queries are eventually consistent, and return only keys (and Search, from ListingIndex).
const (
	Primary      Index = ""
	ListingIndex Index = "listing"
	DueIndex     Index = "due"
)

// Query selects a range of one partition. Sort keys must be unique within it.
type Query struct {
	Index     Index
	Partition string
	// From and To bound the sort key, both included. Empty means no bound.
	From, To string
	// After resumes behind the item with that sort key.
	After      string
	Descending bool
	Limit      int
}

// Bounds returns the inclusive range that is left once After is applied. The caller drops After itself.
func (q Query) Bounds() (from, to string) {
	from = cmp.Or(q.From, "\x01")
	to = cmp.Or(q.To, "\U0010FFFF")
	switch {
	case q.After != "" && q.Descending:
		to = min(to, q.After)
	case q.After != "":
		from = max(from, q.After)
	}
	return from, to
}

// SortKey returns the item's sort key in the index.
func (i Item) SortKey(index Index) string {
	switch index {
	case ListingIndex:
		return i.Listing.Sort
	case DueIndex:
		return i.Due.Sort
	default:
		return i.Sort
	}
}

// Addition changes a counter, which starts at zero. A positive one can apply twice, and a negative one cannot,
// so that a fault can only make a limit tighter.
type Addition struct {
	Key   Key
	Delta int64
	// Limit, when positive, is the highest value that the counter may reach.
	Limit   int64
	Expires time.Time
}

// Action is what a Write does to its item.
type Action int

// The actions of a Write.
const (
	ActionPut Action = iota
	ActionDelete
	ActionCheck
)

// The conditions of a Write, besides a version.
const (
	Absent     = ""
	AnyVersion = "*"
)

// Write is one conditional change.
type Write struct {
	Action Action
	Item   Item
	// Expect is the version that the stored item must have, or Absent, or AnyVersion.
	Expect string
	// MustExist makes a delete conflict if its item is gone.
	MustExist bool
}

// IsAllowedOn reports whether the stored item is as the write expects, or as the write would leave it.
func (w Write) IsAllowedOn(version string, exists bool) bool {
	isExpected := w.Expect == AnyVersion || version == w.Expect && exists == (w.Expect != Absent)
	isPutAlready := w.Action == ActionPut && exists && version == w.Item.Version
	isDeletedAlready := w.Action == ActionDelete && !exists && !w.MustExist
	return isExpected || isPutAlready || isDeletedAlready
}

// Put stores the item if the present one is as expected, or is this very version.
func Put(item Item, expect string) Write {
	return Write{Action: ActionPut, Item: item, Expect: expect}
}

// Delete removes the item if it is as expected. An item that is gone already is no conflict.
func Delete(key Key, expect string) Write {
	return Write{Action: ActionDelete, Item: Item{Key: key}, Expect: expect}
}

// Take removes the item at this version, and conflicts if it is gone. It is for a transaction that only one writer may make.
func Take(key Key, version string) Write {
	return Write{Action: ActionDelete, Item: Item{Key: key}, Expect: version, MustExist: true}
}

// Check makes the other writes depend on an item that is left as it is.
func Check(key Key, expect string) Write {
	return Write{Action: ActionCheck, Item: Item{Key: key}, Expect: expect}
}
