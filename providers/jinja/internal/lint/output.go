package lint

import (
	"slices"
	"strings"

	"github.com/mcpres/mcpres/providers/jinja/internal/ast"
)

// findOutput calls found for each statement that prints something. It looks at
// the statements from first on, and into ifs and loops, until found returns
// false. Comments of the language that is generated, such as a licence in
// <!-- -->, do not count.
func (f *File) findOutput(first ast.ID, found func(*ast.Node) bool) {
	var comments commentSkipper
	going := true
	visit := func(n *ast.Node) bool {
		if !going || broken(n) {
			return false
		}
		switch n.Kind {
		case ast.If, ast.For, ast.With, ast.Autoescape:
			return true
		case ast.Text, ast.Raw:
			if comments.hasContent(f.Text(n)) {
				going = found(n)
			}
		case ast.Output, ast.Print, ast.Block, ast.Extends, ast.Include, ast.CallBlock, ast.FilterBlock, ast.Trans:
			if comments.closer == "" || n.Kind == ast.Extends {
				going = found(n)
			}
		}
		return false
	}
	for id := first; id != ast.Nil && going; id = f.Nodes[id].Next {
		f.Walk(f.Node(id), visit)
	}
}

// A commentSkipper reads the pieces of a template's text in order.
type commentSkipper struct {
	closer string // of the comment that the last piece ended in
}

var commentMarks = [][2]string{{"<!--", "-->"}, {"/*", "*/"}, {"--", "\n"}, {"//", "\n"}, {"#", "\n"}, {"%", "\n"}}

// hasContent reports whether text holds more than comments and white space.
func (c *commentSkipper) hasContent(text string) bool {
	for {
		if c.closer != "" {
			_, rest, closed := strings.Cut(text, c.closer)
			if !closed {
				return false
			}
			text, c.closer = rest, ""
		}
		text = strings.TrimSpace(text)
		if text == "" {
			return false
		}
		i := slices.IndexFunc(commentMarks, func(marks [2]string) bool { return strings.HasPrefix(text, marks[0]) })
		if i < 0 {
			return true
		}
		c.closer = commentMarks[i][1]
		if c.closer == "\n" && !strings.Contains(text, "\n") {
			c.closer = "" // the line's end was trimmed above, or a tag follows
			return false
		}
	}
}
