package resources

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/yosida95/uritemplate/v3"
)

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

// probeKey marks a list that is made only to see what the host has registered.
type probeKey struct{}

func isProbe(ctx context.Context) bool { return ctx.Value(probeKey{}) != nil }

func (r *sdkRegistry) probe(ctx context.Context) {
	if !r.probed {
		// What the host's middleware will not list counts as absent.
		ctx = context.WithValue(ctx, probeKey{}, true)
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
	return page[*mcp.Resource]{res.Resources, res.NextCursor, res.Meta, res.Cacheable}, nil
}

func (r *sdkRegistry) templatePage(ctx context.Context, cursor string) (page[*mcp.ResourceTemplate], error) {
	res, err := sendDown[*mcp.ListResourceTemplatesResult](ctx, r, methodListTemplates, &mcp.ListResourceTemplatesParams{Meta: r.meta(), Cursor: cursor})
	if err != nil {
		return page[*mcp.ResourceTemplate]{}, err
	}
	p := page[*mcp.ResourceTemplate]{nil, res.NextCursor, res.Meta, res.Cacheable}
	for _, t := range res.ResourceTemplates {
		if !isCatchAll(t.URITemplate) {
			p.items = append(p.items, t)
		} else if strings.HasPrefix(t.URITemplate, "{") {
			p.next = "" // only catch-alls are left
		}
	}
	return p, nil
}

// lacksPrompt reports whether the SDK is known to have no prompt of that name.
func (r *sdkRegistry) lacksPrompt(ctx context.Context, name string) bool {
	prompts, err := allPages(context.WithValue(ctx, probeKey{}, true), func(ctx context.Context, cursor string) (page[*mcp.Prompt], error) {
		res, err := sendDown[*mcp.ListPromptsResult](ctx, r, methodListPrompts, &mcp.ListPromptsParams{Meta: r.meta(), Cursor: cursor})
		if err != nil {
			return page[*mcp.Prompt]{}, err
		}
		return page[*mcp.Prompt]{items: res.Prompts, next: res.NextCursor}, nil
	})
	return err == nil && !slices.ContainsFunc(prompts, func(p *mcp.Prompt) bool { return p.Name == name })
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
