package godoc

import "go/ast"

// promotions returns about how many methods and types the package's structs gain
// by embedding. Package doc visits each, so a small file can make it a great many.
func promotions(files []*ast.File) int {
	methods, embeds := map[string]int{}, map[string][]string{}
	for _, file := range files {
		for node := range ast.Preorder(file) {
			switch n := node.(type) {
			case *ast.FuncDecl:
				if n.Recv != nil && len(n.Recv.List) > 0 && n.Name.IsExported() {
					methods[typeName(n.Recv.List[0].Type)]++
				}
			case *ast.TypeSpec:
				embeds[n.Name.Name] = append(embeds[n.Name.Name], embeddedIn(n.Type)...)
			}
		}
	}
	gained := map[string]int{}
	var gain func(name string) int
	gain = func(name string) int {
		if _, seen := gained[name]; !seen {
			gained[name] = 0 // A type may embed itself.
			for _, inner := range embeds[name] {
				more := 1 + methods[inner] + gain(inner)
				gained[name] = min(gained[name]+more, maxNodes)
			}
		}
		return gained[name]
	}
	total := 0
	for name := range embeds {
		total = min(total+gain(name), maxNodes)
	}
	return total
}

func embeddedIn(t ast.Expr) (names []string) {
	if s, ok := t.(*ast.StructType); ok {
		for _, field := range s.Fields.List {
			if name := typeName(field.Type); len(field.Names) == 0 && name != "" {
				names = append(names, name)
			}
		}
	}
	return names
}

// typeName returns "T" for T, *T and T[K], or "" for another package's type.
func typeName(t ast.Expr) string {
	for node := range ast.Preorder(t) {
		switch n := node.(type) {
		case *ast.SelectorExpr:
			return ""
		case *ast.Ident:
			return n.Name
		}
	}
	return ""
}
