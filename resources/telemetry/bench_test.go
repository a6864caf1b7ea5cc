package telemetry_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/rsa"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/oauth"
	"github.com/mcpres/mcpres/resources/serve"
	"github.com/mcpres/mcpres/resources/telemetry"
)

// BenchmarkTokenAndTelemetry reports what an RS256 token, a sampled span and the
// histogram together add to a small read over loopback. The two servers take
// turns, and their median rounds are compared. The exporter discards the spans.
func BenchmarkTokenAndTelemetry(b *testing.B) {
	key := check.Value(rsa.GenerateKey(rand.Reader, 2048))
	keys := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public()}}}
	issuer := httptest.NewServer(keys)
	defer issuer.Close()
	keys.SetIssuer(issuer.URL)
	const public = "https://mcp.example/mcp"
	claims := fmt.Sprintf(`{"iss":%q,"aud":%q,"sub":"ann","scope":"a b","exp":%d}`, issuer.URL, public, time.Now().Add(time.Hour).Unix())
	header := http.Header{"Authorization": {"Bearer " + oidctest.SignIDToken(key, "key", "RS256", claims)}, "Traceparent": {headerParent}}

	traces := sdktrace.NewTracerProvider(sdktrace.WithBatcher(tracetest.NewNoopExporter()))
	defer func() { check.Must(b, traces.Shutdown(context.Background())) }()
	observer := telemetry.Observer(&telemetry.Options{
		TracerProvider: traces,
		MeterProvider:  sdkmetric.NewMeterProvider(sdkmetric.WithReader(sdkmetric.NewManualReader())),
	})
	for _, version := range []string{"2025-11-25", "2026-07-28"} {
		b.Run(version, func(b *testing.B) {
			plain := reader(b, version, nil, nil, http.Header{})
			full := reader(b, version, []resources.Observer{observer}, check.Value(oauth.New(issuer.URL, public, nil)), header.Clone())
			var plainRounds, fullRounds []time.Duration
			for b.Loop() {
				plainRounds, fullRounds = append(plainRounds, round(plain)), append(fullRounds, round(full))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(plainRounds), "plain-µs")
			b.ReportMetric(median(fullRounds), "with-both-µs")
			b.ReportMetric(100*(median(fullRounds)/median(plainRounds)-1), "%-added")
		})
	}
}

// round returns the mean time of enough reads to include garbage collection.
func round(read func()) time.Duration {
	const reads = 100
	start := time.Now()
	for range reads {
		read()
	}
	return time.Since(start) / reads
}

func median(rounds []time.Duration) float64 {
	slices.Sort(rounds)
	return rounds[len(rounds)/2].Seconds() * 1e6
}

// reader starts a server, and returns a function that reads from it. It writes
// its requests by hand, so that no SDK client's cost hides the server's.
func reader(b *testing.B, version string, observers []resources.Observer, oauth *serve.OAuth, header http.Header) func() {
	mux := resources.NewMux(&resources.Options{Observers: observers})
	check.Must(b, mux.Add("test://", resources.Route{Pattern: "users/{id}", Name: "user",
		Read: func(context.Context, *resources.Request) (*mcp.ReadResourceResult, error) {
			return resources.Text("hello")
		}}))
	server := mux.NewServer(&mcp.Implementation{Name: "test"}, nil)
	web := httptest.NewServer(serve.Handler(b.Context(), server, &serve.Options{OAuth: oauth, MaxRate: math.MaxInt}))
	b.Cleanup(web.Close)

	header.Set("Content-Type", "application/json")
	header.Set("Accept", "application/json, text/event-stream")
	header.Set("Mcp-Protocol-Version", version)
	post := func(method, params, want string) http.Header {
		body := `{"jsonrpc":"2.0","id":1,"method":"` + method + `","params":{` + params + `}}`
		req := check.Value(http.NewRequest(http.MethodPost, web.URL, strings.NewReader(body)))
		req.Header = header
		res, err := web.Client().Do(req)
		check.Must(b, err)
		defer res.Body.Close()
		if reply := check.Value(io.ReadAll(res.Body)); !bytes.Contains(reply, []byte(want)) {
			b.Fatalf("got %s", reply)
		}
		return res.Header
	}
	params := `"uri":"test://users/7"`
	if version == "2025-11-25" {
		reply := post("initialize", `"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"raw","version":"1"}`, "serverInfo")
		header.Set("Mcp-Session-Id", reply.Get("Mcp-Session-Id"))
	} else {
		header.Set("Mcp-Method", "resources/read")
		header.Set("Mcp-Name", "test://users/7")
		params += `,"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`
	}
	return func() { post("resources/read", params, "hello") }
}
