package remote

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources"
)

// maxReported is how many causes one error or log entry names.
const maxReported = 5

// metaCut marks a template of an upstream built on package resources whose
// instances are not all listed.
const metaCut = "mcpres/cut"

// install brings the Mux's routes into line with the upstream's lists. A route
// that has not changed stays, and so its subscribers are not disturbed. The
// error names the routes that conflict with the host's; the rest are served.
func (u *Upstream) install(l lists) error {
	if reflect.DeepEqual(l, u.catalog.Load().lists) {
		return nil
	}
	c := newCatalog(u.opts.Prefix, l)
	if len(c.leftOut) > 0 {
		u.opts.Logger.Warn("some entries of the upstream server are left out", "prefix", u.opts.Prefix,
			"count", len(c.leftOut), "error", masked{errors.Join(c.leftOut[:min(len(c.leftOut), maxReported)]...)})
	}
	u.catalog.Store(c)

	defer u.mux.NotifyListChanged() // the instances may be all that changed

	// New routes go in while the old still serve, so that no URI is left without
	// one for long. One that conflicts with an old route waits until that is gone.
	var waiting []listing
	for _, pattern := range slices.Sorted(maps.Keys(c.entries)) {
		route := c.entries[pattern].listing
		old, ok := u.added[pattern]
		if ok && reflect.DeepEqual(old, route) {
			continue
		}
		if ok {
			u.remove(pattern)
		}
		if u.add(route) != nil {
			waiting = append(waiting, route)
		}
	}
	for pattern := range u.added {
		if c.entries[pattern] == nil {
			u.remove(pattern)
		}
	}
	var errs []error
	for _, route := range waiting {
		if err := u.add(route); err != nil && !route.hidden && len(errs) < maxReported {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

func (u *Upstream) add(described listing) error {
	route := described.route
	route.Read, route.Watch, route.Middleware = u.read, u.watch, u.opts.Middleware
	if described.hidden {
		route.Present = func(context.Context) bool { return false }
	} else if strings.Contains(route.Pattern, "{") {
		route.List, route.Complete = u.list, u.complete
		route.MaxInstances = maxResources // the upstream has already chosen what to list
	}
	route.ParsesURI = true // the upstream knows which keys it takes
	if err := u.mux.Add("", route); err != nil {
		return err
	}
	u.added[route.Pattern] = described
	return nil
}

func (u *Upstream) remove(pattern string) {
	u.mux.Remove(pattern)
	delete(u.added, pattern)
}

// entryOf returns the latest entry for a request's route. It is empty if the
// route is being removed.
func (u *Upstream) entryOf(req *resources.Request) *entry {
	if e := u.catalog.Load().entries[req.Route.Pattern]; e != nil {
		return e
	}
	return &entry{}
}

func (u *Upstream) list(ctx context.Context, req *resources.Request, yield func(resources.Instance) bool) error {
	e := u.entryOf(req)
	for in, vars := range e.instancesAfter(req.After()) {
		r := in.Resource
		instance := resources.Instance{
			Vars: vars, Key: in.uri, Name: r.Name, Title: r.Title, Description: r.Description, MIMEType: r.MIMEType,
			Annotations: r.Annotations, Icons: r.Icons, Meta: r.Meta, Size: r.Size,
		}
		if instance.Meta == nil {
			instance.Meta = mcp.Meta{} // or the Mux would repeat the template's, which may hold whole schemas
		}
		if !yield(instance) {
			return nil
		}
	}
	if req.Search() != "" && e.route.Meta[metaCut] == true {
		return u.searchUnlisted(ctx, req, yield)
	}
	if u.catalog.Load().lists.cut {
		return resources.ErrMore
	}
	return nil
}

// complete asks the upstream. If that has nothing to offer, the values come from
// the resources that it lists.
func (u *Upstream) complete(ctx context.Context, req *resources.Request, name, prefix string) ([]string, error) {
	e, chosen := u.entryOf(req), req.Vars()
	if template := e.templates[name]; template != "" {
		found, err := request(ctx, u, func(ctx context.Context, s *session) (*mcp.CompleteResult, error) {
			if s.offers.Completions == nil {
				return &mcp.CompleteResult{}, nil
			}
			return s.Complete(ctx, &mcp.CompleteParams{
				Ref:      &mcp.CompleteReference{Type: "ref/resource", URI: template},
				Argument: mcp.CompleteParamsArgument{Name: name, Value: prefix},
				Context:  &mcp.CompleteContext{Arguments: chosen},
			})
		})
		switch refusal := upstreamError(err); {
		case refusal != nil && refusal.Code == jsonrpc.CodeMethodNotFound:
		case err != nil:
			return nil, relay(err, template, 0)
		case found.Completion.HasMore || found.Completion.Total > len(found.Completion.Values):
			return found.Completion.Values, resources.ErrMore
		case len(found.Completion.Values) > 0:
			return found.Completion.Values, nil
		}
	}
	return e.listedValues(chosen, name, prefix), nil
}

// listedValues returns the values of a variable that start with prefix, in the
// instances that agree with the values already chosen.
func (e *entry) listedValues(chosen resources.Vars, name, prefix string) []string {
	var values []string
	for _, vars := range e.instancesAfter("") {
		value, fits := vars[name]
		for other, text := range vars {
			fits = fits && (chosen[other] == "" || chosen[other] == text)
		}
		if fits && strings.HasPrefix(strings.ToLower(value), strings.ToLower(prefix)) {
			values = append(values, value)
		}
	}
	return values
}
