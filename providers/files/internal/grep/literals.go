package grep

import (
	"bytes"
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

	// maxShare is the share of a text's bytes at which looking for needles may
	// stop before it is slower than the automaton alone.
	maxShare = 0.12
)

// A needle is literal text, which is looked for by its rarest byte.
type needle struct {
	text     []byte
	anyCase  bool // of ASCII letters
	rareAt   int
	rareByte byte
}

// index returns the offset of n in text, or len(text).
func (n needle) index(text []byte) int {
	last := len(text) - len(n.text)
	for start := 0; start <= last; start++ {
		i := bytes.IndexByte(text[start+n.rareAt:last+n.rareAt+1], n.rareByte)
		if i < 0 {
			break
		}
		start += i
		here := text[start : start+len(n.text)]
		if here[0]|0x20 != n.text[0]|0x20 {
			continue // most tries end here, without a call
		}
		if bytes.Equal(here, n.text) || n.anyCase && bytes.EqualFold(here, n.text) {
			return start
		}
	}
	return len(text)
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
		total += share(n.rareByte) + found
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
		other := unicode.SimpleFold(r)
		return r == utf8.RuneError || anyCase && other != r && max(r, other, unicode.SimpleFold(other)) >= utf8.RuneSelf
	}
	for text := range strings.FieldsFuncSeq(string(literal), unfit) {
		for i := range len(text) {
			needles := []needle{{text: []byte(text), anyCase: anyCase, rareAt: i, rareByte: text[i]}}
			if anyCase && text[i] < utf8.RuneSelf && unicode.IsLetter(rune(text[i])) {
				needles = append(needles, needles[0])
				needles[1].rareByte ^= 'a' - 'A'
			}
			best = cheaper(best, needles)
			if i == 64 {
				break // a longer look costs more than it saves
			}
		}
	}
	return best
}
