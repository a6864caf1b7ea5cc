// Package screenshot serves a game's present frame as a PNG:
//
//	screenshot/current{?max}  at full size, or with no side longer than max
//	screenshot/thumbnail      with no side longer than 256 pixels
//
// Frames are made opaque over black, and are never enlarged. Concurrent reads
// share one capture, and one encoding for each size.
package screenshot

import (
	"context"
	"encoding/base64"
	"image"
	"math"
	"net/url"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/providers/gameloop"
	"github.com/mcpres/mcpres/resources"
)

const (
	mimeType      = "image/png"
	thumbnailSide = 256
)

// A Source captures frames. A [*gameloop.Loop] is one.
type Source interface {
	// Frame returns the present frame. The image is only read. Unless [On] is
	// used, it must not change afterwards. One capture serves several reads,
	// so ctx holds none of their values, and ends when all have given up. Under
	// a base with variables it holds those of the first read, and is shared only
	// by reads with the same variables; see resources.RequestFrom.
	// A client sees an error made by resources.Failf; any other is logged.
	Frame(ctx context.Context) (image.Image, error)
}

// A Watcher is a [Source] that announces new frames.
type Watcher interface {
	// WatchFrames returns at once, and calls changed until ctx ends.
	WatchFrames(ctx context.Context, changed func()) error
}

// Func makes a Source of a function.
type Func func(ctx context.Context) (image.Image, error)

// Frame calls f.
func (f Func) Frame(ctx context.Context) (image.Image, error) { return f(ctx) }

// An Option changes the routes.
type Option func(*options)

type options struct{ runner gameloop.Runner }

// On has the source called, and its pixels copied, through r. The source may
// then return the image that the game draws into. A source that is itself a
// [*gameloop.Loop] does this already, and On is ignored.
func On(r gameloop.Runner) Option {
	return func(o *options) { o.runner = r }
}

// Routes returns the group's routes.
func Routes(src Source, opts ...Option) []resources.Route {
	var o options
	for _, opt := range opts {
		opt(&o)
	}
	c := &capturer{src: src, last: map[string]*round{}}
	if _, ok := src.(*gameloop.Loop); !ok {
		c.runner = o.runner
	}
	var watch func(context.Context, *resources.Request, func()) error
	if w, ok := src.(Watcher); ok {
		watch = func(ctx context.Context, _ *resources.Request, changed func()) error {
			return w.WatchFrames(ctx, changed)
		}
	}
	return []resources.Route{
		resources.Typed(resources.Route{
			Pattern:     "screenshot/current{?max}",
			Name:        "screenshot-current",
			Title:       "Screenshot",
			Description: "The present frame. It is unscaled, unless max gives the longest side in pixels.",
			MIMEType:    mimeType,
			Watch:       watch,
		}, c.current),
		{
			Pattern:     "screenshot/thumbnail",
			Name:        "screenshot-thumbnail",
			Title:       "Screenshot thumbnail",
			Description: "The present frame, shrunk to at most 256 pixels a side.",
			MIMEType:    mimeType,
			Watch:       watch,
			Read: func(ctx context.Context, req *resources.Request) (*mcp.ReadResourceResult, error) {
				return c.read(ctx, req, thumbnailSide)
			},
		},
	}
}

type currentVars struct {
	Max *int `uri:"max"`
}

func (c *capturer) current(ctx context.Context, req *resources.Request, in currentVars) (*mcp.ReadResourceResult, error) {
	switch {
	case in.Max == nil:
		return c.read(ctx, req, math.MaxInt)
	case *in.Max < 1:
		return nil, resources.Invalidf("max is %d; expected the longest side in pixels, 1 or more", *in.Max)
	}
	return c.read(ctx, req, *in.Max)
}

// tenantOf returns the values of the base's variables, or "" if it has none.
func tenantOf(req *resources.Request) string {
	values := url.Values{}
	for name, value := range req.Vars() {
		if name != "max" {
			values.Set(name, value)
		}
	}
	return values.Encode()
}

func (c *capturer) read(ctx context.Context, req *resources.Request, longest int) (*mcp.ReadResourceResult, error) {
	p, err := c.request(ctx, tenantOf(req), longest)
	if err != nil {
		return nil, err
	}
	// The Mux would refuse it too, but could not name the way out.
	const envelope = 512 // the JSON around the blob, generously
	size, limit := base64.StdEncoding.EncodedLen(len(p.png))+len(req.URI)+envelope, req.MaxResultBytes()
	if size > limit {
		// The size goes roughly with the area.
		side := max(1, int(0.8*math.Sqrt(float64(limit)/float64(size))*float64(max(p.size.X, p.size.Y))))
		return nil, resources.Failf("the %dx%d screenshot takes %d bytes, over the result limit of %d; ask for a smaller one with screenshot/current?max=%d",
			p.size.X, p.size.Y, size, limit, side)
	}
	return resources.Blob(p.png, mimeType)
}
