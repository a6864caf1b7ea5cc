package resources

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Notify tells the subscribers of a resource that it has changed. Each hears it
// under the spelling that it subscribed with, whatever optional query keys that
// has. Notify never waits for a client. It fails only if [Mux.Lookup] does.
func (m *Mux) Notify(uri string) error {
	req, err := m.Lookup(uri)
	if err != nil {
		return err
	}
	if t := m.subs.topic(req.resource()); t != nil {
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
		whole := *found
		whole.req = new(Request)
		*whole.req = *found.req
		whole.req.viewKeys = nil
		if _, failed := whole.read(t, c, read, 0); asNotFound(failed) != nil {
			return nil, ErrNotFound
		}
	}
	return req, err
}

// watch has changed called at each change to a resource until ctx ends, before
// subscribers are told. It returns once changes are sure to be heard, or wait ends.
func (s *subscriptions) watch(ctx, wait context.Context, resource *Request, changed func()) error {
	s.mu.Lock()
	t := s.topicFor(resource)
	t.readers++
	w := t.watch
	s.mu.Unlock()

	t.inProcess.WatchVars(ctx, nil, changed)
	context.AfterFunc(ctx, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		t.readers--
		s.dropIfUnused(t)
	})
	select {
	case <-w.ready:
		return w.err
	case <-wait.Done():
		return wait.Err()
	}
}
