package router

import (
	"fmt"
	"strings"
)

// A literalMask says which bytes of a mixed or span segment are literal text,
// whatever that text is. For {+path}/ast/{name}.json they are the last five
// bytes, and the whole of the part between the last two slashes.
//
// Siblings that differ only in their text, such as {name}.json and {name}.yaml,
// have the same mask. So one hash of those bytes of a URI finds the few siblings
// that can match it.
type literalMask struct {
	key    string      // the same for equal masks
	pieces []maskPiece // one for each "/"-separated piece, from the last to the first
}

// A maskPiece is the part of a mask between two slashes. Either all of it is
// literal, or its first head bytes and its last tail bytes are.
type maskPiece struct {
	whole      bool
	head, tail int
}

// newLiteralMask returns the mask of ops, and the hash that it gives for any text
// that they match.
func newLiteralMask(ops []op) (literalMask, uint32) {
	var m literalMask
	var literal strings.Builder
	for end := len(ops); end >= 0; {
		start := end
		for start > 0 && ops[start-1].kind != opSlash {
			start--
		}
		var texts []string // the literal text around each variable
		text := ""
		for _, o := range ops[start:end] {
			text += o.text
			if o.captures() {
				texts, text = append(texts, text), ""
			}
		}
		if texts == nil {
			m.pieces = append(m.pieces, maskPiece{whole: true})
		} else {
			m.pieces = append(m.pieces, maskPiece{head: len(texts[0]), tail: len(text)})
			literal.WriteString(texts[0])
		}
		literal.WriteString(text)
		end = start - 1
	}
	m.key = fmt.Sprint(m.pieces)
	return m, hashText(0, lowerASCII(literal.String()))
}

// hash returns the hash of the masked bytes of raw, a part of a URI. It returns
// false if raw is too short for the mask.
func (m *literalMask) hash(raw string) (h uint32, ok bool) {
	for i, p := range m.pieces {
		text := raw // the first piece takes what is left, and may span segments
		if i < len(m.pieces)-1 {
			slash := strings.LastIndexByte(raw, '/')
			if slash < 0 {
				return 0, false
			}
			raw, text = raw[:slash], raw[slash+1:]
		}
		if h, ok = p.hash(h, text); !ok {
			return 0, false
		}
	}
	return h, true
}

func (p maskPiece) hash(h uint32, raw string) (uint32, bool) {
	if p.whole {
		return hashDecoded(h, raw, true), true
	}
	start := len(raw)
	for range p.tail {
		if start == 0 {
			return 0, false
		}
		start = stepBack(raw, start)
	}
	i := 0
	for range p.head {
		if i >= start {
			return 0, false
		}
		var c byte
		c, i = byteAt(raw, i)
		h = hashByte(h, lower(c))
	}
	return hashDecoded(h, raw[start:], true), true
}
