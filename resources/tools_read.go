package resources

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	firstAudioVersion = "2025-03-26"

	argumentURI   = "uri"
	argumentQuery = "query"
)

func (m *Mux) addReadTool(server *mcp.Server, hints *mcp.ToolAnnotations) {
	description := "Read one resource. Give a URI from " + toolList + ", or one of its templates with the variables filled in."
	if m.opts.View.Help != "" {
		description += " " + m.opts.View.Help
	}
	mcp.AddTool(server, &mcp.Tool{
		Name: toolRead, Title: "Read a resource", Annotations: hints, Description: description, InputSchema: m.readToolSchema(),
	}, m.readTool)
}

// readToolSchema has an argument for each view key that the View describes.
func (m *Mux) readToolSchema() *jsonschema.Schema {
	scalars := []string{"string", "number", "boolean"}
	schema := &jsonschema.Schema{
		Type: "object", Required: []string{argumentURI}, PropertyOrder: []string{argumentURI, argumentQuery},
		AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}},
		Properties: map[string]*jsonschema.Schema{
			argumentURI: {Type: "string", Description: "the resource's URI"},
			argumentQuery: {
				Type:                 "object",
				Description:          `query keys for the URI, which need no escaping here, as in {"glob":"**/*.{ts,tsx}","grep":"a && b"}`,
				AdditionalProperties: &jsonschema.Schema{Types: append(slices.Clone(scalars), "array"), Items: &jsonschema.Schema{Types: scalars}},
			},
		},
	}
	for _, key := range m.opts.View.Keys {
		if key.Help == "" {
			continue
		}
		argument := &jsonschema.Schema{Type: "string", Description: key.Help}
		if key.Numeric {
			argument = &jsonschema.Schema{Types: []string{"string", "number"}, Description: key.Help}
		}
		schema.Properties[key.Name] = argument
		schema.PropertyOrder = append(schema.PropertyOrder, key.Name)
	}
	return schema
}

// readToolInput holds arguments that the SDK has checked against the schema.
type readToolInput map[string]json.RawMessage

func (in readToolInput) uri() string { return scalarText(in[argumentURI]) }

// fullURI returns the URI with the query's keys, and then the view's. Each takes
// the place of any key of its name.
func (in readToolInput) fullURI() string {
	uri := in.uri()
	var query map[string]json.RawMessage
	_ = json.Unmarshal(in[argumentQuery], &query) // an object, or absent
	for _, name := range slices.Sorted(maps.Keys(query)) {
		var items []json.RawMessage
		if json.Unmarshal(query[name], &items) != nil {
			items = []json.RawMessage{query[name]}
		}
		var values []string
		for _, item := range items {
			values = append(values, scalarText(item))
		}
		uri = setQueryKey(uri, name, values...)
	}
	for _, name := range slices.Sorted(maps.Keys(in)) {
		// Some models fill in every argument, with "" for those that they do not use.
		if name != argumentURI && name != argumentQuery && scalarText(in[name]) != "" {
			uri = setQueryKey(uri, name, scalarText(in[name]))
		}
	}
	return uri
}

// scalarText returns a JSON string's text, or a number or boolean as written.
func scalarText(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}

func (m *Mux) readTool(ctx context.Context, req *mcp.CallToolRequest, _ any) (*mcp.CallToolResult, any, error) {
	// The SDK's own decoding would round a long id to a float.
	var in readToolInput
	if err := json.Unmarshal(req.Params.Arguments, &in); err != nil {
		return nil, nil, err
	}
	uri := in.fullURI()
	found := m.match(uri)
	res, failed := found.readForModel(ctx, &mcp.ReadResourceRequest{
		Session: req.Session, Extra: req.Extra, ID: req.ID,
		Params: &mcp.ReadResourceParams{
			URI: uri, Meta: req.Params.Meta, InputResponses: req.Params.InputResponses, RequestState: req.Params.RequestState,
		},
	}, m.opts.View.Budget)
	if failed != nil {
		if found.req == nil && !strings.Contains(in.uri(), ":") { // a model's bare path or name
			failed.message += ". To find its URI, use " + toolSearch
		}
		return nil, nil, failed.plain()
	}
	if asksForInput(res) {
		return &mcp.CallToolResult{InputRequests: res.InputRequests, RequestState: res.RequestState}, nil, nil
	}
	out := &mcp.CallToolResult{Content: []mcp.Content{}}
	for _, c := range withClientURI(res, found.req.URI, uri).Contents {
		switch {
		case c.Blob == nil && c.Text == "" && isPart(c): // an empty block would say nothing
			out.Content = append(out.Content, &mcp.TextContent{Text: "[Nothing is in that range: it starts past the end.]", Meta: c.Meta})
		case c.Blob == nil:
			out.Content = append(out.Content, &mcp.TextContent{Text: c.Text, Meta: c.Meta})
		case strings.HasPrefix(c.MIMEType, "audio/") && !isPart(c) && req.ProtocolVersion() >= firstAudioVersion:
			out.Content = append(out.Content, &mcp.AudioContent{Data: c.Blob, MIMEType: c.MIMEType})
		default:
			out.Content = append(out.Content, embedded(c))
		}
	}
	return out, nil, nil
}
