package resources

// The SDK lists only what is registered with it. Our middleware asks it for the
// host's entries, and appends those of the Mux.

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/yosida95/uritemplate/v3"

	"github.com/mcpres/mcpres/resources/internal/cursor"
)

func (mt *mount) listResources(ctx context.Context, registry *sdkRegistry, req *mcp.ListResourcesRequest) (mcp.Result, error) {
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

func (mt *mount) listTemplates(ctx context.Context, registry *sdkRegistry, req *mcp.ListResourceTemplatesRequest) (mcp.Result, error) {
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
	if p.cache.TTLMs == 0 || m.listsVary() {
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
	reserved := l.hostBytes(ctx, hosts)
	refusal := l.asRead(ctx, l.registry, func(ctx context.Context) { err = l.fill(ctx, session, &p, hosts, reserved, at.Position) })
	if err := cmp.Or(refusal, err); err != nil {
		return p, m.failure(ctx, l.method, err).wire(nil)
	}
	return p, ctx.Err()
}

// fill adds our entries after a position to p, but for those that the host has.
func (l mergedList[T]) fill(ctx context.Context, session *mcp.ServerSession, p *page[T], hosts []T, reserved int, after cursor.Position) error {
	ours, err := l.mux.newLister(ctx, session, l.registry.req.GetExtra())
	if err != nil {
		return err
	}
	defer ours.turn.end()
	l.mux.listWatches.await(ours.turn)
	ours.pageSize, ours.reserved, ours.quiet = l.pageSize+len(hosts), reserved, l.method == methodListTemplates

	taken := make(map[string]bool, len(hosts))
	for _, item := range hosts {
		taken[l.key(item)] = true
	}
	room := listRoom{method: l.method, entries: l.pageSize, bytes: l.mux.pageBytes(1)}
	if len(p.items) > 0 {
		room.entries -= len(p.items)
		room.bytes -= cursor.Size(p.items)
		room.shared = true
	}
	items, next, err := listPage(ours, room, func(yield func(cursor.Position, T) bool) {
		for at, item := range l.ours(ours, after) {
			if !taken[l.key(item)] && !yield(at, item) {
				return
			}
		}
	})
	p.items, p.next = append(p.items, items...), next
	return err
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

// An sdkRegistry is the resources and templates that the host has registered
// directly with the SDK, as one request sees them. The SDK has no way to ask
// what those are, except by listing. We call such a list a probe.
type sdkRegistry struct {
	next mcp.MethodHandler
	req  mcp.Request

	probed    bool
	resources []*mcp.Resource
	templates []*mcp.ResourceTemplate
}

// probeKey marks a request that no client sent.
type probeKey struct{}

func asProbe(ctx context.Context) context.Context { return context.WithValue(ctx, probeKey{}, true) }

func isProbe(ctx context.Context) bool { return ctx.Value(probeKey{}) != nil }

func (r *sdkRegistry) probe(ctx context.Context) {
	if !r.probed {
		// What the host's middleware will not list counts as absent.
		ctx = asProbe(ctx)
		r.resources, _ = allPages(ctx, r.resourcePage)
		r.templates, _ = allPages(ctx, r.templatePage)
		r.probed = true
	}
}

func (r *sdkRegistry) hasTemplate(ctx context.Context, template string) bool {
	r.probe(ctx)
	return slices.ContainsFunc(r.templates, func(t *mcp.ResourceTemplate) bool { return t.URITemplate == template })
}

// has reports whether the SDK would give uri to one of the host's handlers.
func (r *sdkRegistry) has(ctx context.Context, uri string) bool {
	r.probe(ctx)
	return slices.ContainsFunc(r.resources, func(resource *mcp.Resource) bool { return resource.URI == uri }) ||
		slices.ContainsFunc(r.templates, func(t *mcp.ResourceTemplate) bool {
			head, _, _ := strings.Cut(t.URITemplate, "{")
			if !strings.HasPrefix(uri, head) {
				return false
			}
			template, err := uritemplate.New(t.URITemplate)
			return err == nil && template.Regexp().MatchString(uri)
		})
}

// A page is any kind of list result.
type page[T any] struct {
	items []T
	next  string
	meta  mcp.Meta
	cache mcp.Cacheable
}

type pager[T any] func(ctx context.Context, cursor string) (page[T], error)

func (r *sdkRegistry) resourcePage(ctx context.Context, cursor string) (page[*mcp.Resource], error) {
	res, err := sendDown[*mcp.ListResourcesResult](ctx, r, methodList, &mcp.ListResourcesParams{Meta: r.meta(), Cursor: cursor})
	if err != nil {
		return page[*mcp.Resource]{}, err
	}
	hosts := slices.DeleteFunc(slices.Clone(res.Resources), func(r *mcp.Resource) bool { return r.URI == ownURI })
	return page[*mcp.Resource]{hosts, res.NextCursor, res.Meta, res.Cacheable}, nil
}

func (r *sdkRegistry) templatePage(ctx context.Context, cursor string) (page[*mcp.ResourceTemplate], error) {
	res, err := sendDown[*mcp.ListResourceTemplatesResult](ctx, r, methodListTemplates, &mcp.ListResourceTemplatesParams{Meta: r.meta(), Cursor: cursor})
	if err != nil {
		return page[*mcp.ResourceTemplate]{}, err
	}
	p := page[*mcp.ResourceTemplate]{nil, res.NextCursor, res.Meta, res.Cacheable}
	for _, t := range res.ResourceTemplates {
		if t.URITemplate == catchAll || t.URITemplate == lastCatchAll {
			p.next = "" // only catch-alls are left
		} else {
			p.items = append(p.items, t)
		}
	}
	return p, nil
}

// lacksPrompt reports whether the SDK is known to have no prompt of that name.
func (r *sdkRegistry) lacksPrompt(ctx context.Context, name string) bool {
	prompts, err := allPages(asProbe(ctx), func(ctx context.Context, cursor string) (page[*mcp.Prompt], error) {
		res, err := sendDown[*mcp.ListPromptsResult](ctx, r, methodListPrompts, &mcp.ListPromptsParams{Meta: r.meta(), Cursor: cursor})
		if err != nil {
			return page[*mcp.Prompt]{}, err
		}
		return page[*mcp.Prompt]{items: res.Prompts, next: res.NextCursor}, nil
	})
	return err == nil && !slices.ContainsFunc(prompts, func(p *mcp.Prompt) bool { return p.Name == name })
}

// hostTools returns the tools that the server has, as far as it will say.
func (mt *mount) hostTools() (tools []*mcp.Tool) {
	// The SDK lists only for a session, so one is opened for a moment.
	ctx := asProbe(context.Background())
	near, _ := mcp.NewInMemoryTransports()
	session, err := mt.server.Connect(ctx, near, nil)
	if err != nil {
		return nil
	}
	defer session.Close()
	r := &sdkRegistry{next: mt.sdk, req: &mcp.ListToolsRequest{Session: session, Extra: &mcp.RequestExtra{}}}
	mt.mux.recovered(ctx, "listing the server's tools", func() {
		tools, _ = allPages(ctx, func(ctx context.Context, cursor string) (page[*mcp.Tool], error) {
			res, err := sendDown[*mcp.ListToolsResult](ctx, r, methodListTools, &mcp.ListToolsParams{Cursor: cursor})
			if err != nil {
				return page[*mcp.Tool]{}, err
			}
			return page[*mcp.Tool]{items: res.Tools, next: res.NextCursor}, nil
		})
	})
	return tools
}

func (r *sdkRegistry) meta() mcp.Meta {
	if !mcp.HasParams(r.req) {
		return nil
	}
	return r.req.GetParams().GetMeta()
}

// sendDown makes a request of the layers beneath ours, for the same caller.
func sendDown[R comparable, P mcp.Params](ctx context.Context, r *sdkRegistry, method string, params P) (R, error) {
	session, _ := r.req.GetSession().(*mcp.ServerSession)
	res, err := r.next(ctx, method, &mcp.ServerRequest[P]{Session: session, Params: params, Extra: r.req.GetExtra(), ID: r.req.GetID()})
	var zero R
	typed, _ := res.(R)
	if err == nil && typed == zero {
		err = fmt.Errorf("%s: middleware returned %T", method, res)
	}
	return typed, err
}

func allPages[T any](ctx context.Context, fetch pager[T]) ([]T, error) {
	p, err := fetch(ctx, "")
	all := slices.Clip(p.items)
	for cursor := ""; err == nil && p.next != "" && p.next != cursor; {
		cursor = p.next
		p, err = fetch(ctx, cursor)
		all = append(all, p.items...)
	}
	return all, err
}
