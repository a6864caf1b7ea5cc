package limit

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

// A Ticket is what one request holds. Reads that are made from inside the
// request share it.
type Ticket[Conn comparable] struct {
	limiter *Limiter[Conn]

	mu               sync.Mutex
	conn             *connPool[Conn]
	place, connPlace bool
	bytes, connBytes int64
	laneBytes        int64 // those of bytes that came from the lane
	reply            int64 // the size of the reply

	waiting bool // for bytes
	starved bool // it waited in vain
	running int  // calls of the host's that may still use its bytes
	ended   bool
	unsent  bool // its reply has yet to be written
	overdue bool // it ended longer ago than the limiter's patience
	timer   *time.Timer
}

// Reserve waits until the request may hold n more bytes.
func (t *Ticket[Conn]) Reserve(ctx context.Context, n int64) error {
	if n <= Small {
		return nil
	}
	t.mu.Lock()
	t.releasePlaces()
	t.mu.Unlock()
	return t.take(ctx, n)
}

// Hold is Reserve for bytes that are in memory already. It keeps its place
// while it waits, or more such requests would pile up.
func (t *Ticket[Conn]) Hold(ctx context.Context, n int64) error {
	if n <= Small {
		return nil
	}
	return t.take(ctx, n)
}

// Fit waits until the request may hold a reply of n bytes, which exists
// already. It keeps its place meanwhile, or more such replies would pile up.
func (t *Ticket[Conn]) Fit(ctx context.Context, n int64) error {
	if n <= tiny {
		return nil
	}
	t.mu.Lock()
	t.reply = n
	more := n - t.bytes
	t.mu.Unlock()
	if n <= Small || more <= 0 {
		return nil
	}
	return t.take(ctx, more)
}

// take waits for n bytes. A request that has some already takes more only if
// they are free, and otherwise goes on without.
func (t *Ticket[Conn]) take(ctx context.Context, n int64) error {
	t.mu.Lock()
	n = min(n, t.limiter.maxBytes-t.bytes)
	if t.ended || n <= 0 {
		t.mu.Unlock()
		return ctx.Err()
	}
	conn, mayWait := t.conn, t.bytes == 0 && !t.waiting
	if mayWait {
		t.waiting = true
	}
	t.running++ // keeps conn
	t.mu.Unlock()

	got := func(s *semaphore.Weighted) bool { return s.TryAcquire(n) || mayWait && s.Acquire(ctx, n) == nil }
	gotConn := conn != nil && got(conn.bytes)
	var gotAll, gotLane bool
	switch {
	case conn != nil && !gotConn:
	case n > t.limiter.maxLane:
		gotAll = got(t.limiter.all.bytes)
	case t.limiter.all.bytes.TryAcquire(n):
		gotAll = true
	default:
		gotLane = got(t.limiter.lane)
		gotAll = gotLane
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	if gotLane {
		t.laneBytes += n
	}
	switch {
	case gotAll && gotConn:
		t.connBytes += n
		t.bytes += n
	case gotAll:
		t.bytes += n
	case gotConn:
		conn.bytes.Release(n)
	}
	if mayWait {
		t.waiting, t.starved = false, !gotAll
	}
	t.running--
	t.settle()
	return ctx.Err()
}

// Pause calls wait while the request holds nothing, and then waits for a place.
func (t *Ticket[Conn]) Pause(ctx context.Context, wait func()) error {
	t.mu.Lock()
	t.releasePlaces()
	t.releaseBytes()
	conn := t.conn // kept while the caller, a call of the host's, is running
	if conn != nil {
		conn.bytes.Release(t.connBytes)
	}
	t.connBytes = 0
	t.mu.Unlock()

	wait()
	return t.takePlaces(ctx, conn)
}

// takePlaces waits for a place in conn, which may be nil, and then for one in all.
func (t *Ticket[Conn]) takePlaces(ctx context.Context, conn *connPool[Conn]) error {
	take := func(p pool, held *bool) error {
		if err := p.places.Acquire(ctx, 1); err != nil {
			return err
		}
		t.update(func() {
			if *held { // by another read of the same request
				p.places.Release(1)
			}
			*held = true
		})
		return nil
	}
	if conn != nil {
		if err := take(conn.pool, &t.connPlace); err != nil {
			return err
		}
	}
	return take(t.limiter.all, &t.place)
}

// Starved reports whether the request is waiting for bytes, or waited in vain.
func (t *Ticket[Conn]) Starved() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.waiting || t.starved
}

// Large reports whether the request holds bytes, which others may be waiting for.
func (t *Ticket[Conn]) Large() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.bytes > 0
}

// Active reports whether the request has yet to end.
func (t *Ticket[Conn]) Active() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return !t.ended
}

// Enter marks the start of a call of the host's, which may outlast the
// request. The request's bytes stay taken until the matching Leave.
func (t *Ticket[Conn]) Enter() { t.update(func() { t.running++ }) }

// Leave is the end of what Enter started.
func (t *Ticket[Conn]) Leave() { t.update(func() { t.running-- }) }

// End ends the request.
func (t *Ticket[Conn]) End() { t.update(func() { t.ended = true }) }

// EndWhenSent ends the request, but its reply stays counted until sent ends.
func (t *Ticket[Conn]) EndWhenSent(sent context.Context) {
	t.update(func() {
		t.ended = true
		t.unsent = t.reply > 0 && sent.Done() != nil
		if t.unsent {
			context.AfterFunc(sent, func() { t.update(func() { t.unsent = false }) })
		}
	})
}

func (t *Ticket[Conn]) update(change func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change()
	t.settle()
}

// settle gives back whatever the request no longer needs.
func (t *Ticket[Conn]) settle() {
	if !t.ended {
		return
	}
	idle := t.running == 0
	t.releasePlace()
	if !t.unsent || t.bytes > 0 {
		t.releasePlaces()
	}
	if t.bytes > 0 && (t.overdue || idle && !t.unsent) {
		t.releaseBytes()
	}
	// An unsent reply counts against its own connection for as long as it takes.
	if t.connBytes > 0 && !t.unsent && (t.overdue || idle) {
		t.conn.bytes.Release(t.connBytes)
		t.connBytes = 0
	}
	if t.conn != nil && idle && !t.unsent {
		t.limiter.leave(t.conn)
		t.conn = nil
	}
	switch {
	case t.bytes > 0 && t.timer == nil:
		t.timer = time.AfterFunc(t.limiter.patience, func() { t.update(func() { t.overdue = true }) })
	case t.bytes == 0 && t.timer != nil:
		t.timer.Stop()
	}
}

func (t *Ticket[Conn]) releaseBytes() {
	t.limiter.all.bytes.Release(t.bytes - t.laneBytes)
	t.limiter.lane.Release(t.laneBytes)
	t.bytes, t.laneBytes = 0, 0
}

func (t *Ticket[Conn]) releasePlace() {
	if t.place {
		t.place = false
		t.limiter.all.places.Release(1)
	}
}

func (t *Ticket[Conn]) releasePlaces() {
	t.releasePlace()
	if t.connPlace {
		t.connPlace = false
		t.conn.places.Release(1)
	}
}
