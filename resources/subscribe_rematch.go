package resources

import (
	"maps"
	"slices"
)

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
			s.mux.logger().Error("Watch failed", "uri", w.req.URI, "error", w.err)
		}
	}
	s.announce(slices.Values(moved))
}

// move reports whether req, which is nil for no route, is a change. It returns
// the new watch, if there is one.
func (s *subscriptions) move(sub *subscription, req *Request) (*watch, bool) {
	var resource *Request
	if req != nil {
		resource = req.resource()
	}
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
	s.join(sub, resource)
	return sub.topic.watch, true
}
