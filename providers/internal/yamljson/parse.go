package yamljson

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"github.com/mcpres/mcpres/providers/internal/parsed"
)

// Limits bound what a document may grow to in memory. A zero field has its default.
type Limits struct {
	MaxItems int   // keys and list items, as countItems estimates them; default 500,000
	MaxDepth int   // levels of lists and mappings; default 200
	MaxBytes int64 // of JSON, not counting escapes, if there are aliases; default 8 MiB
}

func (l Limits) withDefaults() Limits {
	return Limits{cmp.Or(l.MaxItems, 500_000), cmp.Or(l.MaxDepth, 200), cmp.Or(l.MaxBytes, 8<<20)}
}

// Growth is the most bytes that a parse takes for each byte of text.
const Growth = bytesPerItem / 2

// bytesPerItem is about what a key with its value takes while it is parsed.
const bytesPerItem = 500

// Parse reads the one document of text; an empty one is Null. It returns an
// [*Error], or the error of ctx. A large document first waits for [parsed.Room].
func Parse(ctx context.Context, text string, limits Limits) (*Value, error) {
	return read(ctx, text, builder{Limits: limits.withDefaults()})
}

// ParseStrings is like [Parse], but every scalar that is not empty is a String,
// as it was written. So a name "no" and a version 1.10 stay what they are.
func ParseStrings(ctx context.Context, text string, limits Limits) (*Value, error) {
	return read(ctx, text, builder{Limits: limits.withDefaults(), strings: true})
}

func read(ctx context.Context, text string, b builder) (*Value, error) {
	ctx, done, err := admit(ctx, text, b.Limits)
	if err != nil {
		return nil, err
	}
	defer done()
	v, err := parse(ctx, text, b)
	// yaml.v3 stops at a tab that PyYAML would take.
	var fault *Error
	if errors.As(err, &fault) && strings.HasPrefix(fault.Cause, tabCause) {
		if marked := markTabLines(text); marked != text {
			b.tabLines = true
			return parse(ctx, marked, b)
		}
	}
	return v, err
}

func parse(ctx context.Context, text string, b builder) (*Value, error) {
	text, b.hidden = hideEscapes(asVersion11(text))
	root, err := document(ctx, text, b.Limits)
	switch {
	case err != nil:
		return nil, err
	case root == nil:
		return &Value{Text: "null", Line: 1}, nil
	case hasStrayNoBreak(root):
		return nil, fault(root, noBreakCause)
	}
	built, err := b.build(root, 0)
	return built.Value, err
}

// admit refuses a text that is past the limits, and waits for room to parse it.
func admit(ctx context.Context, text string, limits Limits) (_ context.Context, done func(), err error) {
	items, err := countItems(text, limits.MaxItems)
	if err != nil {
		return nil, nil, err
	}
	if err := refuseTagDirective(text); err != nil {
		return nil, nil, err
	}
	return parsed.Room(ctx, int64(4*len(text)+bytesPerItem*items))
}

// document returns the syntax tree of the one document, or nil if there is none.
func document(ctx context.Context, text string, limits Limits) (*yaml.Node, error) {
	dec := yaml.NewDecoder(reader{ctx, strings.NewReader(text)})
	var root *yaml.Node
	for {
		var doc yaml.Node
		switch err := dec.Decode(&doc); {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, syntaxError(err, dec, text, limits)
		case isEmpty(doc.Content[0]): // a stray "---"
		case root != nil:
			return nil, &Error{Line: doc.Line, Cause: "a second document starts here, but only one is allowed"}
		default:
			root = doc.Content[0]
		}
	}
}

// countItems counts the marks that can bring in a key or a list item, even those
// in strings and comments. yaml.v3 takes hundreds of bytes for each, and has no
// limit of its own.
func countItems(text string, limit int) (int, error) {
	items := 0
	for i := range len(text) {
		switch text[i] {
		case '-':
			if i+1 < len(text) && text[i+1] > ' ' && text[i+1] < utf8.RuneSelf {
				continue
			}
		case ':', '?', ',', '[', '{':
		default:
			continue
		}
		items++
		if items > limit {
			return 0, &Error{
				Line:  lineAt(text, i),
				Cause: fmt.Sprintf("more than the limit of %d keys and list items", limit),
				Limit: true,
			}
		}
	}
	return items, nil
}

func isEmpty(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Value == "" && n.Style == 0 }

var tagDirective = regexp.MustCompile(`(?:^|[\r\n\x{85}\x{2028}\x{2029}])\x{FEFF}?(%TAG)[ \t]`)

// refuseTagDirective keeps %TAG from yaml.v3, which copies its prefix into
// every node that uses it. It is only good for tags that are refused anyway.
func refuseTagDirective(text string) error {
	if !strings.Contains(text, "%TAG") {
		return nil
	}
	if m := tagDirective.FindStringSubmatchIndex(text); m != nil {
		return &Error{Line: lineAt(text, m[2]), Cause: "%TAG directives are not supported"}
	}
	return nil
}

// A reader stops the parser when its context ends.
type reader struct {
	ctx context.Context
	r   io.Reader
}

func (r reader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.r.Read(p)
}
