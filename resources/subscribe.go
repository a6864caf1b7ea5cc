package resources

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"maps"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/redact"
	"github.com/mcpres/mcpres/resources/internal/queue"
)

// subscriptions records who listens to what, on all of a Mux's servers.
type subscriptions struct {
	mux     *Mux
	id      string          // tells this Mux's notifications from others'
	rematch queue.Coalescer // runs after the routes change

	mu     sync.Mutex
	conns  map[*mcp.ServerSession]*conn
	topics map[topicKey]map[string]*topic // and then by caller, or ""
	count  int
}

type conn struct {
	server *mcp.Server
	subs   map[string]*subscription // by the URI as the client wrote it
	count  int
	caller caller // as it last showed itself with a token, since subscribing
	// Before 2026-07-28 the SDK does not unsubscribe a connection that closes,
	// so a goroutine waits for that.
	awaited bool
}

type subscription struct {
	rawURI      string
	modern      bool
	ctx         context.Context // of the request that made it, for its values
	unsubscribe func()          // as if the client had asked

	// Guarded by subscriptions.mu.
	req   *Request
	conn  *conn
	topic *topic // nil while it has no route
	count int    // from 2026-07-28, each listen counts
}

func (s *subscriptions) init(m *Mux) {
	s.mux, s.id = m, rand.Text()
	s.rematch.Run = s.followRoutes
	s.conns = map[*mcp.ServerSession]*conn{}
	s.topics = map[topicKey]map[string]*topic{}
}

// add returns once changes are sure to be heard.
func (s *subscriptions) add(t *turn, server *mcp.Server, session *mcp.ServerSession, sub *subscription) error {
	matched := sub.req.Route
	w, err := s.record(server, session, sub)
	if err != nil {
		return err
	}
	if req, err := s.mux.Lookup(sub.rawURI); err != nil || req.Route != matched {
		s.rematch.Trigger() // the routes changed meanwhile
	}
	select {
	case <-w.ready:
		err = w.err
	case <-t.Done():
		err = t.explain()
	}
	if err != nil {
		s.remove(session, sub.rawURI)
	}
	return err
}

// record counts a subscription against the limits, and returns the watch that
// will hear of its changes.
func (s *subscriptions) record(server *mcp.Server, session *mcp.ServerSession, sub *subscription) (*watch, error) {
	opts := &s.mux.opts
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.conns[session]
	if c == nil {
		c = &conn{server: server, subs: map[string]*subscription{}}
	}
	known := c.subs[sub.rawURI]
	switch {
	case known != nil && !sub.modern: // subscribing again counts once
	case c.count >= opts.MaxSubscriptionsPerConn:
		return nil, Failf("this connection is at the limit of %d subscriptions (MaxSubscriptionsPerConn)", opts.MaxSubscriptionsPerConn)
	case s.count >= opts.MaxSubscriptions:
		return nil, Failf("the server is at the limit of %d subscriptions (MaxSubscriptions)", opts.MaxSubscriptions)
	default:
		sub.count++
		c.count++
		s.count++
	}
	sub.conn = c
	c.subs[sub.rawURI] = sub
	s.conns[session] = c
	s.join(sub)
	if known != nil { // the new one takes its place
		sub.count += known.count
		s.leave(known)
	}
	if !sub.modern && !c.awaited {
		c.awaited = true
		go s.dropWhenClosed(session, c)
	}
	return sub.topic.watch, nil
}

// topicFor returns the topic of a request's resource, with a watch under way.
func (s *subscriptions) topicFor(ctx context.Context, req *Request) *topic {
	resource := req.resource()
	key, caller := topicKey{resource.Route, resource.URI}, ""
	if req.Route.WatchPerCaller {
		caller = cmp.Or(req.CallerKey(), rand.Text()) + req.URI
		resource = &Request{URI: req.URI, Route: req.Route, Token: req.Token, Header: req.Header, values: req.values}
	} else {
		ctx = context.Background() // the watch is shared, so it sees nobody's values
	}
	if s.topics[key] == nil {
		s.topics[key] = map[string]*topic{}
	}
	t := s.topics[key][caller]
	if t == nil {
		t = &topic{key: key, caller: caller, id: rand.Text(), subs: map[*subscription]bool{}}
		t.changes.Pause = s.mux.opts.NotifyInterval
		t.changes.Run = func() { s.announce(maps.Keys(t.subs), t.id) }
		s.topics[key][caller] = t
	}
	if t.watch == nil || t.watch.failed() {
		t.watch = startWatch(ctx, resource.Route.Watch, resource, t.changed)
	}
	return t
}

func (s *subscriptions) join(sub *subscription) {
	sub.topic = s.topicFor(sub.ctx, sub.req)
	sub.topic.subs[sub] = true
}

func (s *subscriptions) leave(sub *subscription) {
	t := sub.topic
	if t == nil {
		return
	}
	sub.topic = nil
	delete(t.subs, sub)
	s.dropIfUnused(t)
}

func (s *subscriptions) dropIfUnused(t *topic) {
	if len(t.subs) == 0 && t.readers == 0 {
		t.watch.stop()
		delete(s.topics[t.key], t.caller)
		if len(s.topics[t.key]) == 0 {
			delete(s.topics, t.key)
		}
	}
}

func (s *subscriptions) dropWhenClosed(session *mcp.ServerSession, c *conn) {
	_ = session.Wait() // however it ended
	s.mu.Lock()
	subs := slices.Collect(maps.Values(c.subs))
	s.mu.Unlock()
	for _, sub := range subs {
		sub.unsubscribe()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, sub := range c.subs { // if the host's middleware refused
		s.release(sub, sub.count)
	}
	delete(s.conns, session)
}

// remove reports whether there was such a subscription.
func (s *subscriptions) remove(session *mcp.ServerSession, rawURI string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.conns[session]
	if c == nil || c.subs[rawURI] == nil {
		return false
	}
	s.release(c.subs[rawURI], 1)
	if c.count == 0 && !c.awaited {
		delete(s.conns, session)
	}
	return true
}

func (s *subscriptions) release(sub *subscription, count int) {
	s.count -= count
	sub.conn.count -= count
	sub.count -= count
	if sub.count == 0 {
		delete(sub.conn.subs, sub.rawURI)
		s.leave(sub)
	}
}

// find returns what a connection subscribed to, with its latest token, and the
// context to authorize that in. The request is nil if it did not subscribe.
func (s *subscriptions) find(session *mcp.ServerSession, rawURI string) (context.Context, *Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.conns[session]
	if c == nil || c.subs[rawURI] == nil {
		return nil, nil
	}
	sub := c.subs[rawURI]
	req := *sub.req
	if c.caller.token != nil {
		req.setCaller(c.caller)
	}
	return sub.ctx, &req
}

// renew records the latest token that a connection has shown.
func (s *subscriptions) renew(session *mcp.ServerSession, latest caller) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.conns[session]; c != nil {
		c.caller = latest
	}
}

// hears reports whether a connection is subscribed to a spelling, and if topicID
// is not "", whether that is by way of that topic.
func (s *subscriptions) hears(session *mcp.ServerSession, rawURI, topicID string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.conns[session]
	if c == nil || c.subs[rawURI] == nil {
		return false
	}
	t := c.subs[rawURI].topic
	return topicID == "" || t != nil && t.id == topicID
}

// Notify tells the subscribers of a resource that it has changed. Each hears it
// under the spelling that it subscribed with, whatever optional query keys that
// has. Notify never waits for a client. It fails only if [Mux.Lookup] does.
func (m *Mux) Notify(uri string) error {
	req, err := m.Lookup(uri)
	if err != nil {
		return err
	}
	m.subs.mu.Lock()
	topics := slices.Collect(maps.Values(m.subs.topics[topicKey{req.Route, req.resource().URI}]))
	m.subs.mu.Unlock()
	for _, t := range topics {
		t.changed()
	}
	return nil
}

// admit returns the request to subscribe to, if the caller may. read is the
// client's request, as if it were a read.
func (found *matchResult) admit(t *turn, c caller, read *mcp.ReadResourceRequest) (*Request, error) {
	if found.req == nil {
		return nil, found.err
	}
	e := found.req.Route.entry
	req, err := guarded(t, &e.stuckLookups, func(ctx context.Context) (*Request, error) {
		req, err := found.authorize(ctx, c)
		if err != nil {
			return nil, err
		}
		return req, e.checkRequest(req)
	})
	if err == nil && found.mux.opts.Authorize != nil && len(req.resource().values) > 0 {
		// A denied instance is refused, so a missing one must be too.
		whole := *found.req
		whole.viewKeys = nil // one of them might wait
		probe := &matchResult{mux: found.mux, rawURI: found.rawURI, req: &whole}
		if _, failed := probe.read(t, c, read, 0); asNotFound(failed) != nil {
			return nil, ErrNotFound
		}
	}
	return req, err
}

// routesChanged starts followRoutes, which takes time for each subscription and
// so runs once for many changes.
func (s *subscriptions) routesChanged() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.count > 0 {
		s.rematch.Trigger()
	}
}

// followRoutes moves each subscription to the route that its URI has now, if
// any, and tells those that moved.
func (s *subscriptions) followRoutes() {
	var all, moved []*subscription
	s.mu.Lock()
	for _, c := range s.conns {
		all = slices.AppendSeq(all, maps.Values(c.subs))
	}
	s.mu.Unlock()

	watches := map[*watch]bool{}
	for _, sub := range all {
		req, _ := s.mux.Lookup(sub.rawURI)
		if w, ok := s.move(sub, req); ok {
			moved = append(moved, sub)
			watches[w] = true
		}
	}
	delete(watches, nil)
	for w := range watches {
		<-w.ready
		if w.err != nil {
			s.mux.log(context.Background(), slog.LevelError, "Watch failed", w.err, "uri", redact.ForLog(w.req.URI))
		}
	}
	s.announce(slices.Values(moved), "")
}

// move reports whether req, which is nil for no route, is a change. It returns
// the new watch, if there is one.
func (s *subscriptions) move(sub *subscription, req *Request) (*watch, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case sub.conn.subs[sub.rawURI] != sub: // it has ended
		return nil, false
	case req == nil:
		had := sub.topic != nil
		s.leave(sub)
		return nil, had
	case sub.topic != nil && req.Route == sub.req.Route:
		return nil, false
	}
	s.leave(sub)
	req.setCaller(sub.req.caller())
	sub.req = req
	s.join(sub)
	return sub.topic.watch, true
}
