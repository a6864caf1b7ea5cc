package grep

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"regexp/syntax"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// commonBytes lists the bytes that are frequent in code and prose, the most
	// frequent first.
	commonBytes = " e\tt0rnaisol,c.du)(p\"f_mx1h/=g:b2v-yAS{}ETRC3I4*wk8O6PN5DLM[]F'7B9V<>U\\G;&H+z#!WXqj|K%Y`"

	maxNeedles = 12

	caseBit = 'a' - 'A'

	// pairCost is the share of a text's bytes at which stopping for one byte is
	// as slow as looking for a pair.
	pairCost = 0.01

	// maxShare is the share of a text's bytes at which looking for needles may
	// stop before it is slower than the automaton alone.
	maxShare = 0.12
)

// A needle is literal text. It is looked for by its rarest byte, or by its two
// rarest if that one is common.
type needle struct {
	text    []byte
	anyCase bool // of ASCII letters
	rarest  int  // an offset in text
	second  int
	byPair  bool
}

func newNeedle(text string, anyCase bool) needle {
	n := needle{text: []byte(text), anyCase: anyCase}
	if anyCase {
		text = strings.ToLower(text) // which changes only its ASCII letters
	}
	for i := range len(text) {
		switch s := share(text[i]); {
		case s < share(text[n.rarest]):
			n.rarest, n.second = i, n.rarest
		case n.second == n.rarest || s < share(text[n.second]):
			n.second = i
		}
	}
	rarest := text[n.rarest]
	n.byPair = share(rarest) > pairCost || anyCase && 'a' <= rarest && rarest <= 'z'
	return n
}

// index returns the offset of n in text, or len(text).
func (n *needle) index(text []byte) int {
	last := len(text) - len(n.text)
	for start := 0; start <= last; start++ {
		if n.byPair {
			start += skipToPair(text[start+n.rarest:last+n.rarest+1], text[start+n.second:], n.text[n.rarest], n.text[n.second])
		} else {
			start += indexOrEnd(text[start+n.rarest:last+n.rarest+1], n.text[n.rarest])
		}
		if start > last {
			break
		}
		here := text[start : start+len(n.text)]
		if here[0]|caseBit != n.text[0]|caseBit {
			continue // most tries end here, without a call
		}
		if bytes.Equal(here, n.text) || n.anyCase && bytes.EqualFold(here, n.text) {
			return start
		}
	}
	return len(text)
}

// skipToPair returns an offset up to which there is none where as has a and bs
// has b, in either case. It compares 16 offsets at a time, as two words.
func skipToPair(as, bs []byte, a, b byte) int {
	const (
		ones     = 0x0101010101010101
		caseBits = caseBit * ones
		topBits  = 0x80 * ones
	)
	wantA, wantB := uint64(a|caseBit)*ones, uint64(b|caseBit)*ones
	i := 0
	for ; i+16 <= len(as); i += 16 {
		nextA, nextB := as[i:i+16], bs[i:i+16]
		// A byte of these is zero where both match.
		low := (binary.LittleEndian.Uint64(nextA) | caseBits ^ wantA) | (binary.LittleEndian.Uint64(nextB) | caseBits ^ wantB)
		high := (binary.LittleEndian.Uint64(nextA[8:]) | caseBits ^ wantA) | (binary.LittleEndian.Uint64(nextB[8:]) | caseBits ^ wantB)
		// Subtracting one sets the top bit of the first zero byte, and of none before.
		low, high = (low-ones)&^low&topBits, (high-ones)&^high&topBits
		if low != 0 {
			return i + bits.TrailingZeros64(low)/8
		}
		if high != 0 {
			return i + 8 + bits.TrailingZeros64(high)/8
		}
	}
	return i
}

// share guesses what share of a text's bytes are b.
func share(b byte) float64 {
	rank := strings.IndexByte(commonBytes, b)
	if rank < 0 {
		return 0.0005
	}
	return 0.25 / float64(rank+3)
}

// cost guesses the work of a search, in stops for each byte of text. A short
// needle is found often, and then its whole line must be checked.
func cost(needles []needle) float64 {
	if len(needles) == 0 || len(needles) > maxNeedles {
		return 1
	}
	total := 0.0
	for _, n := range needles {
		found := 10.0
		for _, b := range n.text {
			found *= min(3*share(b), 0.25)
		}
		if n.byPair {
			total += pairCost + found
		} else {
			total += share(n.text[n.rarest]) + found
		}
	}
	return total
}

func cheaper(a, b []needle) []needle {
	if cost(b) < cost(a) {
		return b
	}
	return a
}

// findNeedles returns needles of which every match of re holds at least one, if
// they are worth looking for. For (foo|bar)\d+x they are foo and bar.
func findNeedles(re *syntax.Regexp) []needle {
	if needles := required(re); cost(needles) < maxShare {
		return needles
	}
	return nil
}

func required(re *syntax.Regexp) (needles []needle) {
	switch re.Op {
	case syntax.OpLiteral:
		return literalNeedles(re.Rune, re.Flags&syntax.FoldCase != 0)
	case syntax.OpCapture, syntax.OpPlus:
		return required(re.Sub[0])
	case syntax.OpRepeat:
		if re.Min > 0 {
			return required(re.Sub[0])
		}
	case syntax.OpConcat:
		for _, sub := range re.Sub {
			needles = cheaper(needles, required(sub))
		}
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			more := required(sub)
			if more == nil {
				return nil
			}
			needles = append(needles, more...)
		}
	}
	return needles
}

// literalNeedles uses the best stretch of a literal that can be found as bytes.
func literalNeedles(literal []rune, anyCase bool) (best []needle) {
	unfit := func(r rune) bool {
		// U+FFFD also matches a stray byte, and k in any case the Kelvin sign.
		// For the signs of a mask, see Searcher.MayMatch.
		other := unicode.SimpleFold(r)
		hasCase := other != r || unicode.ToLower(r) != r
		return r == utf8.RuneError || r == '*' || r == '"' || anyCase && hasCase && max(r, other, unicode.SimpleFold(other)) >= utf8.RuneSelf
	}
	for text := range strings.FieldsFuncSeq(string(literal), unfit) {
		best = cheaper(best, []needle{newNeedle(text, anyCase)})
	}
	return best
}
