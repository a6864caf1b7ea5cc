package lint

import (
	"slices"

	"github.com/mcpres/mcpres/providers/builtins"
	"github.com/mcpres/mcpres/providers/jinja/internal/ast"
	"github.com/mcpres/mcpres/providers/jinja/internal/diag"
)

// checkMacroCall holds a call to the macro's parameters. An argument that is
// left out is only undefined, so it is no mistake.
//
//	{% macro input(name) %}...{% endmacro %}
//	{{ input(nam='a') }}                      has no parameter `nam`
//	{% call input('a') %}...{% endcall %}     never uses `caller`
func (l *linter) checkMacroCall(u use, macro *Macro) {
	u.what = "macro"
	l.checkArguments(u, Builtin{Overloads: []Signature{macro.Signature}})
	if u.node.Kind == ast.CallBlock && !macro.Caller && !macro.Kwargs && !slices.Contains(macro.Names, "caller") {
		l.findings.Add(diag.Error, diag.UnusedCaller, u.span, "%v never uses `caller`, so it cannot be given a body with `call`", u)
	}
}

// boundMacro returns the macro that a name of the file is certain to be, or nil.
func (l *linter) boundMacro(name string) *Macro {
	b, ok := l.soleBinding(name)
	switch {
	case !ok || l.hasErrors:
		return nil
	case b.node.Kind == ast.Macro:
		if l.described == nil {
			l.described = map[string]*Macro{}
		}
		if l.described[name] == nil {
			l.described[name] = l.describeMacro(b.node)
		}
		return l.described[name]
	case b.member == "":
		return nil
	}
	if module := l.importedModule(b); module != nil {
		return module.Macro(b.member)
	}
	return nil
}

// checkModuleCall checks a call such as forms.input(), where forms is imported.
func (l *linter) checkModuleCall(u use, owner string) {
	b, ok := l.soleBinding(owner)
	if !ok || b.node.Kind != ast.Alias {
		return
	}
	module := l.importedModule(b)
	if module == nil {
		return
	}
	if macro := module.Macro(u.name); macro != nil {
		l.checkMacroCall(u, macro)
	} else if !Has(module.Exports, u.name) && !l.guarded[symbol{builtins.Function, u.name}] {
		l.reportNotExported(diag.Error, u.span, b.template, module, u.name)
	}
}

// importedModule returns what a binding is imported from, if all of its exports are known.
func (l *linter) importedModule(b binding) *Module {
	if b.template == "" {
		return nil
	}
	module := l.env.Project.Resolve(l.env.Path, b.template).Module
	if module == nil || module.Partial || module.HasExtends {
		return nil
	}
	return module
}
