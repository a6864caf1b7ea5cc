package parser

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mcpres/mcpres/providers/jinja/internal/ast"
	"github.com/mcpres/mcpres/providers/jinja/internal/diag"
	"github.com/mcpres/mcpres/providers/jinja/internal/lexer"
)

// tagState is about the tag that is being read.
type tagState struct {
	opener      lexer.Token
	afterOpener lexer.Lexer
	firstNode   int   // the first node made in the tag
	doubleBrace int32 // the last {{ that was taken for two dicts, or 0
	filterEnd   int32 // the end of the last filter's name
	quiet       bool  // mistakes in the tag are not reported
	failed      bool
	resume      int32 // where the tag ends, if it failed
}

// beginTag passes an opening delimiter.
func (p *parser) beginTag() {
	p.tagState = tagState{opener: p.tok, afterOpener: p.lex, firstNode: len(p.Nodes)}
	p.next()
}

// endTag passes the closing delimiter, or what is left of a tag that failed.
func (p *parser) endTag() {
	closer, what := lexer.BlockEnd, "`%}`"
	if p.opener.Kind == lexer.VarBegin {
		closer, what = lexer.VarEnd, "`}}`"
	}
	if p.skip(closer) {
		return
	}
	p.expected(diag.ExpectedToken, what)
	for i := p.firstNode; i < len(p.Nodes); i++ {
		n := &p.Nodes[i]
		n.Flags |= ast.Broken
		n.Start, n.End = min(n.Start, p.resume), min(n.End, p.resume)
	}
	p.seek(p.resume)
}

// seek goes on at offset, outside any tag.
func (p *parser) seek(offset int32) {
	p.lex.Resume(offset)
	p.tok, p.prevEnd = p.lex.Next(), offset
}

func (p *parser) report(code diag.Code, span lexer.Span, format string, args ...any) {
	if p.opts.Syntax.IsDefault() {
		p.findings.Add(diag.Error, code, span, format, args...)
		return
	}
	// Messages are written with the default delimiters.
	s := p.opts.Syntax.WithDefaults()
	blockEnd := "`" + s.BlockEnd + "`"
	if p.lex.InLineStatement() {
		blockEnd = "the end of the line"
	}
	message := strings.NewReplacer("`%}`", blockEnd, "`-%}`", "`-"+s.BlockEnd+"`", "`}}`", "`"+s.VariableEnd+"`",
		"`{#`", "`"+s.CommentStart+"`", "`#}`", "`"+s.CommentEnd+"`").Replace(fmt.Sprintf(format, args...))
	p.findings.Add(diag.Error, code, span, "%s", message)
}

// atDoubleBrace reports whether a {{ that would open an output is at offset.
func (p *parser) atDoubleBrace(offset int32) bool {
	return strings.HasPrefix(p.Source[offset:], "{{") && p.opts.Syntax.WithDefaults().VariableStart == "{{"
}

// fail reports the first mistake of a tag, and gives the rest of the tag up.
func (p *parser) fail(code diag.Code, span lexer.Span, format string, args ...any) {
	if p.failed {
		return
	}
	if !p.quiet {
		p.report(code, span, format, args...)
	}
	p.abandon()
}

// abandon gives up the rest of the tag.
func (p *parser) abandon() {
	if !p.failed {
		end, _ := p.lex.SkipTag(p.tok.Start, p.opener.Kind)
		p.halt(end)
	}
}

func (p *parser) halt(resume int32) {
	p.failed, p.resume = true, resume
	p.lex.Halt(p.prevEnd)
	p.tok = p.lex.Next()
}

// expected fails because the current token is not what is needed. That is often
// a symptom, so it first looks for a string or a tag that was left open.
func (p *parser) expected(code diag.Code, what string) {
	if p.failed {
		return
	}
	tok, closer := p.tok, p.lex.Closer(p.opener.Kind)
	if quote, end, ok := p.runawayString(); ok {
		p.report(diag.UnterminatedString, quote, "this string has no closing quote before `%s`", closer)
		p.halt(end)
		return
	}
	if tok.Kind == lexer.BadString {
		p.report(diag.UnterminatedString, tok.Span, "this string has no closing quote")
		end, _ := p.lex.SkipTag(tok.Start+1, p.opener.Kind)
		p.halt(end)
		return
	}
	if p.doubleBrace > 0 && p.mayReread(p.doubleBrace) {
		tok = lexer.Token{Kind: lexer.LBrace, Span: lexer.Span{Start: p.doubleBrace}}
	}
	nested := tok.Kind == lexer.LBrace && p.atDoubleBrace(tok.Start)
	end, closed := p.lex.SkipTag(tok.Start, p.opener.Kind)
	switch {
	case !closed:
		p.unterminated(end, nested, what)
	case p.quiet:
	case nested:
		p.report(diag.UnexpectedToken, lexer.Span{Start: tok.Start, End: tok.Start + 2}, "%s", nestedAdvice)
	case tok.Kind == lexer.BadChar:
		p.report(diag.UnexpectedChar, tok.Span, "unexpected character %s%s", p.found(), p.hint())
	default:
		p.report(code, tok.Span, "expected %s, found %s%s", what, p.found(), p.hint())
	}
	p.halt(end)
}

const nestedAdvice = "`{{` cannot stand inside a tag; write the inner expression without braces"

func (p *parser) unterminated(end int32, nested bool, what string) {
	code := diag.UnterminatedBlock
	if p.opener.Kind == lexer.VarBegin {
		code = diag.UnterminatedExpression
	}
	span := lexer.Span{Start: p.opener.Start, End: end}
	opener, closer := strings.TrimRight(p.text(p.opener.Span), "+-"), p.lex.Closer(p.opener.Kind)
	if nested {
		p.report(code, span, "`%s` is not closed with `%s` before the next `{{` (%s)", opener, closer, nestedAdvice)
	} else {
		p.report(code, span, "`%s` is not closed with `%s`: expected %s, found %s", opener, closer, what, p.found())
	}
}

// runawayString looks in the tag for a string that lacks its closing quote, and
// so ran past the end of the tag to some later quote, as in
//
//	<a href="{{ url("home) }}">
func (p *parser) runawayString() (quote lexer.Span, tagEnd int32, ok bool) {
	if p.lex.InLineStatement() {
		return lexer.Span{}, 0, false
	}
	lex, closer := p.afterOpener, p.lex.Closer(p.opener.Kind)
	for tok := lex.Next(); tok.Start < p.tok.Start; tok = lex.Next() {
		if tok.Kind != lexer.String {
			continue
		}
		before, _, found := strings.Cut(p.text(tok.Span), closer)
		if !found || before == "" || lexer.IsBlank(before[1:]) || strings.Contains(before, "{{") || strings.Contains(before, "{%") {
			continue // it holds template text on purpose
		}
		quote = lexer.Span{Start: tok.Start, End: tok.Start + int32(len(before))}
		return quote, quote.End + int32(len(closer)), p.mayReread(quote.End)
	}
	return lexer.Span{}, 0, false
}

// mayReread reports whether recovery may go back to offset. The allowance keeps
// a parse linear, however often that would help.
func (p *parser) mayReread(offset int32) bool {
	p.rereads -= int(p.tok.End - offset)
	return p.rereads >= 0
}

// found describes the current token.
func (p *parser) found() string {
	text := p.text(p.tok.Span)
	switch p.tok.Kind {
	case lexer.EOF:
		return "the end of the template"
	case lexer.BlockEnd:
		if p.lex.InLineStatement() {
			return "the end of the line"
		}
	case lexer.BadChar:
		if r, _ := utf8.DecodeRuneInString(text); !unicode.IsGraphic(r) {
			return fmt.Sprintf("%U", r)
		} else if r == '`' {
			return strconv.Quote(text)
		}
	}
	return diag.Quote(text).String()
}

// hint recognizes habits from other languages at the current token.
func (p *parser) hint() string {
	rest, before := p.Source[p.tok.Start:], p.Source[:p.tok.Start]
	switch text := p.text(p.tok.Span); {
	case text == "&":
		return "; write `and`"
	case text == "|" && strings.HasSuffix(before, "|"):
		return "; write `or`"
	case text == "!":
		return "; write `not`"
	case text == "?":
		return "; write `a if condition else b`"
	case text == "=" && strings.HasSuffix(before, "=="):
		return "; write `==` or `!=`"
	case text == "=" && p.inCondition():
		return "; compare with `==`"
	case text == ":" && p.filterEnd == p.tok.Start:
		return "; a filter's arguments go in parentheses"
	case text == "#" || strings.HasPrefix(rest, "{#"):
		return "; a tag cannot hold a comment"
	case p.tok.Kind == lexer.BadChar && strings.Contains("“”‘’„«»`", text):
		return "; write strings in straight quotes"
	}
	return ""
}

func (p *parser) inCondition() bool {
	lex := p.afterOpener
	name := p.text(lex.Next().Span)
	return p.opener.Kind == lexer.BlockBegin && (name == "if" || name == "elif")
}
