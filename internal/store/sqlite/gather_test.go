package sqlite

import (
	"errors"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"hoplink/internal/store/table"
)

var errDamaged = errors.New("damaged page")

// echo reads an item for every key, unless one of them is damaged.
func echo(keys []table.Key) (items []table.Item, _ error) {
	if slices.Contains(keys, table.Alone("damaged")) {
		return nil, errDamaged
	}
	for _, key := range keys {
		items = append(items, table.Item{Key: key})
	}
	return items, nil
}

// openGroup returns a busy gatherer's group, which the test must lead. The clock stands still in a bubble.
func openGroup(t *testing.T, g *gatherer) *readGroup {
	t.Helper()
	if group, _ := g.join(table.Alone("quiet")); group != nil {
		t.Fatal("the first Get of a quiet table waits for others")
	}
	group, _ := g.join(table.Alone("leader"))
	if group == nil {
		t.Fatal("the Get right after it forms no group")
	}
	return group
}

func TestGetsShareAReadAndOnlyTheDamagedOneFails(t *testing.T) {
	for name, wantReads := range map[string]int{"sound": 1, "damaged": 4} {
		synctest.Test(t, func(t *testing.T) {
			reads := make(chan []table.Key, 10)
			g := &gatherer{read: func(keys []table.Key) ([]table.Item, error) {
				reads <- keys
				return echo(keys)
			}}
			group := openGroup(t, g)
			var members sync.WaitGroup
			for _, member := range []string{"a", name, "b"} {
				members.Go(func() {
					item, err := g.get(table.Alone(member))
					if isDamaged := member == "damaged"; errors.Is(err, errDamaged) != isDamaged || !isDamaged && item.Partition != member {
						t.Errorf("%s got %q, %v", member, item.Partition, err)
					}
				})
			}
			synctest.Wait()
			g.lead(group)
			members.Wait()
			if len(reads) != wantReads {
				t.Errorf("with a %s item there were %d reads, want %d", name, len(reads), wantReads)
			}
		})
	}
}

func TestNoGetJoinsAGroupThatIsFullOrHasBegun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := &gatherer{}
		full := openGroup(t, g)
		for i := 1; i < keysPerRead; i++ {
			g.join(table.Alone(strconv.Itoa(i)))
		}
		next, place := g.join(table.Alone("one more"))
		if next == full || place != 0 || len(full.keys) != keysPerRead {
			t.Fatalf("a group has %d keys, and the next key has place %d", len(full.keys), place)
		}

		g.read = func(keys []table.Key) ([]table.Item, error) {
			time.Sleep(busyGap)
			if late, _ := g.join(table.Alone("late")); late != nil {
				t.Error("a Get has joined a group during its read")
			}
			return echo(keys)
		}
		g.lead(next)
	})
}
