// Package limit bounds the requests in progress and the bytes that they hold,
// in all and for each connection.
//
// A request takes a place when it starts. If it turns out to be large, it
// gives the place up and waits for bytes, so that small ones pass it. Only its
// first reservation waits, so no two requests ever wait for each other's bytes.
//
// Bytes are given out in order. So that the largest requests, or clients that
// do not collect them, hold up nobody else, there is a lane with an eighth as
// many bytes again for requests of up to a quarter of that.
package limit

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// Small is the most bytes that a request may hold without reserving them.
	Small = 256 << 10
	// A reply of up to this size is not worth tracking until it is sent.
	tiny = 16 << 10
)

// A Quota is a number of requests and of bytes.
type Quota struct {
	Requests int
	Bytes    int64
}

// A Limiter hands out tickets.
type Limiter[Conn comparable] struct {
	all      pool
	lane     *semaphore.Weighted
	maxLane  int64 // bytes that one request can hold of the lane
	perConn  Quota
	maxBytes int64         // that one request can hold
	patience time.Duration // with an ended request that still holds bytes

	mu    sync.Mutex
	conns map[Conn]*connPool[Conn] // only those that have tickets
}

type pool struct{ places, bytes *semaphore.Weighted }

func newPool(q Quota) pool {
	return pool{semaphore.NewWeighted(int64(q.Requests)), semaphore.NewWeighted(q.Bytes)}
}

type connPool[Conn comparable] struct {
	pool
	conn    Conn
	tickets int
}

// New returns a Limiter. A request that has ended gives back its bytes after
// patience at the latest, so that one stuck client or handler starves no others.
func New[Conn comparable](all, perConn Quota, patience time.Duration) *Limiter[Conn] {
	return &Limiter[Conn]{
		all: newPool(all), perConn: perConn, maxBytes: min(all.Bytes, perConn.Bytes), patience: patience,
		lane: semaphore.NewWeighted(all.Bytes / 8), maxLane: all.Bytes / 32,
		conns: map[Conn]*connPool[Conn]{},
	}
}

// Admit waits for a place. The zero Conn stands for a caller with no
// connection. If ctx ends first, Admit returns its error.
func (l *Limiter[Conn]) Admit(ctx context.Context, conn Conn) (*Ticket[Conn], error) {
	t := &Ticket[Conn]{limiter: l}
	var none Conn
	if conn != none {
		t.conn = l.join(conn)
	}
	if err := t.takePlaces(ctx, t.conn); err != nil {
		t.End()
		return nil, err
	}
	return t, nil
}

func (l *Limiter[Conn]) join(conn Conn) *connPool[Conn] {
	l.mu.Lock()
	defer l.mu.Unlock()
	p := l.conns[conn]
	if p == nil {
		p = &connPool[Conn]{pool: newPool(l.perConn), conn: conn}
		l.conns[conn] = p
	}
	p.tickets++
	return p
}

func (l *Limiter[Conn]) leave(p *connPool[Conn]) {
	l.mu.Lock()
	defer l.mu.Unlock()
	p.tickets--
	if p.tickets == 0 {
		delete(l.conns, p.conn)
	}
}
