package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/httpserve"
)

func serve(ctx context.Context, s *settings) error {
	if s.http != "" {
		return serveHTTP(ctx, s)
	}
	return withServer(ctx, s, func(server *mcp.Server) error {
		err := abandonable(ctx, func() error { return server.Run(ctx, &mcp.StdioTransport{}) })
		if err == nil || ctx.Err() != nil || errors.Is(err, io.EOF) {
			return nil
		}
		return fmt.Errorf("serving MCP on standard input and output: %w", err)
	})
}

func serveHTTP(ctx context.Context, s *settings) error {
	token := strings.TrimSpace(os.Getenv("MCPRES_TOKEN"))
	if len(strings.Fields(token)) > 1 {
		return usagef("MCPRES_TOKEN holds a space, which a bearer token cannot")
	}
	addr, err := httpserve.Resolve(s.http, token)
	if errors.Is(err, httpserve.ErrNeedsToken) {
		return usagef("-http %s: %w; set MCPRES_TOKEN", s.http, err)
	}
	if err != nil {
		return usagef("-http: %w; expected an address such as :8080", err)
	}
	return withServer(ctx, s, func(server *mcp.Server) error {
		ln, err := net.ListenTCP("tcp", addr)
		if err != nil {
			return err
		}
		log := s.logger()
		log.Info("serving", "url", httpserve.URL(ln), "groups", strings.Join(s.groups, ","))
		return httpserve.Serve(ctx, ln, server, &httpserve.Options{Stateless: s.stateless, Token: token, Logger: log})
	})
}
