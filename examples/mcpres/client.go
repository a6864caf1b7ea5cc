package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources/view"
)

// clientVersion is the last protocol version in which the SDK's Subscribe
// reports a refusal.
const clientVersion = "2025-11-25"

// withClient calls use with an SDK client of a server in this process.
func withClient(ctx context.Context, s *settings, opts *mcp.ClientOptions, use func(*mcp.ClientSession) error) error {
	return withWorkspace(s, func(w *workspace) error { return w.withClient(ctx, opts, use) })
}

func (w *workspace) withClient(ctx context.Context, opts *mcp.ClientOptions, use func(*mcp.ClientSession) error) error {
	return w.withServer(ctx, func(server *mcp.Server) error {
		serverEnd, clientEnd := mcp.NewInMemoryTransports()
		served, err := server.Connect(ctx, serverEnd, nil)
		if err != nil {
			return err
		}
		defer served.Close()
		client := mcp.NewClient(&mcp.Implementation{Name: "mcpres", Version: version()}, opts)
		session, err := client.Connect(ctx, clientEnd, &mcp.ClientSessionOptions{ProtocolVersion: clientVersion})
		if err != nil {
			return err
		}
		defer session.Close()
		return explain(abandonable(ctx, func() error { return use(session) }))
	})
}

// explain reduces an error from the server to its message and suggestions.
func explain(err error) error {
	var rpcErr *jsonrpc.Error
	if !errors.As(err, &rpcErr) {
		return err
	}
	var data struct{ Suggestions []string }
	if json.Unmarshal(rpcErr.Data, &data) != nil || len(data.Suggestions) == 0 {
		return errors.New(rpcErr.Message)
	}
	return fmt.Errorf("%s\nDid you mean:\n  %s", rpcErr.Message, strings.Join(data.Suggestions, "\n  "))
}

func read(ctx context.Context, s *settings) error {
	return withClient(ctx, s, nil, func(session *mcp.ClientSession) error {
		res, err := s.readFrom(ctx, session)
		if err != nil {
			return s.withGroupHint(err)
		}
		return emit(res.Contents, s.output)
	})
}

// readFrom reads one reply, as a client would, or for a file all of the content.
func (s *settings) readFrom(ctx context.Context, session *mcp.ClientSession) (*mcp.ReadResourceResult, error) {
	if s.output != "" {
		return view.ReadAll(ctx, session, s.uri)
	}
	return session.ReadResource(ctx, &mcp.ReadResourceParams{URI: s.uri})
}
