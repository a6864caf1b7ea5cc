package npm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/providers/deps"
)

// describe returns what only the package's own package.json tells.
func describe(_ context.Context, p *deps.Project, pkg *deps.Package) (deps.Details, error) {
	dir, found := locate(p, pkg.Dir)
	m := &manifest{}
	var err error
	if found {
		m, found, err = readManifest(p, dir)
	}
	// A package that was installed without those above it is still in pnpm's folder.
	if m.version() != pkg.Version && isInstalled(pkg.Dir) {
		name := cmp.Or(pkg.RealName, pkg.Name)
		stored := path.Join(modulesDir, ".pnpm", strings.ReplaceAll(name, "/", "+")+"@"+pkg.Version, modulesDir, name)
		if other, ok, _ := readManifest(p, stored); ok {
			dir, m, found, err = stored, other, true, nil
		}
	}
	switch {
	case err != nil:
		return deps.Details{Dir: dir}, err
	case !found && p.Exists(".pnp.cjs"):
		return deps.Details{}, errors.New(`with Plug'n'Play its code is in a zip file, which is not read; "nodeLinker: node-modules" in .yarnrc.yml unpacks it`)
	case !found:
		return deps.Details{Dir: pkg.Dir}, nil // It is missing, or is a link that leads out of the repository.
	}
	return deps.Details{
		Dir: dir, Version: m.version(), Types: findTypes(p, dir, m),
		Description: string(m.Description), Author: string(m.Author), License: string(cmp.Or(m.License, m.Licenses)),
		Repository: string(m.Repository), Homepage: string(m.Homepage), Keywords: m.Keywords,
	}, nil
}

func (m *manifest) version() string { return strings.TrimPrefix(string(m.Version), "v") }

// locate finds the folder that Node would load. For "web/node_modules/a/node_modules/b"
// it imports a from web, and then b from a. That holds in the layout of any tool.
func locate(p *deps.Project, nested string) (dir string, found bool) {
	if p.Exists(path.Join(nested, manifestFile)) {
		return nested, true
	}
	steps := strings.Split("/"+nested, "/"+modulesDir)
	dir, found = strings.TrimPrefix(steps[0], "/"), true
	for _, name := range steps[1:] {
		found = false
		for above := range foldersAbove(dir) {
			if candidate := path.Join(above, modulesDir, name); p.Exists(path.Join(candidate, manifestFile)) {
				if target, ok := realDir(p, candidate); ok {
					dir, found = target, true
				}
				break
			}
		}
	}
	return cmp.Or(dir, "."), found
}

// findTypes returns the package's TypeScript declarations, or "".
func findTypes(p *deps.Project, dir string, m *manifest) string {
	var exports any
	_ = json.Unmarshal(m.Exports, &exports) // It is valid or absent.
	candidates := slices.Concat([]string{string(m.Types), string(m.Typings)}, entryPoints(exports), []string{string(m.Main), "index"})
	for _, file := range candidates[:min(len(candidates), 20)] {
		if file == "" {
			continue
		}
		names := []string{file + ".d.ts", file + "/index.d.ts"}
		switch ext := path.Ext(file); ext {
		case ".ts", ".mts", ".cts":
			names = []string{file}
		case ".js", ".mjs", ".cjs":
			names = []string{strings.TrimSuffix(file, ext) + ".d" + strings.Replace(ext, "j", "t", 1)}
		}
		for _, name := range names {
			if name = path.Clean(name); !strings.HasPrefix(name, "../") && p.Exists(path.Join(dir, name)) {
				return name
			}
		}
	}
	return ""
}

// entryPoints returns the files that "exports" gives for the package's plain name.
func entryPoints(exports any) []string {
	var files []string
	switch e := exports.(type) {
	case string:
		files = []string{e}
	case map[string]any:
		for _, key := range []string{".", "types", "import", "node", "default", "require"} {
			files = append(files, entryPoints(e[key])...)
		}
	}
	return files
}
