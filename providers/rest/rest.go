// Package rest serves a REST API as resources. [API.Route] serves one URL
// template, and [Collection] a list of items that the backend gives in pages.
//
// Requests are GETs, and stay on the backend's host whatever a client or the
// backend sends. Nothing of the caller's is passed on, unless [Options.Header]
// does so.
package rest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/mcpres/mcpres/internal/redact"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/router"
)

// Options configures an [API]. A nil *Options, like a zero field, means the default.
type Options struct {
	// Header sets the headers of a request to the backend, such as the
	// credentials with which to act for req.Token's user. Token is nil on a
	// server that checks none. Header is also called for each poll, with the
	// subscriber's Token as it was when they subscribed.
	Header func(ctx context.Context, req *resources.Request, header http.Header) error

	// Client makes the requests. The default is [http.DefaultClient].
	Client *http.Client

	// MaxBodyBytes bounds a reply of the backend's. The default is 8 MiB.
	MaxBodyBytes int64

	// PollInterval is how often the backend is asked for a resource that a
	// caller has subscribed to. The default is 30 seconds.
	PollInterval time.Duration

	// Logger is told of polls that fail, once a minute at most. The default is [slog.Default].
	Logger *slog.Logger
}

// An API is a backend. It is safe for concurrent use.
type API struct {
	base     *url.URL
	opts     Options
	client   http.Client
	kept     replyCache
	polls    *semaphore.Weighted
	warnings rate.Sometimes
}

// New returns the API whose URLs start with baseURL, such as
// "https://git.example.com/api/v1". It does not contact the backend.
func New(baseURL string, opts *Options) (*API, error) {
	base, err := url.Parse(strings.TrimSuffix(baseURL, "/") + "/")
	if err != nil || base.Host == "" || (base.Scheme != "https" && base.Scheme != "http") || strings.ContainsAny(baseURL, "?#") {
		return nil, fmt.Errorf("the backend's URL %q is not an http or https URL with no query", redact.ForLog(baseURL))
	}
	a := &API{base: base, opts: *cmp.Or(opts, &Options{}), polls: semaphore.NewWeighted(maxPolls)}
	a.warnings.Interval = time.Minute
	a.opts.MaxBodyBytes = cmp.Or(max(0, a.opts.MaxBodyBytes), 8<<20)
	a.opts.PollInterval = cmp.Or(max(0, a.opts.PollInterval), 30*time.Second)
	a.opts.Client = cmp.Or(a.opts.Client, http.DefaultClient)
	a.opts.Logger = cmp.Or(a.opts.Logger, slog.Default())
	a.client = *a.opts.Client
	a.client.CheckRedirect = a.checkRedirect
	return a, nil
}

// Route returns route with a Read and a Watch that get a URL of the backend's.
// The template is a pattern that follows the base URL, and takes its values
// from the route's variables, as "repos/{owner}/{repo}/raw/{+path}{?ref}" might.
// Route panics if it is malformed, or lacks one of the route's optional variables.
//
// The body is served as it is. Its type is the route's, or else the backend's.
func (a *API) Route(template string, route resources.Route) resources.Route {
	target := a.mustParse(template)
	if own, err := router.Parse(standIn + route.Pattern); err == nil { // Mux.Add reports a bad one.
		for _, v := range own.Vars() {
			if v.Optional {
				target.mustUse(v.Name)
			}
		}
	}
	route.Read = func(ctx context.Context, req *resources.Request) (*mcp.ReadResourceResult, error) {
		u, err := target.expand(req)
		if err != nil {
			return nil, err
		}
		r, err := a.get(ctx, req, u)
		if err != nil {
			return nil, err
		}
		mediaType, _, _ := mime.ParseMediaType(r.contentType)
		// The Mux makes a blob of what is not UTF-8.
		content := &mcp.ResourceContents{Text: r.body, MIMEType: cmp.Or(route.MIMEType, mediaType)}
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{content}}, nil
	}
	route.Watch, route.WatchPerCaller = a.poll, true
	return route
}

// A urlTemplate makes the URLs of one endpoint.
type urlTemplate struct {
	base    *url.URL
	pattern *router.Pattern
}

// standIn is what a template follows while the router reads it.
const standIn = "rest://backend/"

func (a *API) mustParse(template string) urlTemplate {
	pattern, err := router.Parse(standIn + strings.TrimPrefix(template, "/"))
	if err != nil {
		panic(fmt.Sprintf("rest: the URL template %q: %v", template, err))
	}
	return urlTemplate{a.base, pattern}
}

// mustUse keeps a client's filter from being dropped on the way to the backend,
// whose whole answer would then pass for the filtered one.
func (t urlTemplate) mustUse(name string) {
	if !slices.ContainsFunc(t.pattern.Vars(), func(v router.Var) bool { return v.Name == name }) {
		panic(fmt.Sprintf("rest: the URL template %q does not use the route's %q, as {?%[2]s} would", t, name))
	}
}

// expand fills in the template. A given value replaces that of req's variable.
func (t urlTemplate) expand(req *resources.Request, given ...router.Value) (*url.URL, error) {
	values := router.Values(given)
	for _, v := range t.pattern.Vars() {
		texts := req.Values(v.Name)
		switch _, isGiven := values.Lookup(v.Name); {
		case isGiven:
			continue
		case texts == nil && !v.Optional:
			return nil, fmt.Errorf("the URL template %q needs %q, which the route's pattern does not give", t, v.Name)
		case texts != nil && !v.List:
			texts = []string{req.Var(v.Name)}
		}
		for _, text := range texts {
			values = append(values, router.Value{Name: v.Name, Text: text})
		}
	}
	filled, err := t.pattern.URI(values)
	if err != nil {
		return nil, resources.Invalidf("the backend cannot be asked for these values")
	}
	u, err := url.Parse(t.base.String() + strings.TrimPrefix(filled, standIn))
	if err != nil {
		return nil, errors.Unwrap(err) // without the URL
	}
	if hasDotSegment(u.Path) {
		return nil, resources.Invalidf(`a value may not be or hold "." or ".." as a part of a path`)
	}
	return u, nil
}

func (t urlTemplate) String() string { return strings.TrimPrefix(t.pattern.String(), standIn) }

// hasDotSegment reports whether some server would take a decoded path to lead
// to another. Java's drop what follows a ";", and Windows' split at "\".
func hasDotSegment(path string) bool {
	segments := strings.FieldsFunc(path, func(r rune) bool { return r == '/' || r == '\\' })
	return slices.ContainsFunc(segments, func(segment string) bool {
		name, _, _ := strings.Cut(segment, ";")
		return name == "." || name == ".."
	})
}
