package gomod

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/internal/near"
	"github.com/mcpres/mcpres/providers/deps"
	"github.com/mcpres/mcpres/resources"
)

const (
	// maxFolders is how many of a module's folders are searched for packages.
	maxFolders = 3000

	maxNear = 10
)

// packagesBelow returns the import paths of at and of the packages below it that
// the project could import, nearest first.
func (at *place) packagesBelow(ctx context.Context) []string {
	var found []string
	isOwn := at.module.Workspace
	queue := []string{"."}
	for i := 0; i < min(len(queue), maxFolders) && ctx.Err() == nil; i++ {
		entries, _ := at.code.ReadDir(ctx, path.Join(at.dir, queue[i])) // One that cannot be read hides no other.
		if i > 0 && slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == "go.mod" }) {
			continue
		}
		if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return isGoFile(e) && !strings.HasSuffix(e.Name(), "_test.go") }) {
			found = append(found, path.Join(at.importPath, queue[i]))
		}
		for _, e := range entries {
			name := e.Name()
			isPassedOver := strings.ContainsAny(name[:1], "._") || name == "testdata" || name == "vendor" || name == "internal" && !isOwn
			if e.IsDir() && !isPassedOver {
				queue = append(queue, path.Join(queue[i], name))
			}
		}
	}
	return found
}

// importPaths returns the paths of the listed modules, and those of the packages
// in the modules that open accepts.
func importPaths(ctx context.Context, p *deps.Project, g *deps.Graph, open func(*deps.Package) bool) []string {
	var all []string
	for _, m := range append(slices.Clone(allModules(g)), g.Builtin) {
		if m == nil {
			continue
		}
		at := &place{project: p, graph: g, module: m, dir: "."}
		if m != g.Builtin {
			at.importPath = m.Name
			all = append(all, m.Name)
		}
		if open(m) && at.list(ctx) == nil {
			all = append(all, at.packagesBelow(ctx)...)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func (s *Provider) symbols(ctx context.Context, req *resources.Request, importPath string) []string {
	p, g, err := s.Open(ctx, req)
	if err != nil {
		return nil
	}
	at, err := findPackage(ctx, p, g, importPath)
	if err != nil {
		return nil
	}
	docs, err := at.docs(ctx)
	if err != nil || docs.Package == nil {
		return nil
	}
	var names []string
	for _, symbol := range docs.Symbols {
		names = append(names, symbol.Name)
	}
	return names
}

func (s *Provider) completeDocs(ctx context.Context, req *resources.Request, name, prefix string) ([]string, error) {
	var values []string
	switch name {
	case "project":
		values = s.Projects(ctx)
	case "symbol":
		values = s.symbols(ctx, req, req.Var("package"))
	default:
		p, g, err := s.Open(ctx, req)
		if err != nil {
			return nil, err
		}
		typed := modulesOf(g, prefix)
		values = importPaths(ctx, p, g, func(m *deps.Package) bool { return slices.Contains(typed, m) })
	}
	prefix = strings.ToLower(prefix)
	return slices.DeleteFunc(values, func(value string) bool { return !strings.HasPrefix(strings.ToLower(value), prefix) }), ctx.Err()
}

func (s *Provider) suggestDocs(ctx context.Context, req *resources.Request) ([]resources.Vars, error) {
	var all []resources.Vars
	add := func(importPath, symbol string) {
		vars := req.Vars()
		vars["package"], vars["symbol"] = importPath, symbol
		if symbol == "" {
			delete(vars, "symbol")
		}
		all = append(all, vars)
	}
	importPath, symbol := req.Var("package"), req.Var("symbol")
	symbols := s.symbols(ctx, req, importPath)
	// The go command takes "net/http.Client.Do".
	if dir, base := path.Split(importPath); symbols == nil && symbol == "" {
		if name, rest, ok := strings.Cut(base, "."); ok {
			if symbols = s.symbols(ctx, req, dir+name); symbols != nil {
				importPath, symbol = dir+name, rest
			}
		}
	}
	if symbols != nil {
		for _, name := range symbols {
			if name == symbol || strings.HasSuffix(name, "."+symbol) {
				add(importPath, name)
			}
		}
		for _, name := range near.Names(symbol, slices.Values(symbols), maxNear) {
			if !strings.HasSuffix(name, "."+symbol) {
				add(importPath, name)
			}
		}
		return all, nil
	}

	p, g, err := s.Open(ctx, req)
	if err != nil {
		return nil, err
	}
	// A path with no host may be just a package's name, as in "modfile".
	likely := modulesOf(g, importPath)
	isName := isStandard(importPath)
	paths := importPaths(ctx, p, g, func(m *deps.Package) bool { return slices.Contains(likely, m) || isName && m.Workspace })
	for _, other := range near.Names(importPath, slices.Values(paths), maxNear) {
		add(other, symbol)
	}
	return all, ctx.Err()
}
