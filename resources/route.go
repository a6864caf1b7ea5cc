package resources

import (
	"context"
	"reflect"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources/internal/binding"
)

// A Handler reads a resource. It returns [ErrNotFound] if there is none.
//
// The Mux fills in the URI and the MIME type of contents that lack them. It
// does so on a copy, so a handler may return one result many times.
type Handler func(ctx context.Context, req *Request) (*mcp.ReadResourceResult, error)

// Middleware wraps the reading of a resource. It runs after authorization.
type Middleware func(next Handler) Handler

// A Route is one resource, or a family of them if its pattern has variables.
// Name and Read are required. Its functions may be called concurrently.
type Route struct {
	// Pattern is an RFC 6570 template that follows the base given to [Mux.Add].
	// In [Request.Route] it includes the base.
	Pattern string

	// Scopes are those that the caller's token must have, all of them. Without
	// them a read is refused with their names, which package serve sends as a
	// 403. The route is still listed, but not its instances. See [WithScopes].
	Scopes []string

	// These are shown in lists.
	Name        string
	Title       string
	Description string
	MIMEType    string
	Annotations *mcp.Annotations
	Icons       []mcp.Icon
	Meta        mcp.Meta
	Size        int64 // in bytes, of a resource whose pattern needs no values

	// Cacheable tells clients who may keep a result, and for how long. It applies
	// where the result itself does not say. The default is private, for 0 ms.
	Cacheable mcp.Cacheable

	Read Handler

	// List yields the instances of a template, in a stable order, until yield
	// returns false. The first [Options.MaxInstances] that the caller may see
	// are listed as resources. All of them can be searched, and they feed
	// completion and suggestions too. The request has the caller's Token, and
	// the values of the base's variables. For long lists, see [Instance.Key].
	//
	// Yield calls [Options.Authorize], so hold no lock or connection that the
	// hook needs.
	List func(ctx context.Context, req *Request, yield func(Instance) bool) error

	// MaxInstances, if it is set, replaces [Options.MaxInstances].
	MaxInstances int

	// Complete returns the values of the named variable that fit prefix; req
	// holds the values already chosen. The Mux drops those that the caller may
	// not see, and sends the first 100 with the count. If there are too many to
	// return, return some with [ErrMore]. The default is to search List.
	Complete func(ctx context.Context, req *Request, name, prefix string) ([]string, error)

	// Suggest returns instances that a request which found nothing may have
	// meant, best first. The client is told the first five that it may see. The
	// default is to look for near values with Complete or List, which costs a
	// call for each miss; [NoSuggestions] saves that.
	Suggest func(ctx context.Context, req *Request) ([]Vars, error)

	// Present, while it reports false, keeps the route out of lists, completion
	// and suggestions. Reads still reach Read, which can say what is missing.
	Present func(ctx context.Context) bool

	// Watch is called when a resource gets its first subscriber. It sets up
	// and returns. From then until ctx ends, with the last subscriber, each
	// call of changed tells them all; changed is cheap and never blocks. A
	// [Cache] and a read that waits for a change count as subscribers.
	// The request has no optional query values, and no caller. See [Notifier].
	Watch func(ctx context.Context, req *Request, changed func()) error

	// WatchPerCaller has Watch called for each caller and each query, with the
	// Token, the Header and all the values. Its changed tells only that caller.
	WatchPerCaller bool

	// WatchList is like Watch, but for the list of resources. It is called when
	// the first client connects, and ctx ends when the last one leaves. Call
	// changed when an instance comes or goes, or Present changes. Clients are
	// told at most once a second. The request has only the values of the base.
	WatchList func(ctx context.Context, req *Request, changed func()) error

	// Middleware wraps Read, first outermost, inside [Options.Middleware].
	Middleware []Middleware

	// AllowDotDot lets path variables hold NUL and ".." elements, which are
	// otherwise refused because they are unsafe in a file name.
	AllowDotDot bool

	// ParsesURI is for a handler that reads [Request.SentURI] itself, or passes
	// it on. The route then takes query keys and a fragment that Pattern lacks.
	// A route whose Read is the result of [FromSDK] has it set.
	ParsesURI bool

	// Whole keeps the budget of a [View] from cutting a client's read, for
	// content that a program checks or runs. A read by tool is still cut.
	Whole bool

	binder     *binding.Binder      // set by Typed
	resultType reflect.Type         // likewise, if it encodes the result
	checkQuery func(*Request) error // what Read refuses, whether or not the resource exists
	err        error                // why the helper that made the route could not
	entry      *entry               // set on the Mux's own copy
}

// Vars gives the values of a pattern's variables, decoded. The items of a list
// are joined with "/", or with "," if the list is in the query.
type Vars map[string]string

// An Instance is one resource of a template. Only Vars is required: Name
// defaults to the values, and MIMEType, Annotations, Icons and Meta to the
// route's.
type Instance struct {
	Vars        Vars
	Name        string
	Title       string
	Description string
	MIMEType    string
	Size        int64
	Annotations *mcp.Annotations
	Icons       []mcp.Icon
	Meta        mcp.Meta

	// Key lets a long list resume. If every instance has one, they are listed
	// in the order that they are yielded, and List must start after the one
	// that [Request.After] names. Otherwise List starts again for each page.
	Key string
}

// NoSuggestions is a [Route.Suggest] that suggests nothing.
func NoSuggestions(context.Context, *Request) ([]Vars, error) { return nil, nil }

// With returns a copy of a group of routes in which the middleware wraps each,
// outside the route's own.
func With(routes []Route, middleware ...Middleware) []Route {
	routes = slices.Clone(routes)
	for i := range routes {
		routes[i].Middleware = slices.Concat(middleware, routes[i].Middleware)
	}
	return routes
}

// WithScopes returns a copy of a group of routes, each of which needs the scopes
// besides its own.
func WithScopes(routes []Route, scopes ...string) []Route {
	routes = slices.Clone(routes)
	for i := range routes {
		all := slices.Concat(routes[i].Scopes, scopes)
		slices.Sort(all)
		routes[i].Scopes = slices.Compact(all)
	}
	return routes
}
