package parser

import (
	"fmt"
	"strings"

	"github.com/mcpres/mcpres/providers/jinja/internal/ast"
	"github.com/mcpres/mcpres/providers/jinja/internal/diag"
	"github.com/mcpres/mcpres/providers/jinja/internal/lexer"
)

// A block is a paired tag whose end tag is still to come.
type block struct {
	name    string
	end     string // the name of the end tag, where it is not "end" and name
	tag     lexer.Span
	sawElse bool // or pluralize
	custom  bool
	excused bool // a finding may already be about its end tag
}

// endTag names the end tag for a message. It cuts a custom tag's name, which may
// be of any length, so that each of many messages does not copy it.
func (b *block) endTag() diag.Quote {
	if b.end != "" {
		return diag.Quote(b.end)
	}
	return diag.Quote("end" + b.name[:min(len(b.name), 100)])
}

// blockState is what recovery knows about end tags. The maps are nil until the
// first mistake.
type blockState struct {
	// unwinding is the number of blocks to leave before the current end tag is read again.
	unwinding int
	// cutShort counts, by name, the blocks that were ended by an outer end tag
	// or never begun; their own end tags may still come.
	cutShort map[string]int
	// closedEarly counts the outer blocks of those mistakes, likewise.
	closedEarly map[string]int
	// counts has the number of open blocks by name, so that a stray end tag
	// needs no search.
	counts map[string]int
}

func increase(counts *map[string]int, name string) {
	if *counts == nil {
		*counts = map[string]int{}
	}
	(*counts)[name]++
}

func decrease(counts map[string]int, name string) bool {
	if counts[name] == 0 {
		return false
	}
	counts[name]--
	return true
}

// innermost returns the innermost open block, or nil.
func (p *parser) innermost() *block {
	if len(p.open) == 0 {
		return nil
	}
	return &p.open[len(p.open)-1]
}

func (p *parser) inTrans() bool { return len(p.open) > 0 && p.innermost().name == "trans" }

// openBlock ends the opening tag of a block.
func (p *parser) openBlock(name string) {
	p.skip(lexer.Colon)
	p.endTag()
	p.open = append(p.open, block{
		name:    name,
		tag:     lexer.Span{Start: p.opener.Start, End: p.prevEnd},
		excused: p.failed && p.tok.Kind == lexer.EOF,
	})
	if p.counts != nil {
		p.counts[name]++
	}
	p.descend()
}

// closeBlock reads the end tag, if body stopped at one.
func (p *parser) closeBlock(stop string) {
	if stop != "" {
		p.endTag()
	}
	closed := *p.innermost()
	if p.counts != nil {
		p.counts[closed.name]--
	}
	p.open = p.open[:len(p.open)-1]
	if outer := p.innermost(); closed.excused && p.unwinding == 0 && outer != nil && outer.name == closed.name {
		outer.excused = true // the end tag may have been meant for it
	}
	p.unwinding = max(0, p.unwinding-1)
	p.ascend()
}

// simpleBlock reads from the end of the opening tag through the end tag.
func (p *parser) simpleBlock(n *builder, name string) {
	p.openBlock(name)
	p.closeBlock(p.body(n, ast.InBody))
}

// body reads statements into a field of n, up to a tag that divides or ends the
// innermost block. It passes that tag's name and returns it, or returns "" if
// the block has no end tag.
func (p *parser) body(n *builder, field ast.Field) (stop string) {
	for p.unwinding == 0 {
		switch p.tok.Kind {
		case lexer.Text:
			p.add(n, field, p.leaf(ast.Text, 0))
		case lexer.VarBegin:
			p.add(n, field, p.output())
		case lexer.BlockBegin:
			p.beginTag()
			name := ""
			if p.tok.Kind == lexer.Name {
				name = p.text(p.tok.Span)
			}
			if b := p.innermost(); b != nil && b.stopsAt(name) {
				p.next()
				return name
			}
			if id := p.statement(name); id != ast.Nil {
				p.add(n, field, id)
			}
		case lexer.EOF:
			if b := p.innermost(); b != nil && !b.excused {
				p.missingEnd(b, "the end of the template")
			}
			return ""
		default:
			p.add(n, field, p.verbatim())
		}
	}
	return ""
}

func (b *block) stopsAt(name string) bool {
	switch name {
	case "else":
		return !b.sawElse && (b.name == "if" || b.name == "for")
	case "elif":
		return !b.sawElse && b.name == "if"
	case "pluralize":
		return !b.sawElse && b.name == "trans"
	}
	if b.end != "" {
		return name == b.end
	}
	opened, ok := strings.CutPrefix(name, "end")
	return ok && opened == b.name
}

// verbatim reads a comment or a raw block.
func (p *parser) verbatim() ast.ID {
	tok, inner := p.tok, p.lex.Inner()
	switch tok.Kind {
	case lexer.BadComment:
		p.report(diag.UnterminatedComment, tok.Span, "`{#` is not closed with `#}`")
	case lexer.BadRaw:
		p.missingEnd(&block{name: "raw", tag: lexer.Span{Start: tok.Start, End: inner.Start}}, "the end of the template")
	}
	if tok.Kind == lexer.BadComment || tok.Kind == lexer.BadRaw {
		for i := range p.open {
			p.open[i].excused = true // their end tags were swallowed
		}
	}
	id := p.leaf(ast.Comment, 0)
	n := p.Node(id)
	n.Text = inner
	if tok.Kind == lexer.Raw || tok.Kind == lexer.BadRaw {
		n.Kind = ast.Raw
		if inner.Start < inner.End {
			n.Span = inner
		}
	}
	return id
}

func (p *parser) missingEnd(b *block, before string) {
	p.report(diag.MissingEndTag, b.tag, "%s is not closed: expected %v before %s", p.describe(b), b.endTag(), before)
}

func (p *parser) describe(b *block) string {
	return fmt.Sprintf("the %v on line %d", diag.Quote(b.name), p.line(b.tag.Start))
}

// skipTag passes the whole of the current tag, whatever it holds.
func (p *parser) skipTag() lexer.Span {
	p.abandon()
	p.endTag()
	return lexer.Span{Start: p.opener.Start, End: p.prevEnd}
}

// strayEnd handles an end tag that is not that of the innermost block.
func (p *parser) strayEnd(name string) {
	tag, opened, quoted := p.skipTag(), name[len("end"):], diag.Quote(name)
	if p.counts == nil {
		p.counts = map[string]int{}
		for _, b := range p.open {
			p.counts[b.name]++
		}
	}
	b := p.innermost()
	switch {
	case decrease(p.cutShort, opened):
	case p.counts[opened] > 0:
		p.unwindTo(opened, tag)
	case decrease(p.closedEarly, opened):
	case b == nil:
		p.report(diag.UnexpectedEndTag, tag, "unexpected %v: no %v is open", quoted, diag.Quote(opened))
	default:
		p.wrongEnd(b, tag, quoted)
		b.excused = true
	}
}

func (p *parser) wrongEnd(b *block, tag lexer.Span, found diag.Quote) {
	p.report(diag.UnexpectedEndTag, tag, "expected %v to close %s, found %v", b.endTag(), p.describe(b), found)
}

// unwindTo lets an end tag close an outer block, and with it those inside.
func (p *parser) unwindTo(opened string, tag lexer.Span) {
	found, reported := diag.Quote("end"+opened), false
	for i := len(p.open) - 1; p.open[i].name != opened; i-- {
		p.unwinding++
		switch b := &p.open[i]; {
		case b.excused:
			continue
		case reported:
			p.missingEnd(b, found.String())
		default:
			p.wrongEnd(b, tag, found)
			increase(&p.closedEarly, opened)
			reported = true
		}
		increase(&p.cutShort, p.open[i].name)
	}
	p.seek(tag.Start)
}

// strayDivider handles an else, elif or pluralize that has no place.
func (p *parser) strayDivider(name string) {
	word := p.tok.Span
	p.skipTag()
	owner := "`if`"
	switch name {
	case "else":
		owner = "`if` or `for`"
	case "pluralize":
		owner = "`trans`"
	}
	switch b := p.innermost(); {
	case p.cutShort["if"]+p.cutShort["for"] > 0, b != nil && (b.custom || b.excused):
	case b == nil:
		p.report(diag.UnexpectedToken, word, "unexpected `%s`: no %s is open", name, owner)
	default:
		p.report(diag.UnexpectedToken, word, "expected %v to close %s, found `%s`", b.endTag(), p.describe(b), name)
		b.excused = true
	}
}
