package jinja

import (
	"context"
	"errors"
	"fmt"

	"github.com/mcpres/mcpres/providers/builtins"
	"github.com/mcpres/mcpres/providers/internal/parselimit"
	"github.com/mcpres/mcpres/providers/jinja/internal/ast"
	"github.com/mcpres/mcpres/providers/jinja/internal/diag"
	"github.com/mcpres/mcpres/providers/jinja/internal/lexer"
	"github.com/mcpres/mcpres/providers/jinja/internal/lint"
	"github.com/mcpres/mcpres/providers/jinja/internal/parser"
	"github.com/mcpres/mcpres/providers/templates"
	"github.com/mcpres/mcpres/resources"
)

// withTree parses a template and calls use, in its turn if the file is large.
func withTree[T any](ctx context.Context, w *Workspace, path string, opts parser.Options, use func(*ast.Tree, *diag.List) (T, error)) (none T, err error) {
	src, err := w.read(path)
	if err != nil {
		return none, err
	}
	done, err := parselimit.Take(ctx, len(src) > parselimit.LargeFile)
	if err != nil {
		return none, err
	}
	defer done()
	tree, findings, err := parser.Parse(src, opts)
	var deep *parser.DepthError
	switch {
	case errors.As(err, &deep):
		return none, resources.Failf("%s: line %d: %w", path, deep.Line, err)
	case err != nil:
		return none, resources.Failf("%s: %w", path, err)
	case ctx.Err() != nil:
		return none, ctx.Err()
	}
	return use(tree, findings)
}

// AST implements [templates.Source]. A template with syntax errors has a tree
// too. The memory that it takes is bounded by maxBytes and the file's size.
func (w *Workspace) AST(ctx context.Context, path string, maxBytes int) (templates.AST, error) {
	opts := w.parsing
	opts.MaxNodes, opts.MaxFindings = max(0, maxBytes)/ast.MinNodeBytes+2, 1
	result, err := withTree(ctx, w, path, opts, func(tree *ast.Tree, _ *diag.List) (templates.AST, error) {
		root, ok := tree.JSON(maxBytes)
		if !ok {
			return templates.AST{}, parser.ErrTooLarge
		}
		return templates.AST{Root: root, Stats: templates.Stats(tree.Stats())}, nil
	})
	if errors.Is(err, parser.ErrTooLarge) {
		err = resources.Failf(
			"%s: the syntax tree is larger than the limit of %d bytes for a result; the diagnostics can still be read", path, maxBytes)
	}
	return result, err
}

var severities = [...]templates.Severity{diag.Error: templates.Error, diag.Warning: templates.Warning, diag.Info: templates.Info}

// Diagnostics implements [templates.Source].
func (w *Workspace) Diagnostics(ctx context.Context, path string) ([]templates.Diagnostic, error) {
	return withTree(ctx, w, path, w.parsing, func(tree *ast.Tree, findings *diag.List) ([]templates.Diagnostic, error) {
		return w.diagnose(ctx, path, tree, findings)
	})
}

// diagnose adds the linter's findings to the parser's.
func (w *Workspace) diagnose(ctx context.Context, path string, tree *ast.Tree, findings *diag.List) ([]templates.Diagnostic, error) {
	loader := loader{ctx: ctx, workspace: w, from: path}
	defer loader.close()
	ref := w.reference()
	lint.Check(tree, lint.Environment{
		Filters:   ref[builtins.Filter].catalog,
		Tests:     ref[builtins.Test].catalog,
		Functions: ref[builtins.Function].catalog,
		Exists:    loader.exists,
	}, findings)
	if err := ctx.Err(); err != nil {
		return nil, err
	}

	found := findings.Sorted()
	if e, w, i := findings.Omitted(diag.Error), findings.Omitted(diag.Warning), findings.Omitted(diag.Info); e+w+i > 0 {
		end := int32(len(tree.Source))
		found = append(found, diag.Finding{
			Severity: diag.Info, Code: diag.TooManyFindings, Span: lexer.Span{Start: end, End: end},
			Message: fmt.Sprintf("the limit is %d findings of each severity; left out: %d error, %d warning, %d info", findings.Limit, e, w, i),
		})
	}
	lines := lexer.NewLocator(tree.Source)
	diagnostics := make([]templates.Diagnostic, len(found))
	for i, f := range found {
		span := templates.Span{Start: int(f.Span.Start), End: int(f.Span.End)}
		span.Line, span.Column = lines.Locate(f.Span.Start)
		diagnostics[i] = templates.Diagnostic{Severity: severities[f.Severity], Code: string(f.Code), Message: f.Message, Span: span}
	}
	return diagnostics, nil
}
