package yamljson

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"github.com/mcpres/mcpres/providers/internal/parselimit"
)

// Limits bound what a document may grow to in memory.
type Limits struct {
	MaxItems int   // keys and list items, as countItems estimates them
	MaxDepth int   // levels of lists and mappings
	MaxBytes int64 // of JSON, not counting escapes; applies only if there are aliases
}

const (
	fewItems  = 2000   // take about a megabyte while they are parsed
	manyItems = 50_000 // take about as much as a large file of ordinary YAML
)

// Parse reads the one document of text; an empty one is Null. It returns an
// [*Error], or the error of ctx.
//
// Inside the read of a resource, a document that is large, or that its aliases
// make large, first waits for room.
func Parse(ctx context.Context, text string, limits Limits) (*Value, error) {
	small := limits
	small.MaxItems = min(limits.MaxItems, fewItems)
	small.MaxBytes = min(limits.MaxBytes, parselimit.SmallFile)
	v, err := parseAsPyYAML(ctx, text, small)
	var fault *Error
	if small == limits || !errors.As(err, &fault) || !fault.Limit {
		return v, err
	}
	if err := parselimit.Reserve(ctx); err != nil {
		return nil, err
	}
	return parseAsPyYAML(ctx, text, limits)
}

// parseAsPyYAML tries again if yaml.v3 stops at a tab that PyYAML would take.
func parseAsPyYAML(ctx context.Context, text string, limits Limits) (*Value, error) {
	v, err := parse(ctx, text, builder{Limits: limits})
	var fault *Error
	if errors.As(err, &fault) && strings.HasPrefix(fault.Cause, tabCause) {
		if marked := markTabLines(text); marked != text {
			return parse(ctx, marked, builder{Limits: limits, tabLines: true})
		}
	}
	return v, err
}

func parse(ctx context.Context, text string, b builder) (*Value, error) {
	limits := b.Limits
	items, err := countItems(text, limits.MaxItems)
	if err != nil {
		return nil, err
	}
	done, err := parselimit.Take(ctx, len(text) > parselimit.LargeFile || items > manyItems)
	if err != nil {
		return nil, err
	}
	defer done()
	if err := refuseTagDirective(text); err != nil {
		return nil, err
	}
	text, b.hidden = hideEscapes(asVersion11(text))
	dec := yaml.NewDecoder(reader{ctx, strings.NewReader(text)})
	var root *yaml.Node
	for {
		var doc yaml.Node
		switch err := dec.Decode(&doc); {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case errors.Is(err, io.EOF) && root == nil:
			return &Value{Text: "null", Line: 1}, nil
		case errors.Is(err, io.EOF) && hasStrayNoBreak(root):
			return nil, fault(root, noBreakCause)
		case errors.Is(err, io.EOF):
			built, err := b.build(root, 0)
			return built.Value, err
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
