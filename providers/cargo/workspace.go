package cargo

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/providers/deps"
	"github.com/mcpres/mcpres/providers/internal/members"
	"github.com/mcpres/mcpres/providers/internal/tomlfile"
)

// findRoot returns the nearest workspace that does not exclude p.Dir.
func findRoot(_ context.Context, p *deps.Project) (string, error) {
	for file := range p.Above(manifestFile) {
		dir := filepath.Dir(file)
		m, err := tomlfile.Read(p, file)
		if err != nil && p.Exists(lockFile) {
			break // The lock file still has the packages.
		}
		if err != nil && dir != p.Dir {
			return "", err
		}
		if named := tomlfile.Get[string](m, "package", "workspace"); dir == p.Dir && named != "" && p.Exists(named) {
			return named, nil
		}
		if member, err := filepath.Rel(dir, p.Dir); err == nil && m["workspace"] != nil && !excludes(m, filepath.ToSlash(member)) {
			return dir, nil
		}
	}
	return p.Dir, nil
}

// excludes reports whether a workspace's manifest leaves dir out. A member that
// is named in full stays in.
func excludes(root table, dir string) bool {
	holds := func(listed string) bool { return strings.HasPrefix(dir+"/", path.Clean(listed)+"/") }
	return slices.ContainsFunc(tomlfile.Strings(root, "workspace", "exclude"), holds) &&
		!slices.ContainsFunc(tomlfile.Strings(root, "workspace", "members"), holds)
}

// A crate is a package in a folder, which a lock file does not name.
type crate struct {
	dir      string // from the workspace's root
	manifest table
	member   bool
}

// A workspace is a root manifest, and the crates that it leads to.
type workspace struct {
	root   table
	crates []*crate
	broken []string // errors of manifests that hide no other crate
}

// readWorkspace finds the members of the workspace in dir, and what they require by path.
func readWorkspace(ctx context.Context, p *deps.Project, dir string) (*workspace, error) {
	root, err := tomlfile.Read(p, filepath.Join(dir, manifestFile))
	if err != nil {
		return nil, err
	}
	patterns, err := members.Parse(tomlfile.Strings(root, "workspace", "members"))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p.Name(filepath.Join(dir, manifestFile)), err)
	}
	listed, err := patterns.Find(ctx, func(below string) ([]fs.DirEntry, error) { return p.ReadDir(filepath.Join(dir, below)) })
	if err != nil {
		return nil, err
	}

	w := &workspace{root: root}
	queue := []*crate{{dir: ".", manifest: root, member: true}}
	for _, member := range listed {
		if !excludes(root, member) {
			queue = append(queue, &crate{dir: member, member: true})
		}
	}
	for _, patches := range tomlfile.Get[table](root, "patch") {
		for _, patch := range tomlfile.Get[table](patches) {
			if target := tomlfile.Get[string](patch, "path"); target != "" {
				queue = append(queue, &crate{dir: path.Clean(target)})
			}
		}
	}
	seen := map[string]*crate{}
	for i := 0; i < len(queue); i++ {
		c := queue[i]
		if earlier := seen[c.dir]; earlier != nil {
			earlier.member = earlier.member || c.member
			continue
		}
		seen[c.dir] = c
		if file := filepath.Join(dir, c.dir, manifestFile); c.manifest == nil && p.Exists(file) {
			if c.manifest, err = tomlfile.Read(p, file); err != nil {
				w.broken = append(w.broken, err.Error())
			}
		}
		if c.manifest["package"] != nil {
			w.crates = append(w.crates, c)
		}
		for _, req := range w.requirements(c) {
			if req.dir != "" {
				// What a member requires from a folder in the workspace is a member too.
				member := c.member && root["workspace"] != nil && filepath.IsLocal(req.dir) && !excludes(root, req.dir)
				queue = append(queue, &crate{dir: req.dir, member: member})
			}
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	return w, nil
}

// field returns a value of a crate's [package], which it may take from the workspace.
func field[T any](w *workspace, c *crate, key string) T {
	if tomlfile.Get[bool](c.manifest, "package", key, "workspace") {
		return tomlfile.Get[T](w.root, "workspace", "package", key)
	}
	return tomlfile.Get[T](c.manifest, "package", key)
}

// A requirement is a dependency as a manifest writes it.
type requirement struct {
	deps.Edge
	crate string // its real name
	dir   string // from the workspace's root, if it is required by path
}

// requirements returns a crate's dependencies of every kind, for every platform.
func (w *workspace) requirements(c *crate) []requirement {
	targets := tomlfile.Get[table](c.manifest, "target")
	holders := []any{c.manifest}
	for _, target := range slices.Sorted(maps.Keys(targets)) {
		holders = append(holders, targets[target])
	}
	var list []requirement
	for _, holder := range holders {
		for _, kind := range []string{"dependencies", "build-dependencies", "build_dependencies", "dev-dependencies", "dev_dependencies"} {
			written := tomlfile.Get[table](holder, kind)
			for _, name := range slices.Sorted(maps.Keys(written)) {
				value, from := written[name], c.dir
				req := requirement{Edge: deps.Edge{Name: name, Dev: strings.HasPrefix(kind, "dev"), Optional: tomlfile.Get[bool](value, "optional")}}
				if tomlfile.Get[bool](value, "workspace") {
					value, from = tomlfile.Get[any](w.root, "workspace", "dependencies", name), "."
				}
				req.Range = cmp.Or(tomlfile.Get[string](value), tomlfile.Get[string](value, "version"), "*")
				req.crate = cmp.Or(tomlfile.Get[string](value, "package"), name)
				if target := tomlfile.Get[string](value, "path"); target != "" {
					req.dir = path.Join(from, target)
				}
				list = append(list, req)
			}
		}
	}
	return list
}
