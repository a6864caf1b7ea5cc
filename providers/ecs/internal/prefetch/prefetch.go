//go:build amd64 || arm64

// Package prefetch asks the processor to load memory that will soon be read. Go
// has no function for that, and an ordinary read would wait for the memory.
package prefetch

// Address starts to load the memory at addr into the cache. It reads nothing and
// cannot fault, so addr may be stale or 0.
func Address(addr uintptr)
