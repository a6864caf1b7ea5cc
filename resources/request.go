package resources

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/router"
)

// A Request names a resource, and who is asking. A [Mux] makes it, and handlers
// and hooks must not change it. For a unit test, get one from [Mux.Lookup] and
// set its Token.
type Request struct {
	// URI is the canonical spelling: the pattern's literals, with the values
	// escaped. It is "" if the request is about a template as a whole.
	URI string

	// Route is the route that matched. Its Pattern includes the base.
	Route *Route

	// Token describes the caller's bearer token. It is nil if there is none.
	Token *auth.TokenInfo

	// Header holds the caller's HTTP headers. It is nil on other transports.
	Header http.Header

	// MCP is the SDK's request, with the session. It is nil except in a
	// client's read.
	MCP *mcp.ReadResourceRequest

	values   router.Values
	viewKeys router.Values
	sentURI  string
	budget   int
	after    string
	search   string
}

type requestKey struct{}

// RequestFrom returns the request that ctx serves, or nil. It is for code that
// is given only a context, such as [Route.Present] and the source of a group.
func RequestFrom(ctx context.Context) *Request {
	req, _ := ctx.Value(requestKey{}).(*Request)
	return req
}

func withRequest(ctx context.Context, req *Request) context.Context {
	return context.WithValue(ctx, requestKey{}, req)
}

// Var returns the decoded value of a variable, or "" if it is absent. The items
// of a list such as {/path*} are joined, as in [Vars].
func (r *Request) Var(name string) string {
	if v, _ := r.Route.entry.variable(name); v.List {
		return strings.Join(r.values.All(name), listSeparator(v))
	}
	return r.values.Get(name)
}

// SentURI returns, on a route that has [Route.ParsesURI], the URI with the
// escapes, the query and the fragment that the client sent, less the keys of the
// [View]. On other routes it returns r.URI.
func (r *Request) SentURI() string { return cmp.Or(r.sentURI, r.URI) }

// Values returns every value of a list variable or a repeated query key. It
// returns nil if the variable is absent, and so tells that from an empty value.
func (r *Request) Values(name string) []string { return r.values.All(name) }

// Vars returns all the values, with the items of each list joined. That is the
// form that [Request.URIFor] and [Notifier.Notify] take.
func (r *Request) Vars() Vars { return r.Route.entry.varsOf(r.values) }

// After returns, in [Route.List], the [Instance.Key] after which to resume. It
// is "" at the start. It comes from a client's cursor, so treat it as input.
func (r *Request) After() string { return r.after }

// Search returns, in [Route.List], the words that search_resources is looking
// for, or "". List may then yield only what could match. If it may have missed
// some, it returns [ErrMore], and the caller is told so.
func (r *Request) Search() string { return r.search }

// Budget returns how many bytes of the result the caller will be sent at once,
// or 0 if there is no such limit. A handler that pages can size its pages to it.
func (r *Request) Budget() int { return r.budget }

// MaxResultBytes returns [Options.MaxResultBytes], for a handler that would
// rather cut its result, or say how to ask for less, than have it refused.
func (r *Request) MaxResultBytes() int { return r.Route.entry.mux.opts.MaxResultBytes }

// URIFor returns the URI of a resource of the route with the given name. It
// looks in this route's group, then among the others under the same base. This
// lets a group link to its own resources without knowing its base. The base's
// variables keep the values that they have in r.
func (r *Request) URIFor(routeName string, vars Vars) (string, error) {
	e := r.Route.entry
	sibling := e.sibling(routeName)
	if sibling == nil {
		return "", fmt.Errorf("no route is named %q under %q", routeName, e.group.base)
	}
	return sibling.uri(r.tenant().with(vars))
}

// Allows reports whether this caller may read another URI of the Mux. A handler
// whose content names other resources can use it to leave out those that are
// denied.
func (r *Request) Allows(ctx context.Context, uri string) bool {
	m := r.Route.entry.mux
	if m.opts.Authorize == nil && !m.routes.hasScopes.Load() {
		return true
	}
	_, err := m.match(uri).authorize(ctx, r.caller())
	return err == nil
}

// Read reads another resource of the Mux for the same caller, whole, through
// authorization and middleware. A handler that shows parts of other resources,
// as a search does, gets them this way if [Request.HasMiddleware].
func (r *Request) Read(ctx context.Context, uri string) (*mcp.ReadResourceResult, error) {
	req, err := r.Route.entry.mux.match(uri).authorize(ctx, r.caller())
	if err != nil {
		return nil, err
	}
	if len(req.viewKeys) > 0 {
		return nil, Invalidf("invalid URI: a read from inside another is whole, and takes no %q", req.viewKeys[0].Name)
	}
	req.MCP = r.MCP
	return req.Route.entry.readWhole(withRequest(ctx, req), req)
}

// HasMiddleware reports whether any middleware wraps the route, and so may hide
// or change what it serves.
func (r *Request) HasMiddleware() bool {
	return len(r.Route.Middleware)+len(r.Route.entry.mux.opts.Middleware) > 0
}

// HasView reports whether the Mux has a [View], and so whether a link may have
// view keys.
func (r *Request) HasView() bool { return r.Route.entry.mux.opts.View.Serve != nil }

func (r *Request) caller() caller { return caller{r.Token, r.Header} }

func (r *Request) setCaller(c caller) { r.Token, r.Header = c.token, c.header }

func (r *Request) tenant() tenant {
	g := r.Route.entry.group
	if len(g.vars) == 0 {
		return nil
	}
	return g.tenantIn(r.Vars())
}

// resource returns the request less its caller and its optional query values,
// which choose a view of a resource rather than a resource.
func (r *Request) resource() *Request {
	e := r.Route.entry
	resource := &Request{URI: r.URI, Route: r.Route}
	for _, v := range r.values {
		if variable, _ := e.variable(v.Name); !variable.Query || !variable.Optional {
			resource.values = append(resource.values, v)
		}
	}
	if len(resource.values) < len(r.values) {
		resource.URI, _ = e.pattern.URI(resource.values) // it held them with the others
	}
	return resource
}

// A caller is who makes a request. Either field may be nil.
type caller struct {
	token  *auth.TokenInfo
	header http.Header
}

type callerKey struct{}

// WithToken returns a context in which [Mux.Read] acts for the token's holder.
// The context of a tool or a prompt already carries its caller's token.
//
// Given to a server's Connect or Run, it names the caller on a transport that
// has no tokens, such as stdio.
func WithToken(ctx context.Context, token *auth.TokenInfo) context.Context {
	return withCaller(ctx, caller{token: token})
}

func withCaller(ctx context.Context, c caller) context.Context {
	return context.WithValue(ctx, callerKey{}, c)
}

// callerOf returns the caller of a request, whose extra may be nil. The SDK's
// own context value comes last, since in a stateful session it is the token of
// the first request.
func callerOf(ctx context.Context, extra *mcp.RequestExtra) caller {
	if extra != nil {
		return caller{extra.TokenInfo, extra.Header}
	}
	if c, ok := ctx.Value(callerKey{}).(caller); ok {
		return c
	}
	return caller{token: auth.TokenInfoFromContext(ctx)}
}

// CallerKey returns a text that two requests share only if they are known to
// come from one caller, or "" if that cannot be known. Keep what is private
// under it. It holds no credential.
//
// A host may tell its users apart by a header or a context value. So it takes a
// token that names a user, or else a client's own read in a lasting session.
func (r *Request) CallerKey() string {
	token := cmp.Or(r.Token, &auth.TokenInfo{})
	credentials := r.Header.Get("Authorization")
	var tokenNumber, sessionNumber uint64
	if r.Token != nil && credentials == "" {
		tokenNumber = numberOf(r.Token)
	}
	if token.UserID == "" {
		if r.MCP == nil || r.MCP.Session == nil || isStateless(r.MCP) {
			return ""
		}
		sessionNumber = numberOf(r.MCP.Session)
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %d %d", credentials, token.UserID, token.Scopes, tokenNumber, sessionNumber))
	return hex.EncodeToString(sum[:])
}

var (
	numbers    sync.Map // by weak pointer
	lastNumber atomic.Uint64
)

// numberOf identifies a token or a session that has no text to go by. Its
// address would not do, since that is used again once it is freed.
func numberOf[T any](p *T) uint64 {
	var key any = weak.Make(p)
	number, had := numbers.LoadOrStore(key, lastNumber.Add(1))
	if !had {
		runtime.AddCleanup(p, numbers.Delete, key)
	}
	return number.(uint64)
}
