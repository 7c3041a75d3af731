package shortcode

import (
	"context"
	"net/http"
	"sync/atomic"

	"hoplink/internal/base/problem"
	"hoplink/internal/store/table"
)

// homePartition holds the name of the table that the id counter is right for. A restore copies it into a table of another name.
const homePartition = "home"

type home struct {
	Table string `json:"table"`
}

var (
	homeKey  = table.Alone(homePartition)
	homeKind = table.RecordKind[home]{Name: "name of the table", Newest: 1, IsDisposable: true}
)

// Adopt records that a table's counter is right for it.
func Adopt(ctx context.Context, links table.Table, name string) error {
	return links.Write(ctx, table.Put(homeKind.Encode(homeKey, home{name}), table.AnyVersion))
}

// Guarded is a links table that leases no ids while it is a copy that nobody has prepared.
type Guarded struct {
	table.Table
	Name string
	// LooksPrepared decides for a table that holds no name yet, as one of an earlier release does.
	LooksPrepared func(context.Context) (bool, error)

	isChecked atomic.Bool
}

// Add implements table.Table.
func (g *Guarded) Add(ctx context.Context, addition table.Addition) (int64, error) {
	if addition.Key == counterKey && !g.isChecked.Load() {
		if err := g.check(ctx); err != nil {
			return 0, err
		}
		g.isChecked.Store(true)
	}
	return g.Table.Add(ctx, addition)
}

func (g *Guarded) check(ctx context.Context) error {
	stored, _, err := homeKind.Load(ctx, g.Table, homeKey)
	if err != nil || stored.Table == g.Name {
		return err
	}
	if stored.Table == "" {
		isPrepared, err := g.LooksPrepared(ctx)
		if err != nil {
			return err
		}
		if isPrepared {
			return Adopt(ctx, g.Table, g.Name)
		}
	}
	return problem.New(http.StatusServiceUnavailable, "table_unprepared",
		"The links table is a restored copy, which would issue codes a second time. Whoever runs Hop must first run: "+
			"hop admin restored --links-table %s", g.Name)
}

// Inspectors are for hop admin check.
func Inspectors() []table.Inspector {
	return []table.Inspector{table.SecretsUnder(secretKey.Partition), homeKind.Under(homePartition)}
}
