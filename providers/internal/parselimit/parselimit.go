// Package parselimit makes the parsing of large files take turns. A file's tree can
// be many times its size, so a few concurrent reads could exhaust the memory.
package parselimit

import "context"

// LargeFile is the size above which a file should wait for its turn.
const LargeFile = 1 << 20

var taken = make(chan struct{}, 1)

// Take waits, if large is true, until no other large parse is running. The
// caller must call done, and must not call Take again before it.
func Take(ctx context.Context, large bool) (done func(), err error) {
	if !large {
		return func() {}, nil
	}
	select {
	case taken <- struct{}{}:
		return func() { <-taken }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
