package resources

// The SDK lists only what is registered with it. Our middleware asks it for the
// host's entries, and appends those of the Mux.

import (
	"cmp"
	"context"
	"iter"
	"maps"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources/internal/cursor"
)

func (mt *mount) listResources(ctx context.Context, next mcp.MethodHandler, req *mcp.ListResourcesRequest) (mcp.Result, error) {
	registry := &sdkRegistry{next: next, req: req}
	l := mergedList[*mcp.Resource]{
		mount: mt, method: methodList, registry: registry, hosts: registry.resourcePage, ours: (*lister).resources,
		key: func(r *mcp.Resource) string { return r.URI },
	}
	p, err := l.page(ctx, req.Session, cmp.Or(req.Params, &mcp.ListResourcesParams{}).Cursor)
	if err != nil {
		return nil, err
	}
	return &mcp.ListResourcesResult{Resources: p.items, NextCursor: p.next, Meta: p.meta, Cacheable: p.cache}, nil
}

func (mt *mount) listTemplates(ctx context.Context, next mcp.MethodHandler, req *mcp.ListResourceTemplatesRequest) (mcp.Result, error) {
	registry := &sdkRegistry{next: next, req: req}
	l := mergedList[*mcp.ResourceTemplate]{
		mount: mt, method: methodListTemplates, registry: registry, hosts: registry.templatePage, ours: (*lister).templates,
		key: func(t *mcp.ResourceTemplate) string { return t.URITemplate },
	}
	p, err := l.page(ctx, req.Session, cmp.Or(req.Params, &mcp.ListResourceTemplatesParams{}).Cursor)
	if err != nil {
		return nil, err
	}
	return &mcp.ListResourceTemplatesResult{ResourceTemplates: p.items, NextCursor: p.next, Meta: p.meta, Cacheable: p.cache}, nil
}

// A mergedList is the host's entries followed by ours.
type mergedList[T any] struct {
	*mount
	method   string
	registry *sdkRegistry
	hosts    pager[T]
	ours     func(*lister, cursor.Position) iter.Seq2[cursor.Position, T]
	key      func(T) string
}

// page returns the page at a client's cursor. The host's pages are passed on as
// they are, and the last of them is filled up with our entries.
func (l mergedList[T]) page(ctx context.Context, session *mcp.ServerSession, text string) (page[T], error) {
	m := l.mux
	at, err := cursor.DecodeList(l.method, text)
	if err != nil {
		return page[T]{}, m.failure(ctx, l.method, Invalidf("%w", err)).wire(nil)
	}
	// Every page asks the host, so that a refusal by its middleware stands.
	p, err := l.hosts(ctx, at.Host)
	if err != nil {
		return p, err
	}
	hosts, haveAll := p.items, at.Host == "" && p.next == ""
	p.items, p.meta = append([]T{}, p.items...), maps.Clone(p.meta)
	// "public" with no TTL is the SDK's default, not the host's choice. And no
	// choice of the host's can make public what depends on the caller.
	if p.cache.TTLMs == 0 || m.opts.Authorize != nil || m.opts.Tenants != nil || m.routes.listsVary.Load() {
		p.cache.CacheScope = scopePrivate
	}
	if text != "" && at.Host == "" { // past the host's pages
		p.items, p.next = p.items[:0], ""
	} else if p.next != "" {
		p.next = cursor.List{Method: l.method, Host: p.next}.Encode()
		return p, nil
	}

	if !haveAll {
		hosts, err = allPages(ctx, l.hosts)
		if err != nil {
			return p, err
		}
	}
	if err := l.fill(ctx, session, &p, hosts, at.Position); err != nil {
		return p, m.failure(ctx, l.method, err).wire(nil)
	}
	return p, ctx.Err()
}

// fill adds our entries after a position to p, but for those that the host has.
func (l mergedList[T]) fill(ctx context.Context, session *mcp.ServerSession, p *page[T], hosts []T, last cursor.Position) error {
	m := l.mux
	t, err := m.limits.begin(ctx, session)
	if err != nil {
		return err
	}
	defer t.end()
	m.listWatches.await(t)
	ours := &lister{
		mux: m, turn: t, caller: callerOf(ctx, l.registry.req.GetExtra()), pageSize: l.pageSize + len(hosts),
		quiet: l.method == methodListTemplates, reserved: l.hostBytes(ctx, hosts),
	}

	taken := make(map[string]bool, len(hosts))
	for _, item := range hosts {
		taken[l.key(item)] = true
	}
	room := cursor.Room{Entries: l.pageSize, Bytes: m.pageBytes(1)}
	for _, item := range p.items {
		room.Take(item)
	}
	for at, item := range l.ours(ours, last) {
		if taken[l.key(item)] {
			continue
		}
		if !m.fits(&room, item) {
			p.next, err = nextCursor(&room, l.method, last, at)
			return err
		}
		p.items = append(p.items, item)
		last = at
	}
	return ours.err
}

// hostBytes returns how much of the budget the host's own resources take.
func (l mergedList[T]) hostBytes(ctx context.Context, hosts []T) int {
	if l.mux.opts.View.Budget == 0 {
		return 0
	}
	resources, ok := any(hosts).([]*mcp.Resource)
	if !ok {
		resources, _ = allPages(ctx, l.registry.resourcePage) // what is refused here is refused to the client too
	}
	return cursor.Size(resources)
}
