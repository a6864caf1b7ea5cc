package skills

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/providers/internal/mimetype"
	"github.com/mcpres/mcpres/resources"
)

const (
	routeName     = "skill-file"
	routePattern  = "{+path}"
	pathVar       = "path"
	directoryType = "inode/directory"
)

// Routes returns the group's one route, named "skill-file", with the pattern
// "{+path}". It lists each skill's SKILL.md, and serves every file byte for
// byte. A folder reads as a JSON list of what it holds.
//
// Clients check files against their digests, so do not wrap the route in
// middleware that changes content.
func (l *Library) Routes() []resources.Route {
	return []resources.Route{{
		Pattern:     routePattern,
		Name:        routeName,
		Title:       "Skill file",
		Description: "A file or folder of a skill, which is a set of instructions for one kind of task. Start with its SKILL.md.",
		Whole:       true,
		Read:        l.read,
		List:        l.list,
		Complete:    l.complete,
		Suggest:     l.suggest,
		Watch:       l.watchFile,
		WatchList:   l.watchList,
	}}
}

// A caller is someone who asks for skills under one base.
type caller struct {
	// req is any request of the route. It gives the base, and the values of its variables.
	req    *resources.Request
	allows func(ctx context.Context, uri string) bool
}

func callerOf(req *resources.Request) caller { return caller{req, req.Allows} }

// uri cannot fail, since the walk leaves out names that do not fit in a URI.
func (who caller) uri(filePath string) string {
	uri, _ := who.req.URIFor(routeName, resources.Vars{pathVar: filePath})
	return uri
}

// maySee reports whether every file of a skill is allowed. A client must have
// them all, and the list of them would give away the name of one that is not.
func (who caller) maySee(ctx context.Context, s *skill) bool {
	return !slices.ContainsFunc(s.files, func(f *file) bool { return !who.allows(ctx, who.uri(f.path)) })
}

func (l *Library) read(ctx context.Context, req *resources.Request) (*mcp.ReadResourceResult, error) {
	wanted := strings.TrimSuffix(req.Var(pathVar), "/")
	c, err := l.scan(ctx, wanted)
	if err != nil {
		return nil, err
	}
	defer c.close()

	if f := c.file(wanted); f != nil {
		data, err := f.source.root.Read(ctx, f.name, l.maxFileBytes)
		if err != nil {
			return nil, confine.Explain(confine.Rename(err, f.path))
		}
		return exactContent(f.path, data)
	}
	if children, ok := c.children(ctx, callerOf(req), wanted); ok {
		return resources.JSON(map[string][]*mcp.Resource{"resources": children})
	}
	return nil, c.whyMissing(wanted)
}

// exactContent gives text only where the client gets the same bytes back from
// it. A byte order mark stays.
func exactContent(name string, data []byte) (*mcp.ReadResourceResult, error) {
	mimeType, binary := mimetype.ByName(name)
	if binary || !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		return resources.Blob(data, mimeType)
	}
	return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{Text: string(data), MIMEType: mimeType}}}, nil
}

// children returns what is directly in a folder, sorted by URI, and whether the
// folder exists. One that has only skills that the caller may not see does not.
func (c *catalog) children(ctx context.Context, who caller, dir string) (_ []*mcp.Resource, exists bool) {
	byPath := map[string]*mcp.Resource{}
	denied := false
	for _, s := range c.skills {
		within := s.path == dir || isUnder(s.path, dir)
		if !within && !isUnder(dir, s.path) {
			continue
		}
		if !who.maySee(ctx, s) {
			denied = true
			continue
		}
		for _, folder := range c.folders {
			if within && path.Dir(folder) == dir && c.isEmpty(folder) && who.allows(ctx, who.uri(folder)) {
				byPath[folder] = &mcp.Resource{Name: path.Base(folder), MIMEType: directoryType}
			}
		}
		for _, f := range s.files {
			rest, ok := strings.CutPrefix(f.path, dir+"/")
			if !ok {
				continue
			}
			name, _, isFolder := strings.Cut(rest, "/")
			child := &mcp.Resource{Name: name, MIMEType: directoryType}
			if !isFolder {
				child.MIMEType, _ = mimetype.ByName(name)
				child.Size = f.info.Size()
			}
			// A nested skill comes after the one around it, so its description stays.
			if !isFolder && f == s.main {
				child.Name, child.Description = s.name(), s.front.description
			}
			byPath[dir+"/"+name] = child
		}
	}
	for childPath, child := range byPath {
		child.URI = who.uri(childPath)
	}
	if len(byPath) == 0 {
		return []*mcp.Resource{}, !denied && slices.Contains(c.folders, dir) && who.allows(ctx, who.uri(dir))
	}
	return slices.SortedFunc(maps.Values(byPath), compareURIs), true
}

// isEmpty reports whether no file of any skill is below a folder.
func (c *catalog) isEmpty(folder string) bool {
	return !slices.ContainsFunc(c.skills, func(s *skill) bool {
		return slices.ContainsFunc(s.files, func(f *file) bool { return isUnder(folder, f.path) })
	})
}

func compareURIs(a, b *mcp.Resource) int { return cmp.Compare(a.URI, b.URI) }

func (l *Library) list(ctx context.Context, req *resources.Request, yield func(resources.Instance) bool) error {
	c, err := l.scan(ctx, "")
	if err != nil {
		return err
	}
	defer c.close()
	for _, s := range c.skills {
		instance := resources.Instance{
			Vars:        resources.Vars{pathVar: s.main.path},
			Name:        s.name(),
			Description: s.front.description,
			MIMEType:    "text/markdown",
			Size:        s.main.info.Size(),
		}
		if callerOf(req).maySee(ctx, s) && !yield(instance) {
			break
		}
	}
	return nil
}

// complete offers each skill's SKILL.md, and its other files once the prefix
// has reached the skill's folder.
func (l *Library) complete(ctx context.Context, req *resources.Request, name, prefix string) ([]string, error) {
	if name != pathVar {
		return nil, nil
	}
	c, err := l.scan(ctx, "")
	if err != nil {
		return nil, err
	}
	defer c.close()
	var paths []string
	for _, s := range c.skills {
		entered := strings.HasPrefix(prefix, s.path+"/")
		if !entered && !strings.HasPrefix(s.main.path, prefix) || !callerOf(req).maySee(ctx, s) {
			continue
		}
		for _, f := range s.files {
			if (entered || f == s.main) && strings.HasPrefix(f.path, prefix) {
				paths = append(paths, f.path)
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths), nil
}
