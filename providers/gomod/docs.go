package gomod

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/build"
	"go/version"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/mod/module"

	"github.com/mcpres/mcpres/providers/deps"
	"github.com/mcpres/mcpres/providers/gomod/internal/godoc"
	"github.com/mcpres/mcpres/providers/internal/parsed"
	"github.com/mcpres/mcpres/providers/kit"
	"github.com/mcpres/mcpres/providers/mask"
	"github.com/mcpres/mcpres/resources"
)

const (
	// maxPackageBytes limits one package's Go files, for all systems together. The
	// largest generated packages have about 60 MiB.
	maxPackageBytes = 256 << 20

	// parseGrowth is about the most memory that a byte of Go takes once it is parsed.
	parseGrowth = 50
)

func (s *Provider) docsRoute() resources.Route {
	return s.Watched(resources.Route{
		Pattern:     "docs/{+package}{?symbol,project}",
		Name:        "docs",
		Title:       "Go: Documentation",
		Description: "The API of a package of the project, of a dependency at the version in use, or of the standard library. With symbol=Type.Method, one declaration with its comment and examples.",
		MIMEType:    "text/plain",
		Read:        s.readDocs,
		Complete:    s.completeDocs,
		Suggest:     s.suggestDocs,
		Watch:       s.watchDocs,
	})
}

// A place is the folder that an import path means.
type place struct {
	project    *deps.Project
	graph      *deps.Graph
	module     *deps.Package
	code       *kit.Folder // the module's
	dir        string      // from that
	importPath string
	files      []string // the Go files that are served
}

func (at *place) absDir() string { return filepath.Join(at.code.Dir(), at.dir) }

// findPackage returns the place of an import path. It has no files if the folder
// only has packages below it.
func findPackage(ctx context.Context, p *deps.Project, g *deps.Graph, importPath string) (*place, error) {
	if module.CheckImportPath(importPath) != nil {
		return nil, resources.ErrNotFound
	}
	var empty *place
	var failure error
	for _, m := range modulesOf(g, importPath) {
		at := &place{project: p, graph: g, module: m, importPath: importPath, dir: importPath}
		if m != g.Builtin {
			at.dir = path.Join(".", importPath[len(m.Name):])
		}
		err := at.list(ctx)
		switch {
		case len(at.files) > 0:
			return at, nil
		case err == nil:
			empty = cmp.Or(empty, at)
		case !errors.Is(err, fs.ErrNotExist):
			failure = cmp.Or(failure, err)
		}
	}
	switch {
	case failure != nil:
		return nil, failure
	case empty != nil:
		return empty, nil
	case g.Builtin == nil && isStandard(importPath):
		return nil, resources.Failf("the standard library was not found; put go on the server's PATH, or set GOROOT")
	}
	return nil, errNoPackage
}

var errNoPackage = errors.New("no module has the package")

func isStandard(importPath string) bool {
	first, _, _ := strings.Cut(importPath, "/")
	return !strings.Contains(first, ".")
}

// modulesOf returns the modules that could have a package, the likeliest first.
func modulesOf(g *deps.Graph, importPath string) []*deps.Package {
	var found []*deps.Package
	for _, m := range allModules(g) {
		if rest, ok := strings.CutPrefix(importPath, m.Name); ok && (rest == "" || rest[0] == '/') {
			found = append(found, m)
		}
	}
	slices.SortStableFunc(found, func(a, b *deps.Package) int { return len(b.Name) - len(a.Name) })
	if g.Builtin != nil && isStandard(importPath) {
		found = slices.Insert(found, 0, g.Builtin)
	}
	return found
}

func allModules(g *deps.Graph) []*deps.Package {
	if g.Self == nil {
		return g.Packages
	}
	return append([]*deps.Package{g.Self}, g.Packages...)
}

// list finds the module's code, and the Go files in the package's folder.
func (at *place) list(ctx context.Context) (err error) {
	if at.code, err = at.project.Code(ctx, at.graph, at.module); err != nil {
		return err
	}
	// A folder with a go.mod is another module's, which may be in use at another version.
	for dir := at.dir; dir != "." && at.module != at.graph.Builtin; dir = path.Dir(dir) {
		if _, err := at.code.Stat(path.Join(dir, "go.mod")); err == nil {
			return fs.ErrNotExist
		}
	}
	entries, err := at.code.ReadDir(ctx, at.dir)
	for _, e := range entries {
		if isGoFile(e) {
			at.files = append(at.files, e.Name())
		}
	}
	return err
}

func isGoFile(e fs.DirEntry) bool {
	return !e.IsDir() && strings.HasSuffix(e.Name(), ".go") && !strings.ContainsAny(e.Name()[:1], "._")
}

func (s *Provider) findPackage(ctx context.Context, req *resources.Request) (*place, error) {
	p, g, err := s.Open(ctx, req)
	if err != nil {
		return nil, err
	}
	return findPackage(ctx, p, g, strings.TrimSuffix(req.Var("package"), "/"))
}

func (s *Provider) watchDocs(ctx context.Context, req *resources.Request, changed func()) error {
	at, err := s.findPackage(ctx, req)
	if err != nil {
		return ctx.Err() // A read says why there is no such package.
	}
	return at.code.Watch(at.dir)(ctx, req, changed)
}

// A packageDocs is a package's documentation, with what it lacks.
type packageDocs struct {
	*godoc.Package // nil if no file is built on any system
	notes          []string
}

func (at *place) docs(ctx context.Context) (*packageDocs, error) {
	key := strings.Join(append([]string{at.importPath, at.absDir()}, at.files...), "\x00")
	return deps.Keep(ctx, at.project, key, at.parse)
}

func (at *place) parse(ctx context.Context, p *deps.Project) (*packageDocs, error) {
	docs := &packageDocs{}
	entries, err := p.ReadDir(at.absDir())
	if err != nil {
		return nil, err
	}
	var size int64
	hidden := 0
	for _, e := range entries {
		if _, served := slices.BinarySearch(at.files, e.Name()); served {
			if info, err := e.Info(); err == nil {
				size += info.Size()
			}
		} else if isGoFile(e) {
			hidden++
		}
	}
	if size > maxPackageBytes {
		return nil, fmt.Errorf("%s has more Go code than the limit of %d MiB; search its code with ?grep=", at.importPath, maxPackageBytes>>20)
	}
	if hidden > 0 {
		docs.notes = append(docs.notes, fmt.Sprintf("%d of its Go files are not served, as when git ignores them, so their declarations are missing.", hidden))
	}

	target := at.buildContext(p)
	ctx, done, err := parsed.Room(ctx, size*parseGrowth)
	if err != nil {
		return nil, err
	}
	defer done()
	for i, system := range []string{target.GOOS, "linux", "windows", "darwin"} {
		target.GOOS = system
		var b godoc.Builder
		if err := at.addFiles(p, target, &b, docs); err != nil {
			return nil, err
		}
		if b.IsEmpty() {
			continue
		}
		if i > 0 {
			docs.notes = append(docs.notes, "It is not built on this system. This is its API on "+system+".")
		}
		if docs.Package, err = b.Build(ctx, at.importPath); err != nil {
			return nil, fmt.Errorf("%s: %w", at.importPath, err)
		}
		break
	}
	return docs, nil
}

// addFiles adds the files that are built for target. One that is broken gets a
// note, unless all are.
func (at *place) addFiles(p *deps.Project, target build.Context, b *godoc.Builder, docs *packageDocs) error {
	var broken []error
	for _, name := range at.files {
		if !isBuilt(target, name, []byte("package p")) {
			continue // Its name is enough to tell.
		}
		file := filepath.Join(at.absDir(), name)
		text, err := p.ReadBytes(file)
		if err == nil && isBuilt(target, name, text) {
			err = b.Add(name, text)
			if errors.Is(err, godoc.ErrTooLarge) {
				return fmt.Errorf("%s: %w", at.importPath, err)
			}
			if err != nil {
				err = fmt.Errorf("%s: %w", p.Name(file), err)
			}
		}
		if err != nil && !strings.HasSuffix(name, "_test.go") {
			broken = append(broken, err)
		}
	}
	if len(broken) > 0 && b.IsEmpty() {
		return broken[0]
	}
	if len(broken) > 0 {
		docs.notes = append(docs.notes, fmt.Sprintf("The declarations of %d files that could not be read are missing. The first is %s.", len(broken), broken[0]))
	}
	return nil
}

// isBuilt applies a file's build constraints. If they are broken, parsing says so.
func isBuilt(target build.Context, name string, text []byte) bool {
	target.OpenFile = func(string) (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(text)), nil }
	matches, err := target.MatchFile("", name)
	return matches || err != nil
}

// buildContext returns what the go command would build for.
func (at *place) buildContext(p *deps.Project) build.Context {
	env, _ := readEnv(p) // With a broken go env file, the defaults are the best guess.
	target := build.Default
	target.GOOS, target.GOARCH = cmp.Or(env["GOOS"], target.GOOS), cmp.Or(env["GOARCH"], target.GOARCH)
	target.CgoEnabled = env["CGO_ENABLED"] != "0"
	target.BuildTags = strings.Split(env.flag("tags"), ",")
	if std := at.graph.Builtin; std != nil {
		minor, _ := strconv.Atoi(strings.TrimPrefix(version.Lang(std.Version), "go1."))
		target.ReleaseTags = nil
		for i := range min(minor, 1000) {
			target.ReleaseTags = append(target.ReleaseTags, "go1."+strconv.Itoa(i+1))
		}
	}
	return target
}

func (s *Provider) readDocs(ctx context.Context, req *resources.Request) (*mcp.ReadResourceResult, error) {
	at, err := s.findPackage(ctx, req)
	if errors.Is(err, errNoPackage) || errors.Is(err, resources.ErrInvalid) {
		return nil, s.missingPackage(ctx, req)
	}
	if err != nil {
		return nil, err
	}
	docs, err := at.docs(ctx)
	if err != nil {
		return nil, err
	}
	text, err := at.page(ctx, req, docs)
	if err != nil {
		return nil, err
	}
	if err := resources.Reserve(ctx, int64(len(text))); err != nil {
		return nil, err
	}
	text, masks := s.mask.File("docs.go", text)
	result, err := resources.Text(text)
	mask.Mark(result, masks)
	return result, err
}

// missingPackage names the other projects that have a likelier module for a package.
func (s *Provider) missingPackage(ctx context.Context, req *resources.Request) error {
	longestMatch := func(g *deps.Graph) (length int) {
		for _, m := range modulesOf(g, req.Var("package")) {
			if m != g.Builtin {
				length = max(length, len(m.Name))
			}
		}
		return length
	}
	_, own, err := s.Open(ctx, req)
	return s.Miss(ctx, req, func(g *deps.Graph) bool {
		return longestMatch(g) > 0 && (err != nil || longestMatch(g) > longestMatch(own))
	})
}

func (at *place) page(ctx context.Context, req *resources.Request, docs *packageDocs) (string, error) {
	origin, err := at.origin(ctx, docs)
	if err != nil {
		return "", err
	}
	asked := req.Var("symbol")
	if docs.Package == nil {
		below := at.packagesBelow(ctx)
		if len(below) == 0 && len(at.files) == 0 || asked != "" {
			return "", resources.ErrNotFound
		}
		why := "has no Go files but tests, or ones that need build tags"
		if len(at.files) == 0 {
			why = "is no package"
		}
		return fmt.Sprintf("%s %s.\n%s\nIt has %d packages below it.\n%s\n", at.importPath, why, origin, len(below), strings.Join(below, "\n")), ctx.Err()
	}

	head := fmt.Sprintf("package %s // import %q\n%s\n", docs.Name, at.importPath, origin)
	if asked == "" {
		return head + docs.Comment + "\nFor a declaration's comment, examples and source, add ?symbol=Name or ?symbol=Type.Method.\n\n" + docs.Index, nil
	}
	i := slices.IndexFunc(docs.Symbols, func(s godoc.Symbol) bool { return s.Name == asked })
	if i < 0 {
		return "", resources.NotFoundf("%s has no exported %.100q. %s", at.importPath, asked, strings.Join(strings.Fields(origin), " "))
	}
	return head + at.sourceLine(req, docs.Symbols[i]) + "\n" + strings.Join(docs.Symbols[i].Text, ""), nil
}

// origin says, in whole lines, which code the documentation is of, and what it lacks.
func (at *place) origin(ctx context.Context, docs *packageDocs) (string, error) {
	m := at.module
	lines := []string{"From " + strings.TrimSpace(m.Name+" "+m.Version) + "."}
	switch {
	case m == at.graph.Builtin:
		lines = []string{"From the standard library of " + m.Version + "."}
		if m.Note != "" {
			lines = append(lines, m.Note)
		}
	case m.ReplacedBy != "":
		lines = append(lines, "It is replaced by "+m.ReplacedBy+", whose API this is.")
	}
	if isVendored(at.project, m) {
		d, err := deps.Keep(ctx, at.project, "vendored "+m.Name, func(ctx context.Context, p *deps.Project) (deps.Details, error) { return describe(ctx, p, m) })
		if err != nil {
			return "", err
		}
		if d.Version != "" && d.Version != m.Version {
			lines = append(lines, "But vendor has "+d.Version+", whose API this is.")
		}
	}
	if strings.HasPrefix(m.Note, deprecatedModule) {
		lines = append(lines, "The module is "+strings.SplitN(m.Note, "; ", 2)[0])
	}
	return strings.Join(append(lines, docs.notes...), "\n") + "\n", nil
}

func (at *place) sourceLine(req *resources.Request, symbol godoc.Symbol) string {
	uri := deps.CodeURI(req, at.module, path.Join(at.dir, symbol.File))
	lines := fmt.Sprintf("%d-%d", symbol.First, symbol.Last)
	switch {
	case !req.HasView():
		return "Source: " + uri + " (lines " + lines + ")\n"
	case strings.Contains(uri, "?"):
		return "Source: " + uri + "&lines=" + lines + "\n"
	}
	return "Source: " + uri + "?lines=" + lines + "\n"
}
