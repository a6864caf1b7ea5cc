package resources

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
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
// are authorized and limited as lists and reads are.
//
// Call it once the Mux is mounted. A tool of the host's that has one of those
// names is kept, with a warning in the log. Another Mux's are replaced.
func (m *Mux) AddTools(server *mcp.Server) {
	var hosts []*mcp.Tool
	if mt := m.mounts.get(server); mt != nil {
		hosts = mt.hostTools()
	}
	isFree := func(name, title string) bool {
		taken := slices.ContainsFunc(hosts, func(t *mcp.Tool) bool { return t.Name == name && t.Title != title })
		if taken {
			m.log(context.Background(), slog.LevelWarn, "a tool is not added", errors.New("the server has its own"), "name", name)
		}
		return !taken
	}
	hints := &mcp.ToolAnnotations{ReadOnlyHint: true, IdempotentHint: true}
	list := &mcp.Tool{
		Name: toolList, Title: "List resources", Annotations: hints,
		Description: "List the resources and URI templates that " + toolRead + " can read. A template says if its resources " +
			"are cut from the list: narrow the list with prefix, or use " + toolSearch + ".",
	}
	find := &mcp.Tool{
		Name: toolSearch, Title: "Search resources", Annotations: hints,
		Description: "Find resources and URI templates by the words in their URIs, names and descriptions, best first, " +
			"also those that are not listed. It does not look inside them.",
	}
	if isFree(list.Name, list.Title) {
		mcp.AddTool(server, list, m.listTool)
	}
	if isFree(find.Name, find.Title) {
		mcp.AddTool(server, find, m.searchTool)
	}
	if isFree(toolRead, "Read a resource") {
		m.addReadTool(server, hints)
	}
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
	l, err := m.newLister(ctx, req.Session, req.Extra)
	if err != nil {
		return nil, nil, err
	}
	defer l.turn.end()
	l.prefix = in.Prefix

	room := listRoom{method: method, entries: m.opts.PageSize, bytes: m.pageBytes(toolCopies)}
	entries, next, err := listPage(l, room, func(yield func(cursor.Position, any) bool) {
		if at.URI == "" {
			for position, template := range l.templates(at.Position) {
				template.Icons, template.Meta = nil, nil
				if !yield(position, template) {
					return
				}
			}
			at.Position = cursor.Position{}
		}
		for position, resource := range l.resources(at.Position) {
			resource.Icons, resource.Meta = nil, nil
			if !yield(position, resource) {
				return
			}
		}
	})
	out := listToolOutput{Resources: []*mcp.Resource{}, Templates: []*mcp.ResourceTemplate{}, NextCursor: next}
	for _, entry := range entries {
		switch entry := entry.(type) {
		case *mcp.ResourceTemplate:
			out.Templates = append(out.Templates, entry)
		case *mcp.Resource:
			out.Resources = append(out.Resources, entry)
		}
	}
	if err == nil && len(entries) == 0 && in.Prefix != "" && !strings.Contains(in.Prefix, ":") {
		err = Invalidf("invalid prefix: want the start of a URI, with its scheme; to look for words anywhere, use %s", toolSearch)
	}
	return nil, out, cmp.Or(err, ctx.Err())
}
