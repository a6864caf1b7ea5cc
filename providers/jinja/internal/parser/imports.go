package parser

import (
	"strings"

	"github.com/mcpres/mcpres/providers/jinja/internal/ast"
	"github.com/mcpres/mcpres/providers/jinja/internal/diag"
	"github.com/mcpres/mcpres/providers/jinja/internal/lexer"
)

// reference reads one of the tags that name another template.
func (p *parser) reference(n *builder, kind ast.Kind) {
	p.add(n, ast.InTemplate, p.expr())
	switch kind {
	case ast.Include:
		p.setFlag(*n, ast.IgnoreMissing, p.skipWords("ignore", "missing"))
		p.setFlag(*n, ast.WithContext, !p.context(*n))
	case ast.Import:
		p.expectWord("as")
		p.alias(n)
		p.context(*n)
	case ast.FromImport:
		p.expectWord("import")
		for !p.failed && !p.context(*n) {
			p.add(n, ast.InItems, p.imported())
			if p.context(*n) || !p.skip(lexer.Comma) {
				break
			}
		}
	}
}

// context reads "with context" or "without context", if one is there.
func (p *parser) context(n builder) bool {
	with := p.skipWords("with", "context")
	p.setFlag(n, ast.WithContext, with)
	return with || p.skipWords("without", "context")
}

func (p *parser) imported() ast.ID {
	name := p.newName("a name to import")
	n := p.begin(ast.Imported, name.Start)
	p.setText(n, name)
	if strings.HasPrefix(p.text(name), "_") {
		p.fail(diag.UnexpectedToken, name, "%v cannot be imported: a name that starts with `_` is private", diag.Quote(p.text(name)))
	}
	if p.skipWord("as") {
		p.alias(&n)
	}
	return p.finish(n)
}

func (p *parser) alias(parent *builder) {
	name := p.newName("a name after `as`")
	if !p.failed {
		n := p.begin(ast.Alias, name.Start)
		p.setText(n, name)
		p.add(parent, ast.InAlias, p.finish(n))
	}
}
