package lint

import (
	"github.com/mcpres/mcpres/providers/builtins"
	"github.com/mcpres/mcpres/providers/jinja/internal/ast"
	"github.com/mcpres/mcpres/providers/jinja/internal/diag"
	"github.com/mcpres/mcpres/providers/jinja/internal/lexer"
)

// checkImportedNames finds names that the imported template does not define.
//
//	{% from 'forms.html' import inptu %}
//
// Jinja fails only when such a name is used, so this is a warning.
func (l *linter) checkImportedNames() {
	for n := range l.each(l.references) {
		if n.Kind != ast.FromImport {
			continue
		}
		template, _ := l.StringValue(l.Child(n, ast.InTemplate))
		module := l.importedModule(binding{template: template})
		if module == nil {
			continue
		}
		for child := range l.Children(n) {
			if child.Kind != ast.Imported || l.guarded[symbol{builtins.Function, l.Text(l.importedAs(child))}] {
				continue
			}
			if !Has(module.Exports, l.Text(child)) {
				l.reportNotExported(diag.Warning, child.Text, template, module, l.Text(child))
			}
		}
	}
}

func (l *linter) reportNotExported(severity diag.Severity, span lexer.Span, template string, module *Module, name string) {
	l.findings.Add(severity, diag.UnknownImport, span, "template %v does not define %v%v",
		diag.Quote(template), diag.Quote(name), diag.DidYouMean(l.suggest(name, module.Exports)))
}
