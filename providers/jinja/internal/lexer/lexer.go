// Package lexer splits a Jinja template into tokens.
//
// Outside tags it yields text, whole comments, whole raw blocks and the opening
// delimiters; inside a tag, the tokens of an expression up to the closing
// delimiter. "Hi {{ a|b }}" is Text, VarBegin, Name, Pipe, Name, VarEnd. A token
// is a pair of offsets, so lexing allocates nothing. A mistake is a token too:
// what to say about it and where to go on is the parser's choice.
package lexer

import (
	"strings"
	"unicode/utf8"
)

// A Lexer reads one template. Copy it to look ahead.
type Lexer struct {
	src    string
	pos    int
	mode   mode
	braces int // open { in this tag; while there is one, }} does not end the tag
	inner  Span

	syntax    *Syntax // with its defaults filled in
	textUntil int     // no tag starts before this offset

	// These are for a syntax other than the default; see custom.go.
	mayOpen  *[256]bool // nil for the default syntax
	opener   Kind
	inLine   bool // the tag is a line statement
	brackets int  // open brackets of any kind
}

type mode uint8

const (
	inText mode = iota
	inTag
	inCustomTag
	halted
)

// New returns a lexer at the start of src, which must be under 2 GiB. All that
// is before the offset textUntil is text.
func New(src string, syntax Syntax, textUntil int32) Lexer {
	l := Lexer{src: src, pos: Origin(src), syntax: &defaultSyntax, textUntil: int(textUntil)}
	if !syntax.IsDefault() {
		custom := syntax.WithDefaults()
		l.syntax, l.mayOpen = &custom, openingBytes(&custom)
	}
	return l
}

// Halt makes every token an empty Halted one at offset, until [Lexer.Resume].
func (l *Lexer) Halt(offset int32) { l.pos, l.mode = int(offset), halted }

// Resume goes on at offset, outside any tag.
func (l *Lexer) Resume(offset int32) { l.pos, l.mode, l.textUntil = int(offset), inText, 0 }

// Inner returns the content of the comment or raw block that was just read.
func (l *Lexer) Inner() Span { return l.inner }

// Next reads the next token.
func (l *Lexer) Next() Token {
	if l.mode != inTag {
		return l.other()
	}
	src, i := l.src, l.pos
	for i < len(src) && class[src[i]] == space {
		i++
	}
	if i == len(src) {
		return l.emit(EOF, i, i)
	}
	switch c := src[i]; {
	case class[c] == letter:
		end := skipName(src, i+1)
		tok := l.emit(Name, i, end)
		if end-i <= len("false") {
			tok.Word = wordOf(src[i:end])
		}
		return tok
	case class[c] == digit:
		kind, end := scanNumber(src, i)
		return l.emit(kind, i, end)
	case c >= utf8.RuneSelf:
		return l.nonASCII(i)
	}
	return l.punctuation(i)
}

func (l *Lexer) emit(kind Kind, start, end int) Token {
	l.pos = end
	return Token{Kind: kind, Span: span(start, end)}
}

func span(start, end int) Span { return Span{int32(start), int32(end)} }

func (l *Lexer) nonASCII(i int) Token {
	r, size := utf8.DecodeRuneInString(l.src[i:])
	switch {
	case isSpace(r):
		l.pos = skipSpace(l.src, i)
		return l.Next()
	case startsName(r):
		return l.emit(Name, i, skipName(l.src, i+size))
	}
	return l.emit(BadChar, i, i+size)
}

var singles = [utf8.RuneSelf]Kind{
	'+': Add, '-': Sub, '*': Mul, '/': Div, '%': Mod, '~': Tilde, '<': Compare, '>': Compare,
	'=': Assign, '.': Dot, ':': Colon, ',': Comma, ';': Semicolon, '|': Pipe,
	'(': LParen, ')': RParen, '[': LBracket, ']': RBracket, '{': LBrace, '}': RBrace,
}

// punctuation reads an operator, a delimiter or a string.
//
// Jinja sees no closing delimiter while any bracket is open. Only an open brace
// can make that valid, as in {{ {"a": {"b": 1}} }}, so the others are not
// counted, and a forgotten ) is reported at the }} that follows it.
func (l *Lexer) punctuation(i int) Token {
	src := l.src
	c, next := src[i], at(src, i+1)
	switch c {
	case '"', '\'':
		if end := stringEnd(src, i); end >= 0 {
			return l.emit(String, i, end)
		}
		return l.emit(BadString, i, len(src))
	case '%':
		if next == '}' {
			return l.leave(BlockEnd, i, i+2)
		}
	case '-', '+':
		if at(src, i+2) == '}' {
			if next == '%' {
				return l.leave(BlockEnd, i, i+3)
			}
			if next == '}' && c == '-' {
				return l.leave(VarEnd, i, i+3)
			}
		}
	case '{':
		if next == '%' {
			return l.emit(BlockBegin, i, i+2)
		}
		l.braces++
	case '}':
		if l.braces > 0 {
			l.braces--
		} else if next == '}' {
			return l.leave(VarEnd, i, i+2)
		}
	case '*':
		if next == '*' {
			return l.emit(Pow, i, i+2)
		}
	case '/':
		if next == '/' {
			return l.emit(FloorDiv, i, i+2)
		}
	case '=', '!', '<', '>':
		if next == '=' {
			return l.emit(Compare, i, i+2)
		}
	}
	if kind := singles[c]; kind != EOF {
		return l.emit(kind, i, i+1)
	}
	return l.emit(BadChar, i, i+1)
}

func (l *Lexer) leave(kind Kind, start, end int) Token {
	l.mode = inText
	return l.emit(kind, start, end)
}

// other reads a token that is not in a tag with the default delimiters.
func (l *Lexer) other() Token {
	src, start := l.src, l.pos
	switch {
	case l.mode == inCustomTag:
		return l.insideCustom()
	case l.mode == halted:
		return l.emit(Halted, start, start)
	case start == len(src):
		return l.emit(EOF, start, start)
	case l.mayOpen != nil:
		return l.outsideCustom()
	}
	if end := nextOpener(src, max(start, l.textUntil)); end > start {
		return l.emit(Text, start, end)
	}
	after := skipMarker(src, start+2)
	kind := VarBegin
	switch src[start+1] {
	case '#':
		return l.comment(start, after)
	case '%':
		if end := l.rawStartEnd(after); end >= 0 {
			return l.raw(start, end)
		}
		kind = BlockBegin
	}
	l.mode, l.braces = inTag, 0
	return l.emit(kind, start, after)
}

// nextOpener returns the offset of the next {{, {% or {#, or len(src).
func nextOpener(src string, i int) int {
	for {
		n := strings.IndexByte(src[i:], '{')
		if n < 0 {
			return len(src)
		}
		i += n + 1
		if c := at(src, i); c == '{' || c == '%' || c == '#' {
			return i - 1
		}
	}
}

// wordTagEnd returns the end of a block tag that from i on holds only word, or -1.
func (l *Lexer) wordTagEnd(i int, word string) int {
	src := l.src
	i = skipSpace(src, i)
	if !strings.HasPrefix(src[i:], word) {
		return -1
	}
	i = skipMarker(src, skipSpace(src, i+len(word)))
	if !strings.HasPrefix(src[i:], l.syntax.BlockEnd) {
		return -1
	}
	return i + len(l.syntax.BlockEnd)
}

// rawStartEnd returns the end of a tag that opens a raw block, or -1.
func (l *Lexer) rawStartEnd(i int) int {
	end := l.wordTagEnd(i, "raw")
	if end >= 0 && l.markerBefore(end) == '+' {
		return -1
	}
	return end
}

// markerBefore returns the byte before the closer of the block tag that ends at end.
func (l *Lexer) markerBefore(end int) byte { return l.src[end-len(l.syntax.BlockEnd)-1] }

func (l *Lexer) comment(start, inner int) Token {
	n := strings.Index(l.src[inner:], l.syntax.CommentEnd)
	if n < 0 {
		return l.unclosed(Comment, BadComment, start, inner)
	}
	l.inner = span(inner, inner+n)
	if c := l.src[inner+n-1]; n > 0 && (c == '-' || c == '+') {
		l.inner.End--
	}
	return l.emit(Comment, start, inner+n+len(l.syntax.CommentEnd))
}

func (l *Lexer) raw(start, inner int) Token {
	src, opener := l.src, l.syntax.BlockStart
	for i := inner; ; i++ {
		n := strings.Index(src[i:], opener)
		if n < 0 {
			break
		}
		i += n
		if end := l.wordTagEnd(skipMarker(src, i+len(opener)), "endraw"); end >= 0 {
			l.inner = span(inner, i)
			return l.emit(Raw, start, end)
		}
	}
	if l.markerBefore(inner) == '-' && IsBlank(src[inner:]) {
		inner = len(src)
	}
	return l.unclosed(Raw, BadRaw, start, inner)
}

// unclosed takes the rest of the input. Jinja accepts a comment or raw block
// that is left open when nothing follows its opener but the final newline.
func (l *Lexer) unclosed(good, bad Kind, start, inner int) Token {
	l.inner = span(inner, len(l.src))
	switch l.src[inner:] {
	case "", "\n", "\r", "\r\n":
		return l.emit(good, start, len(l.src))
	}
	return l.emit(bad, start, len(l.src))
}
