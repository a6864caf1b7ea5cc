package files

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/mcpres/mcpres/internal/redact"
	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/providers/internal/policy"
	"github.com/mcpres/mcpres/resources"
)

// A scope is a [Tree] as one request sees it, with its root open.
type scope struct {
	*Tree
	place
	req     *resources.Request
	root    *confine.Root
	sniffed int // files that were opened to tell their type
	skipped skipList
}

// A place is where the files for one request are.
type place struct {
	folder confine.Folder
	prefix string   // as in Root
	only   []string // likewise
}

// tenant returns the subfolder that is the root for req, or "." if there is none.
func (t *Tree) tenant(req *resources.Request) (string, error) {
	if t.opts.TenantVar == "" || req == nil {
		return ".", nil
	}
	name := req.Var(t.opts.TenantVar)
	if name == "" && req.URI != "" {
		return "", resources.Failf("the option TenantVar is %q, but the route has no such variable", t.opts.TenantVar)
	}
	if name == "" || strings.HasPrefix(name, ".") || strings.ContainsAny(name, `/\`) || !filepath.IsLocal(name) {
		return "", confine.Explain(&confine.Error{Err: fs.ErrNotExist})
	}
	return name, nil
}

func (t *Tree) placeFor(ctx context.Context, req *resources.Request) (place, error) {
	if t.choose != nil {
		root, err := t.choose(ctx, req)
		return place{confine.Folder{Dir: root.Dir, Policy: policy.Options(root.Policy)}, root.Prefix, root.Only}, err
	}
	tenant, err := t.tenant(req)
	if err != nil {
		return place{}, err
	}
	folder := confine.Folder{Policy: policy.Options(t.opts.Policy)}
	if t.fsys == nil {
		folder.Dir = filepath.Join(t.dir, tenant)
	} else {
		folder.FS, err = fs.Sub(t.fsys, tenant)
	}
	return place{folder: folder}, err
}

// has reports whether a name is under one of the entries that p is limited to.
func (p place) has(name string) bool {
	top, _, _ := strings.Cut(name, "/")
	return p.only == nil || name == "." || slices.Contains(p.only, top)
}

// target returns the name that req asks for. Spellings such as a//b and ./a
// are refused, not cleaned: the authorization hook has seen them as they are.
func (p place) target(req *resources.Request) (name string, wantFolder bool, err error) {
	asked := req.Var("path")
	if asked == p.prefix || asked+"/" == p.prefix {
		return ".", true, nil
	}
	name, hasPrefix := strings.CutPrefix(asked, p.prefix)
	name, wantFolder = strings.CutSuffix(name, "/")
	if _, err := filepath.Localize(name); err != nil || name == "." || !hasPrefix || !p.has(name) {
		return "", false, resources.ErrNotFound
	}
	return name, wantFolder, nil
}

func (t *Tree) open(ctx context.Context, req *resources.Request) (*scope, error) {
	p, err := t.placeFor(ctx, req)
	if err != nil {
		return nil, err
	}
	root, err := p.folder.Open(ctx)
	if err != nil {
		return nil, confine.Explain(confine.Rename(err, "."))
	}
	return &scope{Tree: t, place: p, req: req, root: root}, nil
}

func (s *scope) close() { s.root.Close() }

// A file is one that a request names.
type file struct {
	name string // as it is stored
	info fs.FileInfo

	// maskedAs is the name that tells its kind for masking. A link to a settings
	// file is masked as one, whatever its own name.
	maskedAs string
}

// find describes a file or folder.
func (s *scope) find(ctx context.Context, name string) (file, error) {
	info, err := s.root.Stat(name)
	if errors.Is(err, fs.ErrNotExist) && !isASCII(name) {
		name = s.storedName(ctx, name)
		info, err = s.root.Stat(name)
		// The authorization hook has seen only the other spelling.
		if _, allowed := s.uriOf(ctx, name, err == nil && info.IsDir()); !allowed {
			return file{}, resources.ErrNotFound
		}
	}
	if err != nil {
		return file{}, confine.Explain(err)
	}
	resolved, err := s.root.Resolve(name)
	switch {
	case err != nil:
		return file{}, confine.Explain(err)
	case !s.has(cmp.Or(resolved, ".")):
		return file{}, resources.ErrNotFound
	case redact.IsSettings(resolved):
		return file{name, info, resolved}, nil
	}
	return file{name, info, name}, nil
}

// storedName respells each element of name in the Unicode form that its folder
// has. Keyboards give é as one character, and macOS often stores it as two.
func (s *scope) storedName(ctx context.Context, name string) string {
	stored := "."
	for elem := range strings.SplitSeq(name, "/") {
		if !isASCII(elem) {
			elem = s.storedElem(ctx, stored, elem)
		}
		stored = path.Join(stored, elem)
	}
	return stored
}

func (s *scope) storedElem(ctx context.Context, folder, elem string) string {
	dir, err := s.root.OpenDir(ctx, folder)
	if err != nil {
		return elem
	}
	defer dir.Close()
	if dir.Has(elem) {
		return elem
	}
	want := norm.NFC.String(elem)
	for e := range dir.Select(func(name string) bool { return norm.NFC.String(name) == want }) {
		return e.Name()
	}
	return elem
}

func isASCII(s string) bool { return !strings.ContainsFunc(s, func(r rune) bool { return r > 127 }) }

// uriOf returns the URI of a file or folder, and whether the caller may see it.
func (s *scope) uriOf(ctx context.Context, name string, isDir bool) (uri string, allowed bool) {
	if isDir {
		name += "/"
	}
	route, vars := fileRoute, resources.Vars{}
	if s.choose != nil {
		route, vars = s.req.Route.Name, s.req.Vars()
		for key := range strings.SplitSeq(searchKeys, ",") {
			delete(vars, key)
		}
	}
	vars["path"] = s.prefix + name
	uri, err := s.req.URIFor(route, vars)
	return uri, err == nil && s.req.Allows(ctx, uri)
}
