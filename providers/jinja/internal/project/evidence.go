package project

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/providers/jinja/internal/dialect"
	"github.com/mcpres/mcpres/providers/jinja/internal/lexer"
)

// Evidence is how much reason there is to hold a file to Jinja.
type evidence uint8

const (
	noEvidence evidence = iota
	ifValid             // only if Jinja can parse it
	likely              // unless Jinja cannot, and it shows a sign of another language
	certain
)

func isNamedJinja(name string) bool {
	return hasEnding(name, jinjaEndings) || hasEnding(strings.TrimSuffix(name, path.Ext(name)), jinjaEndings)
}

// identify returns the dialect in which to parse a template, and the evidence for it.
func (s *Snapshot) identify(name, text string, c claim, asked *questions) (*dialect.Dialect, evidence) {
	d := c.dialect
	if d == nil {
		d = cmp.Or(dialect.BySign(s.project.dialects, name, text), dialect.Plain)
	}
	looksLikeJinja := func() bool { return dialect.BySign([]*dialect.Dialect{dialect.Plain}, name, text) != nil }
	switch {
	case c.foreign == dialect.Copied:
		return dialect.Copied, noEvidence
	case d.Shebang && hasEnding(name, d.Endings) && namesOtherLanguage(text):
		return dialect.Script, noEvidence
	case s.settings.forced != nil, c.answers != nil, isNamedJinja(name):
		return d, certain
	case c.foreign != nil && !looksLikeJinja():
		return c.foreign, noEvidence
	case c.dialect != nil && !c.served:
		return d, certain
	case c.dialect != nil, c.foreign != nil, s.settings.declared, !hasEnding(name, generalEndings):
		return d, likely
	}

	// No application claims the file, and any language can have its ending.
	hasStatements := strings.Contains(text, "{%")
	hasTags := hasStatements || strings.Contains(text, "{{")
	on := ask(s, asked, func(s *Snapshot) platform { return s.platformOf(parent(name)) })
	switch {
	case on == otherPlatform:
	case hasTags && d != dialect.Plain, hasStatements && looksLikeJinja(),
		ask(s, asked, func(s *Snapshot) bool { return s.isRenderedByPython(name, hasTags, hasStatements) }),
		hasTags && ask(s, asked, func(s *Snapshot) bool { return s.hasJinjaNeighbour(name) }):
		return d, likely
	case hasStatements && on == noPlatform:
		return d, ifValid
	}
	return dialect.Unknown, noEvidence
}

func namesOtherLanguage(text string) bool {
	line, _, _ := strings.Cut(strings.TrimPrefix(text, lexer.BOM), "\n")
	return strings.HasPrefix(line, "#!") && !strings.Contains(line, "jinja") && !strings.Contains(line, "stateconf")
}

// A platform is what the nearest project around a file is written in.
type platform uint8

const (
	noPlatform platform = iota
	pythonPlatform
	otherPlatform
)

func (s *Snapshot) platformOf(dir string) platform {
	return s.platforms.get(dir, func() platform {
		has := func(name string) bool {
			_, ok := s.folder(dir).find(name)
			return ok
		}
		for range s.folder(dir).endingIn(".py") {
			return pythonPlatform
		}
		switch {
		case slices.ContainsFunc(dialect.PythonProjects, has):
			return pythonPlatform
		case slices.ContainsFunc(dialect.OtherPlatforms, has):
			return otherPlatform
		case dir == ".":
			return noPlatform
		}
		return s.platformOf(parent(dir))
	})
}

// isRenderedByPython reports whether the project's Python imports Jinja, and the
// file has statements or is where templates are kept.
func (s *Snapshot) isRenderedByPython(name string, hasTags, hasStatements bool) bool {
	// Plain pages are common, and to read all the Python is slow.
	if !hasTags && !strings.Contains(parent(name), "templates") || !s.pythonIndex(dialect.Plain).usesJinja {
		return false
	}
	r := resolver{Snapshot: s, dialect: dialect.Plain}
	return hasStatements || slices.ContainsFunc(slices.Collect(ancestors(name)), r.mayBeRoot)
}

func (s *Snapshot) hasJinjaNeighbour(name string) bool {
	for dir := range ancestors(name) {
		if s.confirm(placedMarker{dir, dialect.Plain, &dialect.JinjaPage}) {
			return true
		}
	}
	return false
}
