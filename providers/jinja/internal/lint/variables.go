package lint

import (
	"maps"
	"slices"

	"github.com/mcpres/mcpres/providers/jinja/internal/ast"
)

// Variables returns the names that a template looks up in its render context,
// sorted. It follows the scopes of Jinja's compiler, and so agrees with
// jinja2.meta.find_undeclared_variables. It gives b and c for
//
//	{% set a = b %}{% if a %}{% set c = 1 %}{% endif %}
//
// because c keeps the caller's value when the condition is false.
func Variables(tree *ast.Tree) []string {
	finder := variableFinder{Tree: tree, found: map[string]bool{}}
	finder.scan(tree.Node(ast.Root), nil)
	return slices.Sorted(maps.Keys(finder.found))
}

type variableFinder struct {
	*ast.Tree
	found map[string]bool

	// page is set to follow a render from file to file; see [Context].
	page  *page
	layer int // the index of Tree in page.layers
}

// A scope is a body with names of its own, such as that of a loop or a macro.
type scope struct {
	outer *scope
	names map[string]bool

	// nested are the statements in it that open scopes. Jinja reads them last,
	// so they see every name of this one.
	nested []*ast.Node
}

func newScope(outer *scope, names ...string) *scope {
	s := &scope{outer: outer, names: map[string]bool{}}
	for _, name := range names {
		s.names[name] = true
	}
	return s
}

func (s *scope) sees(name string) bool {
	for ; s != nil; s = s.outer {
		if s.names[name] {
			return true
		}
	}
	return false
}

// scan reads the scopes that n opens.
func (v variableFinder) scan(n *ast.Node, outer *scope) {
	switch n.Kind {
	case ast.Template:
		v.scanFields(n, newScope(nil, "self"), ast.InBody)
	case ast.Block:
		if v.page != nil {
			v.page.place(v.layer, n, outer)
			return
		}
		v.scanFields(n, newScope(nil, "self", "super"), ast.InBody)
	case ast.For:
		targets := v.namesIn(v.Child(n, ast.InTarget))
		v.scanFields(n, newScope(outer, targets...), ast.InTest)
		v.scanFields(n, newScope(outer, append(targets, "loop")...), ast.InBody)
		v.scanFields(n, newScope(outer), ast.InElse)
	case ast.Macro, ast.CallBlock:
		s := newScope(outer, "caller", "kwargs", "varargs")
		for child := range v.Children(n) {
			if child.Field == ast.InParams || child.Field == ast.InCallArgs || child.Field == ast.InCallKwargs {
				s.names[v.Text(child)] = true
			}
		}
		v.scanFields(n, s, ast.InParams, ast.InCallKwargs, ast.InBody)
	case ast.With:
		var targets []string
		for child := range v.Children(n) {
			if child.Kind == ast.Assignment {
				targets = append(targets, v.namesIn(v.Child(child, ast.InTarget))...)
			}
		}
		v.scanFields(n, newScope(outer, targets...), ast.InBody)
	case ast.CustomTag: // whose arguments are taken for its parameters
		v.scanFields(n, newScope(outer, v.customTagNames(n)...), ast.InBody)
	default:
		v.scanFields(n, newScope(outer), ast.InExpr, ast.InFilter, ast.InBody)
	}
}

func (v variableFinder) scanFields(n *ast.Node, s *scope, fields ...ast.Field) {
	for child := range v.Children(n) {
		if slices.Contains(fields, child.Field) {
			v.visit(child, s, false)
		}
	}
	for _, nested := range s.nested {
		v.scan(nested, s)
	}
}

// visit reads what n loads and stores in the scope s.
func (v variableFinder) visit(n *ast.Node, s *scope, conditional bool) {
	visitFields := func(fields ...ast.Field) {
		for child := range v.Children(n) {
			if fields == nil || slices.Contains(fields, child.Field) {
				v.visit(child, s, conditional || n.Kind == ast.If)
			}
		}
	}
	switch n.Kind {
	case ast.Name:
		v.load(v.Text(n), s)
		return
	case ast.Set:
		visitFields(ast.InValue)
		v.assign(v.Child(n, ast.InTarget), s, conditional)
		return
	case ast.Alias:
		v.store(v.Text(n), s, conditional)
		return
	case ast.Imported:
		if n.First == ast.Nil {
			v.store(v.Text(n), s, conditional)
		}
		visitFields()
		return
	case ast.Trans:
		v.visitTrans(n, s)
		return
	case ast.Macro:
		v.store(v.Text(n), s, conditional)
	case ast.SetBlock:
		v.assign(v.Child(n, ast.InTarget), s, conditional)
	case ast.For:
		visitFields(ast.InIter)
	case ast.CallBlock:
		visitFields(ast.InCallee, ast.InArgs, ast.InKwargs, ast.InDynArgs, ast.InDynKwargs)
	case ast.FilterBlock:
		visitFields(ast.InFilter)
	case ast.With:
		for child := range v.Children(n) {
			if child.Kind == ast.Assignment {
				v.visit(v.Child(child, ast.InValue), s, conditional)
			}
		}
	case ast.CustomTag:
		// Salt's tags bind the name after "as".
		if names := v.customTagNames(n); len(names) > 1 && names[len(names)-2] == "as" {
			v.store(names[len(names)-1], s, conditional)
		}
	case ast.Include, ast.Import, ast.FromImport:
		visitFields()
		if v.page != nil && n.Flags&ast.WithContext != 0 {
			v.page.include(v.layer, n, s)
		}
		return
	case ast.Block, ast.Autoescape:
	default:
		visitFields()
		return
	}
	s.nested = append(s.nested, n)
}

// visitTrans loads the values of the tag's variables, and the other names in its text.
func (v variableFinder) visitTrans(n *ast.Node, s *scope) {
	own := map[string]bool{}
	for child := range v.Children(n) {
		if child.Kind == ast.Keyword {
			own[v.Text(child)] = true
			v.visit(child, s, false)
			continue
		}
		for _, name := range v.namesIn(child) {
			if !own[name] {
				v.load(name, s)
			}
		}
	}
}

func (v variableFinder) load(name string, s *scope) {
	if !s.sees(name) && name != "" {
		v.found[name], s.names[name] = true, true
	}
}

func (v variableFinder) store(name string, s *scope, conditional bool) {
	if conditional && v.page == nil {
		v.load(name, s)
	}
	s.names[name] = true
}

func (v variableFinder) assign(target *ast.Node, s *scope, conditional bool) {
	v.Walk(target, func(n *ast.Node) bool {
		switch n.Kind {
		case ast.GetAttr: // of a namespace, which must exist
			v.visit(n, s, conditional)
			return false
		case ast.Name:
			v.store(v.Text(n), s, conditional)
		}
		return true
	})
}

func (v variableFinder) namesIn(n *ast.Node) (names []string) {
	v.Walk(n, func(n *ast.Node) bool {
		if n.Kind == ast.Name || n.Kind == ast.Keyword {
			names = append(names, v.Text(n))
		}
		return true
	})
	return names
}

func (v variableFinder) customTagNames(tag *ast.Node) (names []string) {
	for child := range v.Children(tag) {
		if child.Field != ast.InBody {
			names = append(names, v.namesIn(child)...)
		}
	}
	return names
}
