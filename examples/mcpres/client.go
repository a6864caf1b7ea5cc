package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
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
		res, err := session.ReadResource(ctx, &mcp.ReadResourceParams{URI: s.uri})
		if err != nil {
			return s.withGroupHint(err)
		}
		return emit(res.Contents, s.output)
	})
}

func watch(ctx context.Context, s *settings) error {
	changed := make(chan struct{}, 1)
	opts := &mcp.ClientOptions{ResourceUpdatedHandler: func(context.Context, *mcp.ResourceUpdatedNotificationRequest) {
		select {
		case changed <- struct{}{}:
		default:
		}
	}}
	err := withClient(ctx, s, opts, func(session *mcp.ClientSession) error {
		// Subscribing comes first, so that no change falls between the two.
		if err := session.Subscribe(ctx, &mcp.SubscribeParams{URI: s.uri}); err != nil {
			return s.withGroupHint(err)
		}
		var shown []*mcp.ResourceContents
		var failure string
		for {
			res, err := session.ReadResource(ctx, &mcp.ReadResourceParams{URI: s.uri})
			switch {
			case ctx.Err() != nil:
				return ctx.Err()
			case err != nil && err.Error() != failure:
				shown, failure = nil, err.Error()
				fmt.Fprintln(os.Stderr, "mcpres:", explain(err))
			case err == nil && !reflect.DeepEqual(res.Contents, shown):
				shown, failure = res.Contents, ""
				if err := emit(shown, s.output); err != nil {
					return err
				}
			}
			select {
			case <-changed:
			case <-ctx.Done():
			}
		}
	})
	if ctx.Err() != nil {
		return nil // the usual way for a watch to end
	}
	return err
}
