// Package parser reads Jinja 3.1 templates, with the do, loopcontrols and i18n
// extensions. It accepts what Jinja's own parser accepts.
//
// It is a recursive-descent parser that goes on after a mistake. The first
// mistake in a tag halts the lexer, so every rule in progress finds nothing more
// and returns what it has; the end of the tag then resumes it (recover.go). In
// "{% if a + %}x{% endif %}" the sum gets a null operand, and the If still gets
// its body. End tags that are missing, stray or crossed are dealt with in
// blocks.go. The aim of both is one finding for one mistake.
package parser

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/providers/jinja/internal/ast"
	"github.com/mcpres/mcpres/providers/jinja/internal/diag"
	"github.com/mcpres/mcpres/providers/jinja/internal/lexer"
)

// DefaultMaxDepth is the default of [Options].MaxDepth.
const DefaultMaxDepth = 1000

// maxMaxDepth keeps a tree's JSON, which takes up to three levels for one of the
// tree, within the 10,000 levels that encoding/json reads.
const maxMaxDepth = 3000

// frame is the height of a tree with no nesting: Template, Output, Name.
const frame = 3

// Options are the settings of a parse. The zero value gives the defaults.
type Options struct {
	Syntax       lexer.Syntax // must pass its Check
	Header       bool         // a first line that starts with "#jinja2:" changes Syntax
	LooseEscapes bool         // a malformed escape in a string is no mistake

	// Tags are further tags, of any grammar, each with the name of its end tag.
	// Where that is "", the tag has a body if "end" and its name follows.
	Tags map[string]string

	MaxDepth    int // levels of blocks, brackets and chained operators; at most 3,000
	MaxNodes    int // 0 for no limit
	MaxFindings int // see [diag.List].Limit

	Done <-chan struct{} // once it is closed, the parse ends with context.Canceled
}

// ErrTooLarge means that the tree would have more than MaxNodes nodes, or that
// the source is too long for its offsets.
var ErrTooLarge = errors.New("the syntax tree is too large")

// A DepthError means that a template nests more deeply than MaxDepth.
type DepthError struct{ Line, Limit int }

func (e *DepthError) Error() string {
	return fmt.Sprintf("blocks, brackets or chained operators nest deeper than the limit of %d levels", e.Limit)
}

// Parse returns the tree of src and its syntax errors. There is a tree whatever
// the syntax: the error is [ErrTooLarge], a [*DepthError], or context.Canceled.
func Parse(src string, opts Options) (tree *ast.Tree, findings *diag.List, err error) {
	if len(src) > math.MaxInt32/2 {
		return nil, nil, ErrTooLarge
	}
	if opts.MaxDepth <= 0 {
		opts.MaxDepth = DefaultMaxDepth
	}
	opts.MaxDepth = min(opts.MaxDepth, maxMaxDepth)
	if opts.MaxNodes <= 0 {
		opts.MaxNodes = math.MaxInt32
	}
	p := parser{
		Tree:     &ast.Tree{Source: src},
		opts:     opts,
		findings: &diag.List{Limit: opts.MaxFindings},
		open:     make([]block, 0, 8),
	}
	p.rereads = len(src) + 1024
	p.startLexer()
	defer func() {
		switch r := recover().(type) {
		case nil:
		case bailout:
			err = r.err
		default:
			panic(r)
		}
	}()

	// Real templates have about five nodes for each brace.
	p.Nodes = make([]ast.Node, 1, min(min(6*strings.Count(src, "{"), len(src)/6), opts.MaxNodes)+4)
	root := p.begin(ast.Template, 0)
	p.next()
	p.body(&root, ast.InBody)
	p.prevEnd = int32(len(src))
	p.finish(root)
	return p.Tree, p.findings, nil
}

// startLexer makes the lexer, with the syntax that the header asks for.
func (p *parser) startLexer() {
	var header lexer.Span
	if p.opts.Header {
		var err error
		p.opts.Syntax, header, err = lexer.ReadHeader(p.Source, p.opts.Syntax)
		if err != nil {
			p.findings.Add(diag.Error, diag.BadHeader, header, "the `#jinja2:` line cannot be used: %v", err)
		}
	}
	p.lex = lexer.New(p.Source, p.opts.Syntax, header.End)
	p.atStart = p.lex
}

// A bailout is the panic that ends a parse at a limit.
type bailout struct{ err error }

type parser struct {
	*ast.Tree
	opts     Options
	findings *diag.List
	lines    *lexer.Locator // made for the first message that names a line

	lex     lexer.Lexer
	atStart lexer.Lexer // lex, before its first token
	tok     lexer.Token
	prevEnd int32 // the end of the token before tok
	depth   int   // of recursion
	tokens  int   // read so far

	tagState
	blockState
	open     []block
	rereads  int            // how many more bytes recovery may go back over
	tagNames []string       // all known tags, once one is misspelled
	paired   map[int32]bool // the offsets of custom tags that have an end tag
}

func (p *parser) next() {
	p.prevEnd = p.tok.End
	p.tok = p.lex.Next()
	if p.tokens++; p.tokens%4096 == 0 {
		p.stopIfDone()
	}
}

func (p *parser) stopIfDone() {
	select {
	case <-p.opts.Done:
		panic(bailout{context.Canceled})
	default:
	}
}

func (p *parser) peek() lexer.Token {
	ahead := p.lex
	return ahead.Next()
}

func (p *parser) text(s lexer.Span) string { return p.Source[s.Start:s.End] }

func (p *parser) line(offset int32) int {
	if p.lines == nil {
		p.lines = lexer.NewLocator(p.Source)
	}
	line, _ := p.lines.Locate(offset)
	return line
}

// skip passes the current token if it is of the kind.
func (p *parser) skip(kind lexer.Kind) bool {
	if p.tok.Kind != kind {
		return false
	}
	p.next()
	return true
}

// skipWord passes the current token if it is the word.
func (p *parser) skipWord(word string) bool {
	return p.text(p.tok.Span) == word && p.skip(lexer.Name)
}

// skipWords passes two tokens if they are the two words.
func (p *parser) skipWords(first, second string) bool {
	return p.text(p.tok.Span) == first && p.text(p.peek().Span) == second && p.skip(lexer.Name) && p.skip(lexer.Name)
}

func (p *parser) expect(kind lexer.Kind, what string) {
	if !p.skip(kind) {
		p.expected(diag.ExpectedToken, what)
	}
}

func (p *parser) expectWord(word string) {
	if !p.skipWord(word) {
		p.expected(diag.ExpectedToken, "`"+word+"`")
	}
}

// name reads a name. The span is empty if there is none.
func (p *parser) name(what string) lexer.Span {
	span := p.tok.Span
	if !p.skip(lexer.Name) {
		p.expected(diag.ExpectedToken, what)
		return p.tok.Span
	}
	return span
}

// A builder is a node that is being given its children.
type builder struct{ id, last ast.ID }

// begin adds a node. It may move the others, so hold no *ast.Node across it.
func (p *parser) begin(kind ast.Kind, start int32) builder {
	id := len(p.Nodes)
	if id == cap(p.Nodes) {
		p.grow()
	}
	p.Nodes = p.Nodes[:id+1]
	n := &p.Nodes[id]
	n.Kind, n.Start = kind, start
	return builder{id: ast.ID(id)}
}

// grow makes room for as many nodes as the source so far suggests for the whole.
func (p *parser) grow() {
	n := len(p.Nodes)
	if n > p.opts.MaxNodes {
		panic(bailout{ErrTooLarge})
	}
	left := float64(len(p.Source)-int(p.prevEnd)) / float64(p.prevEnd+1)
	more := int(float64(n) * min(max(1.1*left, 0.25), 4))
	p.Nodes = slices.Grow(p.Nodes, min(more, p.opts.MaxNodes-n)+4)
}

// wrap begins a node whose first child has been read.
func (p *parser) wrap(kind ast.Kind, field ast.Field, first ast.ID) builder {
	b := p.begin(kind, p.Nodes[first].Start)
	p.add(&b, field, first)
	return b
}

func (p *parser) add(b *builder, field ast.Field, id ast.ID) {
	parent, child := &p.Nodes[b.id], &p.Nodes[id]
	child.Field = field
	parent.Height = max(parent.Height, child.Height)
	if b.last == ast.Nil {
		parent.First = id
	} else {
		p.Nodes[b.last].Next = id
	}
	b.last = id
}

func (p *parser) setText(b builder, text lexer.Span) { p.Nodes[b.id].Text = text }

func (p *parser) setFlag(b builder, flag ast.Flags, on bool) {
	if on {
		p.Nodes[b.id].Flags |= flag
	}
}

// finish ends a node at the last token read. Checking heights here bounds the
// trees that loops build, such as a|b|c, as descend does for recursion.
func (p *parser) finish(b builder) ast.ID {
	n := &p.Nodes[b.id]
	n.End = max(p.prevEnd, n.Start)
	if !n.Kind.IsRecord() {
		n.Height++
	}
	if int(n.Height) > p.opts.MaxDepth+frame {
		p.tooDeep(b.id)
	}
	return b.id
}

// leaf makes a node of the current token.
func (p *parser) leaf(kind ast.Kind, flags ast.Flags) ast.ID {
	id := p.begin(kind, p.tok.Start).id
	n := &p.Nodes[id]
	n.End, n.Text, n.Flags, n.Height = p.tok.End, p.tok.Span, flags, 1
	p.next()
	return id
}

// descend must come before a step that can recur, and ascend after it.
func (p *parser) descend() {
	p.depth++
	if p.depth > p.opts.MaxDepth+frame {
		p.tooDeep(ast.ID(len(p.Nodes) - 1))
	}
}

func (p *parser) ascend() { p.depth-- }

// tooDeep ends the parse, naming the line of the deepest node under id.
func (p *parser) tooDeep(id ast.ID) {
	n := p.Node(id)
	for n.First != ast.Nil {
		tallest := p.Node(n.First)
		for child := range p.Children(n) {
			if child.Height > tallest.Height {
				tallest = child
			}
		}
		n = tallest
	}
	panic(bailout{&DepthError{Line: p.line(n.Start), Limit: p.opts.MaxDepth}})
}
