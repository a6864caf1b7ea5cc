package remote

import (
	"context"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources"
)

// maxMatches is the most that the tool search_resources gives.
const maxMatches = 200

type searchResult struct {
	Matches []struct{ URI, Name, Description string }
	Note    string // says what is left out
}

// searchUnlisted yields the matches of a search that are missing from the list
// of an upstream built on package resources. It asks that upstream's own tool.
func (u *Upstream) searchUnlisted(ctx context.Context, req *resources.Request, yield func(resources.Instance) bool) error {
	res, err := request(ctx, u, func(ctx context.Context, s *session) (*mcp.CallToolResult, error) {
		return s.CallTool(ctx, &mcp.CallToolParams{
			Name: "search_resources", Arguments: map[string]any{"query": req.Search(), "limit": maxMatches},
		})
	})
	if err != nil || res.IsError || res.StructuredContent == nil {
		return resources.ErrMore
	}
	var found searchResult
	data, _ := json.Marshal(res.StructuredContent) // it was decoded from JSON
	if json.Unmarshal(data, &found) != nil {
		return resources.ErrMore
	}

	c := u.catalog.Load()
	for _, match := range found.Matches {
		uri := c.prefix + match.URI
		e, values, err := c.patterns.Match(uri, nil)
		if err != nil || match.URI == "" || e.route.Pattern != req.Route.Pattern || c.rawURIs[uri] != "" {
			continue // it is a template, another route's, or listed
		}
		vars, ok := joinValues(e.pattern, values)
		if ok && !yield(resources.Instance{Vars: vars, Name: match.Name, Description: match.Description}) {
			return nil
		}
	}
	if found.Note != "" {
		return resources.ErrMore
	}
	return nil
}
