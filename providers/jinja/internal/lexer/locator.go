package lexer

// A Locator turns offsets into lines and columns. Both count from 1; columns
// count code points, and LF, CRLF and CR each end a line.
//
// It reads on from its last answer, or else from the nearest of the positions
// that it has saved, so an answer is quick in any order, on a line of any length.
type Locator struct {
	src   string
	last  position
	saved []position // one for each stride read so far
}

const stride = 256

type position struct{ offset, line, column int32 }

// NewLocator returns a locator for src.
func NewLocator(src string) *Locator {
	first := position{int32(Origin(src)), 1, 1}
	return &Locator{src: src, last: first, saved: []position{first}}
}

// Locate returns the line and column of an offset in the source.
func (l *Locator) Locate(offset int32) (line, column int) {
	p := l.saved[min(int(offset/stride), len(l.saved)-1)]
	if p.offset < l.last.offset && l.last.offset <= offset {
		p = l.last
	}
	for p.offset < offset {
		c := l.src[p.offset]
		p.offset++
		if c == '\n' || c == '\r' && at(l.src, int(p.offset)) != '\n' {
			p.line, p.column = p.line+1, 1
		} else if c&0xc0 != 0x80 {
			p.column++
		}
		if int(p.offset) == stride*len(l.saved) {
			l.saved = append(l.saved, p)
		}
	}
	l.last = p
	return int(p.line), int(p.column)
}
