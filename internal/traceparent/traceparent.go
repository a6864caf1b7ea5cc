// Package traceparent carries a request's W3C trace context from package
// telemetry to the providers that call other servers, so that those link no
// OpenTelemetry code.
package traceparent

import (
	"context"
	"maps"
	"net/http"
	"reflect"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A Source returns "traceparent" and "tracestate" for the span that ctx is in.
type Source func(ctx context.Context) map[string]string

type key struct{}

// With returns a context whose calls to other servers continue a trace.
func With(ctx context.Context, source Source) context.Context {
	return context.WithValue(ctx, key{}, source)
}

func fieldsOf(ctx context.Context) map[string]string {
	if source, ok := ctx.Value(key{}).(Source); ok {
		return source(ctx)
	}
	return nil
}

// SetHeader adds the trace of ctx, if it has one, to an HTTP request's header.
func SetHeader(ctx context.Context, header http.Header) {
	for name, value := range fieldsOf(ctx) {
		header.Set(name, value)
	}
}

// Send is an MCP client's sending middleware. It adds the trace of a request's
// context, if it has one, to the request's _meta.
func Send(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		fields, params := fieldsOf(ctx), req.GetParams()
		if len(fields) > 0 && params != nil && !reflect.ValueOf(params).IsNil() {
			meta := map[string]any{}
			maps.Copy(meta, params.GetMeta())
			for name, value := range fields {
				meta[name] = value
			}
			params.SetMeta(meta)
		}
		return next(ctx, method, req)
	}
}
