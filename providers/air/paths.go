package air

import (
	"errors"
	"iter"
	"os"
	"os/user"
	"path/filepath"
	"strings"

	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/resources"
)

// findRoot returns the nearest project root at or above dir, or "".
func findRoot(dir string) string {
	for dir := range ancestors(dir) {
		air, err := os.Stat(filepath.Join(dir, airDir))
		if err == nil && air.IsDir() || exists(filepath.Join(dir, oldConfigFile)) {
			return realPath(dir)
		}
	}
	return ""
}

// ancestors yields dir and the folders above it. AIR goes up from the real
// folder; the path as written comes second, for a start inside repos/<name>.
func ancestors(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		starts := []string{realPath(dir)}
		if starts[0] != dir {
			starts = append(starts, dir)
		}
		for _, dir := range starts {
			for below := ""; dir != below; below, dir = dir, filepath.Dir(dir) {
				if !yield(dir) {
					return
				}
			}
		}
	}
}

// realPath resolves the links in as much of a clean path as exists.
func realPath(path string) string {
	for dir := path; len(path) <= maxPathBytes; dir = filepath.Dir(dir) {
		if resolved, err := filepath.EvalSymlinks(dir); err == nil {
			return filepath.Join(resolved, strings.TrimPrefix(path, dir))
		}
		if dir == filepath.Dir(dir) {
			break
		}
	}
	return path
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// expandHome expands a leading "~" or "~user".
func (p *Project) expandHome(path string) string {
	if !strings.HasPrefix(path, "~") {
		return path
	}
	name, rest, _ := strings.Cut(filepath.ToSlash(path[1:]), "/")
	home := p.opts.Home
	if name != "" {
		u, err := user.Lookup(name)
		if err != nil {
			return path
		}
		home = u.HomeDir
	}
	if home == "" {
		return path
	}
	return filepath.Join(home, rest)
}

// abs returns the absolute form of a path that may be relative to the root.
func (w *workspace) abs(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(w.root, path)
}

// maxPathBytes is more than any system takes, and bounds the work on a path.
const maxPathBytes = 8 << 10

// inside returns the name, from the root, of a path that a client gave, with
// the links in its folders resolved. The path need not exist.
func (w *workspace) inside(arg, path string) (string, error) {
	if path == "" || len(path) > maxPathBytes || strings.ContainsRune(path, 0) {
		return "", resources.Invalidf("%s must be a path of 1 to %d bytes, with no NUL", arg, maxPathBytes)
	}
	outside := resources.Invalidf("%s must be inside the project, also after symbolic links are followed", arg)
	path = filepath.Clean(w.abs(path))
	if realPath(path) == w.root {
		return ".", nil
	}
	rel, err := filepath.Rel(w.root, filepath.Join(realPath(filepath.Dir(path)), filepath.Base(path)))
	if err != nil || !filepath.IsLocal(rel) {
		return "", outside
	}
	name := filepath.ToSlash(rel)
	if _, err := w.files.Resolve(name); errors.Is(err, confine.ErrOutside) {
		return "", outside
	}
	return name, nil
}
