package resources

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// maxCompletions is the protocol's limit on the values in one reply.
const maxCompletions = 100

// A completion finds the values of one variable that the caller may see.
type completion struct {
	*entry
	caller       caller
	name, prefix string
	hosts        func(context.Context) ([]string, error) // the host's own handler, if it has one

	values []string
	seen   map[string]bool
	more   bool // there may be others
}

type completeHandler = func(context.Context, *mcp.CompleteRequest) (*mcp.CompleteResult, error)

// handleComplete completes a variable of one of the Mux's templates. Anything
// else is for the host's handler, next, which may be nil.
func (m *Mux) handleComplete(ctx context.Context, req *mcp.CompleteRequest, next completeHandler) (*mcp.CompleteResult, error) {
	ref, from := req.Params.Ref, originOf(ctx)
	e := m.routes.get(ref.URI)
	hosts := e != nil && next != nil && from != nil && from.registry.hasTemplate(ctx, ref.URI)
	if e != nil && ref.Type == "ref/resource" && !hosts {
		m.report(ctx, func(r *report) { r.route = ref.URI })
		details, err := e.complete(ctx, req, next)
		if err != nil {
			return nil, m.failure(ctx, ref.URI, err).wire(nil)
		}
		if details != nil {
			return &mcp.CompleteResult{Completion: *details}, nil
		}
	}

	res := &mcp.CompleteResult{}
	if next != nil {
		var err error
		res, err = next(ctx, req)
		if err != nil || res != nil && len(res.Completion.Values) > 0 {
			return res, err
		}
	}
	if ref.Type == "ref/prompt" && from != nil && from.registry.lacksPrompt(ctx, ref.Name) {
		return nil, m.failure(ctx, "", Invalidf("unknown prompt %q", ref.Name)).wire(nil)
	}
	return res, nil
}

// complete answers a client. A route with no values of its own gets those of
// the host's handler. It returns nil if the template is hidden and has its own,
// which is then answered as one that does not exist.
func (e *entry) complete(ctx context.Context, req *mcp.CompleteRequest, next completeHandler) (*mcp.CompletionResultDetails, error) {
	t, err := e.mux.limits.begin(ctx, req.Session)
	if err != nil {
		return nil, err
	}
	defer t.end()
	argument, chosen := req.Params.Argument, Vars{}
	if req.Params.Context != nil {
		maps.Copy(chosen, req.Params.Context.Arguments)
	}
	c := &completion{entry: e, caller: callerOf(ctx, req.Extra), name: argument.Name, prefix: argument.Value, seen: map[string]bool{}}
	if next != nil && e.route.Complete == nil && e.route.List == nil {
		c.hosts = func(ctx context.Context) ([]string, error) {
			res, err := next(ctx, req)
			if err != nil || res == nil {
				return nil, err
			}
			if res.Completion.HasMore {
				err = ErrMore
			}
			return res.Completion.Values, err
		}
	}

	return guarded(t, &e.stuckLookups, func(ctx context.Context) (*mcp.CompletionResultDetails, error) {
		present, err := c.run(ctx, chosen)
		switch {
		case err == nil && len(c.values) > 0:
			return c.details(), nil
		case !present || !e.mux.sees(ctx, e.partialRequest(c.caller, nil)):
			if c.hosts != nil {
				return &mcp.CompletionResultDetails{}, nil
			}
			return nil, nil
		case err == nil || asNotFound(err) != nil:
			return &mcp.CompletionResultDetails{HasMore: c.more}, nil
		}
		return nil, err
	})
}

func (c *completion) details() *mcp.CompletionResultDetails {
	details := &mcp.CompletionResultDetails{
		Values: c.values[:min(len(c.values), maxCompletions)], HasMore: c.more || len(c.values) > maxCompletions,
	}
	if !c.more {
		details.Total = len(c.values)
	}
	return details
}

// run gathers the values, and reports whether the route is present.
func (c *completion) run(ctx context.Context, chosen Vars) (present bool, err error) {
	if err := c.check(chosen); err != nil {
		return c.isPresent(ctx, c.caller, nil), err
	}
	maps.DeleteFunc(chosen, func(key, text string) bool { return key == c.name || text == "" })
	tenants, err := c.tenantsFor(ctx, chosen)
	if err != nil {
		return true, err
	}
	for _, t := range tenants {
		if !c.isPresent(ctx, c.caller, t) {
			continue
		}
		present = true
		vars := maps.Clone(t.with(chosen))
		// An error may be about something that the caller may not see.
		err := c.gather(ctx, maps.Clone(vars))
		switch {
		case err == nil || !c.allowsVars(ctx, vars):
		case errors.Is(err, ErrMore):
			c.more = true
		default:
			return true, err
		}
	}
	return present, nil
}

func (c *completion) check(chosen Vars) error {
	if _, ok := c.variable(c.name); !ok {
		return Invalidf("template %q has no variable %q", c.route.Pattern, c.name)
	}
	chosen[c.name] = c.prefix
	for key, text := range chosen {
		if len(text) > c.mux.opts.MaxURIBytes {
			return Invalidf("argument %q is over the limit of %d bytes (MaxURIBytes)", key, c.mux.opts.MaxURIBytes)
		}
	}
	return c.checkValues(c.entry.values(chosen))
}

// tenantsFor returns the tenant that the client has chosen, or else those of
// the caller's that agree with what it has chosen so far.
func (c *completion) tenantsFor(ctx context.Context, chosen Vars) ([]tenant, error) {
	if t := c.group.tenantIn(chosen); len(t) == len(c.group.vars) || !c.hasTenants() {
		return []tenant{t}, nil
	}
	tenants, err := c.tenants(ctx, c.caller)
	return slices.DeleteFunc(tenants, func(t tenant) bool { return !agree(chosen, Vars(t)) }), err
}

// gather adds the values that go with those already chosen.
func (c *completion) gather(ctx context.Context, chosen Vars) error {
	req := c.partialRequest(c.caller, chosen)
	prefix := strings.ToLower(c.prefix)
	fits := func(vars Vars) bool {
		value, ok := vars[c.name]
		return ok && strings.HasPrefix(strings.ToLower(value), prefix)
	}
	offerAll := func(values []string, err error) error {
		for _, value := range values {
			chosen[c.name] = value
			c.offer(ctx, chosen)
		}
		return err
	}
	switch {
	case req.checkScopes() != nil:
	case c.hasTenants() && slices.Contains(c.group.vars, c.name):
		if fits(chosen) {
			c.offer(ctx, chosen)
		}
	case c.route.Complete != nil:
		return offerAll(c.route.Complete(withRequest(ctx, req), req, c.name, c.prefix))
	case c.hosts != nil:
		return offerAll(c.hosts(ctx))
	case c.route.List != nil:
		return c.list(ctx, req, func(in Instance) bool {
			if fits(in.Vars) && agree(chosen, in.Vars) {
				c.offer(ctx, in.Vars)
			}
			return true
		})
	}
	return nil
}

func (c *completion) offer(ctx context.Context, vars Vars) {
	value := vars[c.name]
	if !c.seen[value] && len(value) <= c.mux.opts.MaxURIBytes && ctx.Err() == nil && c.allowsVars(ctx, vars) {
		c.seen[value] = true
		c.values = append(c.values, value)
	}
}

// allowsVars authorizes a resource, or as much of one as vars names.
func (c *completion) allowsVars(ctx context.Context, vars Vars) bool {
	if c.mux.opts.Authorize == nil && !c.mux.routes.hasScopes.Load() {
		return true
	}
	req := c.partialRequest(c.caller, vars)
	if c.binder != nil {
		c.binder.Normalize(req.values)
	}
	if uri, err := c.pattern.URI(req.values); err == nil { // with all its values, it may be another route's
		req, err = c.mux.Lookup(uri)
		if err != nil {
			return false
		}
		req.setCaller(c.caller)
	}
	return c.mux.allows(ctx, req)
}

// agree reports whether a and b have the same value wherever both have one.
func agree(a, b Vars) bool {
	for name, text := range a {
		if other, ok := b[name]; ok && other != text {
			return false
		}
	}
	return true
}
