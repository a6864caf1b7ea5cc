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

// A camera serves reads in rounds, one round at a time: it captures a frame,
// then encodes it once for each size that was asked for. A read joins the open
// round until the frame arrives, and after that waits for the next. So a flood
// costs one frame's memory and one core, and no read gets a frame that was
// captured before it asked.
type camera struct {
	src    Source
	runner gameloop.Runner
	copier pixels.Copier

	working sync.Mutex // held through a round

	mu   sync.Mutex
	open *round
}

type round struct {
	orders  []*order
	waiting int
	cancel  context.CancelFunc
}

// An order is one read's part in a round.
type order struct {
	longest int
	gone    <-chan struct{}
	done    chan picture
}

type picture struct {
	png  []byte
	size image.Point
	err  error
}

func (c *camera) shoot(ctx context.Context, longest int) (picture, error) {
	o := &order{longest: longest, gone: ctx.Done(), done: make(chan picture, 1)}
	defer c.leave(c.join(o))
	select {
	case p := <-o.done:
		return p, p.err
	case <-ctx.Done():
		return picture{}, ctx.Err()
	}
}

func (c *camera) join(o *order) *round {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.open == nil {
		ctx, cancel := context.WithCancel(context.Background())
		c.open = &round{cancel: cancel}
		go c.run(ctx, c.open)
	}
	c.open.orders = append(c.open.orders, o)
	c.open.waiting++
	return c.open
}

func (c *camera) leave(r *round) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if r.waiting--; r.waiting == 0 {
		r.cancel()
		c.closeLocked(r)
	}
}

func (c *camera) closeLocked(r *round) {
	if c.open == r {
		c.open = nil
	}
}

func (c *camera) run(ctx context.Context, r *round) {
	c.working.Lock()
	defer c.working.Unlock()
	if ctx.Err() != nil {
		return
	}
	frame, err := c.capture(ctx)
	c.mu.Lock()
	c.closeLocked(r)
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
		for _, o := range r.orders {
			o.done <- picture{err: err}
		}
		return
	}
	develop(ctx, rgba, r.orders)
}

func (c *camera) capture(ctx context.Context) (image.Image, error) {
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

// develop fills the orders, smallest first, since those are the quickest.
func develop(ctx context.Context, frame *image.RGBA, orders []*order) {
	slices.SortFunc(orders, func(a, b *order) int { return cmp.Compare(a.longest, b.longest) })
	var last picture
	for _, o := range orders {
		select {
		case <-o.gone:
			continue
		default:
		}
		if size := pixels.Fit(frame.Rect.Size(), o.longest); size != last.size {
			data, err := gameloop.Call(ctx, nil, func() ([]byte, error) { return encode(pixels.Flatten(frame, size)) })
			last = picture{png: data, size: size}
			if err != nil {
				last.err = failed("encoded", err)
			}
		}
		o.done <- last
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
