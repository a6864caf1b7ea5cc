package project

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/providers/jinja/internal/ast"
	"github.com/mcpres/mcpres/providers/jinja/internal/config"
	"github.com/mcpres/mcpres/providers/jinja/internal/diag"
	"github.com/mcpres/mcpres/providers/jinja/internal/dialect"
	"github.com/mcpres/mcpres/providers/jinja/internal/parser"
	"github.com/mcpres/mcpres/providers/templates"
	"github.com/mcpres/mcpres/resources"
)

// mayServe returns why a file of that name would not be served if it existed, or nil.
func (p *Project) mayServe(ctx context.Context, name string) error {
	if !fs.ValidPath(name) {
		return resources.ErrNotFound
	}
	var refusal error
	served, err := With(ctx, p, nil, func(s *Snapshot) (bool, error) {
		refusal = s.refusal(name)
		return s.roleByName(name) != notServed, nil
	})
	if served || err != nil && hasEnding(name, p.defaults.endings) || len(p.opts.Endings) == 0 && hasEnding(name, p.endings) {
		return refusal
	}
	return resources.ErrNotFound
}

// find returns the role of a file that a client names, or why it is not served.
// A path has one spelling, so that an authorization hook sees the one that is read.
func (s *Snapshot) find(name string) (role, error) {
	if !fs.ValidPath(name) {
		return notServed, resources.ErrNotFound
	}
	r := s.role(name)
	switch {
	case !s.isFile(name) && r == notServed:
		return r, cmp.Or(s.refusal(name), resources.ErrNotFound)
	case r != notServed:
		return r, cmp.Or(s.version(name).err, s.settings.err)
	case s.roleByName(name) != notServed:
		return r, resources.ErrNotFound // it is a link to another kind of file
	case s.settings.err != nil:
		return r, s.settings.err
	case s.claim(name).foreign == dialect.Copied:
		return r, resources.NotFoundf("%s is %s", name, dialect.Copied.NotJinja)
	}
	return r, resources.NotFoundf("%s exists, but only files that end in %s are served as templates; name its ending with -jinja-ext, or in `endings` of %s",
		name, strings.Join(s.settings.endings, " "), config.File)
}

// parseTemplate is find and parse, for the reports that only a template has.
func (s *Snapshot) parseTemplate(name string, limits parser.Options) (*reading, error) {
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
	err := s.root.Walk(s.ctx, prefix, func(e confine.Entry) error {
		if e.IsDir() || !tasks && hasEnding(e.Path, yamlEndings) && !dialect.MayBeServed(e.Path) && !hasEnding(e.Path, s.settings.endings) {
			return nil
		}
		r := s.roleByName(e.Path)
		if r != notServed && (e.Link || e.Dir.Linked()) {
			r = s.role(e.Path)
		}
		if r == notServed || r == isTaskList && !tasks {
			return nil
		}
		if !yield(e.Path) {
			return fs.SkipAll
		}
		return nil
	})
	return explain(err)
}

// HasJinja reports whether the project has a file that is held to Jinja. It
// looks only so far, and at names before it reads anything.
func (s *Snapshot) HasJinja() bool {
	const maxWalked, maxCandidates, maxRead = 20_000, 1000, 200
	s.maxEntries = 2000
	var candidates []string
	found, walked := false, 0
	_ = s.root.Walk(s.ctx, "", func(e confine.Entry) error { // a folder that cannot be read has none
		found = !e.IsDir() && isNamedJinja(e.Path) && hasEnding(e.Path, s.settings.endings)
		if walked++; found || walked == maxWalked {
			return fs.SkipAll
		}
		if !e.IsDir() && len(candidates) < maxCandidates && s.mayHaveRole(e.Path) {
			candidates = append(candidates, e.Path)
		}
		return nil
	})
	candidates = slices.DeleteFunc(candidates, func(name string) bool { return found || s.roleByName(name) == notServed })
	isClaimed := func(name string) bool { return s.claim(name).dialect != nil && s.claim(name).foreign == nil }
	isJinja := func(name string) bool { return s.summary(name).module != nil }
	return found || slices.ContainsFunc(candidates, isClaimed) || slices.ContainsFunc(candidates[:min(len(candidates), maxRead)], isJinja)
}

// AST returns a template's tree, unless its JSON is longer than maxBytes.
func (s *Snapshot) AST(name string, maxBytes int) (templates.AST, error) {
	limits := s.limits()
	limits.MaxNodes, limits.MaxFindings = max(0, maxBytes)/ast.MinNodeBytes+2, 1
	tooLarge := func() error {
		return resources.Failf("%s: the syntax tree is larger than the limit of %d bytes for a result; the diagnostics can still be read", name, maxBytes)
	}
	// Only the first reservation waits, so it is made before the file is read, for
	// the largest tree that the file can have.
	if info, err := s.root.Stat(name); err == nil {
		if err := s.reserve(jsonCopies * min(info.Size()*ast.UsualNodeBytes/2, int64(maxBytes))); err != nil {
			return templates.AST{}, err
		}
	}
	p, err := s.parseTemplate(name, limits)
	if errors.Is(err, parser.ErrTooLarge) {
		return templates.AST{}, tooLarge()
	}
	if err != nil {
		return templates.AST{}, err
	}
	if d := p.dialect; d.NotJinja != "" && d != dialect.Unknown && p.findings.Count(diag.Error) > 0 {
		return templates.AST{}, notJinja(name, d, "syntax tree")
	}
	secrets := s.secretsOf(name, p.file.Source)
	root, ok := p.file.JSON(maxBytes, secrets.shown)
	if !ok {
		return templates.AST{}, tooLarge()
	}
	stats := templates.Stats(p.file.Stats())
	secrets.hideIn(p.file.Tree, stats.Blocks, stats.Macros, stats.Includes)
	return templates.AST{Root: root, Stats: stats, Masked: secrets.masks}, nil
}

// jsonCopies is how many times a tree's JSON is held on its way to the client.
const jsonCopies = 3

func notJinja(name string, d *dialect.Dialect, report string) error {
	return resources.Failf("%s is %s, so it has no %s%s", name, d.NotJinja, report, howToInsist(d))
}

func howToInsist(d *dialect.Dialect) string {
	if d != dialect.Unknown {
		return ""
	}
	return "; if it is, say so with -jinja-dialect none, or with a " + config.File
}
