package resources

import (
	"context"
	"encoding/json"
	"reflect"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const firstAudioVersion = "2025-03-26"

// addReadTool offers the arguments for parts only if there is a view to serve them.
func (m *Mux) addReadTool(server *mcp.Server, hints *mcp.ToolAnnotations) {
	read := &mcp.Tool{
		Name: toolRead, Title: "Read a resource", Annotations: hints,
		Description: "Read one resource. Give a URI from " + toolList + ", or one of its templates with the variables filled in.",
	}
	if len(m.opts.View.Keys) == 0 {
		mcp.AddTool(server, read, func(ctx context.Context, req *mcp.CallToolRequest, in readToolInput) (*mcp.CallToolResult, any, error) {
			return m.readTool(ctx, req, readPartInput{readToolInput: in})
		})
		return
	}
	read.Description += " Ask only for the part that you need: select for JSON, lines for text, bytes for anything."
	if m.opts.View.Budget > 0 {
		read.Description += " A long result is cut, and ends with a note that gives the URI of the rest."
	}
	read.InputSchema, _ = jsonschema.For[readPartInput](&jsonschema.ForOptions{ // the type is fixed, and has a schema
		TypeSchemas: map[reflect.Type]*jsonschema.Schema{reflect.TypeFor[lineRange](): {Types: []string{"string", "integer"}}},
	})
	mcp.AddTool(server, read, m.readTool)
}

type readToolInput struct {
	URI string `json:"uri" jsonschema:"the resource's URI"`
}

type readPartInput struct {
	readToolInput
	Select string    `json:"select,omitempty" jsonschema:"for JSON, a JSONPath such as $.stats, $.items[0:5].name or $.items[?@.size>100]; gives an array of what it matches"`
	Lines  lineRange `json:"lines,omitempty" jsonschema:"for text, lines from 1, inclusive: 10-20, 10- (to the end), 7, or -20 (the last 20)"`
	Bytes  string    `json:"bytes,omitempty" jsonschema:"bytes from 0, inclusive: 0-999, or 1000- (to the end)"`
}

func (m *Mux) readTool(ctx context.Context, req *mcp.CallToolRequest, in readPartInput) (*mcp.CallToolResult, any, error) {
	uri := in.URI
	for _, key := range [][2]string{{"select", in.Select}, {"lines", string(in.Lines)}, {"bytes", in.Bytes}} {
		if key[1] != "" {
			uri = setQueryKey(uri, key[0], key[1])
		}
	}
	found := m.match(uri)
	res, failed := found.readForModel(ctx, &mcp.ReadResourceRequest{
		Session: req.Session, Extra: req.Extra, ID: req.ID,
		Params: &mcp.ReadResourceParams{
			URI: uri, Meta: req.Params.Meta, InputResponses: req.Params.InputResponses, RequestState: req.Params.RequestState,
		},
	}, m.opts.View.Budget)
	if failed != nil {
		if found.req == nil && !strings.Contains(in.URI, ":") { // a model's bare path or name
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

// A lineRange is a string, but a model may well send one line as a number.
type lineRange string

func (r *lineRange) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		*r = lineRange(data)
		return nil
	}
	return json.Unmarshal(data, (*string)(r))
}
