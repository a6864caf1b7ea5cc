package godoc

import (
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/doc"
	"go/printer"
	"go/scanner"
	"go/token"
	"regexp"
	"strings"
)

const (
	// maxValueBytes is the longest value of a variable that the index shows.
	maxValueBytes = 120

	// maxGroup is the most constants or variables that are shown beside the one that is asked for.
	maxGroup = 40

	indent = "    "
)

func syntaxError(err error) error {
	var faults scanner.ErrorList
	if errors.As(err, &faults) && len(faults) > 0 {
		return fmt.Errorf("line %d: %.300s", faults[0].Pos.Line, faults[0].Msg)
	}
	return err
}

// A renderer prints each declaration twice: whole for its symbol, and then, with
// its comments taken out, for the index.
type renderer struct {
	ctx     context.Context // once it ends, nothing more is printed
	fset    *token.FileSet
	pkg     *doc.Package
	index   strings.Builder
	symbols []Symbol
}

func (r *renderer) add(name string, at ast.Node, text ...string) {
	// The lines are those of the file itself, whatever a //line comment says.
	first, last := r.fset.PositionFor(at.Pos(), false), r.fset.PositionFor(at.End()-1, false)
	r.symbols = append(r.symbols, Symbol{name, text, first.Filename, first.Line, max(first.Line, last.Line)})
}

func (r *renderer) source(node any) string {
	if r.ctx.Err() != nil {
		return ""
	}
	var out strings.Builder
	config := printer.Config{Mode: printer.UseSpaces | printer.TabIndent, Tabwidth: 8}
	_ = config.Fprint(&out, r.fset, node) // It fails only if the writer does.
	return out.String() + "\n"
}

// comment returns a doc comment, indented as below a declaration.
func (r *renderer) comment(text string) string {
	p := r.pkg.Printer()
	p.TextPrefix, p.TextCodePrefix = indent, indent+indent
	return string(p.Text(r.pkg.Parser().Parse(text)))
}

func (r *renderer) examples(all []*doc.Example) string {
	var out strings.Builder
	for _, e := range all {
		out.WriteString("\n")
		// An example that needs the other declarations of its file is the whole file.
		if _, isFile := e.Code.(*ast.File); !isFile {
			fmt.Fprintf(&out, "%sfunc Example%s() ", asComment(e.Doc), e.Name)
		}
		out.WriteString(r.source(&printer.CommentedNode{Node: e.Code, Comments: e.Comments}))
	}
	return out.String()
}

func asComment(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		out.WriteString("// " + line)
	}
	return out.String()
}

// deprecation returns the paragraph of a comment that says so, as one line, or "".
func deprecation(comment string) string {
	for paragraph := range strings.SplitSeq(comment, "\n\n") {
		if strings.HasPrefix(paragraph, "Deprecated:") {
			return strings.Join(strings.Fields(paragraph), " ")
		}
	}
	return ""
}

// alignment matches the padding after a field's name, which only takes up room.
var alignment = regexp.MustCompile(`^(\t+\w+)  +`)

// list adds a declaration to the index, and returns that text. It takes the comments out of decl.
func (r *renderer) list(decl ast.Decl, comment string) string {
	var deprecated []string
	if text := deprecation(comment); text != "" {
		deprecated = append(deprecated, text)
	}
	strip := func(names []*ast.Ident, above, beside **ast.CommentGroup) {
		if text := deprecation((*above).Text() + "\n" + (*beside).Text()); text != "" && len(names) > 0 {
			deprecated = append(deprecated, names[0].Name+": "+text)
		}
		*above, *beside = nil, nil
	}
	ast.Inspect(decl, func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.StructType:
			n.Incomplete = false
		case *ast.Field:
			strip(n.Names, &n.Doc, &n.Comment)
			n.Tag = nil
		case *ast.TypeSpec:
			n.Doc, n.Comment = nil, nil
		case *ast.ValueSpec:
			strip(n.Names, &n.Doc, &n.Comment)
			shortenValues(n, maxValueBytes)
		}
		return true
	})
	var out strings.Builder
	for _, text := range deprecated {
		out.WriteString("// " + text + "\n")
	}
	// The comments that were taken out leave blank lines.
	for line := range strings.Lines(r.source(decl)) {
		if line != "\n" {
			out.WriteString(alignment.ReplaceAllString(line, "$1 "))
		}
	}
	r.index.WriteString(out.String())
	return out.String()
}

func shortenValues(spec *ast.ValueSpec, most token.Pos) {
	for i, value := range spec.Values {
		if value.End()-value.Pos() > most {
			spec.Values[i] = shorten(value)
		}
	}
}

// shorten keeps the part of a long value that tells its type.
func shorten(value ast.Expr) ast.Expr {
	dots := func(at token.Pos) ast.Expr { return &ast.Ident{NamePos: at, Name: "..."} }
	switch v := value.(type) {
	case *ast.UnaryExpr:
		return &ast.UnaryExpr{OpPos: v.OpPos, Op: v.Op, X: shorten(v.X)}
	case *ast.CompositeLit:
		return &ast.CompositeLit{Type: v.Type, Lbrace: v.Lbrace, Elts: []ast.Expr{dots(v.Lbrace)}, Rbrace: v.Lbrace}
	case *ast.CallExpr:
		if v.Lparen-v.Pos() <= maxValueBytes {
			return &ast.CallExpr{Fun: v.Fun, Lparen: v.Lparen, Args: []ast.Expr{dots(v.Lparen)}, Rparen: v.Lparen}
		}
	case *ast.FuncLit:
		return v.Type
	}
	return dots(value.Pos())
}

// values returns what it added to the index, as funcs does.
func (r *renderer) values(groups []*doc.Value) string {
	var listed strings.Builder
	for _, group := range groups {
		decl := group.Decl
		decl.Doc = nil
		comment := r.comment(group.Doc)
		whole := r.source(decl)
		for _, spec := range decl.Specs {
			value := spec.(*ast.ValueSpec)
			text := whole
			// One with no value of its own, or with iota, means nothing alone.
			if len(decl.Specs) > maxGroup && len(value.Values) > 0 && !usesIota(value) {
				text = r.source(&ast.GenDecl{TokPos: decl.TokPos, Tok: decl.Tok, Lparen: decl.Lparen, Specs: []ast.Spec{spec}})
			}
			for _, name := range value.Names {
				if name.Name != "_" {
					r.add(name.Name, spec, text, comment)
				}
			}
		}
		listed.WriteString(r.list(decl, group.Doc))
	}
	return listed.String()
}

func usesIota(spec *ast.ValueSpec) bool {
	for node := range ast.Preorder(spec) {
		if name, ok := node.(*ast.Ident); ok && name.Name == "iota" {
			return true
		}
	}
	return false
}

func (r *renderer) funcs(all []*doc.Func, prefix string) string {
	var listed strings.Builder
	for _, f := range all {
		signature := &ast.FuncDecl{Recv: f.Decl.Recv, Name: f.Decl.Name, Type: f.Decl.Type}
		r.add(prefix+f.Name, f.Decl, r.source(signature)+r.comment(f.Doc)+r.examples(f.Examples))
		listed.WriteString(r.list(signature, f.Doc))
	}
	return listed.String()
}

func (r *renderer) typ(t *doc.Type) {
	t.Decl.Doc = nil
	spec := t.Decl.Specs[0].(*ast.TypeSpec)
	spec.Doc = nil
	at := len(r.symbols)
	r.add(t.Name, spec, r.source(t.Decl)+r.comment(t.Doc))
	r.fields(spec)

	r.index.WriteString("\n")
	r.list(t.Decl, t.Doc)
	related := r.values(t.Consts) + r.values(t.Vars) + r.funcs(t.Funcs, "") + r.funcs(t.Methods, t.Name+".")
	if related != "" {
		related = "\n" + related
	}
	r.symbols[at].Text = append(r.symbols[at].Text, related, r.examples(t.Examples))
}

// fields adds a symbol for each field of a struct, or method of an interface.
func (r *renderer) fields(spec *ast.TypeSpec) {
	var all *ast.FieldList
	var with func(*ast.FieldList) ast.Expr
	switch t := spec.Type.(type) {
	case *ast.StructType:
		all, with = t.Fields, func(list *ast.FieldList) ast.Expr { return &ast.StructType{Fields: list} }
	case *ast.InterfaceType:
		all, with = t.Methods, func(list *ast.FieldList) ast.Expr { return &ast.InterfaceType{Methods: list} }
	default:
		return
	}
	for _, field := range all.List {
		bare := &ast.Field{Names: field.Names, Type: field.Type, Tag: field.Tag}
		alone := strings.TrimSuffix(r.source(with(&ast.FieldList{List: []*ast.Field{bare}})), "}\n")
		text := "type " + spec.Name.Name + " " + alone + "\t// ...\n}\n" + r.comment(field.Doc.Text()+field.Comment.Text())
		for _, name := range field.Names {
			r.add(spec.Name.Name+"."+name.Name, field, text)
		}
	}
}
