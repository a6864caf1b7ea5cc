package npm

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"github.com/mcpres/mcpres/providers/deps"
	"github.com/mcpres/mcpres/providers/internal/members"
)

const pnpmWorkspace = "pnpm-workspace.yaml"

// findRoot returns the folder of the workspace that lists p.Dir as a member.
func findRoot(_ context.Context, p *deps.Project) (string, error) {
	// To pnpm a folder with its own lock file is a project. To npm it may be a member.
	if p.Exists(path.Join(p.Dir, pnpmLock)) || p.Exists(path.Join(p.Dir, pnpmWorkspace)) {
		return p.Dir, nil
	}
	files := slices.Concat(slices.Collect(p.Above(pnpmWorkspace)), slices.Collect(p.Above(manifestFile)))
	root := p.Dir
	for _, file := range files {
		dir := filepath.Dir(file)
		member, err := filepath.Rel(dir, root)
		if err != nil || member == "." || !filepath.IsLocal(member) {
			continue
		}
		patterns, err := readPatterns(p, file)
		if err != nil {
			// As for npm, a broken file above matters only if the project needs what is beside it.
			if hasLock(p, root) {
				break
			}
			return "", err
		}
		if !patterns.Match(filepath.ToSlash(member)) {
			continue
		}
		if p.Exists(path.Join(root, yarnLock)) && slices.Contains(slices.Collect(p.Above(berryRC)), filepath.Join(dir, berryRC)) {
			break // Since version 2, yarn does as pnpm does.
		}
		// With yarn, the workspace may itself be a member of another.
		if root = dir; hasLock(p, root) {
			break
		}
	}
	return root, nil
}

func hasLock(p *deps.Project, dir string) bool {
	return slices.ContainsFunc([]string{npmLock, shrinkwrap, pnpmLock, yarnLock}, func(name string) bool {
		return p.Exists(path.Join(dir, name))
	})
}

// readPatterns returns the members that a package.json or pnpm-workspace.yaml lists.
func readPatterns(p *deps.Project, file string) (patterns members.Patterns, err error) {
	_, err = p.Read(file, func(text string) error {
		var m struct{ Workspaces looseList }
		if filepath.Base(file) == manifestFile {
			err = decode(text, &m)
		} else {
			var top node
			top, err = parseYAML(p, text)
			m.Workspaces = top.get("packages").list()
		}
		if err == nil {
			patterns, err = members.Parse(m.Workspaces)
		}
		return err
	})
	return patterns, err
}

// findMembers returns the folders that may hold the workspace's members.
func findMembers(ctx context.Context, p *deps.Project) ([]string, error) {
	file := manifestFile
	if p.Exists(pnpmWorkspace) {
		file = pnpmWorkspace
	}
	patterns, err := readPatterns(p, file)
	if err != nil {
		return nil, err
	}
	dirs, err := patterns.Find(ctx, p.ReadDir)
	if err != nil {
		return nil, fmt.Errorf("looking for workspaces: %w", err)
	}
	return dirs, nil
}

// readMember returns a member's manifest and package. A manifest that is broken
// is noted in the package, and hides no other.
func readMember(p *deps.Project, dir string) (m *manifest, pkg *deps.Package, found bool) {
	m, found, err := readManifest(p, dir)
	pkg = ownPackage(dir, m)
	if err != nil {
		pkg.Note = err.Error()
	}
	return m, pkg, found || err != nil
}
