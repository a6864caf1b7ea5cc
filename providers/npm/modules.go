package npm

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/providers/deps"
)

var errNotInstalled = errors.New("nothing is in node_modules")

// readModules makes the graph of a project with no lock file from what is installed.
func readModules(ctx context.Context, p *deps.Project, root *manifest) (*deps.Graph, error) {
	memberDirs, err := findMembers(ctx, p)
	if err != nil {
		return nil, err
	}
	s := &scanner{project: p, folders: tree{"": root.asFolder()}, scanned: map[string]bool{}}
	s.queue = []string{""}
	for _, dir := range memberDirs {
		s.add(dir)
	}
	for i := 0; i < len(s.queue); i++ {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if err := s.scan(path.Join(s.queue[i], modulesDir)); err != nil {
			return nil, err
		}
	}
	graph, err := s.folders.graph(ctx, func(dir string) bool {
		_, found := slices.BinarySearch(memberDirs, dir)
		return found
	})
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(graph.Packages, func(pkg *deps.Package) bool { return !pkg.Workspace }) {
		graph.Note = "these are the versions in node_modules, and not locked ones"
	} else if len(graph.Self.Requires) > 0 || slices.ContainsFunc(graph.Packages, func(pkg *deps.Package) bool { return len(pkg.Requires) > 0 }) {
		return nil, errNotInstalled
	}
	return graph, nil
}

func (m *manifest) asFolder() *folder {
	return &folder{requirements: m.requirements, Name: string(m.Name), Version: string(m.Version), Workspaces: m.Workspaces}
}

// A scanner finds the folders of an install.
type scanner struct {
	project *deps.Project
	folders tree
	queue   []string // of folders that may have a node_modules
	scanned map[string]bool
}

// scan adds the packages in a node_modules folder, or in a scope's folder there.
func (s *scanner) scan(modules string) error {
	if s.scanned[modules] {
		return nil
	}
	s.scanned[modules] = true
	entries, err := s.project.ReadDir(modules)
	for _, entry := range entries {
		switch dir := path.Join(modules, entry.Name()); {
		case err != nil || entry.Name()[0] == '.' || entry.Type().IsRegular():
		case entry.Type() == fs.ModeSymlink:
			s.addLink(dir)
		case entry.Name()[0] == '@':
			err = s.scan(dir)
		default:
			s.add(dir)
		}
	}
	return err
}

func (s *scanner) add(dir string) {
	if s.folders[dir] != nil {
		return
	}
	if m, pkg, found := readMember(s.project, dir); found {
		s.folders[dir] = m.asFolder()
		s.folders[dir].note = pkg.Note
		s.queue = append(s.queue, dir)
	}
}

func (s *scanner) addLink(link string) {
	target, ok := realDir(s.project, link)
	if !ok {
		s.folders[link] = &folder{note: "it is a link that is broken or leads out of the repository, so its version is not known"}
		return
	}
	s.folders[link] = &folder{Link: true, Resolved: looseText(target)}
	s.add(target)
	// pnpm puts what a package requires beside it.
	if owner, _, found := cutModules(target); found {
		s.queue = append(s.queue, owner)
	}
}

// realDir returns where dir is once links are followed, as a path in a tree.
func realDir(p *deps.Project, dir string) (string, bool) {
	root, _ := p.RealPath(".")
	target, ok := p.RealPath(dir)
	if !ok {
		return "", false
	}
	relative, err := filepath.Rel(root, target)
	if relative == "." {
		return "", true
	}
	return strings.ReplaceAll(relative, string(filepath.Separator), "/"), err == nil
}
