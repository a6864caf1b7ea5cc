package lint

import (
	"fmt"

	"github.com/mcpres/mcpres/providers/jinja/internal/diag"
)

// checkExtendsCycle finds a template that is its own ancestor.
//
//	a.html: {% extends 'b.html' %}    b.html: {% extends 'a.html' %}
func (l *linter) checkExtendsCycle() {
	extends := l.topLevelExtends()
	if extends == nil {
		return
	}
	line := l.lineage()
	if !line.isCycle {
		return
	}
	through := ""
	if len(line.ancestors) > 0 {
		through = fmt.Sprintf(", through %v", diag.Quote(l.Module.Parent))
	}
	l.findings.Add(diag.Error, diag.ExtendsCycle, extends.Span, "this template extends itself%s", through)
}

// A lineage is the templates that one extends, the nearest first.
type lineage struct {
	ancestors []*Module
	complete  bool // all of them were found and read
	isCycle   bool // they lead back to the first template
}

func (l *linter) lineage() (line lineage) {
	const maxAncestors = 100 // which also ends a cycle further up
	from, module := l.env.Path, l.Module
	for module.HasExtends {
		if module.Parent == "" || len(line.ancestors) == maxAncestors {
			return line
		}
		parent := l.env.Project.Resolve(from, module.Parent)
		if parent.Module == nil || parent.Module.Partial || parent.Module.Empty {
			return line
		}
		if parent.Path == l.env.Path {
			line.isCycle = true
			return line
		}
		from, module = parent.Path, parent.Module
		line.ancestors = append(line.ancestors, module)
	}
	line.complete = true
	return line
}
