//go:build !amd64 && !arm64

package prefetch

// Address does nothing on this kind of processor.
func Address(uintptr) {}
