package resources

import (
	"context"
	"sync"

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
	resource := req.resource()
	req.Route.entry.caches.notify(resource.URI)
	if t := m.subs.topic(resource); t != nil {
		t.changes.Trigger()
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
		if _, failed := found.read(t, c, read, 0); asNotFound(failed) != nil {
			return nil, ErrNotFound
		}
	}
	return req, err
}

// listeners are functions to call when a resource of one route changes. They
// are called before subscribers are told, so that those read no stale copy.
type listeners struct {
	mu    sync.Mutex
	byURI map[string]map[*func()]bool
}

// add calls changed, which must not block, at each change until ctx ends.
func (l *listeners) add(ctx context.Context, uri string, changed func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byURI == nil {
		l.byURI = map[string]map[*func()]bool{}
	}
	if l.byURI[uri] == nil {
		l.byURI[uri] = map[*func()]bool{}
	}
	l.byURI[uri][&changed] = true
	context.AfterFunc(ctx, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.byURI[uri], &changed)
		if len(l.byURI[uri]) == 0 {
			delete(l.byURI, uri)
		}
	})
}

func (l *listeners) notify(uri string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for changed := range l.byURI[uri] {
		(*changed)()
	}
}
