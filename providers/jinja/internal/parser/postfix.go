package parser

import (
	"github.com/mcpres/mcpres/providers/jinja/internal/ast"
	"github.com/mcpres/mcpres/providers/jinja/internal/diag"
	"github.com/mcpres/mcpres/providers/jinja/internal/lexer"
)

// postfix reads the attributes, subscripts and calls that follow id.
func (p *parser) postfix(id ast.ID) ast.ID {
	for {
		switch p.tok.Kind {
		case lexer.Dot:
			id = p.attribute(id)
		case lexer.LBracket:
			id = p.subscript(id)
		case lexer.LParen:
			id = p.call(id)
		default:
			return id
		}
	}
}

// filtered reads the filters, tests and calls that follow id.
func (p *parser) filtered(id ast.ID) ast.ID {
	for {
		switch {
		case p.skip(lexer.Pipe):
			id = p.filter(id)
		case p.tok.Word == lexer.Is:
			id = p.test(id)
		case p.tok.Kind == lexer.LParen:
			id = p.call(id)
		default:
			return id
		}
	}
}

func (p *parser) attribute(target ast.ID) ast.ID {
	n := p.wrap(ast.GetAttr, ast.InTarget, target)
	p.next()
	if p.tok.Kind == lexer.Integer {
		p.Nodes[n.id].Kind = ast.GetItem
		p.add(&n, ast.InIndex, p.number())
	} else {
		p.setText(n, p.name("a name or an integer after `.`"))
	}
	return p.finish(n)
}

func (p *parser) subscript(target ast.ID) ast.ID {
	n := p.wrap(ast.GetItem, ast.InTarget, target)
	p.next()
	var index ast.ID
	if p.tok.Kind == lexer.RBracket {
		index = p.finish(p.begin(ast.TupleLiteral, p.prevEnd))
	} else {
		index = p.index()
	}
	if p.tok.Kind == lexer.Comma {
		tuple := p.wrap(ast.TupleLiteral, ast.InItems, index)
		for p.skip(lexer.Comma) {
			p.add(&tuple, ast.InItems, p.index())
		}
		index = p.finish(tuple)
	}
	p.add(&n, ast.InIndex, index)
	p.expect(lexer.RBracket, "`]`")
	return p.finish(n)
}

// index reads an expression or a slice.
func (p *parser) index() ast.ID {
	var n builder
	if p.tok.Kind == lexer.Colon {
		n = p.begin(ast.Slice, p.tok.Start)
	} else {
		start := p.expr()
		if p.tok.Kind != lexer.Colon {
			return start
		}
		n = p.wrap(ast.Slice, ast.InStart, start)
	}
	for _, field := range [...]ast.Field{ast.InStop, ast.InStep} {
		if p.skip(lexer.Colon) && p.tok.Kind != lexer.Colon && p.tok.Kind != lexer.Comma && p.tok.Kind != lexer.RBracket {
			p.add(&n, field, p.expr())
		}
	}
	return p.finish(n)
}

func (p *parser) call(callee ast.ID) ast.ID {
	n := p.wrap(ast.Call, ast.InCallee, callee)
	p.arguments(&n)
	return p.finish(n)
}

// arguments reads the arguments in parentheses, if there are any.
func (p *parser) arguments(n *builder) {
	if p.tok.Kind != lexer.LParen {
		return
	}
	var keyword, star, stars bool
	p.commaList(lexer.RParen, "`,` or `)`", func() {
		misplaced := func(problem string) { p.fail(diag.UnexpectedToken, p.tok.Span, "%s", problem) }
		switch {
		case stars:
			misplaced("no argument may follow the `**` argument")
		case p.skip(lexer.Pow):
			stars = true
			p.add(n, ast.InDynKwargs, p.expr())
		case p.atKeyword():
			keyword = true
			p.add(n, ast.InKwargs, p.keyword())
		case star:
			misplaced("only keyword arguments may follow the `*` argument")
		case p.skip(lexer.Mul):
			star = true
			p.add(n, ast.InDynArgs, p.expr())
		case keyword && p.startsExpr():
			misplaced("a positional argument may not follow a keyword argument")
		default:
			p.add(n, ast.InArgs, p.expr())
		}
	})
}

func (p *parser) atKeyword() bool { return p.tok.Kind == lexer.Name && p.peek().Kind == lexer.Assign }

// keyword reads name=value.
func (p *parser) keyword() ast.ID {
	n := p.begin(ast.Keyword, p.tok.Start)
	p.setText(n, p.tok.Span)
	p.next()
	p.next()
	p.add(&n, ast.InValue, p.expr())
	return p.finish(n)
}

func (p *parser) startsPrimary() bool {
	switch p.tok.Kind {
	case lexer.Name, lexer.String, lexer.Integer, lexer.Float, lexer.LParen, lexer.LBracket, lexer.LBrace:
		return true
	}
	return false
}

func (p *parser) startsExpr() bool {
	return p.startsPrimary() || p.tok.Kind == lexer.Sub || p.tok.Kind == lexer.Add
}

// filter reads a filter from its name on. The subject is Nil where it is a block.
func (p *parser) filter(subject ast.ID) ast.ID {
	var n builder
	if subject == ast.Nil {
		n = p.begin(ast.Filter, p.tok.Start)
	} else {
		n = p.wrap(ast.Filter, ast.InExpr, subject)
	}
	p.setText(n, p.dottedName("the name of a filter"))
	p.filterEnd = p.prevEnd
	p.arguments(&n)
	return p.finish(n)
}

func (p *parser) dottedName(what string) lexer.Span {
	span := p.name(what)
	for p.skip(lexer.Dot) {
		span.End = p.name("a name after `.`").End
	}
	return span
}

func (p *parser) test(subject ast.ID) ast.ID {
	n := p.wrap(ast.Test, ast.InExpr, subject)
	p.next()
	p.setFlag(n, ast.Negated, p.tok.Word == lexer.Not && p.skip(lexer.Name))
	p.setText(n, p.dottedName("the name of a test"))
	switch word := p.tok.Word; {
	case p.tok.Kind == lexer.LParen:
		p.arguments(&n)
	case word == lexer.Is:
		p.fail(diag.UnexpectedToken, p.tok.Span, "tests cannot be chained with `is`; put the first in parentheses")
	case p.startsPrimary() && word != lexer.Else && word != lexer.Or && word != lexer.And:
		p.add(&n, ast.InArgs, p.postfix(p.primary()))
	}
	return p.finish(n)
}
