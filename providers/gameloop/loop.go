// Package gameloop runs reads on a game's own loop.
//
// MCP reads arrive on other goroutines, and a game's state is rarely safe for
// that. A [Loop] queues them. The game calls [Loop.Tick] once a tick and
// [Loop.Drawn] after drawing; the waiting reads copy what they need there, and
// encode it afterwards on their own goroutines.
//
// Hand the Loop to the groups with engine.On and ecs.On, and as the source of
// screenshot.Routes. [Read] serves a resource of the game's own.
package gameloop

import (
	"context"
	"errors"
	"image"
	"sync/atomic"
	"time"

	"github.com/mcpres/mcpres/providers/internal/pixels"
	"github.com/mcpres/mcpres/resources"
)

// ErrStopped fails a read of a game that is not running. A source that does
// without a [Loop] may return it too.
var ErrStopped = resources.Failf("the engine is not running")

// Options are the limits of a [Loop]. A zero field takes its default.
type Options struct {
	// Budget is the time after which one call of Tick or Drawn starts no
	// further read. The default is 1 ms.
	Budget time.Duration
	// Timeout is how long a read waits for the game. The default is 5 s.
	Timeout time.Duration
	// MaxPending is how many reads may wait; more are refused at once. The
	// default is 1,024.
	MaxPending int
}

func (o *Options) withDefaults() Options {
	var opts Options
	if o != nil {
		opts = *o
	}
	if opts.Budget <= 0 {
		opts.Budget = time.Millisecond
	}
	if opts.Timeout <= 0 {
		opts.Timeout = 5 * time.Second
	}
	if opts.MaxPending <= 0 {
		opts.MaxPending = 1024
	}
	return opts
}

// A Loop carries reads to the game's goroutine. It is a [Runner], and a source
// for package screenshot. Tick and Drawn may be called on different
// goroutines, each by one at a time; the other methods on any.
type Loop struct {
	opts         Options
	ticks, draws queue

	tickCount atomic.Int64
	history   atomic.Pointer[history] // nil until Stats is called

	frame   image.Image // set during Drawn
	copier  pixels.Copier
	viewers resources.Notifier
}

// New returns a Loop. opts may be nil.
func New(opts *Options) *Loop {
	return &Loop{opts: opts.withDefaults()}
}

// Tick runs waiting reads, within the budget. Call it once a tick, where the
// game's state is consistent, and also while the game is paused. With nothing
// waiting it only counts the tick.
func (l *Loop) Tick() {
	l.tickCount.Add(1)
	if !l.ticks.idle.Load() {
		l.tick()
	}
}

func (l *Loop) tick() {
	l.ticks.resume()
	l.draws.resume()
	l.serve(&l.ticks)
}

func (l *Loop) serve(q *queue) {
	start := time.Now()
	jobs := q.serve(start.Add(l.opts.Budget))
	if h := l.history.Load(); h != nil && jobs > 0 {
		h.addReads(start, jobs)
	}
}

// Ticks returns how many times Tick has been called. During a tick, that is the
// tick's number.
func (l *Loop) Ticks() int64 { return l.tickCount.Load() }

// Deadline returns when the function that Do is running should return: what is
// left of the tick's budget, shared with the other reads that wait. Call it only
// from that function. Long work stops then, and goes on in a further Do.
func (l *Loop) Deadline() time.Time { return l.ticks.deadline() }

// Drawn copies the pixels of frame if a screenshot is waiting. Call it after
// drawing; it does not keep frame. With nothing waiting and no subscriber it
// only notes the time, for [Loop.Stats]. A game that draws nothing may pass nil.
//
// An *image.RGBA, NRGBA, Gray or Paletted is copied as it is. An image with
// the method ReadPixels([]byte), as Ebitengine's has, is asked for its
// premultiplied RGBA bytes. Any other goes through package image/draw.
func (l *Loop) Drawn(frame image.Image) {
	if h := l.history.Load(); h != nil {
		h.addFrame(l.Ticks())
	}
	if !l.draws.idle.Load() {
		l.drawn(frame)
	}
}

func (l *Loop) drawn(frame image.Image) {
	// A frame without bounds fails the screenshot that tries to copy it.
	_ = protect(func() { l.copier.Expect(frame) })
	l.frame = frame
	l.serve(&l.draws)
	l.frame = nil
	if l.viewers.Watched() {
		l.viewers.Notify(nil)
		l.draws.idle.Store(false)
	}
}

// Stop says that the game's loop has ended. Reads then fail at once with
// [ErrStopped], until the next Tick.
func (l *Loop) Stop() {
	l.draws.stop()
	l.ticks.stop()
}

// Do runs f during a coming Tick and waits for it; see [Runner]. A panic in f
// becomes the error. Calling Do from the game's own goroutine times out.
func (l *Loop) Do(ctx context.Context, f func()) error {
	err := l.ticks.do(ctx, &l.opts, f)
	switch {
	case !errors.Is(err, errTimeout):
		return err
	case !l.ticks.hasStarted():
		return resources.Failf("%w: its loop did not start within %v", ErrStopped, l.opts.Timeout)
	default:
		return resources.Failf("the game loop did not answer within %v", l.opts.Timeout)
	}
}

// Frame returns a copy of the next frame that is passed to Drawn.
func (l *Loop) Frame(ctx context.Context) (image.Image, error) {
	buf := l.copier.Buffer()
	var frame image.Image
	err := l.draws.do(ctx, &l.opts, func() { frame = l.copier.Copy(buf, l.frame) })
	switch {
	case errors.Is(err, errTimeout):
		return nil, resources.Failf("the game drew no frame within %v; its window may be minimised", l.opts.Timeout)
	case err != nil:
		return nil, err
	}
	return frame, nil
}

// WatchFrames calls changed after each Drawn, until ctx ends.
func (l *Loop) WatchFrames(ctx context.Context, changed func()) error {
	l.viewers.WatchVars(ctx, nil, changed)
	l.draws.idle.Store(false)
	return nil
}
