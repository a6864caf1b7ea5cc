// Package serve runs an MCP server over stdio or HTTP, so that a bad request
// costs only itself. It works with any *mcp.Server, and with clients of every
// protocol version.
//
// [Stdio] serves the client that started this process. [Listen] and [HTTP]
// serve a port, and [Handler] is for a program that has an HTTP server already.
// They add middleware to the server, so call them once it is set up.
package serve

import (
	"cmp"
	"log/slog"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Options configures serving. A nil *Options, like a zero field, means the default.
type Options struct {
	// Logger is told what was refused, dropped or cut off. The default is
	// [slog.Default].
	Logger *slog.Logger
	// Grace is the time that requests get to finish once the context has
	// ended. The default is 5 seconds.
	Grace time.Duration

	// MaxMessageBytes bounds each message sent over stdio. A request whose
	// reply is larger gets an error instead. The default, 64 KiB less than
	// 10 MiB, is the most that the TypeScript SDK's client is sure to accept.
	MaxMessageBytes int

	// OAuth admits the HTTP requests that have an access token of an issuer's.
	OAuth *OAuth
	// Auth authenticates each HTTP request in a way of your own, such as
	// [BearerToken]. It runs after OAuth. With neither, a request to a loopback
	// address must have a loopback Host header, which stops DNS rebinding.
	Auth func(http.Handler) http.Handler
	// Origins lists the origins, such as "https://app.example.com", whose
	// pages may make requests. The server's own is always allowed.
	Origins []string
	// ServerFor picks or makes the server for an HTTP request, once the request
	// is authenticated. A session keeps the server that opened it. If ServerFor
	// returns nil, the server given to [HTTP] or [Handler] is used, and if that
	// is nil too, the request gets 404.
	ServerFor func(*http.Request) *mcp.Server
	// MaxRate bounds the HTTP requests of one caller in a second. A caller may
	// use ten seconds' worth at once. A caller is a token's user or, without
	// one, a network address. The default is 1,000.
	MaxRate int
	// Stateless keeps no HTTP sessions, so that any replica can answer any
	// request. Clients older than protocol 2026-07-28 then cannot subscribe.
	Stateless bool
	// MaxSessions bounds the HTTP sessions and subscriptions/listen streams
	// together. Each counts once for every 4 KiB of the request that opened it.
	// The default is 4,096.
	MaxSessions int
	// SessionTimeout ends an HTTP session that has had no request or stream
	// open for this long. The default is 30 minutes.
	SessionTimeout time.Duration
	// IOTimeout bounds the arrival of an HTTP request, and the time for which
	// a client may take none of a reply. The default is 30 seconds.
	IOTimeout time.Duration
}

// The TypeScript SDK's client closes the connection when its buffer passes
// 10 MiB. With the end of one message, the buffer may take in up to 64 KiB of
// the next.
const defaultMaxMessageBytes = 10<<20 - 64<<10

func (opts *Options) withDefaults() Options {
	o := *cmp.Or(opts, &Options{})
	o.Logger = cmp.Or(o.Logger, slog.Default())
	o.Grace = positiveOr(o.Grace, 5*time.Second)
	o.MaxMessageBytes = positiveOr(o.MaxMessageBytes, defaultMaxMessageBytes)
	o.MaxRate = positiveOr(o.MaxRate, 1000)
	o.MaxSessions = positiveOr(o.MaxSessions, 4096)
	o.SessionTimeout = positiveOr(o.SessionTimeout, 30*time.Minute)
	o.IOTimeout = positiveOr(o.IOTimeout, 30*time.Second)
	return o
}

func (o *Options) authenticates() bool { return o.Auth != nil || o.OAuth != nil }

func positiveOr[T int | time.Duration](value, fallback T) T {
	if value > 0 {
		return value
	}
	return fallback
}
