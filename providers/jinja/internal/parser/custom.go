package parser

import (
	"maps"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/internal/near"
	"github.com/mcpres/mcpres/providers/jinja/internal/ast"
	"github.com/mcpres/mcpres/providers/jinja/internal/diag"
	"github.com/mcpres/mcpres/providers/jinja/internal/lexer"
)

var pairedTags = []string{"if", "for", "set", "block", "macro", "call", "filter", "with", "autoescape", "trans", "raw"}

var knownTags = func() []string {
	tags := []string{"elif", "else", "extends", "include", "import", "from", "print", "do", "break", "continue", "pluralize"}
	for _, name := range pairedTags {
		tags = append(tags, name, "end"+name)
	}
	return tags
}()

// otherTag reads a tag that begins none of Jinja's statements.
func (p *parser) otherTag(name string) ast.ID {
	opened, isEnd := strings.CutPrefix(name, "end")
	switch {
	case name == "":
		p.expected(diag.ExpectedToken, "the name of a tag")
		p.endTag()
	case p.isDeclared(name):
		p.checkOutsideTrans()
		return p.customTag(name)
	case name == "else" || name == "elif" || name == "pluralize":
		p.strayDivider(name)
	case isEnd && (slices.Contains(pairedTags, opened) || p.isDeclared(opened) || p.isPaired()):
		p.strayEnd(name)
	case name == "raw": // the lexer takes those that are well formed
		p.next()
		p.fail(diag.ExpectedToken, p.tok.Span, "expected `%%}` or `-%%}` after `raw`, found %s", p.found())
		p.endTag()
		increase(&p.cutShort, name)
	default:
		p.unknownTag(name)
		return p.customTag(name)
	}
	return ast.Nil
}

func (p *parser) isDeclared(tag string) bool {
	_, ok := p.opts.Tags[tag]
	return ok
}

func (p *parser) unknownTag(name string) {
	b := p.innermost()
	if b != nil && (strings.HasPrefix(name, "end") || near.Slip(name, string(b.endTag())) != "") {
		p.report(diag.UnknownTag, p.opener.Span, "unknown tag %v; expected %v to close %s", diag.Quote(name), b.endTag(), p.describe(b))
		b.excused = true
		return
	}
	if p.tagNames == nil {
		p.tagNames = slices.Concat(knownTags, slices.Sorted(maps.Keys(p.opts.Tags)))
	}
	meant := ""
	if p.findings.Omitted(diag.Error) == 0 {
		meant = diag.Guess(name, p.tagNames)
	}
	p.report(diag.UnknownTag, p.opener.Span, "unknown tag %v%v", diag.Quote(name), diag.DidYouMean(meant))
	if p.findings.Omitted(diag.Error) > 0 || p.isPaired() {
		return
	}
	// What follows from a misspelling is not reported again.
	if slices.Contains(pairedTags, meant) {
		increase(&p.cutShort, meant)
	} else if b != nil && meant == string(b.endTag()) {
		b.excused = true
	}
}

// customTag reads a tag whose grammar is not known. Its arguments are kept for
// as long as they look like expressions.
func (p *parser) customTag(name string) ast.ID {
	n := p.begin(ast.CustomTag, p.opener.Start)
	p.setText(n, p.tok.Span)
	p.quiet = true
	p.next()
	for p.skip(lexer.Comma); p.startsExpr(); p.skip(lexer.Comma) {
		if p.atKeyword() {
			p.add(&n, ast.InKwargs, p.keyword())
		} else {
			p.add(&n, ast.InArgs, p.expr())
		}
	}
	end := p.opts.Tags[name]
	if end == "" && !p.isPaired() {
		p.endTag()
		return p.finish(n)
	}
	p.openBlock(name)
	p.innermost().custom, p.innermost().end = true, end
	p.closeBlock(p.body(&n, ast.InBody))
	return p.finish(n)
}

// isPaired reports whether the current tag is one of a pair, x and endx. The
// first call finds all pairs, so templates with only Jinja's tags pay nothing.
func (p *parser) isPaired() bool {
	if p.paired == nil {
		p.paired = findPairs(p.Source, p.atStart)
	}
	return p.paired[p.opener.Start]
}

func findPairs(src string, lex lexer.Lexer) map[int32]bool {
	paired := map[int32]bool{}
	open := map[string][]int32{}
	for tok := lex.Next(); tok.Kind != lexer.EOF; tok = lex.Next() {
		if tok.Kind != lexer.BlockBegin && tok.Kind != lexer.VarBegin {
			continue
		}
		if word := lex.Next(); tok.Kind == lexer.BlockBegin && word.Kind == lexer.Name {
			name := src[word.Start:word.End]
			opened, isEnd := strings.CutPrefix(name, "end")
			if starts := open[opened]; isEnd && len(starts) > 0 {
				paired[starts[len(starts)-1]], paired[tok.Start] = true, true
				open[opened] = starts[:len(starts)-1]
			} else if kindOfTag(name) == ast.CustomTag {
				open[name] = append(open[name], tok.Start)
			}
		}
		end, _ := lex.SkipTag(tok.End, tok.Kind)
		lex.Resume(end)
	}
	return paired
}
