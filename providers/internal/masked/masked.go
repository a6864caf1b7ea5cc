// Package masked builds routes whose results and errors hold no secret.
package masked

import (
	"context"
	"errors"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/redact"
	"github.com/mcpres/mcpres/resources"
)

// Route completes route so that it serves what read returns, as JSON. Secrets
// are masked in that and in the errors of Read, List, Complete and Watch.
func Route[T any](r *redact.Redactor, route resources.Route, read func(context.Context, *resources.Request) (T, error)) resources.Route {
	route.MIMEType = "application/json"
	route.Read = func(ctx context.Context, req *resources.Request) (*mcp.ReadResourceResult, error) {
		v, err := read(ctx, req)
		if err != nil {
			return nil, maskError(r, err)
		}
		data, err := r.JSON(v)
		if err != nil {
			return nil, maskError(r, err)
		}
		return resources.Text(string(data))
	}
	if list := route.List; list != nil {
		route.List = func(ctx context.Context, req *resources.Request, yield func(resources.Instance) bool) error {
			return maskError(r, list(ctx, req, yield))
		}
	}
	if complete := route.Complete; complete != nil {
		route.Complete = func(ctx context.Context, req *resources.Request, name, prefix string) ([]string, error) {
			values, err := complete(ctx, req, name, prefix)
			return values, maskError(r, err)
		}
	}
	if watch := route.Watch; watch != nil {
		route.Watch = func(ctx context.Context, req *resources.Request, changed func()) error {
			return maskError(r, watch(ctx, req, changed))
		}
	}
	return route
}

// maskError keeps the kind of err, which decides what the client is told.
func maskError(r *redact.Redactor, err error) error {
	if err == nil {
		return nil
	}
	var shown *resources.Error
	visible := err
	if errors.As(err, &shown) {
		visible = shown
	}
	text := r.Text(visible.Error())
	wire, isWire := err.(*jsonrpc.Error) //nolint:errorlint // only an unwrapped one is sent as it is
	switch {
	case text == visible.Error():
		return err
	case isWire:
		return &jsonrpc.Error{Code: wire.Code, Message: text}
	case shown == nil:
		return errors.New(text) // for the log
	case shown.Is(resources.ErrNotFound):
		return resources.NotFoundf("%s", text)
	case shown.Is(resources.ErrInvalid):
		return resources.Invalidf("%s", text)
	}
	return resources.Failf("%s", text)
}
