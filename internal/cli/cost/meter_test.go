package cost

import (
	"testing"

	"hoplink/internal/app/functions"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/storetest"
)

// meter is a Hop whose use of both tables is counted.
type meter struct {
	*hoptest.Hop
	tables []*storetest.Watched
}

func newMeter(t *testing.T, flags ...string) meter {
	backend := storetest.SQLite(t)
	tables := []*storetest.Watched{storetest.Watch(&backend.Links), storetest.Watch(&backend.Statistics)}
	return meter{Hop: hoptest.On(t, backend, flags...), tables: tables}
}

// Sweep leaves out the archive, which is measured by itself.
func (m meter) Sweep() { storetest.Must(m.T, m.App.Run(m.T.Context(), functions.Sweep)) }

func (m meter) archive() { storetest.Must(m.T, m.App.Run(m.T.Context(), functions.Archive)) }

func (m meter) used(work func()) (sum Units) {
	for _, table := range m.tables {
		table.Take()
	}
	work()
	for _, table := range m.tables {
		usage := table.Take()
		sum.add(1, Units{Reads: usage.ReadUnits, Writes: usage.WriteUnits})
	}
	return sum
}

func (m meter) check(name string, got Units, want ...Units) {
	m.T.Helper()
	var sum Units
	for _, part := range want {
		sum.add(1, part)
	}
	if got != sum {
		m.T.Errorf("%s uses %+v, want %+v", name, got, sum)
	}
}
