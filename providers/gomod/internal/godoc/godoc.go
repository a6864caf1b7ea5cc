// Package godoc makes the text of a Go package's documentation, much as the go
// command prints it.
package godoc

import (
	"bytes"
	"context"
	"fmt"
	"go/ast"
	"go/doc"
	"go/parser"
	"go/scanner"
	"go/token"
	"strings"
)

// A Package is a package's documentation. It keeps no syntax tree.
type Package struct {
	Name    string
	Comment string // with the package's examples named
	Index   string // every exported declaration, without its comment
	Symbols []Symbol
}

// A Symbol is a declaration, such as "File" or "File.AddGoStmt". A struct's
// fields and an interface's methods are symbols too.
type Symbol struct {
	Name string
	Text []string // its source, comment and examples, in parts that symbols share

	File        string
	First, Last int // lines
}

// A Builder gathers the files of one package.
type Builder struct {
	fset         *token.FileSet
	files, tests []*ast.File
	nodes        int
}

const (
	// maxNodes limits the syntax that one package's declarations have. The largest
	// generated packages have about half as much.
	maxNodes = 1_000_000

	// maxTokens limits one file, whose whole syntax tree is held for a moment.
	maxTokens = 10_000_000

	// nodesPerMethod is about how many nodes a method's declaration has.
	nodesPerMethod = 10

	// maxShownValue is the longest value of a variable that its symbol shows.
	maxShownValue = 16 << 10
)

// ErrTooLarge says that a package has too many declarations.
var ErrTooLarge = fmt.Errorf("its declarations are over the limit of %d syntax nodes; search its code with ?grep=", maxNodes)

// Add parses a file. Of a test file, only examples are used, so one that is
// broken is passed over. The error gives the line.
func (b *Builder) Add(name string, text []byte) error {
	isTest := strings.HasSuffix(name, "_test.go")
	if isTest && !bytes.Contains(text, []byte("\nfunc Example")) {
		return nil
	}
	if hasTooManyTokens(text) {
		return fmt.Errorf("the file has more than the limit of %d tokens", maxTokens)
	}
	if b.fset == nil {
		b.fset = token.NewFileSet()
	}
	mode := parser.ParseComments
	if !isTest {
		mode |= parser.SkipObjectResolution
	}
	file, err := parser.ParseFile(b.fset, name, text, mode)
	switch {
	case err != nil && isTest:
		return nil
	case err != nil:
		return syntaxError(err)
	case isTest:
		b.tests = append(b.tests, file)
	default:
		trim(file)
		b.files = append(b.files, file)
	}
	for range ast.Preorder(file) {
		if b.nodes++; b.nodes > maxNodes {
			return ErrTooLarge
		}
	}
	return nil
}

func hasTooManyTokens(text []byte) bool {
	if len(text) <= maxTokens {
		return false
	}
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(text)), text, nil, scanner.ScanComments)
	for range maxTokens {
		if _, kind, _ := s.Scan(); kind == token.EOF {
			return false
		}
	}
	return true
}

// trim frees what documentation does not show, which is most of a file.
func trim(file *ast.File) {
	file.Comments = nil
	ast.Inspect(file, func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.FuncDecl:
			n.Body = &ast.BlockStmt{Lbrace: n.End() - 1, Rbrace: n.End() - 1} // It keeps the last line.
			return false
		case *ast.ValueSpec:
			shortenValues(n, maxShownValue)
			return false
		}
		return true
	})
}

// IsEmpty reports whether b has no file but tests.
func (b *Builder) IsEmpty() bool { return len(b.files) == 0 }

// Build returns the documentation. b must not be empty, and is used up.
func (b *Builder) Build(ctx context.Context, importPath string) (*Package, error) {
	if b.nodes+nodesPerMethod*promotions(b.files) > maxNodes {
		return nil, ErrTooLarge
	}
	mode := doc.PreserveAST
	if importPath == "builtin" { // Its names are in lower case.
		mode |= doc.AllDecls
	}
	pkg, err := doc.NewFromFiles(b.fset, append(b.files, b.tests...), importPath, mode)
	if err != nil {
		return nil, err
	}
	r := &renderer{ctx: ctx, fset: b.fset, pkg: pkg}
	r.values(pkg.Consts)
	r.values(pkg.Vars)
	r.funcs(pkg.Funcs, "")
	for _, t := range pkg.Types {
		r.typ(t)
	}
	comment := string(pkg.Text(pkg.Doc))
	if len(pkg.Examples) > 0 {
		r.add(ExamplesSymbol, pkg.Examples[0].Code, r.examples(pkg.Examples))
		comment += fmt.Sprintf("\nThe package's examples are the symbol %s.\n", ExamplesSymbol)
	}
	return &Package{Name: pkg.Name, Comment: comment, Index: r.index.String(), Symbols: r.symbols}, ctx.Err()
}

// ExamplesSymbol is the name of the symbol that has a whole package's examples.
const ExamplesSymbol = "examples"
