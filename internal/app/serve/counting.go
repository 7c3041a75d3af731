package serve

import (
	"time"

	"hoplink/internal/analytics/aggregate"
	"hoplink/internal/analytics/intake"
	"hoplink/internal/store/sqlite"
)

// sqlitePace has enough writes under way to fill each of SQLite's transactions. Handing the writer a ledger costs about
// as much as storing it, so ledgers go several at a time.
var sqlitePace = aggregate.Pace{Writers: 256, LedgersPerWrite: 10}

// busyHolding lets the links' statistics wait in memory from a few hundred clicks a second upward.
// Its age bounds how many clicks are counted again after a crash.
var busyHolding = sqlite.Holding{
	IsSum:      aggregate.IsSum,
	IsProgress: intake.IsCheckpoint,
	BusyBytes:  32 << 10,
	MaxBytes:   32 << 20,
	MaxAge:     30 * time.Second,
}
