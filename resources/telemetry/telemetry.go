// Package telemetry reports a Mux's requests to OpenTelemetry, as its semantic
// conventions for MCP describe. It links only OpenTelemetry's API: the program
// chooses the SDK and the exporters.
package telemetry

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/propagation"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	"go.opentelemetry.io/otel/semconv/v1.41.0/mcpconv"
	"go.opentelemetry.io/otel/trace"

	"github.com/mcpres/mcpres/internal/traceparent"
	"github.com/mcpres/mcpres/resources"
)

// Options configures [Observer]. A nil *Options, like a nil field, means
// OpenTelemetry's global provider.
type Options struct {
	TracerProvider trace.TracerProvider
	MeterProvider  metric.MeterProvider
}

// The conventions have no names for these.
const (
	routeKey   = attribute.Key("mcpres.route")
	outcomeKey = attribute.Key("mcpres.outcome")
	bytesKey   = attribute.Key("mcpres.result.bytes")
)

// Observer returns an observer for [resources.Options.Observers]. For each
// request it makes a span, and adds to the histogram
// "mcp.server.operation.duration". Beside the conventions' attributes, both have
// "mcpres.route" and "mcpres.outcome", and the span has "mcpres.result.bytes".
//
// The span continues the "traceparent" in the request's _meta, or else in its
// HTTP header. Handlers find it in their context, and providers/rest and
// providers/remote pass it on. A client's baggage is not taken.
//
// URIs and errors are masked. Tokens, headers, session IDs, arguments and
// contents are left out.
func Observer(opts *Options) resources.Observer {
	const scope = "github.com/mcpres/mcpres/resources/telemetry"
	opts = cmp.Or(opts, &Options{})
	tracers, meters := cmp.Or(opts.TracerProvider, otel.GetTracerProvider()), cmp.Or(opts.MeterProvider, otel.GetMeterProvider())
	durations, err := mcpconv.NewServerOperationDuration(meters.Meter(scope, metric.WithSchemaURL(semconv.SchemaURL)),
		metric.WithExplicitBucketBoundaries(0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300))
	if err != nil {
		otel.Handle(err) // The histogram then does nothing.
	}
	o := &observer{tracers.Tracer(scope, trace.WithSchemaURL(semconv.SchemaURL)), durations.Inst()}
	return o.observe
}

type observer struct {
	tracer    trace.Tracer
	durations metric.Float64Histogram
}

func (o *observer) observe(ctx context.Context, e *resources.Event) (context.Context, func()) {
	kind := trace.SpanKindServer
	var links []trace.Link
	if e.Session == nil { // The program's own read, as from a tool.
		kind = trace.SpanKindInternal
	} else {
		ctx, links = withParent(ctx, e)
	}
	ctx, span := o.tracer.Start(ctx, e.Method, trace.WithSpanKind(kind), trace.WithLinks(links...))
	return traceparent.With(ctx, fieldsOf), func() {
		attrs := groupingAttributes(e)
		if span.IsRecording() {
			if name := knownName(e); name != "" {
				span.SetName(e.Method + " " + name)
			}
			span.SetAttributes(appendDetails(attrs, e)...)
			if errorType(e) != "" {
				span.SetStatus(codes.Error, errorText(e))
			}
		}
		span.End()
		if e.Session != nil && o.durations.Enabled(ctx) {
			o.durations.Record(ctx, e.Duration.Seconds(), metric.WithAttributes(attrs...))
		}
	}
}

var w3c propagation.TraceContext

// withParent makes the client's span the parent. If the request's _meta and its
// header name different ones, the first is the parent and the second a link.
func withParent(ctx context.Context, e *resources.Event) (context.Context, []trace.Link) {
	inMeta := trace.SpanContextFromContext(w3c.Extract(context.Background(), metaCarrier(e.Meta)))
	inHeader := trace.SpanContextFromContext(w3c.Extract(context.Background(), propagation.HeaderCarrier(e.Header)))
	switch {
	case inMeta.IsValid() && inHeader.IsValid() && !inMeta.Equal(inHeader):
		return trace.ContextWithRemoteSpanContext(ctx, inMeta), []trace.Link{{SpanContext: inHeader}}
	case inMeta.IsValid():
		return trace.ContextWithRemoteSpanContext(ctx, inMeta), nil
	case inHeader.IsValid():
		return trace.ContextWithRemoteSpanContext(ctx, inHeader), nil
	case e.Header != nil && e.Session.ID() != "":
		// A span in ctx is that of the HTTP request which opened the session.
		return trace.ContextWithSpanContext(ctx, trace.SpanContext{}), nil
	}
	return ctx, nil
}

func metaCarrier(meta mcp.Meta) propagation.MapCarrier {
	parent, ok := meta["traceparent"].(string)
	if !ok {
		return nil
	}
	state, _ := meta["tracestate"].(string)
	return propagation.MapCarrier{"traceparent": parent, "tracestate": state}
}

func fieldsOf(ctx context.Context) map[string]string {
	fields := propagation.MapCarrier{}
	w3c.Inject(ctx, fields)
	return fields
}

// groupingAttributes returns those that have few values, as a metric needs.
func groupingAttributes(e *resources.Event) []attribute.KeyValue {
	attrs := make([]attribute.KeyValue, 0, 12)
	attrs = append(attrs, semconv.McpMethodNameKey.String(e.Method), outcomeKey.String(string(e.Outcome)))
	if e.Route != "" {
		attrs = append(attrs, routeKey.String(e.Route))
	}
	if name := knownName(e); name != "" && e.Method == "tools/call" {
		attrs = append(attrs, semconv.GenAIToolName(name), semconv.GenAIOperationNameExecuteTool)
	} else if name != "" {
		attrs = append(attrs, semconv.GenAIPromptName(name))
	}
	if e.Header != nil {
		attrs = append(attrs, semconv.NetworkTransportTCP, semconv.NetworkProtocolName("http"))
	}
	if e.Code != 0 {
		attrs = append(attrs, semconv.RPCResponseStatusCode(strconv.FormatInt(e.Code, 10)))
	}
	if kind := errorType(e); kind != "" {
		attrs = append(attrs, semconv.ErrorTypeKey.String(kind))
	}
	return attrs
}

// knownName returns the name of the tool or prompt, unless the client may have
// made it up: there is no end to such names.
func knownName(e *resources.Event) string {
	if e.Code == jsonrpc.CodeInvalidParams {
		return ""
	}
	return e.Name
}

func appendDetails(attrs []attribute.KeyValue, e *resources.Event) []attribute.KeyValue {
	attrs = append(attrs, bytesKey.Int(e.Bytes))
	if e.URI != "" {
		attrs = append(attrs, semconv.McpResourceURI(e.URI))
	}
	if e.ID.IsValid() {
		attrs = append(attrs, semconv.JSONRPCRequestID(fmt.Sprint(e.ID.Raw())))
	}
	if version := protocolVersion(e); version != "" {
		attrs = append(attrs, semconv.McpProtocolVersion(version))
	}
	return attrs
}

func protocolVersion(e *resources.Event) string {
	version, _ := e.Meta[mcp.MetaKeyProtocolVersion].(string)
	if version == "" && e.Session != nil && e.Session.InitializeParams() != nil {
		return e.Session.InitializeParams().ProtocolVersion
	}
	return version
}

// errorType returns "" unless the server failed. By the conventions, a request
// that was wrong, or was for something missing, is no error of the server's.
func errorType(e *resources.Event) string {
	switch {
	case e.Outcome == resources.OutcomeOK || e.Outcome == resources.OutcomeCanceled:
		return ""
	case e.Method == "tools/call" && e.Code == 0:
		return "tool_error"
	case e.Outcome != resources.OutcomeFailed:
		return ""
	}
	return strconv.FormatInt(cmp.Or(e.Code, jsonrpc.CodeInternalError), 10)
}

func errorText(e *resources.Event) string {
	if e.Err == nil {
		return ""
	}
	return e.Err.Error()
}
