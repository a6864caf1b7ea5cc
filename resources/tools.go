package resources

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources/internal/cursor"
	"github.com/mcpres/mcpres/resources/internal/search"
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

const (
	defaultMatches = 20
	maxMatches     = 200
	maxQueryWords  = 16
)

type searchToolInput struct {
	Query string `json:"query" jsonschema:"a few words, such as part of a file's name"`
	Limit int    `json:"limit,omitempty" jsonschema:"the most matches to give: 20 by default, 200 at most"`
}

type searchToolOutput struct {
	Matches []searchMatch `json:"matches"`
	Note    string        `json:"note,omitempty"` // says what is left out
}

type searchMatch struct {
	URI         string `json:"uri,omitempty"`
	URITemplate string `json:"uriTemplate,omitempty"`
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`

	score int
}

// A matchSet keeps the best matches, and counts them all.
type matchSet struct {
	limit      int
	best       []searchMatch
	total      int
	unfinished []string // the patterns whose instances were not all looked at
}

func (s *matchSet) add(match searchMatch) {
	s.total++
	s.best = append(s.best, match)
	if len(s.best) > 2*s.limit {
		s.trim()
	}
}

func (s *matchSet) merge(other *matchSet) {
	s.total += other.total
	s.best = append(s.best, other.best...)
	s.unfinished = append(s.unfinished, other.unfinished...)
	s.trim()
}

// trim sorts the matches, and drops repeats and those past the limit. Of two
// that match equally well, the shorter has less that was not asked for.
func (s *matchSet) trim() {
	slices.SortFunc(s.best, func(a, b searchMatch) int {
		x, y := a.URI+a.URITemplate, b.URI+b.URITemplate
		return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(len(x), len(y)), cmp.Compare(x, y))
	})
	distinct := slices.Compact(s.best)
	s.total -= len(s.best) - len(distinct)
	s.best = distinct[:min(len(distinct), s.limit)]
}

func (m *Mux) searchTool(ctx context.Context, req *mcp.CallToolRequest, in searchToolInput) (*mcp.CallToolResult, any, error) {
	query := search.Parse(in.Query)
	if len(query) == 0 || len(query) > maxQueryWords {
		return nil, nil, Invalidf("invalid query: want from 1 to %d words", maxQueryWords)
	}
	if in.Limit < 0 || in.Limit > maxMatches {
		return nil, nil, Invalidf("invalid limit: got %d, want from 1 to %d", in.Limit, maxMatches)
	}
	l, err := m.newLister(ctx, req.Session, req.Extra)
	if err != nil {
		return nil, nil, err
	}
	defer l.turn.end()
	s := &searcher{
		lister: l,
		words:  in.Query, query: query, limit: cmp.Or(in.Limit, defaultMatches), stop: time.Now().Add(m.opts.ReadTimeout / 3),
	}
	all := &matchSet{limit: s.limit}
	for found := range eachRoute(l, m.routes.all(), s.searchRoute) {
		all.merge(found)
	}
	return nil, all.output(m), cmp.Or(s.err, ctx.Err())
}

func (s *matchSet) output(m *Mux) searchToolOutput {
	var out searchToolOutput
	var unfinished string
	if len(s.unfinished) > 0 {
		unfinished = " Not all the resources of these could be searched: " + strings.Join(s.unfinished[:min(len(s.unfinished), 3)], ", ")
	}
	out.Matches, _, _ = fit(s.limit, m.pageBytes(toolCopies)-len(unfinished), func(yield func(searchMatch, int) bool) {
		for _, match := range s.best {
			if !yield(match, cursor.Size(match)) {
				return
			}
		}
	}, func(int) (int, error) { return 0, nil })
	if len(out.Matches) < s.total {
		out.Note = fmt.Sprintf("These are the best %d of %d. Add words to narrow the search.", len(out.Matches), s.total)
	}
	out.Note = strings.TrimSpace(out.Note + unfinished)
	return out
}

// A searcher is one call of the search tool.
type searcher struct {
	*lister
	words string
	query search.Query
	limit int
	stop  time.Time // when to settle for what has been found
}

func (s *searcher) searchRoute(ctx context.Context, e *entry) *matchSet {
	list, r := s.begin(ctx, e), &e.route
	found := &matchSet{limit: s.limit}
	consider := func(match searchMatch) {
		match.score = s.query.Score(match.URI+match.URITemplate, r.Name+" "+r.Title, r.Description)
		if match.score > 0 {
			found.add(match)
		}
	}
	if list.locked {
		if list.shown || len(list.fixed) > 0 {
			found.unfinished = []string{r.Pattern + " (it needs the scopes " + strings.Join(r.Scopes, " ") + ")"}
		}
		return found
	}
	if list.shown {
		consider(searchMatch{URITemplate: r.Pattern, Name: r.Name, Description: r.Description})
	}
	for _, fixed := range list.fixed {
		consider(searchMatch{URI: fixed.URI, Name: r.Name, Description: r.Description})
	}
	if r.List == nil {
		return found
	}

	t := s.turn.within(ctx, s.mux.opts.ReadTimeout)
	defer t.end()
	instances, err := guarded(t, &e.stuckLookups, func(ctx context.Context) (*matchSet, error) { return s.searchInstances(ctx, list) })
	if err != nil {
		s.logFailure(ctx, e, err)
		instances = &matchSet{unfinished: []string{r.Pattern}}
	}
	if !list.shown {
		instances.unfinished = nil // it would give the template away
	}
	found.merge(instances)
	return found
}

func (s *searcher) searchInstances(ctx context.Context, list *routeList) (*matchSet, error) {
	e, found := list.entry, &matchSet{limit: s.limit}
	for _, t := range list.tenants {
		listReq := e.partialRequest(s.caller, Vars(t))
		listReq.search = s.words
		err := e.list(ctx, listReq, func(in Instance) bool {
			if time.Now().After(s.stop) {
				found.unfinished = []string{e.route.Pattern}
				return false
			}
			req, err := e.instanceRequest(s.caller, in.Vars)
			if err != nil {
				return true // a list logs it
			}
			name := cmp.Or(in.Name, req.defaultName())
			score := s.query.Score(req.URI, name+" "+in.Title, in.Description)
			if score > 0 && s.mux.allows(ctx, req) {
				found.add(searchMatch{URI: req.URI, Name: name, Description: in.Description, score: score})
			}
			return true
		})
		if errors.Is(err, ErrMore) {
			found.unfinished = []string{e.route.Pattern}
		} else if err != nil {
			return nil, err
		}
	}
	return found, nil
}
