package project

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/providers/internal/parsed"
	"github.com/mcpres/mcpres/providers/jinja/internal/ast"
	"github.com/mcpres/mcpres/providers/jinja/internal/diag"
	"github.com/mcpres/mcpres/providers/jinja/internal/dialect"
	"github.com/mcpres/mcpres/providers/jinja/internal/lexer"
	"github.com/mcpres/mcpres/providers/jinja/internal/lint"
	"github.com/mcpres/mcpres/providers/jinja/internal/parser"
	"github.com/mcpres/mcpres/resources"
)

// A reading is a template that has been parsed in its dialect.
type reading struct {
	dialect  *dialect.Dialect
	file     *lint.File
	findings *diag.List
	asked    questions
}

// size estimates the memory of the tree.
func (p *reading) size() int { return 32 * cap(p.file.Nodes) }

// parse reads a template. One that has syntax errors gets further chances: it may
// be in another language, or use tags or delimiters that the project's Python sets.
func (s *Snapshot) parse(name, text string, limits parser.Options) (*reading, error) {
	p := &reading{}
	set := ask(s, &p.asked, func(s *Snapshot) *settings { return s.settings })
	c := ask(s, &p.asked, func(s *Snapshot) claim { return s.claim(name) })
	if c.err != nil {
		return nil, c.err
	}
	d, evidence := s.identify(name, text, c, &p.asked)

	opts := limits
	opts.Tags, opts.Header = s.vocabulary(d).tags, set.forced != dialect.Plain
	opts.Syntax = cmp.Or(set.Syntax, d.SyntaxOf(name, text))
	if c.answers != nil {
		opts.Syntax, opts.Header = c.answers.Syntax, false
	}
	tree, findings, err := s.parseWith(name, text, opts)
	if err != nil {
		return nil, err
	}
	if findings.Count(diag.Error) > 0 && evidence == ifValid {
		d = dialect.Unknown
	}
	if findings.Count(diag.Error) > 0 && (evidence == likely || d == dialect.Unknown) {
		d = cmp.Or(dialect.BySign(dialect.Foreign, name, text), d)
	}
	if findings.Count(diag.Error) > 0 && d.NotJinja == "" {
		for _, other := range s.otherReadings(d, text, opts, &p.asked) {
			otherTree, otherFindings, err := s.parseWith(name, text, other)
			if err == nil && otherFindings.Count(diag.Error) < findings.Count(diag.Error) {
				tree, findings = otherTree, otherFindings
			}
		}
	}
	p.dialect, p.findings = d, findings
	p.file = lint.NewFile(tree, findings.Count(diag.Error) > 0, d)
	return p, s.ctx.Err()
}

// otherReadings returns opts with the tags that the project declares in code,
// and with each of its syntaxes that the text shows a sign of.
func (s *Snapshot) otherReadings(d *dialect.Dialect, text string, opts parser.Options, asked *questions) (readings []parser.Options) {
	index := s.pythonIndex(d)
	tags, syntaxes := index.tags, index.syntaxes
	*asked = append(*asked, func(s *Snapshot) bool {
		now := s.pythonIndex(d)
		return slices.Equal(now.tags, tags) && slices.Equal(now.syntaxes, syntaxes)
	})
	if len(tags) > 0 {
		opts.Tags = maps.Clone(opts.Tags)
		for _, tag := range tags {
			opts.Tags[tag] = ""
		}
		readings = append(readings, opts)
	}
	usual := lexer.Syntax{}.WithDefaults()
	for _, syntax := range syntaxes {
		full := syntax.WithDefaults()
		if full.BlockStart != usual.BlockStart && strings.Contains(text, full.BlockStart) ||
			full.VariableStart != usual.VariableStart && strings.Contains(text, full.VariableStart) ||
			full.CommentStart != usual.CommentStart && strings.Contains(text, full.CommentStart) ||
			full.LineStatementPrefix != "" && strings.Contains(text, full.LineStatementPrefix) {
			opts.Syntax = syntax
			readings = append(readings, opts)
		}
	}
	return readings
}

// treeBytesPerByte is about the most memory that a real template's tree takes.
const treeBytesPerByte = 8

// parseWith runs the parser, in its turn if the file is large.
func (s *Snapshot) parseWith(name, text string, opts parser.Options) (*ast.Tree, *diag.List, error) {
	const worstBytesPerByte = 40
	_, done, err := parsed.Room(s.ctx, worstBytesPerByte*int64(len(text)))
	if err != nil {
		return nil, nil, err
	}
	defer done()
	opts.Done = s.ctx.Done()
	tree, findings, err := parser.Parse(text, opts)
	var deep *parser.DepthError
	switch {
	case errors.As(err, &deep):
		return nil, nil, resources.Failf("%s: line %d: %w", name, deep.Line, err)
	case err != nil:
		return nil, nil, resources.Failf("%s: %w", name, err)
	}
	return tree, findings, nil
}

func (s *Snapshot) limits() parser.Options {
	return parser.Options{MaxDepth: s.project.opts.MaxDepth, MaxFindings: s.project.opts.MaxFindings}
}

// A summary is what the rest of the project needs to know about a template.
type summary struct {
	dialect *dialect.Dialect
	module  *lint.Module // nil if the file cannot be read, or is not Jinja

	failed     bool             // it is meant to be a template, and cannot be read
	references []lint.Reference // of a file that is only not known to be Jinja
}

func (s *Snapshot) summary(name string) *summary {
	return s.summaries.get(name, func() *summary {
		sum, err := derive(s, name, resultKey{what: "summary"}, func(text string, asked *questions) (*summary, error) {
			p, err := s.parseForLint(name, text)
			if err != nil {
				return nil, err
			}
			*asked = p.asked
			if s.hasRoom(p.size()) {
				s.version(name).reading.Store(p)
			}
			return p.summary(), nil
		})
		if err != nil {
			return &summary{dialect: dialect.Plain, failed: hasEnding(name, s.settings.endings)}
		}
		return sum
	})
}

func (p *reading) summary() *summary {
	switch {
	case p.dialect == dialect.Unknown:
		return &summary{dialect: p.dialect, references: p.file.Module.References}
	case p.dialect.NotJinja != "":
		return &summary{dialect: p.dialect}
	}
	return &summary{dialect: p.dialect, module: p.file.Module}
}

func (s *Snapshot) parseForLint(name, text string) (*reading, error) {
	p, err := s.parse(name, text, s.limits())
	if err == nil {
		p.file.Summarize()
	}
	return p, err
}

// takeParsed returns the tree that the template's summary was made from, or a new one.
func (s *Snapshot) takeParsed(name, text string) (*reading, error) {
	s.summary(name)
	if p := s.version(name).reading.Swap(nil); p != nil {
		s.heldBytes.Add(-int64(p.size()))
		if p.file.Source == text {
			return p, nil
		}
	}
	return s.parseForLint(name, text)
}

// module returns the module of a file that the caller may look into, or nil.
func (s *Snapshot) module(name string) *lint.Module {
	if s.role(name) != isTemplate || !s.isAllowed(name) {
		return nil
	}
	return s.summary(name).module
}
