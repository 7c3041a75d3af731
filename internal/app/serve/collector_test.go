package serve

import (
	"runtime/debug"
	"testing"
)

type collectorSettings struct {
	percent int
	limit   int64
}

func readCollector() collectorSettings {
	percent := debug.SetGCPercent(100)
	debug.SetGCPercent(percent)
	return collectorSettings{percent: percent, limit: debug.SetMemoryLimit(-1)}
}

func TestTheOperatorsSettingsOfTheCollectorAreKept(t *testing.T) {
	before := readCollector()
	for given, want := range map[string]collectorSettings{
		"GOGC":       {percent: before.percent, limit: memoryLimit},
		"GOMEMLIMIT": {percent: gcPercent, limit: before.limit},
	} {
		t.Setenv("GOGC", "")
		t.Setenv("GOMEMLIMIT", "")
		t.Setenv(given, "off")
		undo := tuneCollector()
		during := readCollector()
		undo()
		if after := readCollector(); during != want || after != before {
			t.Errorf("with %s the settings are %+v and then %+v, want %+v and then %+v", given, during, after, want, before)
		}
	}
}
