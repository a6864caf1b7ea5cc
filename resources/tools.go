package resources

import (
	"cmp"
	"context"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources/internal/cursor"
)

const (
	toolList   = "list_resources"
	toolRead   = "read_resource"
	toolSearch = "search_resources"

	// A tool's result holds its page twice: as data, and escaped as text.
	toolCopies = 2.5
)

// AddTools offers the Mux's resources as the read-only tools list_resources,
// search_resources and read_resource, for clients that ignore resources. They
// are authorized and limited as lists and reads are. They replace any tools of
// those names, so a server has them for one Mux, the last.
func (m *Mux) AddTools(server *mcp.Server) {
	hints := &mcp.ToolAnnotations{ReadOnlyHint: true, IdempotentHint: true}
	mcp.AddTool(server, &mcp.Tool{
		Name: toolList, Title: "List resources", Annotations: hints,
		Description: "List the resources and URI templates that " + toolRead + " can read. A template says if its resources " +
			"are cut from the list: narrow the list with prefix, or use " + toolSearch + ".",
	}, m.listTool)
	mcp.AddTool(server, &mcp.Tool{
		Name: toolSearch, Title: "Search resources", Annotations: hints,
		Description: "Find resources and URI templates by the words in their URIs, names and descriptions, best first, " +
			"also those that are not listed. It does not look inside them.",
	}, m.searchTool)

	m.addReadTool(server, hints)
}

type listToolInput struct {
	Cursor string `json:"cursor,omitempty" jsonschema:"the nextCursor of the page before"`
	Prefix string `json:"prefix,omitempty" jsonschema:"list only the URIs that start with this; give it again with each cursor"`
}

type listToolOutput struct {
	Resources  []*mcp.Resource         `json:"resources"`
	Templates  []*mcp.ResourceTemplate `json:"resourceTemplates"`
	NextCursor string                  `json:"nextCursor,omitempty"`
}

// listTool pages through the templates, then the resources. Only a position
// among the resources has a URI. Icons and _meta are for programs, so they are
// left out.
func (m *Mux) listTool(ctx context.Context, req *mcp.CallToolRequest, in listToolInput) (*mcp.CallToolResult, any, error) {
	method := strings.TrimSpace(toolList + " " + in.Prefix)
	at, err := cursor.DecodeList(method, in.Cursor)
	if err != nil {
		return nil, nil, m.failure(ctx, toolList, Invalidf("%w", err)).plain()
	}
	t, err := m.limits.begin(ctx, req.Session)
	if err != nil {
		return nil, nil, err
	}
	defer t.end()
	l := &lister{mux: m, turn: t, caller: callerOf(ctx, req.Extra), pageSize: m.opts.PageSize, prefix: in.Prefix}

	out := listToolOutput{Resources: []*mcp.Resource{}, Templates: []*mcp.ResourceTemplate{}}
	room := cursor.Room{Entries: m.opts.PageSize, Bytes: m.pageBytes(toolCopies)}
	last := at.Position
	fits := func(position cursor.Position, entry any) bool {
		if !m.fits(&room, entry) {
			out.NextCursor, err = nextCursor(&room, method, last, position)
			return false
		}
		last = position
		return true
	}
	if at.URI == "" {
		for position, template := range l.templates(at.Position) {
			template.Icons, template.Meta = nil, nil
			if !fits(position, template) {
				return nil, out, err
			}
			out.Templates = append(out.Templates, template)
		}
		at.Position = cursor.Position{}
	}
	for position, resource := range l.resources(at.Position) {
		resource.Icons, resource.Meta = nil, nil
		if !fits(position, resource) {
			break
		}
		out.Resources = append(out.Resources, resource)
	}
	if len(out.Resources)+len(out.Templates) == 0 && in.Prefix != "" && !strings.Contains(in.Prefix, ":") {
		err = Invalidf("invalid prefix: want the start of a URI, with its scheme; to look for words anywhere, use %s", toolSearch)
	}
	return nil, out, cmp.Or(l.err, ctx.Err(), err)
}
