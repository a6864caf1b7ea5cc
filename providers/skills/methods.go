package skills

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// A page of skills ends once it has either of these.
	skillsPerPage = 100
	bytesPerPage  = 1 << 20

	childrenPerPage = 1000
	methodTimeout   = 30 * time.Second
)

// params are those of all three methods.
type params struct {
	mcp.ParamsBase
	URI    string `json:"uri,omitempty"`
	Cursor string `json:"cursor,omitempty"`
}

// resultFields are in every result. The SDK sets none of them for a custom method.
type resultFields struct {
	mcp.ResultBase
	mcp.Cacheable
	ResultType string `json:"resultType"`
	NextCursor string `json:"nextCursor,omitempty"`
}

func newResultFields() resultFields {
	return resultFields{ResultType: "complete", Cacheable: mcp.Cacheable{CacheScope: "private"}}
}

type listResult struct {
	resultFields
	Skills []*entry `json:"skills"`
}

type getResult struct {
	resultFields
	Skill *entry `json:"skill"`
}

type directoryResult struct {
	resultFields
	Resources []*mcp.Resource `json:"resources"`
}

// An entry describes a skill and every one of its files.
type entry struct {
	URI         string          `json:"uri"`
	FrontMatter json.RawMessage `json:"frontmatter"`
	Resources   []entryFile     `json:"resources"`
}

type entryFile struct {
	URI    string `json:"uri"`
	Digest string `json:"digest"`
	Size   int64  `json:"size"`
}

// handler gives a method the guards that the Mux gives a route: a deadline, and
// a panic, as in a host's fs.FS, costs one request.
func handler[R mcp.Result](method func(context.Context, *params) (R, error)) func(context.Context, *mcp.ServerSession, *params) (R, error) {
	return func(ctx context.Context, _ *mcp.ServerSession, p *params) (result R, err error) {
		ctx, cancel := context.WithTimeout(ctx, methodTimeout)
		defer cancel()
		defer func() {
			if cause := recover(); cause != nil {
				logger := cmp.Or(mountsOf(ctx)[0].library.logger, slog.Default())
				logger.ErrorContext(ctx, "a skills request failed", "panic", cause, "stack", string(debug.Stack()))
				err = &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "internal error"}
			}
		}()
		return method(ctx, cmp.Or(p, &params{})) // The SDK gives nil if the client sent none.
	}
}

func invalidParams(format string, args ...any) error {
	return &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: fmt.Sprintf(format, args...)}
}

// A cursor holds the last URI that was sent, so it stays good when skills change.
// list tells one list's cursors from another's.
func encodeCursor(list, lastURI string) string {
	return base64.RawURLEncoding.EncodeToString([]byte(list + "\n" + lastURI))
}

func decodeCursor(list, cursor string) (lastURI string, err error) {
	if cursor == "" {
		return "", nil
	}
	data, err := base64.RawURLEncoding.DecodeString(cursor)
	lastURI, ok := strings.CutPrefix(string(data), list+"\n")
	if err != nil || !ok {
		return "", invalidParams("the cursor is not one that this list gave")
	}
	return lastURI, nil
}

func listSkills(ctx context.Context, p *params) (*listResult, error) {
	after, err := decodeCursor(methodList, p.Cursor)
	if err != nil {
		return nil, err
	}
	type candidate struct {
		uri     string
		skill   *skill
		catalog *catalog
		caller  caller
	}
	var candidates []candidate
	for _, m := range mountsOf(ctx) {
		c, err := m.library.scan(ctx, "")
		if err != nil {
			return nil, err
		}
		defer c.close()
		for _, s := range c.skills {
			if uri := m.caller.uri(s.main.path); uri > after {
				candidates = append(candidates, candidate{uri, s, c, m.caller})
			}
		}
	}
	slices.SortFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.uri, b.uri) })
	// A library that was mounted twice is listed once.
	candidates = slices.CompactFunc(candidates, func(a, b candidate) bool { return a.uri == b.uri })

	result := &listResult{resultFields: newResultFields(), Skills: []*entry{}}
	size := 0
	for _, next := range candidates {
		e := next.catalog.entry(ctx, next.caller, next.skill)
		if e == nil {
			continue
		}
		if len(result.Skills) == skillsPerPage || size >= bytesPerPage {
			result.NextCursor = encodeCursor(methodList, result.Skills[len(result.Skills)-1].URI)
			break
		}
		result.Skills = append(result.Skills, e)
		size += e.size()
	}
	return result, ctx.Err()
}

// entry returns nil if the caller may not see the skill, it is not valid, or a file
// of it cannot be read.
func (c *catalog) entry(ctx context.Context, who caller, s *skill) *entry {
	if s.fault != nil || !who.maySee(ctx, s) {
		return nil
	}
	e := &entry{URI: who.uri(s.main.path), FrontMatter: s.front.json}
	for _, f := range s.files {
		d, err := c.digestOf(ctx, s, f)
		if ctx.Err() != nil {
			return nil
		}
		if err != nil {
			c.library.warn(ctx, skillNotListed, f.source.Location, s.main.name, err.Error())
			return nil
		}
		e.Resources = append(e.Resources, entryFile{URI: who.uri(f.path), Digest: d.sum, Size: d.size})
	}
	return e
}

// size is about the length of e's JSON.
func (e *entry) size() int {
	size := len(e.FrontMatter)
	for _, f := range e.Resources {
		size += len(`{"uri":"","digest":"","size":1234},`) + len(f.URI) + len(f.Digest)
	}
	return size
}

func getSkill(ctx context.Context, p *params) (*getResult, error) {
	missing := invalidParams("no skill is served at %.200q; give the URI of a SKILL.md that skills/list has", p.URI)
	m, wanted := findMount(ctx, p.URI)
	if m == nil {
		return nil, missing
	}
	c, err := m.library.scan(ctx, wanted)
	if err != nil {
		return nil, err
	}
	defer c.close()

	i := slices.IndexFunc(c.skills, func(s *skill) bool { return s.main.path == wanted })
	if i < 0 {
		return nil, missing
	}
	if s := c.skills[i]; s.fault != nil && m.caller.maySee(ctx, s) {
		return nil, invalidParams("%.200q is served only by resources/read, as it is not a valid skill: %v", p.URI, s.fault)
	}
	e := c.entry(ctx, m.caller, c.skills[i])
	if e == nil {
		return nil, cmp.Or(ctx.Err(), missing)
	}
	return &getResult{resultFields: newResultFields(), Skill: e}, nil
}

func readDirectory(ctx context.Context, p *params) (*directoryResult, error) {
	after, err := decodeCursor(p.URI, p.Cursor)
	if err != nil {
		return nil, err
	}
	var children []*mcp.Resource
	exists := false
	if m, wanted := findMount(ctx, p.URI); m != nil {
		c, err := m.library.scan(ctx, wanted)
		if err != nil {
			return nil, err
		}
		defer c.close()
		children, exists = c.children(ctx, m.caller, strings.TrimSuffix(wanted, "/"))
	}
	if !exists {
		return nil, cmp.Or(ctx.Err(), invalidParams("%.200q is not a folder of a served skill", p.URI))
	}

	result := &directoryResult{resultFields: newResultFields()}
	result.Resources = slices.DeleteFunc(children, func(child *mcp.Resource) bool { return child.URI <= after })
	if len(result.Resources) > childrenPerPage {
		result.Resources = result.Resources[:childrenPerPage]
		result.NextCursor = encodeCursor(p.URI, result.Resources[childrenPerPage-1].URI)
	}
	return result, nil
}
