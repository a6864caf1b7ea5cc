package parser

import (
	"strings"

	"github.com/mcpres/mcpres/providers/jinja/internal/ast"
	"github.com/mcpres/mcpres/providers/jinja/internal/diag"
	"github.com/mcpres/mcpres/providers/jinja/internal/lexer"
)

func (p *parser) output() ast.ID {
	p.beginTag()
	n := p.begin(ast.Output, p.opener.Start)
	if p.inTrans() {
		p.add(&n, ast.InExpr, p.transVariable())
	} else {
		p.add(&n, ast.InExpr, p.tuple(p.expr))
	}
	p.endTag()
	return p.finish(n)
}

func kindOfTag(name string) ast.Kind {
	switch name {
	case "if":
		return ast.If
	case "for":
		return ast.For
	case "set":
		return ast.Set
	case "block":
		return ast.Block
	case "extends":
		return ast.Extends
	case "include":
		return ast.Include
	case "import":
		return ast.Import
	case "from":
		return ast.FromImport
	case "macro":
		return ast.Macro
	case "call":
		return ast.CallBlock
	case "filter":
		return ast.FilterBlock
	case "with":
		return ast.With
	case "autoescape":
		return ast.Autoescape
	case "print":
		return ast.Print
	case "do":
		return ast.Do
	case "break":
		return ast.Break
	case "continue":
		return ast.Continue
	case "trans":
		return ast.Trans
	}
	return ast.CustomTag
}

// statement reads a statement from its name on. It returns Nil for a tag that
// makes no node.
func (p *parser) statement(name string) ast.ID {
	kind := kindOfTag(name)
	if kind == ast.CustomTag {
		return p.otherTag(name)
	}
	p.checkOutsideTrans()
	n := p.begin(kind, p.opener.Start)
	p.next()
	switch kind {
	case ast.If:
		p.ifBlock(&n)
	case ast.For:
		p.forBlock(&n)
	case ast.Set:
		p.set(&n)
	case ast.Block:
		p.namedBlock(&n)
	case ast.Macro:
		p.macro(&n)
	case ast.CallBlock:
		p.callBlock(&n)
	case ast.Trans:
		p.trans(&n)
	case ast.With:
		p.separated(func() { p.add(&n, ast.InItems, p.assignment()) })
		p.simpleBlock(&n, name)
	case ast.FilterBlock:
		p.blockFilters(&n)
		p.simpleBlock(&n, name)
	case ast.Autoescape:
		p.add(&n, ast.InExpr, p.expr())
		p.simpleBlock(&n, name)
	case ast.Extends, ast.Include, ast.Import, ast.FromImport:
		p.reference(&n, kind)
		p.endTag()
	case ast.Print:
		p.separated(func() { p.add(&n, ast.InItems, p.expr()) })
		p.endTag()
	case ast.Do:
		p.add(&n, ast.InExpr, p.tuple(p.expr))
		p.endTag()
	default:
		p.endTag()
	}
	return p.finish(n)
}

// separated reads any number of items with commas between, up to the tag's end.
func (p *parser) separated(item func()) {
	for more := p.tok.Kind != lexer.BlockEnd; more; more = p.skip(lexer.Comma) {
		item()
	}
	if p.tok.Kind != lexer.BlockEnd {
		p.expected(diag.ExpectedToken, "`,` or `%}`")
	}
}

func (p *parser) ifBlock(n *builder) {
	p.add(n, ast.InTest, p.tuple(p.condition))
	p.openBlock("if")
	p.closeBlock(p.branches(n))
}

// branches reads the rest of an If. An elif becomes an If in its else.
func (p *parser) branches(n *builder) (stop string) {
	stop = p.body(n, ast.InBody)
	if stop == "else" && p.tok.Word == lexer.If {
		p.fail(diag.UnexpectedToken, p.tok.Span, "expected `%%}` after `else`, found `if`; write `elif`")
		stop = "elif"
	}
	if stop != "elif" {
		return p.elseBranch(n, stop)
	}
	elif := p.begin(ast.If, p.opener.Start)
	p.add(&elif, ast.InTest, p.tuple(p.condition))
	p.skip(lexer.Colon)
	p.endTag()
	p.descend()
	if p.branches(&elif) != "" {
		p.endTag() // here, so that the elif's span includes it
	}
	p.ascend()
	p.add(n, ast.InElse, p.finish(elif))
	return ""
}

func (p *parser) elseBranch(n *builder, stop string) string {
	if stop != "else" {
		return stop
	}
	p.innermost().sawElse = true
	p.skip(lexer.Colon)
	p.endTag()
	return p.body(n, ast.InElse)
}

func (p *parser) forBlock(n *builder) {
	p.add(n, ast.InTarget, p.tuple(p.target))
	p.expectWord("in")
	p.add(n, ast.InIter, p.tuple(p.condition))
	if p.skipWord("if") {
		p.add(n, ast.InTest, p.expr())
	}
	p.setFlag(*n, ast.Recursive, p.skipWord("recursive"))
	p.openBlock("for")
	p.closeBlock(p.elseBranch(n, p.body(n, ast.InBody)))
}

// target reads a name to assign to, or several in parentheses.
func (p *parser) target() ast.ID {
	if p.tok.Kind == lexer.LParen {
		p.descend()
		defer p.ascend()
		return p.parenthesized(p.target)
	}
	n := p.begin(ast.Name, p.tok.Start)
	p.setText(n, p.newName("a name to assign to"))
	p.Nodes[n.id].Start = p.Nodes[n.id].Text.Start
	return p.finish(n)
}

// newName reads a name that is being defined.
func (p *parser) newName(what string) lexer.Span {
	if word := p.tok.Word; word == lexer.True || word == lexer.False || word == lexer.None {
		p.expected(diag.UnexpectedToken, what)
	}
	return p.name(what)
}

// setTarget also allows an attribute of a namespace.
func (p *parser) setTarget() ast.ID {
	id := p.target()
	if p.Nodes[id].Kind != ast.Name || !p.skip(lexer.Dot) {
		return id
	}
	n := p.wrap(ast.GetAttr, ast.InTarget, id)
	p.setText(n, p.name("a name after `.`"))
	return p.finish(n)
}

func (p *parser) set(n *builder) {
	p.add(n, ast.InTarget, p.tuple(p.setTarget))
	if kind := p.tok.Kind; kind == lexer.Pipe || kind == lexer.Colon || kind == lexer.BlockEnd && !p.failed {
		p.Nodes[n.id].Kind = ast.SetBlock
		if p.skip(lexer.Pipe) {
			p.blockFilters(n)
		}
		p.simpleBlock(n, "set")
		return
	}
	p.expect(lexer.Assign, "`=` or `%}`")
	if p.failed && !strings.Contains(p.Source[p.opener.Start:p.resume], "=") {
		increase(&p.cutShort, "set") // it may have been meant as a block
	}
	p.add(n, ast.InValue, p.tuple(p.expr))
	p.endTag()
}

func (p *parser) assignment() ast.ID {
	n := p.wrap(ast.Assignment, ast.InTarget, p.tuple(p.target))
	p.expect(lexer.Assign, "`=`")
	p.add(&n, ast.InValue, p.expr())
	return p.finish(n)
}

// blockFilters reads the filters that a block's text passes through.
func (p *parser) blockFilters(n *builder) {
	id := p.filter(ast.Nil)
	for p.skip(lexer.Pipe) {
		id = p.filter(id)
	}
	p.add(n, ast.InFilter, id)
}

func (p *parser) namedBlock(n *builder) {
	name := p.name("the name of the block")
	p.setText(*n, name)
	p.setFlag(*n, ast.Scoped, p.skipWord("scoped"))
	required := p.skipWord("required")
	p.setFlag(*n, ast.Required, required)
	if p.tok.Kind == lexer.Sub {
		p.fail(diag.UnexpectedToken, p.tok.Span, "the name of a block cannot hold `-`; write `_`")
	}
	p.openBlock("block")
	badName := p.failed
	stop := p.body(n, ast.InBody)
	p.quiet = badName
	if stop != "" && p.tok.Kind == lexer.Name && !p.skipWord(p.text(name)) {
		p.fail(diag.UnexpectedToken, p.tok.Span, "expected `%%}` or %v, the name of the block on line %d, found %s",
			diag.Quote(p.text(name)), p.line(p.innermost().tag.Start), p.found())
	}
	p.closeBlock(stop)
	if required {
		p.checkEmpty(p.Node(n.id))
	}
}

func (p *parser) checkEmpty(block *ast.Node) {
	for n := range p.Children(block) {
		blank := (n.Kind == ast.Text || n.Kind == ast.Raw) && lexer.IsBlank(p.Text(n))
		if !blank && n.Kind != ast.Comment && (n.Kind != ast.Print || n.First != ast.Nil) {
			p.report(diag.UnexpectedToken, n.Span, "a required block may hold only comments and white space")
			return
		}
	}
}
