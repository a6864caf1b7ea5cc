package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net"
	"os"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources/oauth"
	"github.com/mcpres/mcpres/resources/serve"
)

type serveFlags struct {
	http            string
	stateless       bool
	oauthIssuer     string
	publicURL       string
	maxRate         int
	maxSessions     int
	maxMessageBytes int
}

var serveCommand = command{
	name:    "serve",
	summary: "serve the resources over stdio or HTTP",
	help: `Serve the resources to an MCP client, over standard input and output or, with
-http, as streamable HTTP at /mcp. If MCPRES_TOKEN is set, HTTP clients must
send it as a bearer token. With -oauth-issuer, they must send an access token
of that issuer's instead. Any address but loopback needs one or the other.

Examples:
  mcpres serve -dir path/to/project
  mcpres serve -demo -http :8080
  mcpres serve -http :8080 -oauth-issuer https://id.example.com -public-url https://mcp.example.com/mcp`,
	flags: func(fs *flag.FlagSet, s *settings) {
		fs.StringVar(&s.serve.http, "http", "", "serve HTTP on `address`; with no host, as in :8080, on loopback")
		fs.BoolVar(&s.serve.stateless, "stateless", false, "with -http, keep no sessions, so that replicas can share the load")
		fs.StringVar(&s.serve.oauthIssuer, "oauth-issuer", "", "with -http and -public-url, admit the JWT access tokens of the issuer at this `URL`")
		fs.StringVar(&s.serve.publicURL, "public-url", "", "with -oauth-issuer, the `URL` that clients connect to, which is the tokens' audience")
		fs.IntVar(&s.serve.maxRate, "max-rate", 0, "with -http, the greatest `number` of requests in a second from one user or address (default 1000)")
		fs.IntVar(&s.serve.maxSessions, "max-sessions", 0, "with -http, the greatest `number` of sessions and notification streams (default 4096)")
		fs.IntVar(&s.serve.maxMessageBytes, "max-message-bytes", 0,
			"over stdio, fail a request whose reply has more `bytes` than this (default: just under 10 MiB, at which some clients disconnect)")
	},
	run: func(ctx context.Context, s *settings) error {
		switch flags := s.serve; {
		case flags.maxMessageBytes < 0 || flags.maxSessions < 0 || flags.maxRate < 0:
			return usagef("-max-rate, -max-message-bytes and -max-sessions cannot be negative")
		case (flags.oauthIssuer == "") != (flags.publicURL == ""):
			return usagef("-oauth-issuer and -public-url need each other")
		case flags.http != "" && flags.maxMessageBytes > 0:
			return usagef("-max-message-bytes is for stdio, and cannot be used with -http")
		case flags.http != "":
			return serveHTTP(ctx, s)
		case flags.stateless:
			return usagef("-stateless needs -http")
		case flags.maxSessions > 0:
			return usagef("-max-sessions needs -http")
		case flags.maxRate > 0:
			return usagef("-max-rate needs -http")
		case flags.oauthIssuer != "":
			return usagef("-oauth-issuer needs -http")
		}
		return serveStdio(ctx, s)
	},
}

func serveStdio(ctx context.Context, s *settings) error {
	return withServer(ctx, s, func(server *mcp.Server) error {
		err := serve.Stdio(ctx, server, &serve.Options{Logger: s.logger(), MaxMessageBytes: s.serve.maxMessageBytes})
		if err != nil {
			return fmt.Errorf("serving MCP on standard input and output: %w", err)
		}
		return nil
	})
}

func serveHTTP(ctx context.Context, s *settings) error {
	opts := &serve.Options{Logger: s.logger(), Stateless: s.serve.stateless, MaxSessions: s.serve.maxSessions, MaxRate: s.serve.maxRate}
	switch token := strings.Fields(os.Getenv("MCPRES_TOKEN")); {
	case len(token) > 1:
		return usagef("MCPRES_TOKEN holds a space, which a bearer token cannot")
	case len(token) == 1 && s.serve.oauthIssuer != "":
		return usagef("-oauth-issuer cannot be used with MCPRES_TOKEN, since a request has one token")
	case len(token) == 1:
		opts.Auth = serve.BearerToken(token[0])
	case s.serve.oauthIssuer != "":
		var err error
		if opts.OAuth, err = oauth.New(s.serve.oauthIssuer, s.serve.publicURL, nil); err != nil {
			return usagef("%w", err)
		}
	}
	ln, err := serve.Listen(s.serve.http, opts)
	switch {
	case errors.Is(err, serve.ErrNeedsAuth):
		return usagef("-http %s: %w; set MCPRES_TOKEN or -oauth-issuer", s.serve.http, err)
	case errors.As(err, new(*net.AddrError)), errors.As(err, new(*net.DNSError)):
		return usagef("-http: %w; expected an address such as :8080", err)
	case err != nil:
		return err
	}
	defer ln.Close()
	return withServer(ctx, s, func(server *mcp.Server) error {
		opts.Logger.Info("serving", "url", "http://"+ln.Addr().String()+"/mcp", "groups", strings.Join(s.groups, ","))
		return serve.HTTP(ctx, ln, server, opts)
	})
}
