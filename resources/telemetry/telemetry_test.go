package telemetry_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/internal/traceparent"
	"github.com/mcpres/mcpres/providers/rest"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
	"github.com/mcpres/mcpres/resources/serve"
	"github.com/mcpres/mcpres/resources/telemetry"
)

type fixture struct {
	*testing.T
	mux     *resources.Mux
	server  *mcp.Server
	spans   *tracetest.SpanRecorder
	metrics *sdkmetric.ManualReader
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{T: t, spans: tracetest.NewSpanRecorder(), metrics: sdkmetric.NewManualReader()}
	observer := telemetry.Observer(&telemetry.Options{
		TracerProvider: sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(f.spans)),
		MeterProvider:  sdkmetric.NewMeterProvider(sdkmetric.WithReader(f.metrics)),
	})
	f.mux = resources.NewMux(&resources.Options{Observers: []resources.Observer{observer}, Logger: slog.New(slog.DiscardHandler)})
	f.add("users/{id}{?token}", func(_ context.Context, req *resources.Request) (*mcp.ReadResourceResult, error) {
		switch req.Var("id") {
		case "missing":
			return nil, resources.ErrNotFound
		case "broken":
			return nil, errors.New("postgres://app:hunter2@db refused")
		}
		return resources.Text("hello")
	})
	f.server = f.mux.NewServer(&mcp.Implementation{Name: "test"}, nil)
	f.mux.AddTools(f.server)
	return f
}

func (f *fixture) add(pattern string, read resources.Handler) {
	check.Must(f, f.mux.Add("test://", resources.Route{Pattern: pattern, Name: pattern, Read: read}))
}

// last returns the last span that has the name.
func (f *fixture) last(name string) (span sdktrace.ReadOnlySpan) {
	f.Helper()
	for _, s := range f.spans.Ended() {
		if s.Name() == name {
			span = s
		}
	}
	if span == nil {
		f.Fatalf("no span is named %q", name)
	}
	return span
}

func encoded(attrs ...attribute.KeyValue) string {
	set := attribute.NewSet(attrs...)
	return set.Encoded(attribute.DefaultEncoder())
}

func (f *fixture) expect(name string, status codes.Code, attrs ...string) {
	f.Helper()
	span := f.last(name)
	got := encoded(span.Attributes()...) + " " + span.Status().Description
	if span.SpanKind() != trace.SpanKindServer || span.Status().Code != status || strings.Contains(got, "error.type") != (status == codes.Error) {
		f.Errorf("%s: %v, %v, %s", name, span.SpanKind(), span.Status(), got)
	}
	for _, want := range attrs {
		if !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			f.Errorf("%s: want %s in %s", name, want, got)
		}
	}
}

func TestSpansAndDurations(t *testing.T) {
	f := newFixture(t)
	c := resourcetest.Connect(t, f.server, &resourcetest.Options{HTTP: true, Token: &auth.TokenInfo{UserID: "ann"}})
	c.Text("test://users/7?token=hunter2")
	f.expect("resources/read", codes.Unset, "mcp.method.name=resources/read", "mcp.resource.uri=test://users/7?token", "mcp.protocol.version=2026-07-28",
		"mcpres.route=test://users/{id}", "mcpres.result.bytes=5", "network.transport=tcp", "jsonrpc.request.id=")
	_ = c.Error("test://users/missing")
	f.expect("resources/read", codes.Unset, "rpc.response.status_code=-32602", "mcpres.outcome="+string(resources.OutcomeNotFound))
	_ = c.Error("test://users/broken")
	f.expect("resources/read", codes.Error, "error.type=-32603", "@db refused")
	check.Value(c.ListResources(t.Context(), nil))
	f.expect("resources/list", codes.Unset, "mcpres.outcome="+string(resources.OutcomeOK))
	check.Value(c.CallTool(t.Context(), &mcp.CallToolParams{Name: "read_resource", Arguments: map[string]string{"uri": "test://users/broken"}}))
	f.expect("tools/call read_resource", codes.Error, "error.type=tool_error", "gen_ai.tool.name=read_resource", "gen_ai.operation.name=execute_tool")
	for i := range 5 {
		c.Text(fmt.Sprint("test://users/", i))
		_, _ = c.CallTool(t.Context(), &mcp.CallToolParams{Name: fmt.Sprint("made_up_", i)})
	}
	f.expect("tools/call", codes.Unset, "rpc.response.status_code=-32602")

	var got metricdata.ResourceMetrics
	check.Must(t, f.metrics.Collect(t.Context(), &got))
	durations := got.ScopeMetrics[0].Metrics[0]
	counts := map[string]uint64{}
	for _, point := range durations.Data.(metricdata.Histogram[float64]).DataPoints {
		method, _ := point.Attributes.Value("mcp.method.name")
		counts[method.AsString()] = max(counts[method.AsString()], point.Count)
	}
	if durations.Name != "mcp.server.operation.duration" || counts["resources/read"] != 6 || counts["tools/call"] != 5 {
		t.Errorf("the largest series of %s: %v", durations.Name, counts)
	}
}

const (
	metaParent   = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"
	headerParent = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"
)

func asTraceparent(c trace.SpanContext) string {
	return fmt.Sprintf("00-%s-%s-01", c.TraceID(), c.SpanID())
}

type withHeader http.Header

func (h withHeader) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	maps.Copy(r.Header, h)
	return http.DefaultTransport.RoundTrip(r)
}

func TestTraceGoesOnToBackendsAndUpstreams(t *testing.T) {
	f, upstream := newFixture(t), newFixture(t)
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.Header.Get("Traceparent")+r.Header.Get("Baggage"))
	}))
	defer backend.Close()
	api := check.Value(rest.New(backend.URL, nil))
	check.Must(t, f.mux.Add("test://", api.Route("echo", resources.Route{Pattern: "backend", Name: "backend"})))

	near, far := mcp.NewInMemoryTransports()
	check.Value(upstream.server.Connect(t.Context(), far, nil))
	proxy := mcp.NewClient(&mcp.Implementation{Name: "proxy"}, nil)
	proxy.AddSendingMiddleware(traceparent.Send)
	proxied := check.Value(proxy.Connect(t.Context(), near, nil))
	defer proxied.Close()
	f.add("upstream", func(ctx context.Context, _ *resources.Request) (*mcp.ReadResourceResult, error) {
		check.Value(proxied.ListResources(ctx, nil))
		return proxied.ReadResource(ctx, &mcp.ReadResourceParams{URI: "test://users/7"})
	})

	web := httptest.NewServer(serve.Handler(t.Context(), f.server, nil))
	t.Cleanup(web.Close)
	for _, version := range []string{"2025-11-25", "2026-07-28"} {
		transport := &mcp.StreamableClientTransport{Endpoint: web.URL, HTTPClient: &http.Client{Transport: withHeader{"Traceparent": {headerParent}, "Baggage": {"a=b"}}}}
		c := check.Value(mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: version}))
		for sent, want := range map[any]string{metaParent: metaParent, "malformed": headerParent, 7: headerParent} {
			res := check.Value(c.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "test://backend", Meta: mcp.Meta{"traceparent": sent}}))
			span := f.last("resources/read")
			if asTraceparent(span.Parent()) != want || res.Contents[0].Text != asTraceparent(span.SpanContext()) || (len(span.Links()) == 1) != (want == metaParent) {
				t.Errorf("%v: the parent is %s, with %d links, and the backend got %s", sent, asTraceparent(span.Parent()), len(span.Links()), res.Contents[0].Text)
			}
		}
		check.Value(c.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "test://upstream"}))
		if got, want := asTraceparent(upstream.last("resources/read").Parent()), asTraceparent(f.last("resources/read").SpanContext()); got != want {
			t.Errorf("the upstream's parent is %s, want %s", got, want)
		}
		check.Must(t, c.Close())
	}
}
