package resources

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources/internal/queue"
)

// subscriptions records who listens to what, on all of a Mux's servers.
type subscriptions struct {
	mux     *Mux
	id      string          // tells this Mux's notifications from others'
	rematch queue.Coalescer // runs after the routes change

	mu     sync.Mutex
	conns  map[*mcp.ServerSession]*conn
	topics map[topicKey]*topic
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
	s.topics = map[topicKey]*topic{}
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
	resource, opts := sub.req.resource(), &s.mux.opts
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
	s.join(sub, resource)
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

// topicFor returns a resource's topic, with a watch under way.
func (s *subscriptions) topicFor(resource *Request) *topic {
	key := topicKey{resource.Route, resource.URI}
	t := s.topics[key]
	if t == nil {
		t = newTopic(s, key)
		s.topics[key] = t
	}
	if t.watch == nil || t.watch.failed() {
		t.watch = startWatch(resource.Route.Watch, resource, t.changed)
	}
	return t
}

func (s *subscriptions) join(sub *subscription, resource *Request) {
	sub.topic = s.topicFor(resource)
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
		delete(s.topics, t.key)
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

func (s *subscriptions) topic(resource *Request) *topic {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.topics[topicKey{resource.Route, resource.URI}]
}
