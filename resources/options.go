package resources

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/mcpres/mcpres/router"
)

// Options configures a [Mux]. A field left at zero has its default.
type Options struct {
	// Authorize reports whether the caller may see a resource. It governs
	// reads, lists, completion, suggestions, subscriptions and tools alike, and
	// what it denies looks missing. By default everything is allowed.
	//
	// When a template itself is to be listed, req has no URI and no values.
	// During completion it may have only some of the values.
	//
	// With a hook, subscribing to an instance reads it, so that a missing one
	// is refused as a denied one is.
	Authorize func(ctx context.Context, req *Request) bool

	// Middleware wraps every route, first outermost.
	Middleware []Middleware

	// Observers are told of every request, whatever comes of it. [Log] is one.
	Observers []Observer

	// View lets clients read any resource in parts, and fits answers to a
	// budget. The view package makes one.
	View *View

	// Tenants serves bases that have variables, such as "app://{tenant}/". It
	// returns the values that the caller's lists, searches and completions
	// cover. It does not stop a caller from reading others: Authorize does.
	Tenants func(ctx context.Context, req *Request) ([]Vars, error)

	// Matcher finds the route for a URI. It must be empty, and serve this Mux
	// alone. The default is a [router.Tree].
	Matcher Matcher

	// Logger gets the errors that clients are not shown. The default is
	// [slog.Default].
	Logger *slog.Logger

	MaxURIBytes    int           // default 8 KiB
	MaxResultBytes int           // of one result, as encoded; default just under 10 MiB, as for stdio
	ReadTimeout    time.Duration // of one request, its wait included; default 30 s

	// Reads, lists and completions beyond these wait their turn.
	MaxReads        int // in progress; default 256
	MaxReadsPerConn int // default 64

	// Large reads beyond these wait their turn: see [Reserve]. Encoding a reply
	// takes several times its size.
	MaxBytesInFlight        int64 // being read or sent; default 48 MiB
	MaxBytesInFlightPerConn int64 // default 24 MiB

	PageSize     int // entries in one page of a list; default 1,000
	MaxInstances int // listed for one template; default 200

	MaxSubscriptions        int // default 100,000
	MaxSubscriptionsPerConn int // default 1,024

	// NotifyInterval is the least time between two notifications for one
	// resource. The first change is sent at once, and the last is never lost.
	// The default is 50 ms.
	NotifyInterval time.Duration
}

// A Matcher finds the route for a URI. *[router.Tree][*Route] is one.
//
// Add and Remove are called one at a time, but Match at any time.
type Matcher interface {
	Add(pattern *router.Pattern, route *Route) error
	Remove(pattern *router.Pattern)
	// Match returns a route that was added, and its decoded variables appended
	// to buf. The error is [router.ErrNoMatch], or says why the URI is invalid.
	Match(uri string, buf router.Values) (*Route, router.Values, error)
}

func (o *Options) withDefaults() Options {
	var opts Options
	if o != nil {
		opts = *o
	}
	opts.Middleware, opts.Observers = slices.Clone(opts.Middleware), slices.Clone(opts.Observers)
	var view View // the empty View saves a nil check at each use
	if opts.View != nil {
		view = *opts.View
	}
	opts.View = &view
	if opts.Matcher == nil {
		opts.Matcher = new(router.Tree[*Route])
	}
	setDefault(&opts.MaxURIBytes, 8<<10)
	setDefault(&opts.MaxResultBytes, 10<<20-128<<10)
	setDefault(&opts.ReadTimeout, 30*time.Second)
	setDefault(&opts.MaxReads, 256)
	setDefault(&opts.MaxReadsPerConn, 64)
	setDefault(&opts.MaxBytesInFlight, 48<<20)
	setDefault(&opts.MaxBytesInFlightPerConn, 24<<20)
	setDefault(&opts.PageSize, 1000)
	setDefault(&opts.MaxInstances, 200)
	setDefault(&opts.MaxSubscriptions, 100_000)
	setDefault(&opts.MaxSubscriptionsPerConn, 1024)
	setDefault(&opts.NotifyInterval, 50*time.Millisecond)
	return opts
}

func setDefault[T ~int | ~int64](field *T, value T) {
	if *field <= 0 {
		*field = value
	}
}
