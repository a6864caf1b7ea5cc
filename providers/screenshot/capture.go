package screenshot

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"image/png"
	"slices"
	"sync"

	"github.com/mcpres/mcpres/providers/gameloop"
	"github.com/mcpres/mcpres/providers/internal/pixels"
	"github.com/mcpres/mcpres/resources"
)

// A capturer serves reads in rounds, one round at a time: it captures a frame,
// then encodes it once for each size that was asked for. A read joins the open
// round until the frame arrives, and after that waits for the next. So a flood
// costs one frame's memory and one core, and no read gets a frame that was
// captured before it asked.
//
// Under a base with variables, each tenant has rounds of its own.
type capturer struct {
	src    Source
	runner gameloop.Runner
	copier pixels.Copier

	mu   sync.Mutex
	last map[string]*round // by tenant: the newest round, until it has finished
}

type round struct {
	tenant   string
	readers  []*reader
	waiting  int
	cancel   context.CancelFunc
	closed   bool // it takes no more readers
	finished chan struct{}
}

// A reader is one read that waits for a round.
type reader struct {
	longest   int
	cancelled <-chan struct{}
	done      chan encoded
}

type encoded struct {
	png  []byte
	size image.Point
	err  error
}

func (c *capturer) request(ctx context.Context, tenant string, longest int) (encoded, error) {
	rd := &reader{longest: longest, cancelled: ctx.Done(), done: make(chan encoded, 1)}
	defer c.leave(c.join(ctx, tenant, rd))
	select {
	case p := <-rd.done:
		return p, p.err
	case <-ctx.Done():
		return encoded{}, ctx.Err()
	}
}

func (c *capturer) join(ctx context.Context, tenant string, rd *reader) *round {
	c.mu.Lock()
	defer c.mu.Unlock()
	r := c.last[tenant]
	if r == nil || r.closed {
		previous := r
		shared := context.Background()
		if tenant != "" {
			shared = context.WithoutCancel(ctx) // so that the source can tell which tenant
		}
		shared, cancel := context.WithCancel(shared)
		r = &round{tenant: tenant, cancel: cancel, finished: make(chan struct{})}
		c.last[tenant] = r
		go c.run(shared, r, previous)
	}
	r.readers = append(r.readers, rd)
	r.waiting++
	return r
}

func (c *capturer) leave(r *round) {
	c.mu.Lock()
	defer c.mu.Unlock()
	r.waiting--
	if r.waiting == 0 {
		r.cancel()
		r.closed = true
	}
}

func (c *capturer) finish(r *round) {
	c.mu.Lock()
	defer c.mu.Unlock()
	close(r.finished)
	if c.last[r.tenant] == r {
		delete(c.last, r.tenant)
	}
}

func (c *capturer) run(ctx context.Context, r, previous *round) {
	defer c.finish(r)
	if previous != nil {
		<-previous.finished
	}
	if ctx.Err() != nil {
		return
	}
	frame, err := c.capture(ctx)
	c.mu.Lock()
	r.closed = true
	c.mu.Unlock()

	var rgba *image.RGBA
	if err == nil {
		// The image's methods are the host's code, and may panic.
		rgba, err = gameloop.Call(ctx, nil, func() (*image.RGBA, error) {
			if frame == nil || frame.Bounds().Empty() {
				return nil, resources.Failf("the frame is empty")
			}
			return pixels.RGBA(frame), nil
		})
	}
	if err != nil {
		if ctx.Err() != nil { // nobody is left to tell
			return
		}
		err = failed("captured", err)
		for _, rd := range r.readers {
			rd.done <- encoded{err: err}
		}
		return
	}
	encodeAll(ctx, rgba, r.readers)
}

func (c *capturer) capture(ctx context.Context) (image.Image, error) {
	if c.runner == nil {
		return gameloop.Call(ctx, nil, func() (image.Image, error) { return c.src.Frame(ctx) })
	}
	buf := c.copier.Buffer()
	return gameloop.Call(ctx, c.runner, func() (image.Image, error) {
		frame, err := c.src.Frame(ctx)
		if err != nil {
			return nil, err
		}
		return c.copier.Copy(buf, frame), nil
	})
}

// encodeAll answers the readers, smallest first, since those are the quickest.
func encodeAll(ctx context.Context, frame *image.RGBA, readers []*reader) {
	slices.SortFunc(readers, func(a, b *reader) int { return cmp.Compare(a.longest, b.longest) })
	var last encoded
	for _, rd := range readers {
		select {
		case <-rd.cancelled:
			continue
		default:
		}
		if size := pixels.Fit(frame.Rect.Size(), rd.longest); size != last.size {
			data, err := gameloop.Call(ctx, nil, func() ([]byte, error) { return encode(pixels.Flatten(frame, size)) })
			last = encoded{png: data, size: size}
			if err != nil {
				last.err = failed("encoded", err)
			}
		}
		rd.done <- last
	}
}

func encode(img *image.RGBA) ([]byte, error) {
	var buf bytes.Buffer
	// The default level takes several times longer to save a fifth.
	err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&buf, img)
	return buf.Bytes(), err
}

// failed says which step went wrong, and why if the cause is fit to show. It
// does not wrap the cause, which must not turn the read into a not-found.
func failed(step string, cause error) error {
	var shown *resources.Error
	if errors.As(cause, &shown) {
		return resources.Failf("the frame could not be %s: %s", step, shown.Error())
	}
	return fmt.Errorf("%w: %s", resources.Failf("the frame could not be %s; the server's log has the cause", step), cause.Error())
}
