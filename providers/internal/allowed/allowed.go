// Package allowed tells a source which of its other files the caller of a read
// may see, so that a report about one file names no file that is denied.
package allowed

import "context"

type key struct{}

// With returns a context in which [Path] asks allows.
func With(ctx context.Context, allows func(path string) bool) context.Context {
	return context.WithValue(ctx, key{}, allows)
}

// Path reports whether the caller may see a file. Outside a read it returns true.
func Path(ctx context.Context, path string) bool {
	allows, ok := ctx.Value(key{}).(func(string) bool)
	return !ok || allows(path)
}
