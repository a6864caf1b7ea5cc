package project

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"strings"

	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/providers/internal/ignore"
	"github.com/mcpres/mcpres/providers/jinja/internal/ast"
	"github.com/mcpres/mcpres/providers/jinja/internal/config"
	"github.com/mcpres/mcpres/providers/jinja/internal/parser"
	"github.com/mcpres/mcpres/providers/templates"
	"github.com/mcpres/mcpres/resources"
)

// isPath reports whether name may be that of a file to serve. It allows one
// spelling for a path, so that an authorization hook sees the path that is read.
func isPath(name string) bool { return fs.ValidPath(name) && !confine.Hidden(name) }

// MayServe reports whether a file of that name would be served, if it existed.
func (p *Project) MayServe(ctx context.Context, name string) bool {
	if !isPath(name) {
		return false
	}
	served, err := With(ctx, p, nil, func(s *Snapshot) (bool, error) {
		return s.roleByName(name) != notServed && !s.isWithheld(name), nil
	})
	if err != nil {
		return hasEnding(name, p.defaults.endings)
	}
	return served || len(p.opts.Endings) == 0 && hasEnding(name, p.endings)
}

// find returns the role of a file that a client names, or why it is not served.
func (s *Snapshot) find(name string) (role, error) {
	if !isPath(name) || s.isWithheld(name) {
		return notServed, resources.ErrNotFound
	}
	r := s.role(name)
	switch {
	case !s.isFile(name) && r == notServed:
		return r, resources.ErrNotFound
	case r != notServed:
		return r, cmp.Or(s.version(name).err, s.settings.err)
	case s.roleByName(name) != notServed:
		return r, resources.ErrNotFound // it is a link to another kind of file
	case s.settings.err != nil:
		return r, s.settings.err
	}
	return r, resources.NotFoundf("%s exists, but only files that end in %s are served as templates; name its ending with -jinja-ext, or in `endings` of %s",
		name, strings.Join(s.settings.endings, " "), config.File)
}

// parseTemplate is find and parse, for the reports that only a template has.
func (s *Snapshot) parseTemplate(name string, limits parser.Options) (*parsed, error) {
	r, err := s.find(name)
	if err != nil {
		return nil, err
	}
	if r == isTaskList {
		return nil, resources.NotFoundf("%s is YAML with Jinja in its strings, so it has only diagnostics", name)
	}
	text, _, err := s.text(s.version(name))
	if err != nil {
		return nil, err
	}
	return s.parse(name, text, limits)
}

// List yields the templates whose paths start with prefix, in the order of a
// walk. With tasks, it also yields the YAML files that have only diagnostics.
func (s *Snapshot) List(prefix string, tasks bool, yield func(path string) bool) error {
	err := ignore.Walk(s.ctx, s.root, prefix, func(e confine.Entry) error {
		if e.IsDir() || !tasks && hasEnding(e.Path, yamlEndings) && !strings.Contains(e.Path, "templates/") && !hasEnding(e.Path, s.settings.endings) {
			return nil
		}
		r := s.roleByName(e.Path)
		if r != notServed && (e.Link || e.Dir.Linked()) {
			r = s.role(e.Path)
		}
		if r == notServed || r == isTaskList && !tasks || s.isWithheldEntry(e) {
			return nil
		}
		if !yield(e.Path) {
			return fs.SkipAll
		}
		return nil
	})
	if err != nil {
		return explain(err)
	}
	return nil
}

func (s *Snapshot) isWithheldEntry(e confine.Entry) bool {
	s.ignoreMu.Lock()
	defer s.ignoreMu.Unlock()
	return s.project.opts.HideIgnored && s.ignore.WithheldEntry(e)
}

// AST returns a template's tree, unless its JSON is longer than maxBytes.
func (s *Snapshot) AST(name string, maxBytes int) (templates.AST, error) {
	limits := s.limits()
	limits.MaxNodes, limits.MaxFindings = max(0, maxBytes)/ast.MinNodeBytes+2, 1
	tooLarge := func() error {
		return resources.Failf("%s: the syntax tree is larger than the limit of %d bytes for a result; the diagnostics can still be read", name, maxBytes)
	}
	p, err := s.parseTemplate(name, limits)
	if errors.Is(err, parser.ErrTooLarge) {
		return templates.AST{}, tooLarge()
	}
	if err != nil {
		return templates.AST{}, err
	}
	// The JSON is held twice: as the tree's, and as the result's.
	size := min(len(p.file.Source)+ast.UsualNodeBytes*len(p.file.Nodes), maxBytes)
	if err := s.reserve(int64(p.size()) + 2*int64(size)); err != nil {
		return templates.AST{}, err
	}
	root, ok := p.file.JSON(maxBytes)
	if !ok {
		return templates.AST{}, tooLarge()
	}
	return templates.AST{Root: root, Stats: templates.Stats(p.file.Stats())}, nil
}
