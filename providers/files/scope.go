package files

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/providers/internal/ignore"
	"github.com/mcpres/mcpres/resources"
)

// A scope is a [Tree] as one request sees it: its root, open, and its ignore
// rules.
type scope struct {
	*Tree
	req     *resources.Request
	root    *confine.Root
	ignore  *ignore.Matcher
	sniffed int // files that were opened to tell their type
	skipped skipList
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

func (t *Tree) open(req *resources.Request) (*scope, error) {
	tenant, err := t.tenant(req)
	if err != nil {
		return nil, err
	}
	var root *confine.Root
	if t.fsys == nil {
		root, err = confine.Open(filepath.Join(t.dir, tenant))
	} else {
		var sub fs.FS
		sub, err = fs.Sub(t.fsys, tenant)
		root = confine.FromFS(sub)
	}
	if err != nil {
		return nil, confine.Explain(confine.Rename(err, "."))
	}
	return &scope{Tree: t, req: req, root: root.Hiding(t.hides), ignore: ignore.New(root)}, nil
}

func (s *scope) close() { s.root.Close() }

// target returns the name that req asks for. Spellings such as a//b and ./a
// are refused, not cleaned: the authorization hook has seen them as they are.
func (t *Tree) target(req *resources.Request) (name string, wantFolder bool, err error) {
	asked := req.Var("path")
	if asked == "" {
		return ".", true, nil
	}
	name, wantFolder = strings.CutSuffix(asked, "/")
	if _, err := filepath.Localize(name); err != nil || name == "." || t.hides != nil && t.hides(name) {
		return "", false, resources.ErrNotFound
	}
	return name, wantFolder, nil
}

// find returns the name under which a file or folder is stored, and describes it.
func (s *scope) find(ctx context.Context, name string) (string, fs.FileInfo, error) {
	info, err := s.root.Stat(name)
	if errors.Is(err, fs.ErrNotExist) && !isASCII(name) {
		name = s.storedName(ctx, name)
		info, err = s.root.Stat(name)
		// The authorization hook has seen only the other spelling.
		if _, allowed := s.uriOf(ctx, name, err == nil && info.IsDir()); !allowed {
			return "", nil, resources.ErrNotFound
		}
	}
	if s.opts.HideIgnored && s.ignore.Withheld(name) {
		return "", nil, resources.ErrNotFound
	}
	return name, info, confine.Explain(err)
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

// leavesOut reports whether lists, completion and searches pass over e.
func (s *scope) leavesOut(e confine.Entry) bool {
	if s.opts.HideIgnored {
		return s.ignore.WithheldEntry(e)
	}
	return s.ignore.IgnoredEntry(e)
}

// uriOf returns the URI of a file or folder, and whether the caller may see it.
func (s *scope) uriOf(ctx context.Context, name string, isDir bool) (uri string, allowed bool) {
	if isDir {
		name += "/"
	}
	uri, err := s.req.URIFor(fileRoute, resources.Vars{"path": name})
	return uri, err == nil && s.req.Allows(ctx, uri)
}
