package lint

import (
	"cmp"
	"slices"

	"github.com/mcpres/mcpres/internal/near"
	"github.com/mcpres/mcpres/providers/jinja/internal/ast"
	"github.com/mcpres/mcpres/providers/jinja/internal/diag"
)

// checkBlockNames finds a child's block that no ancestor has, and that is
// therefore never shown.
//
//	{% extends 'base.html' %}{% block contnet %}...{% endblock %}
//
// A block inside another is a new one, unless it calls super. If an ancestor
// cannot be seen, only a near miss of a known block is reported.
func (l *linter) checkBlockNames() {
	if l.topLevelExtends() == nil || l.hasErrors {
		return
	}
	line := l.lineage()
	if line.isCycle {
		return
	}
	var inherited []string
	shown := slices.Clone(l.Module.SelfBlocks)
	for _, ancestor := range line.ancestors {
		inherited = append(inherited, ancestor.Blocks...)
		shown = append(shown, ancestor.SelfBlocks...)
	}
	slices.Sort(inherited)
	slices.Sort(shown)
	seen := map[*ast.Node]bool{}
	for n := range l.each(slices.Concat(l.outerBlocks, l.superBlocks)) {
		name := l.Text(n)
		if seen[n] || Has(inherited, name) || Has(shown, name) {
			continue
		}
		seen[n] = true
		meant := l.suggest(name, inherited)
		if !line.complete && l.maySearch() {
			meant = l.nearestUnseenBlock(name, meant)
		}
		if line.complete || meant != "" {
			l.findings.Add(diag.Warning, diag.UnknownBlock, n.Text, "no template that this one extends has a block %v%v", diag.Quote(name), diag.DidYouMean(meant))
		}
	}
}

// nearestUnseenBlock returns what a block is a near miss of, or "" if an
// ancestor that cannot be seen is likely to have it.
func (l *linter) nearestUnseenBlock(name, nearestInherited string) string {
	if slices.Contains(l.env.Dialect.Blocks, name) {
		return ""
	}
	elsewhere := l.env.Project.Block(name)
	if elsewhere.Known {
		return ""
	}
	return cmp.Or(nearestInherited, near.Slip(name, l.env.Dialect.Blocks...), elsewhere.Nearest)
}
