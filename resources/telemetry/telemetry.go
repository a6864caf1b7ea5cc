// Package telemetry reports a Mux's requests to OpenTelemetry, as its semantic
// conventions for MCP describe. It links only OpenTelemetry's API: the program
// chooses the SDK and the exporters.
package telemetry

import (
	"cmp"
	"context"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.opentelemetry.io/otel"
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
	o := &observer{tracer: tracers.Tracer(scope, trace.WithSchemaURL(semconv.SchemaURL)), durations: durations.Inst()}
	return o.observe
}

type observer struct {
	tracer    trace.Tracer
	durations metric.Float64Histogram

	mu     sync.Mutex
	groups map[group]attributes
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
	return traceparent.With(ctx, fieldsOf), func() { o.end(ctx, span, e) }
}

func (o *observer) end(ctx context.Context, span trace.Span, e *resources.Event) {
	g := groupOf(e)
	attrs := o.attributesOf(g)
	if span.IsRecording() {
		if g.name != "" {
			span.SetName(e.Method + " " + g.name)
		}
		span.SetAttributes(withDetails(attrs.list, e)...)
		if g.errorType() != "" {
			span.SetStatus(codes.Error, e.Err.Error())
		}
	}
	span.End()
	if e.Session != nil {
		o.durations.Record(ctx, e.Duration.Seconds(), attrs.set...)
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
