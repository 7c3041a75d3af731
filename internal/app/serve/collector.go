package serve

import (
	"os"
	"runtime/debug"
)

const (
	// gcPercent has the garbage collector run half as often as usual.
	gcPercent = 200
	// memoryLimit has it work harder again under a flood, when it would otherwise let the heap triple.
	memoryLimit = 384 << 20
)

// tuneCollector returns the way back. It leaves the settings that the operator has given.
func tuneCollector() (undo func()) {
	percent := debug.SetGCPercent(gcPercent)
	if os.Getenv("GOGC") != "" {
		debug.SetGCPercent(percent)
	}
	limit := debug.SetMemoryLimit(memoryLimit)
	if os.Getenv("GOMEMLIMIT") != "" {
		debug.SetMemoryLimit(limit)
	}
	return func() {
		debug.SetGCPercent(percent)
		debug.SetMemoryLimit(limit)
	}
}
