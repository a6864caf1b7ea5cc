package parser

import (
	"github.com/mcpres/mcpres/providers/jinja/internal/ast"
	"github.com/mcpres/mcpres/providers/jinja/internal/diag"
	"github.com/mcpres/mcpres/providers/jinja/internal/lexer"
)

// trans reads the i18n extension's block.
func (p *parser) trans(n *builder) {
	if p.tok.Kind == lexer.String {
		p.add(n, ast.InContext, p.string())
	}
	variables := p.transVariables(n)
	if p.tok.Kind != lexer.BlockEnd {
		p.expected(diag.ExpectedToken, "`%}`")
	}
	p.openBlock("trans")
	broken := p.failed
	stop := p.body(n, ast.InBody)
	if stop == "pluralize" {
		p.innermost().sawElse = true
		p.setFlag(*n, ast.HasPlural, true)
		p.quiet = broken
		p.pluralize(n, variables)
		stop = p.body(n, ast.InPlural)
	}
	p.closeBlock(stop)
}

func (p *parser) transVariables(n *builder) map[string]bool {
	variables, sawTrim := map[string]bool{}, false
	for p.tok.Kind != lexer.BlockEnd && !p.failed {
		if len(variables) > 0 {
			p.expect(lexer.Comma, "`,` or `%}`")
		}
		if p.skip(lexer.Colon) {
			break
		}
		switch name := p.text(p.tok.Span); {
		case p.tok.Kind != lexer.Name:
			p.expected(diag.ExpectedToken, "the name of a variable")
		case variables[name]:
			p.fail(diag.UnexpectedToken, p.tok.Span, "the variable %v is given twice", diag.Quote(name))
		case p.atKeyword():
			variables[name] = true
			p.add(n, ast.InKwargs, p.keyword())
		case !sawTrim && (name == "trimmed" || name == "notrimmed"):
			sawTrim = true
			p.setFlag(*n, ast.Trimmed, name == "trimmed")
			p.next()
		default: // short for name=name
			variables[name] = true
			variable := p.wrap(ast.Keyword, ast.InValue, p.leaf(ast.Name, 0))
			p.setText(variable, p.Nodes[variable.last].Text)
			p.add(n, ast.InKwargs, p.finish(variable))
		}
	}
	return variables
}

// pluralize reads the rest of that tag.
func (p *parser) pluralize(n *builder, variables map[string]bool) {
	countable := len(variables) > 0
	for child := range p.Children(p.Node(n.id)) {
		countable = countable || child.Kind == ast.Output
	}
	switch name := p.text(p.tok.Span); {
	case p.tok.Kind == lexer.Name && variables[name]:
		p.add(n, ast.InCount, p.leaf(ast.Name, 0))
	case p.tok.Kind == lexer.Name:
		p.fail(diag.UnexpectedToken, p.tok.Span, "%v is not a variable of the `trans` tag", diag.Quote(name))
	case !countable:
		p.fail(diag.ExpectedToken, p.innermost().tag, "a `trans` with `pluralize` needs a variable to count")
	}
	p.endTag()
}

// transVariable reads what is between {{ and }} in a trans block.
func (p *parser) transVariable() ast.ID {
	const what = "only a name inside `trans` (give an expression a name in the `trans` tag)"
	if p.tok.Kind != lexer.Name {
		p.expected(diag.ExpectedToken, what)
		return p.missing()
	}
	id := p.leaf(ast.Name, 0)
	if p.tok.Kind != lexer.VarEnd {
		p.expected(diag.ExpectedToken, what)
	}
	return id
}

// checkOutsideTrans reports a statement in a trans block, once for each block:
// the likely cause is a missing end tag.
func (p *parser) checkOutsideTrans() {
	if b := p.innermost(); p.inTrans() && !b.excused {
		p.report(diag.UnexpectedToken, p.tok.Span, "expected `endtrans` to close %s, found %s; it may hold only text and names", p.describe(b), p.found())
		b.excused = true
	}
}
