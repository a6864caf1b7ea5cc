package lexer

import "strings"

// SkipTag finds the end of a tag that cannot be read token by token, searching
// from offset. The opener is VarBegin or BlockBegin. If the tag is never closed,
// the end is where the next one starts, or the end of the input.
//
// Stopping early costs little, as the remainder is then text. Stopping late
// would swallow a tag, and cause a second finding for one mistake.
func (l *Lexer) SkipTag(offset int32, opener Kind) (end int32, closed bool) {
	if l.mayOpen != nil {
		end, closed := l.skipCustomTag(int(offset), opener)
		return int32(end), closed
	}
	src, closer := l.src, l.Closer(opener)
	output := -1 // the first {{ in a block tag, which its %} may still follow
	i := int(offset)
scan:
	for ; i < len(src); i++ {
		switch c, next := src[i], at(src, i+1); {
		case c == closer[0] && next == '}':
			return int32(i + 2), true
		case c == '{' && (next == '%' || next == '{' && opener == VarBegin):
			break scan
		case output >= 0:
		case c == '{' && next == '{':
			output = i
		case startsQuote(src, i):
			i = quoteOnLine(src, i)
		}
	}
	if output >= 0 {
		i = output
	}
	return int32(i), false
}

// startsQuote reports whether src[i] is a quote in a place where a string can start.
func startsQuote(src string, i int) bool {
	return (src[i] == '"' || src[i] == '\'') && strings.IndexByte(" \t\n([{,=:~", at(src, i-1)) >= 0
}

// quoteOnLine returns the offset of the quote that closes the one at start, or
// start if the line has none.
func quoteOnLine(src string, start int) int {
	for i := start + 1; i < len(src) && src[i] != '\n'; i++ {
		switch src[i] {
		case src[start]:
			return i
		case '\\':
			i++
		}
	}
	return start
}

// Closer returns the delimiter that closes a VarBegin or BlockBegin.
func (l *Lexer) Closer(opener Kind) string {
	if opener == VarBegin {
		return l.syntax.VariableEnd
	}
	return l.syntax.BlockEnd
}

// InLineStatement reports whether the last tag that was opened is a line statement.
func (l *Lexer) InLineStatement() bool { return l.inLine }
