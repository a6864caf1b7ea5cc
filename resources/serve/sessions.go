package serve

import (
	"context"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A session keeps what its client said of itself, so it weighs one for every
// sessionUnitBytes of the request that opened it.
const (
	sessionUnitBytes = 4 << 10
	maxOpeningBytes  = 1 << 20
)

// A sessionTable bounds the HTTP sessions, and ends those whose clients left
// without a word. The SDK's own time-out would also end a session that is
// waiting for notifications.
type sessionTable struct {
	ctx       context.Context // ends at shutdown
	maxWeight int
	timeout   time.Duration

	mu       sync.Mutex
	weight   int // of all sessions and listen streams
	sessions map[string]*session
}

type session struct {
	// sdk is nil until add is called. A client may use its ID before that, or
	// use an ID that no session has.
	sdk       *mcp.ServerSession
	weight    int
	requests  int       // requests and streams in progress
	idleSince time.Time // when requests last became 0
	expiry    *time.Timer
	closed    chan struct{}
}

func newSessionTable(ctx context.Context, o Options) *sessionTable {
	t := &sessionTable{ctx: ctx, maxWeight: o.MaxSessions, timeout: o.SessionTimeout, sessions: map[string]*session{}}
	context.AfterFunc(ctx, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		for id := range t.sessions {
			t.updateIdle(id)
		}
	})
	return t
}

// reserve takes room, and reports whether there was enough. To make room it
// closes the sessions that have been idle longest, but none that has been idle
// for less than a thirtieth of the time-out, which is by default a minute.
func (t *sessionTable) reserve(weight int) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	for t.weight+weight > t.maxWeight {
		oldest := t.longestIdle()
		if oldest == nil || time.Since(oldest.idleSince) < t.timeout/30 {
			return false
		}
		t.weight -= oldest.weight
		oldest.weight = 0
		oldest.expiry.Reset(0)
	}
	t.weight += weight
	return true
}

func (t *sessionTable) longestIdle() *session {
	var oldest *session
	for _, s := range t.sessions {
		if s.requests == 0 && s.weight > 0 && (oldest == nil || s.idleSince.Before(oldest.idleSince)) {
			oldest = s
		}
	}
	return oldest
}

func (t *sessionTable) release(weight int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.weight -= weight
}

// add hands reserved room to the session that a request has just opened. If it
// opened none, the room is given back.
func (t *sessionTable) add(server *mcp.Server, id string, weight int) {
	sdk := findSession(server, id)
	if sdk == nil {
		t.release(weight)
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	s := t.entry(id)
	s.sdk, s.weight, s.closed = sdk, weight, make(chan struct{})
	s.expiry = time.AfterFunc(t.timeout, func() { sdk.Close() })
	t.updateIdle(id)
	go func() {
		_ = sdk.Wait()
		t.mu.Lock()
		defer t.mu.Unlock()
		s.expiry.Stop()
		close(s.closed)
		t.weight -= s.weight
		s.sdk, s.weight = nil, 0
		t.updateIdle(id)
	}()
}

func findSession(server *mcp.Server, id string) *mcp.ServerSession {
	if id == "" {
		return nil
	}
	for sdk := range server.Sessions() {
		if sdk.ID() == id {
			return sdk
		}
	}
	return nil
}

// enter and leave mark the start and end of a request in a session.
func (t *sessionTable) enter(id string) { t.count(id, 1) }
func (t *sessionTable) leave(id string) { t.count(id, -1) }

func (t *sessionTable) count(id string, change int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.entry(id).requests += change
	t.updateIdle(id)
}

func (t *sessionTable) entry(id string) *session {
	if t.sessions[id] == nil {
		t.sessions[id] = &session{}
	}
	return t.sessions[id]
}

// updateIdle stops a busy session's timer, and starts an idle one's. The caller holds mu.
func (t *sessionTable) updateIdle(id string) {
	switch s := t.sessions[id]; {
	case s.sdk == nil:
		if s.requests == 0 {
			delete(t.sessions, id)
		}
	case s.requests > 0:
		s.expiry.Stop()
	case t.ctx.Err() != nil || s.weight == 0: // shut down, or closed to make room
		s.expiry.Reset(0)
	default:
		s.idleSince = time.Now()
		s.expiry.Reset(t.timeout)
	}
}

// wait returns when the sessions have closed, or ctx has ended.
func (t *sessionTable) wait(ctx context.Context) {
	var closing []chan struct{}
	t.mu.Lock()
	for _, s := range t.sessions {
		if s.sdk != nil {
			closing = append(closing, s.closed)
		}
	}
	t.mu.Unlock()
	for _, closed := range closing {
		select {
		case <-closed:
		case <-ctx.Done():
		}
	}
}
