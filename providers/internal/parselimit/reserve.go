package parselimit

import (
	"context"
	"errors"

	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/resources"
)

// SmallFile is the size up to which a file is read without waiting for room.
const SmallFile = 128 << 10

// share is the room that a read takes once it meets anything that is not small.
// Only a read's first reservation waits, and a later file or an alias may make
// its result as large as the limit, so the first one covers the worst case: a
// result of 12 MiB, and the tree that it came from.
const share = 16 << 20

// Reserve waits until the read in ctx has room to parse and send a large document.
func Reserve(ctx context.Context) error { return resources.Reserve(ctx, share) }

// ReadFile reads a file that will be parsed. It calls read with a small limit,
// and only for a larger file waits for room and calls it with the full one.
func ReadFile(ctx context.Context, limit int64, read func(limit int64) ([]byte, error)) ([]byte, error) {
	data, err := read(min(limit, SmallFile))
	if limit <= SmallFile || !errors.Is(err, confine.ErrTooLarge) {
		return data, err
	}
	if err := Reserve(ctx); err != nil {
		return nil, err
	}
	return read(limit)
}
