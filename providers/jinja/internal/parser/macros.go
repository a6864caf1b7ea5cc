package parser

import (
	"github.com/mcpres/mcpres/providers/jinja/internal/ast"
	"github.com/mcpres/mcpres/providers/jinja/internal/diag"
	"github.com/mcpres/mcpres/providers/jinja/internal/lexer"
)

func (p *parser) macro(n *builder) {
	p.setText(*n, p.newName("the name of the macro"))
	p.parameters(func(param ast.ID) { p.add(n, ast.InParams, param) })
	p.simpleBlock(n, "macro")
}

func (p *parser) parameters(add func(param ast.ID)) {
	p.expect(lexer.LParen, "`(` and the parameters")
	defaults := false
	for more := p.tok.Kind != lexer.RParen && !p.failed; more; more = p.skip(lexer.Comma) {
		name := p.newName("the name of a parameter")
		param := p.begin(ast.Param, name.Start)
		p.setText(param, name)
		if p.skip(lexer.Assign) {
			defaults = true
			p.add(&param, ast.InValue, p.expr())
		} else if defaults {
			p.fail(diag.UnexpectedToken, name, "%v needs a default, because an earlier parameter has one", diag.Quote(p.text(name)))
		}
		add(p.finish(param))
	}
	p.expect(lexer.RParen, "`,` or `)`")
}

func (p *parser) callBlock(n *builder) {
	if p.tok.Kind == lexer.LParen {
		p.setFlag(*n, ast.HasParams, true)
		p.parameters(func(id ast.ID) {
			if param := p.Node(id); param.First == ast.Nil {
				param.Kind, param.Height = ast.Name, 1
				p.add(n, ast.InCallArgs, id)
			} else {
				param.Kind = ast.Keyword
				p.add(n, ast.InCallKwargs, id)
			}
		})
	}
	id := p.expr()
	if call := p.Ungroup(p.Node(id)); call.Kind == ast.Call {
		for part := call.First; part != ast.Nil; part = p.Nodes[part].Next {
			p.add(n, p.Nodes[part].Field, part)
		}
	} else {
		p.fail(diag.ExpectedExpression, call.Span, "expected a call with parentheses, found %v", diag.Quote(p.text(call.Span)))
		p.add(n, ast.InCallee, id)
	}
	p.simpleBlock(n, "call")
}
