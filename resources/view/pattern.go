package view

import (
	"context"
	"io"
	"regexp"
	"regexp/syntax"
	"strings"

	"github.com/mcpres/mcpres/resources"
)

const (
	// maxPatternSize bounds a regular expression, with its repeats written out.
	maxPatternSize = 10_000
	// maxPatterns is how many a search keeps compiled. They may come from the document.
	maxPatterns = 8
	// compileWork is what compiling costs, for each unit of a pattern's size.
	compileWork = 256
	// quickWork is a match that is over before a cancellation could matter.
	quickWork = 1 << 20
)

type patternKey struct {
	text  rawJSON
	whole bool
}

// A pattern is the compiled argument of match() or search().
type pattern struct {
	regexp *regexp.Regexp // nil if it is not valid
	size   int
}

// matchPattern reports whether the pattern matches the whole subject, or else
// any of it. As RFC 9535 says, one that is not valid matches nothing.
func (s *search) matchPattern(subject, text rawJSON, whole bool) bool {
	if subject.kind() != '"' || text.kind() != '"' {
		return false
	}
	p := s.compile(patternKey{text, whole})
	work := int(min(int64(len(subject))*int64(p.size), maxWork))
	switch {
	case !s.spend(len(text)+work) || p.regexp == nil:
		return false
	case work < quickWork:
		return p.regexp.MatchString(subject.unquote())
	}
	return p.regexp.MatchReader(stoppingReader{s.ctx, strings.NewReader(subject.unquote())})
}

func (s *search) compile(key patternKey) pattern {
	if p, ok := s.patterns[key]; ok {
		return p
	}
	if len(s.patterns) == maxPatterns {
		clear(s.patterns)
	}
	p := compilePattern(key.text.unquote(), key.whole)
	if p.size > maxPatternSize {
		s.err = resources.Invalidf("%s has a regular expression of over %d characters, counting its repeats: write a shorter one", s.key, maxPatternSize)
	}
	s.spend(p.size * compileWork)
	s.patterns[key] = p
	return p
}

func compilePattern(text string, whole bool) pattern {
	if len(text) > maxPatternSize {
		return pattern{size: len(text)}
	}
	// It is parsed alone, or "a)|(b" would become valid inside the anchors.
	tree, err := syntax.Parse(text, syntax.Perl)
	if err != nil {
		return pattern{size: len(text)}
	}
	p := pattern{size: adapt(tree)}
	if p.size > maxPatternSize {
		return p
	}
	text = tree.String()
	if whole {
		text = `\A(?:` + text + `)\z`
	}
	p.regexp, _ = regexp.Compile(text) // nil matches nothing
	return p
}

// adapt makes "." leave out "\r" as well as "\n", as it does in JSONPath, and
// returns the tree's size.
func adapt(tree *syntax.Regexp) int {
	size := 1
	switch tree.Op {
	case syntax.OpAnyCharNotNL:
		tree.Op, tree.Rune = syntax.OpCharClass, []rune{0, '\n' - 1, '\n' + 1, '\r' - 1, '\r' + 1, '\U0010FFFF'}
	case syntax.OpLiteral:
		size = len(tree.Rune)
	}
	for _, sub := range tree.Sub {
		size += adapt(sub)
	}
	if tree.Op == syntax.OpRepeat {
		size *= max(1, tree.Min, tree.Max)
	}
	return size
}

// A stoppingReader ends when its context does.
type stoppingReader struct {
	ctx  context.Context
	text *strings.Reader
}

func (r stoppingReader) ReadRune() (rune, int, error) {
	if r.ctx.Err() != nil {
		return 0, 0, io.EOF
	}
	return r.text.ReadRune()
}
