package telemetry

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"

	"github.com/mcpres/mcpres/resources"
)

// The conventions have no names for these.
const (
	routeKey   = attribute.Key("mcpres.route")
	outcomeKey = attribute.Key("mcpres.outcome")
	bytesKey   = attribute.Key("mcpres.result.bytes")
)

const methodCallTool = "tools/call"

// A group is the part of an event that has few values, as a metric needs.
type group struct {
	method, name, route string
	outcome             resources.Outcome
	code                int64
	overHTTP            bool
}

func groupOf(e *resources.Event) group {
	g := group{method: e.Method, route: e.Route, outcome: e.Outcome, code: e.Code, overHTTP: e.Header != nil}
	if e.Code != jsonrpc.CodeInvalidParams { // Otherwise the client may have made the name up.
		g.name = e.Name
	}
	return g
}

// errorType returns "" unless the server failed. By the conventions, a request
// that was wrong, or was for something missing, is no error of the server's.
func (g group) errorType() string {
	switch {
	case g.outcome == resources.OutcomeOK || g.outcome == resources.OutcomeCanceled:
		return ""
	case g.method == methodCallTool && g.code == 0:
		return "tool_error"
	case g.outcome != resources.OutcomeFailed:
		return ""
	}
	return strconv.FormatInt(cmp.Or(g.code, jsonrpc.CodeInternalError), 10)
}

func (g group) attributes() []attribute.KeyValue {
	attrs := []attribute.KeyValue{semconv.McpMethodNameKey.String(g.method), outcomeKey.String(string(g.outcome))}
	if g.route != "" {
		attrs = append(attrs, routeKey.String(g.route))
	}
	if g.name != "" && g.method == methodCallTool {
		attrs = append(attrs, semconv.GenAIToolName(g.name), semconv.GenAIOperationNameExecuteTool)
	} else if g.name != "" {
		attrs = append(attrs, semconv.GenAIPromptName(g.name))
	}
	if g.overHTTP {
		attrs = append(attrs, semconv.NetworkTransportTCP, semconv.NetworkProtocolName("http"))
	}
	if g.code != 0 {
		attrs = append(attrs, semconv.RPCResponseStatusCode(strconv.FormatInt(g.code, 10)))
	}
	if kind := g.errorType(); kind != "" {
		attrs = append(attrs, semconv.ErrorTypeKey.String(kind))
	}
	return attrs
}

// attributes are those of a group, as a span and as a metric take them.
type attributes struct {
	list []attribute.KeyValue
	set  []metric.RecordOption
}

const maxGroups = 1000

// attributesOf keeps what it makes, since a set costs as much as a span.
func (o *observer) attributesOf(g group) attributes {
	o.mu.Lock()
	defer o.mu.Unlock()
	attrs, ok := o.groups[g]
	if !ok {
		if o.groups == nil || len(o.groups) >= maxGroups {
			o.groups = map[group]attributes{}
		}
		list := g.attributes()
		attrs = attributes{list, []metric.RecordOption{metric.WithAttributes(list...)}}
		o.groups[g] = attrs
	}
	return attrs
}

// withDetails returns a copy of attrs, with those that only a span has.
func withDetails(attrs []attribute.KeyValue, e *resources.Event) []attribute.KeyValue {
	attrs = append(slices.Clip(attrs), bytesKey.Int(e.Bytes))
	if e.URI != "" {
		attrs = append(attrs, semconv.McpResourceURI(e.URI))
	}
	if e.ID.IsValid() {
		attrs = append(attrs, semconv.JSONRPCRequestID(fmt.Sprint(e.ID.Raw())))
	}
	version, _ := e.Meta[mcp.MetaKeyProtocolVersion].(string)
	if version = cmp.Or(version, e.Header.Get("Mcp-Protocol-Version")); version != "" {
		attrs = append(attrs, semconv.McpProtocolVersion(version))
	}
	return attrs
}
