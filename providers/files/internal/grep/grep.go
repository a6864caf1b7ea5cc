// Package grep finds the lines of a text that match a regular expression.
//
// Package regexp reads some tens of megabytes a second, which is too slow for a
// source tree. So this package looks first for literal text that every match
// must hold (literals.go), and checks the lines that have it with one table
// look-up a byte (automaton.go). It matches the same lines as regexp.
package grep

import (
	"bytes"
	"context"
	"errors"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// maxInstructions bounds the time that one byte of text can take.
const maxInstructions = 10_000

// A Pattern is a compiled expression. It is safe for concurrent use.
type Pattern struct {
	re      *regexp.Regexp
	prog    *syntax.Prog
	needles []needle // every match holds one; nil if there is no such set

	seesMasks bool // see MayMatch
}

// Compile parses an expression in the syntax of package regexp.
func Compile(expr string, ignoreCase bool) (*Pattern, error) {
	flags, prefix := syntax.Perl, ""
	if ignoreCase {
		flags, prefix = flags|syntax.FoldCase, "(?i)"
	}
	tree, err := syntax.Parse(expr, flags)
	if err != nil {
		return nil, err
	}
	if size(tree) > maxInstructions {
		return nil, errors.New("the expression is too large, with its repeats written out")
	}
	if needsNewline(tree) {
		return nil, errors.New(`lines are matched one at a time, so none holds \n`)
	}
	re, err := regexp.Compile(prefix + expr)
	if err != nil {
		return nil, err
	}
	prog, err := syntax.Compile(tree.Simplify())
	if err != nil {
		return nil, err
	}
	return &Pattern{re: re, prog: prog, needles: findNeedles(tree), seesMasks: slices.ContainsFunc(prog.Inst, seesMasks)}, nil
}

// size estimates the instructions that re compiles to, without compiling it.
func size(re *syntax.Regexp) int {
	n := 1
	if re.Op == syntax.OpLiteral {
		n = len(re.Rune)
	}
	for _, sub := range re.Sub {
		n += size(sub)
	}
	if re.Op == syntax.OpRepeat {
		n *= max(re.Min, re.Max, 1)
	}
	return n
}

// needsNewline finds the plain cases of an expression that spans lines.
func needsNewline(re *syntax.Regexp) bool {
	switch re.Op {
	case syntax.OpLiteral:
		return strings.Contains(string(re.Rune), "\n")
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, sub := range re.Sub {
			if needsNewline(sub) {
				return true
			}
		}
	}
	return false
}

// A Searcher holds what one goroutine needs to search for a [Pattern].
type Searcher struct {
	pattern   *Pattern
	automaton *automaton
	found     []int // where each needle is next
}

// NewSearcher returns a Searcher for p.
func (p *Pattern) NewSearcher() *Searcher {
	return &Searcher{pattern: p, automaton: newAutomaton(p.prog), found: make([]int, len(p.needles))}
}

// A Line is a line that matches. It shares memory with the text searched.
type Line struct {
	Offset   int    // in the text
	Text     []byte // without its LF or CRLF
	matchEnd int
}

// Search yields the lines of text that match, until yield returns false. Its
// only error is that of ctx.
func (s *Searcher) Search(ctx context.Context, text []byte, yield func(Line) bool) error {
	for i := range s.found {
		s.found[i] = -1
	}
	for start := 0; start < len(text); {
		at := s.nextCandidate(text, start)
		if at == len(text) {
			break
		}
		start += bytes.LastIndexByte(text[start:at], '\n') + 1
		end := at + indexOrEnd(text[at:], '\n')
		line := bytes.TrimSuffix(text[start:end], []byte("\r"))
		matchEnd, err := s.automaton.match(ctx, line)
		if err != nil {
			return err
		}
		if matchEnd >= 0 && !yield(Line{start, line, matchEnd}) {
			break
		}
		start = end + 1
	}
	return nil
}

// MayMatch reports false only if no line of text matches, even when any of its
// parts are replaced by stars, or by stars in quotes. So a search of masked text
// need not mask what cannot match, and its result tells nothing of the secrets.
func (s *Searcher) MayMatch(ctx context.Context, text []byte) bool {
	if len(s.pattern.needles) > 0 {
		return slices.ContainsFunc(s.pattern.needles, func(n needle) bool { return n.index(text) < len(text) })
	}
	if s.pattern.seesMasks {
		return true
	}
	found := false
	err := s.Search(ctx, text, func(Line) bool {
		found = true
		return false
	})
	return found || err != nil
}

// seesMasks reports whether an instruction can match a mask, or depend on one beside it.
func seesMasks(inst syntax.Inst) bool {
	switch inst.Op {
	case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
		return inst.MatchRune('*') || inst.MatchRune('"') || inst.MatchRune(utf8.RuneError)
	}
	return inst.Op == syntax.InstEmptyWidth
}

// nextCandidate returns an offset in the first line from start on that may
// match, or len(text).
func (s *Searcher) nextCandidate(text []byte, start int) int {
	if len(s.found) == 0 {
		return start
	}
	first := len(text)
	for i := range s.found {
		if s.found[i] < start {
			s.found[i] = start + s.pattern.needles[i].index(text[start:])
		}
		first = min(first, s.found[i])
	}
	return first
}

func indexOrEnd(text []byte, b byte) int {
	if i := bytes.IndexByte(text, b); i >= 0 {
		return i
	}
	return len(text)
}

// Excerpt returns at most limit bytes of a line, around its first match, and
// reports whether that left any out. A byte that is not UTF-8 becomes U+FFFD.
func (p *Pattern) Excerpt(l Line, limit int) (text string, cut bool) {
	// Only the part of the line that could be shown is looked at.
	from, to := max(l.matchEnd-limit, 0), min(l.matchEnd+limit, len(l.Text))
	for from > 0 && from < l.matchEnd && !utf8.RuneStart(l.Text[from]) {
		from++
	}
	for to < len(l.Text) && to < l.matchEnd+limit+utf8.UTFMax && !utf8.RuneStart(l.Text[to]) {
		to++
	}
	before := strings.ToValidUTF8(string(l.Text[from:l.matchEnd]), "\uFFFD")
	text = before + strings.ToValidUTF8(string(l.Text[l.matchEnd:to]), "\uFFFD")
	if len(text) <= limit {
		return text, to-from < len(l.Text)
	}
	matchStart, matchEnd := len(before), len(before)
	if at := p.re.FindStringIndex(text); at != nil {
		matchStart, matchEnd = at[0], at[1]
	}
	margin := max(limit-(matchEnd-matchStart), 0) / 2
	from = max(min(matchStart-margin, len(text)-limit), 0)
	for from < len(text) && !utf8.RuneStart(text[from]) {
		from++
	}
	to = min(from+limit, len(text))
	for to < len(text) && !utf8.RuneStart(text[to]) {
		to--
	}
	return text[from:to], true
}
