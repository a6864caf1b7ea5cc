package deps

import (
	"cmp"
	"context"
	"path"
	"strings"

	"github.com/mcpres/mcpres/providers/files"
	"github.com/mcpres/mcpres/providers/kit"
	"github.com/mcpres/mcpres/resources"
)

// maxNameElements is the most slashes that a package's name and version may have.
const maxNameElements = 32

// typedKey is the context key of the path that is being completed, which its request lacks.
type typedKey struct{}

// codeRoute has package files serve each package's folder.
func (s *Provider) codeRoute() resources.Route {
	route := files.NewFunc(s.codeRoot, &files.Options{Mask: s.opts.Mask}).Routes()[0]
	route.Pattern = "code/" + strings.Replace(route.Pattern, "{?", "{?"+projectKey+",", 1)
	route.Name = codeRoute
	route.Title = "Package code"
	route.Description = "A package's files, below the URI that its field code gives. A folder takes ?glob=PATTERN and ?grep=REGEXP."
	route.Watch = s.watchCode

	completeFile, suggestFile := route.Complete, route.Suggest
	route.Complete = func(ctx context.Context, req *resources.Request, name, prefix string) ([]string, error) {
		if name == projectKey {
			return s.complete(ctx, req, name, prefix)
		}
		p, x, err := s.open(ctx, req)
		if err != nil || name != "path" {
			return nil, err
		}
		if pkg, _ := x.codeOwner(prefix, p); pkg != nil && strings.Contains(prefix, "/") {
			return completeFile(context.WithValue(ctx, typedKey{}, prefix), req, name, prefix)
		}
		var folders []string
		for _, n := range x.list {
			// A version may be a URL with a password.
			if folder := n.id() + "/"; strings.HasPrefix(folder, prefix) && s.masked(folder) == folder {
				folders = append(folders, folder)
			}
		}
		return folders, nil
	}
	route.Suggest = func(ctx context.Context, req *resources.Request) ([]resources.Vars, error) {
		all, err := suggestFile(ctx, req)
		if folder := req.Var(projectKey); folder != "" {
			for _, vars := range all {
				vars[projectKey] = folder
			}
		}
		return all, err
	}
	return s.Watched(route)
}

// codeOwner returns the package whose name, with or without a version, is the
// longest start of a path, and that start.
func (x *index) codeOwner(asked string, at *Project) (pkg *Package, prefix string) {
	elements := strings.SplitN(asked, "/", maxNameElements+1)
	for i := min(len(elements), maxNameElements); i > 0; i-- {
		name := strings.Join(elements[:i], "/")
		if copies := x.find(name, at); copies != nil {
			return copies[0].Package, name + "/"
		}
		if x.Builtin != nil && (name == x.Builtin.Name || name == x.Builtin.id()) {
			return x.Builtin, name + "/"
		}
		if x.Self != nil && name == x.Self.id() && x.SourceSuffix != "" && strings.HasSuffix(asked[len(name):], x.SourceSuffix) {
			return x.Self, name + "/"
		}
	}
	return nil, ""
}

func (s *Provider) codeRoot(ctx context.Context, req *resources.Request) (files.Root, error) {
	p, x, err := s.open(ctx, req)
	if err != nil {
		return files.Root{}, err
	}
	typed, _ := ctx.Value(typedKey{}).(string)
	pkg, prefix := x.codeOwner(cmp.Or(typed, req.Var("path")), p)
	if pkg == nil {
		return files.Root{}, resources.NotFoundf("no listed package has this name and version; a package's field code has the URI of its folder")
	}
	d, err := p.findCode(ctx, x.Graph, pkg)
	if err != nil {
		return files.Root{}, err
	}
	return files.Root{Dir: d.Dir, Prefix: prefix, Only: d.Only, Policy: p.policyOf(pkg, d.Dir)}, nil
}

func (s *Provider) watchCode(ctx context.Context, req *resources.Request, changed func()) error {
	root, err := s.codeRoot(ctx, req)
	if err != nil {
		return ctx.Err() // A read says why there is no code.
	}
	name := path.Clean(strings.TrimPrefix(req.Var("path")+"/", root.Prefix))
	return kit.NewFolder(root.Dir, &kit.FolderOptions{Policy: root.Policy}).Watch(name)(ctx, req, changed)
}
