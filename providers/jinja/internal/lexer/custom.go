package lexer

import "strings"

// This file reads templates whose delimiters are not the default ones. It is
// apart from the rest so that the usual case stays fast.

// An opening is the start of a tag or a comment.
type opening struct {
	kind       Kind // VarBegin, BlockBegin or Comment; EOF for none
	isLine     bool // a line statement or a line comment
	start, end int
}

// outsideCustom reads a token that is not in a tag.
func (l *Lexer) outsideCustom() Token {
	src, start := l.src, l.pos
	open := l.nextOpening(max(start, l.textUntil))
	if open.start > start {
		return l.emit(Text, start, open.start)
	}
	after := skipMarker(src, open.end)
	switch {
	case open.kind == Comment && open.isLine:
		l.inner = span(after, lineEnd(src, after))
		return l.emit(Comment, start, int(l.inner.End))
	case open.kind == Comment:
		return l.trimAfter(l.comment(start, after), l.syntax.CommentEnd)
	case open.kind == BlockBegin && !open.isLine:
		if end := l.rawStartEnd(after); end >= 0 {
			return l.trimAfter(l.raw(start, end), l.syntax.BlockEnd)
		}
	}
	l.mode, l.brackets, l.opener, l.inLine = inCustomTag, 0, open.kind, open.isLine
	return l.emit(open.kind, start, after)
}

// nextOpening finds the first opening at or after from. Where several start at
// one place, the longest delimiter wins. A line statement starts with its line,
// and a line comment with the spaces before it.
func (l *Lexer) nextOpening(from int) opening {
	src, s := l.src, l.syntax
	for i := from; i < len(src); i++ {
		if !l.mayOpen[src[i]] {
			continue
		}
		var best opening
		longest := 0
		try := func(kind Kind, isLine bool, delimiter string, at int) {
			if len(delimiter) > longest && strings.HasPrefix(src[at:], delimiter) {
				best, longest = opening{kind, isLine, i, at + len(delimiter)}, len(delimiter)
			}
		}
		startsLine := i == Origin(src) || src[i-1] == '\n' || src[i-1] == '\r'
		try(VarBegin, false, s.VariableStart, i)
		if startsLine {
			try(BlockBegin, true, s.LineStatementPrefix, skipIndent(src, i))
		}
		if startsLine || class[src[i-1]] != space {
			try(Comment, true, s.LineCommentPrefix, skipIndent(src, i))
		}
		try(Comment, false, s.CommentStart, i)
		try(BlockBegin, false, s.BlockStart, i)
		if longest > 0 {
			return best
		}
	}
	return opening{start: len(src)}
}

// openingBytes returns the bytes at which an opening can start.
func openingBytes(s *Syntax) *[256]bool {
	var mayOpen [256]bool
	for _, delimiter := range []string{s.BlockStart, s.VariableStart, s.CommentStart, s.LineStatementPrefix, s.LineCommentPrefix} {
		if delimiter != "" {
			mayOpen[delimiter[0]] = true
		}
	}
	if s.LineStatementPrefix != "" || s.LineCommentPrefix != "" {
		mayOpen[' '], mayOpen['\t'] = true, true
	}
	return &mayOpen
}

func skipIndent(src string, i int) int {
	for at(src, i) == ' ' || at(src, i) == '\t' {
		i++
	}
	return i
}

// trimAfter notes a "-" before the closer that tok ends with. Jinja drops the
// white space that follows, so no line statement can start in it.
func (l *Lexer) trimAfter(tok Token, closer string) Token {
	if strings.HasSuffix(l.src[tok.Start:tok.End], "-"+closer) {
		l.textUntil = skipSpace(l.src, l.pos)
	}
	return tok
}

// insideCustom reads a token of a tag. A closer such as "]]" counts only while
// no bracket is open.
func (l *Lexer) insideCustom() Token {
	src := l.src
	i := skipSpace(src, l.pos)
	if l.brackets == 0 {
		if tok, ok := l.closing(i); ok {
			return tok
		}
	}
	switch c := at(src, i); c {
	case '(', '[', '{':
		l.brackets++
		return l.emit(singles[c], i, i+1)
	case ')', ']', '}':
		l.brackets = max(0, l.brackets-1)
		return l.emit(singles[c], i, i+1)
	case '%', '-', '+': // which start the default closers
		return l.emit(singles[c], i, i+1)
	}
	l.pos, l.mode = i, inTag
	tok := l.Next()
	l.mode = inCustomTag
	return tok
}

// closing reads the end of the tag, if it is next. The white space from the
// current position ends at afterSpace.
func (l *Lexer) closing(afterSpace int) (Token, bool) {
	src := l.src
	if l.inLine {
		end := lineEnd(src[:afterSpace], l.pos)
		if end == afterSpace && end < len(src) {
			return Token{}, false
		}
		return l.leave(BlockEnd, end, skipLineEnd(src, end)), true
	}
	kind, closer := BlockEnd, l.syntax.BlockEnd
	if l.opener == VarBegin {
		kind, closer = VarEnd, l.syntax.VariableEnd
	}
	for _, i := range [...]int{l.pos, afterSpace} {
		marked := at(src, i) == '-' || at(src, i) == '+' && kind == BlockEnd
		if marked && strings.HasPrefix(src[i+1:], closer) {
			return l.trimAfter(l.leave(kind, i, i+1+len(closer)), closer), true
		}
		if strings.HasPrefix(src[i:], closer) {
			return l.leave(kind, i, i+len(closer)), true
		}
	}
	return Token{}, false
}

func skipLineEnd(src string, i int) int {
	if strings.HasPrefix(src[i:], "\r\n") {
		return i + 2
	}
	return min(i+1, len(src))
}

// skipCustomTag is [Lexer.SkipTag] for other delimiters.
func (l *Lexer) skipCustomTag(offset int, opener Kind) (end int, closed bool) {
	src := l.src
	if l.inLine {
		return skipLineEnd(src, lineEnd(src, offset)), true
	}
	closer := l.Closer(opener)
	for i := offset; i < len(src); i++ {
		switch rest := src[i:]; {
		case strings.HasPrefix(rest, closer):
			return i + len(closer), true
		case strings.HasPrefix(rest, l.syntax.BlockStart), opener == VarBegin && strings.HasPrefix(rest, l.syntax.VariableStart):
			return i, false
		case startsQuote(src, i):
			i = quoteOnLine(src, i)
		}
	}
	return len(src), false
}
