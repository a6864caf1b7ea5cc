package parser

import (
	"github.com/mcpres/mcpres/providers/jinja/internal/ast"
	"github.com/mcpres/mcpres/providers/jinja/internal/diag"
	"github.com/mcpres/mcpres/providers/jinja/internal/lexer"
)

// A level says how tightly an operator binds. All group to the left, ** too.
// Filters and tests bind more tightly than any of them, and signs more still.
type level uint8

const (
	noOperator level = iota
	orLevel
	andLevel
	notLevel
	compareLevel
	sumLevel
	concatLevel
	productLevel
	powerLevel
)

var levels = [256]level{
	lexer.Compare: compareLevel,
	lexer.Add:     sumLevel, lexer.Sub: sumLevel,
	lexer.Tilde: concatLevel,
	lexer.Mul:   productLevel, lexer.Div: productLevel, lexer.FloorDiv: productLevel, lexer.Mod: productLevel,
	lexer.Pow: powerLevel,
}

// level returns the level of the binary operator at the current token.
func (p *parser) level() level {
	switch p.tok.Word {
	case lexer.Plain:
		return levels[p.tok.Kind]
	case lexer.Or:
		return orLevel
	case lexer.And:
		return andLevel
	case lexer.In:
		return compareLevel
	case lexer.Not:
		if p.peek().Word == lexer.In {
			return compareLevel
		}
	}
	return noOperator
}

// expr reads a whole expression.
func (p *parser) expr() ast.ID {
	p.descend()
	id := p.binary(orLevel)
	for p.tok.Word == lexer.If {
		p.next()
		n := p.wrap(ast.Conditional, ast.InThen, id)
		p.add(&n, ast.InTest, p.binary(orLevel))
		if p.tok.Word == lexer.Else {
			p.next()
			p.add(&n, ast.InElse, p.expr())
		}
		id = p.finish(n)
	}
	p.ascend()
	return id
}

// condition reads an expression that stops before an "if".
func (p *parser) condition() ast.ID { return p.binary(orLevel) }

// binary reads an expression whose operators bind at least as tightly as loosest.
func (p *parser) binary(loosest level) ast.ID {
	var left ast.ID
	if p.tok.Word == lexer.Not && loosest <= notLevel {
		n := p.beginUnary()
		p.add(&n, ast.InExpr, p.binary(notLevel))
		p.ascend()
		left = p.finish(n)
	} else {
		left = p.filtered(p.signed())
	}
	for {
		lv := p.level()
		if lv < loosest {
			return left
		}
		n := p.wrap(ast.Binary, ast.InLeft, left)
		op := p.operator()
		right := p.binary(lv + 1)
		if lv == compareLevel && p.level() == compareLevel {
			p.chain(&n, op, right)
		} else {
			p.setText(n, op)
			p.add(&n, ast.InRight, right)
		}
		left = p.finish(n)
	}
}

func (p *parser) operator() lexer.Span {
	start := p.tok.Start
	if p.tok.Word == lexer.Not {
		p.next()
	}
	p.next()
	return lexer.Span{Start: start, End: p.prevEnd}
}

// chain turns n into a Compare, since a < b < c does not mean (a < b) < c.
func (p *parser) chain(n *builder, op lexer.Span, right ast.ID) {
	p.Nodes[n.id].Kind = ast.Compare
	for {
		link := p.begin(ast.Comparison, op.Start)
		p.setText(link, op)
		p.add(&link, ast.InRight, right)
		p.add(n, ast.InItems, p.finish(link))
		if p.level() != compareLevel {
			return
		}
		op = p.operator()
		right = p.binary(sumLevel)
	}
}

// beginUnary reads a prefix operator, and descends.
func (p *parser) beginUnary() builder {
	n := p.begin(ast.Unary, p.tok.Start)
	p.setText(n, p.tok.Span)
	p.next()
	p.descend()
	return n
}

func (p *parser) signed() ast.ID {
	if p.tok.Kind != lexer.Sub && p.tok.Kind != lexer.Add {
		return p.postfix(p.primary())
	}
	n := p.beginUnary()
	p.add(&n, ast.InExpr, p.signed())
	p.ascend()
	return p.finish(n)
}

func (p *parser) primary() ast.ID {
	switch p.tok.Kind {
	case lexer.Name:
		switch p.tok.Word {
		case lexer.True:
			return p.leaf(ast.Literal, ast.IsTrue)
		case lexer.False:
			return p.leaf(ast.Literal, ast.IsFalse)
		case lexer.None:
			return p.leaf(ast.Literal, 0)
		}
		return p.leaf(ast.Name, 0)
	case lexer.String:
		id := p.string()
		for p.tok.Kind == lexer.String && p.checkEscapes() {
			p.Nodes[id].End, p.Nodes[id].Text.End = p.tok.End, p.tok.End
			p.next()
		}
		return id
	case lexer.Integer, lexer.Float:
		return p.number()
	case lexer.LParen:
		return p.parenthesized(p.expr)
	case lexer.LBracket:
		return p.list()
	case lexer.LBrace:
		return p.dict()
	}
	p.expected(diag.ExpectedExpression, "an expression")
	return p.missing()
}

// missing is the null Literal that stands for an expression after a mistake.
func (p *parser) missing() ast.ID { return p.leaf(ast.Literal, 0) }

func (p *parser) string() ast.ID {
	if !p.checkEscapes() {
		return p.missing()
	}
	return p.leaf(ast.Literal, ast.IsString)
}

func (p *parser) checkEscapes() bool {
	if p.opts.LooseEscapes {
		return true
	}
	i := lexer.BadEscape(p.text(p.tok.Span))
	if i >= 0 {
		escape := lexer.Span{Start: p.tok.Start + int32(i), End: p.tok.Start + int32(i) + 2}
		p.fail(diag.UnexpectedChar, escape, "malformed %v escape in a string; write `\\\\` for a backslash", diag.Quote(p.text(escape)))
	}
	return i < 0
}

func (p *parser) number() ast.ID {
	if p.tok.Kind == lexer.Integer && p.tok.End-p.tok.Start > lexer.MaxIntegerBytes {
		p.fail(diag.UnexpectedToken, p.tok.Span, "an integer may have at most %d digits", lexer.MaxIntegerBytes)
		return p.missing()
	}
	return p.leaf(ast.Literal, ast.IsNumber)
}

// tuple reads one item, or several with commas between them.
func (p *parser) tuple(item func() ast.ID) ast.ID {
	first := item()
	if p.tok.Kind != lexer.Comma {
		return first
	}
	n := p.wrap(ast.TupleLiteral, ast.InItems, first)
	p.moreItems(&n, item)
	return p.finish(n)
}

func (p *parser) moreItems(n *builder, item func() ast.ID) {
	for p.skip(lexer.Comma) && p.tok.Kind != lexer.RParen && p.tok.Kind != lexer.VarEnd && p.tok.Kind != lexer.BlockEnd {
		p.add(n, ast.InItems, item())
	}
}

func (p *parser) parenthesized(item func() ast.ID) ast.ID {
	n := p.begin(ast.TupleLiteral, p.tok.Start)
	p.next()
	if p.tok.Kind != lexer.RParen {
		first := item()
		if p.tok.Kind == lexer.Comma {
			p.add(&n, ast.InItems, first)
			p.moreItems(&n, item)
		} else {
			p.Nodes[n.id].Kind = ast.Group
			p.add(&n, ast.InExpr, first)
		}
	}
	p.expect(lexer.RParen, "`)`")
	return p.finish(n)
}

// commaList reads from an opening bracket through its closer. A comma may follow
// the last item.
func (p *parser) commaList(closer lexer.Kind, what string, item func()) {
	p.next()
	for p.tok.Kind != closer {
		item()
		if !p.skip(lexer.Comma) {
			break
		}
	}
	p.expect(closer, what)
}

func (p *parser) list() ast.ID {
	n := p.begin(ast.ListLiteral, p.tok.Start)
	p.commaList(lexer.RBracket, "`,` or `]`", func() { p.add(&n, ast.InItems, p.expr()) })
	return p.finish(n)
}

func (p *parser) dict() ast.ID {
	if p.atDoubleBrace(p.tok.Start) {
		p.doubleBrace = p.tok.Start
	}
	n := p.begin(ast.DictLiteral, p.tok.Start)
	p.commaList(lexer.RBrace, "`,` or `}`", func() {
		pair := p.wrap(ast.Pair, ast.InKey, p.expr())
		p.expect(lexer.Colon, "`:` after the key")
		p.add(&pair, ast.InValue, p.expr())
		p.add(&n, ast.InItems, p.finish(pair))
	})
	return p.finish(n)
}
