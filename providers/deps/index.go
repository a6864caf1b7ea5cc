package deps

import (
	"cmp"
	"slices"
	"strings"
)

// maxChains is the most chains that "why" has.
const maxChains = 5

// An index is a graph that is ready for questions. It does not change once it is made.
type index struct {
	*Graph
	list      []*node // in the order of packages/installed
	own       []*node // Self, if any, and the workspace's packages
	nodes     map[*Package]*node
	byName    map[string][]*node // in the order of list
	normalize func(string) string
}

// A node is a package with what the whole graph tells of it.
type node struct {
	*Package
	usage      usage
	own        bool
	dependents []dependent
}

type dependent struct {
	from *node
	edge *Edge
}

// id is the name that picks this version.
func (pkg *Package) id() string {
	if pkg.Version == "" {
		return pkg.Name
	}
	return pkg.Name + "@" + pkg.Version
}

func newIndex(g *Graph, normalize func(string) string) *index {
	x := &index{Graph: g, normalize: normalize, nodes: make(map[*Package]*node, len(g.Packages)+1), byName: make(map[string][]*node, len(g.Packages))}
	if g.Self != nil {
		x.add(g.Self, true)
	}
	for _, pkg := range g.Packages {
		x.list = append(x.list, x.add(pkg, pkg.Workspace))
	}
	x.markUsage()
	slices.SortStableFunc(x.list, compareNodes)

	if g.Self != nil {
		x.link(x.nodes[g.Self])
	}
	for _, n := range x.list {
		x.link(n)
		name := normalize(n.Name)
		x.byName[name] = append(x.byName[name], n)
	}
	// An alias comes after any package that is installed under the real name.
	for _, n := range x.list {
		if name := normalize(n.RealName); n.RealName != "" && name != normalize(n.Name) {
			x.byName[name] = append(x.byName[name], n)
		}
	}
	return x
}

func (x *index) add(pkg *Package, own bool) *node {
	n := &node{Package: pkg, own: own, usage: usage{
		Dev: pkg.Dev, Optional: pkg.Optional, Workspace: pkg.Workspace, Path: pkg.Path, ReplacedBy: pkg.ReplacedBy,
	}}
	x.nodes[pkg] = n
	if own {
		x.own = append(x.own, n)
	}
	return n
}

func (x *index) link(from *node) {
	for i := range from.Requires {
		edge := &from.Requires[i]
		if to := x.nodes[edge.To]; to != nil && to != from {
			to.dependents = append(to.dependents, dependent{from, edge})
		}
	}
}

func (x *index) markUsage() {
	for _, own := range x.own {
		for _, edge := range own.Requires {
			if to := x.nodes[edge.To]; to != nil && to != own && !edge.Indirect {
				to.usage.Direct = true
			}
		}
	}
	needed := x.reachable(func(Edge) bool { return true })
	inProduction := x.reachable(func(e Edge) bool { return !e.Dev })
	required := x.reachable(func(e Edge) bool { return !e.Optional })
	always := x.reachable(func(e Edge) bool { return !e.Dev && !e.Optional })
	for _, n := range x.list {
		n.usage.Indirect = n.Indirect && !n.usage.Direct
		if !needed[n.Package] {
			continue
		}
		n.usage.Dev = n.Dev || !inProduction[n.Package]
		// What development needs, and production only may, can be left out too.
		n.usage.Optional = n.Optional || !required[n.Package] || !n.usage.Dev && !always[n.Package]
	}
}

// reachable returns what the project's own packages lead to, by the edges that follow accepts.
func (x *index) reachable(follow func(Edge) bool) map[*Package]bool {
	seen := make(map[*Package]bool, len(x.nodes))
	var queue []*Package
	for _, own := range x.own {
		seen[own.Package] = true
		queue = append(queue, own.Package)
	}
	for i := 0; i < len(queue); i++ {
		for _, edge := range queue[i].Requires {
			if edge.To != nil && follow(edge) && !seen[edge.To] {
				seen[edge.To] = true
				queue = append(queue, edge.To)
			}
		}
	}
	return seen
}

// compareNodes makes the start of a list its most useful part. Of one name, the
// copy that is nearest to the project's root comes first.
func compareNodes(a, b *node) int {
	if order := cmp.Or(cmp.Compare(a.rank(), b.rank()), strings.Compare(a.Name, b.Name)); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(len(a.Path), len(b.Path)), strings.Compare(a.Path, b.Path))
}

func (n *node) rank() int {
	switch {
	case n.Workspace:
		return 0
	case n.usage.Direct:
		return 1
	}
	return 2
}

// find returns the copies of one version of a package, or nil. The name may end
// in "@" and a version. Otherwise the version is the one that the project itself
// requires, or else the first in the list.
func (x *index) find(name string, at *Project) []*node {
	named := x.byName[x.normalize(name)]
	// A name may start with "@", and a version may have one in it.
	if i := strings.Index(name[min(1, len(name)):], "@") + 1; len(named) == 0 && i > 0 {
		for _, n := range x.byName[x.normalize(name[:i])] {
			if n.Version == name[i+1:] {
				named = append(named, n)
			}
		}
	}
	if len(named) == 0 {
		return nil
	}
	first := named[0]
	for _, dev := range []bool{false, true} {
		by := func(e *Edge) bool { return e.Dev == dev }
		if i := slices.IndexFunc(named, func(n *node) bool { return n.Name == first.Name && x.isRequiredIn(at, n, by) }); i >= 0 {
			first = named[i]
			break
		}
	}
	copies := []*node{first}
	for _, n := range named {
		if n != first && n.Name == first.Name && n.Version == first.Version {
			copies = append(copies, n)
		}
	}
	return copies
}

// isRequiredIn reports whether the package of the project's own folder
// requires n, by an edge that by accepts.
func (x *index) isRequiredIn(at *Project, n *node, by func(*Edge) bool) bool {
	return slices.ContainsFunc(n.dependents, func(d dependent) bool {
		return d.from.own && by(d.edge) && (d.from.Dir != "" || d.from.Package == x.Self) && at.abs(d.from.Dir) == at.Dir
	})
}

// names returns a name for each package's URI.
func (x *index) names() []string {
	var names []string
	seen := make(map[string]bool, len(x.list))
	for _, n := range x.list {
		name := n.Name
		if name == "installed" { // Its plain URI is that of the list.
			name = n.id()
		}
		// A workspace's member that could not be read may be named by its folder.
		if !seen[name] && name != "" && name != "installed" && !slices.Contains(strings.Split(name, "/"), "..") {
			seen[name] = true
			names = append(names, name)
		}
	}
	return names
}

func (x *index) otherVersions(of *node) []string {
	var versions []string
	for _, n := range x.byName[x.normalize(of.Name)] {
		if n.Name == of.Name && n.Version != of.Version && !slices.Contains(versions, n.Version) {
			versions = append(versions, n.Version)
		}
	}
	return versions
}

// why returns the shortest chain to one of the copies from some of the direct
// dependencies, and how many lead there in all. Those of the project's own folder
// come before other members', and then the nearest.
func (x *index) why(copies []*node, at *Project) (chains [][]string, total int) {
	if slices.ContainsFunc(copies, func(n *node) bool { return n.usage.Direct }) {
		return [][]string{{copies[0].id()}}, 1
	}
	next := map[*node]*node{} // the step toward the package
	for _, n := range copies {
		next[n] = nil
	}
	var ours, others []*node
	started := map[string]bool{}
	queue := slices.Clone(copies)
	for i := 0; i < len(queue); i++ {
		for _, d := range queue[i].dependents {
			if _, seen := next[d.from]; seen || d.from.own {
				continue
			}
			next[d.from] = queue[i]
			queue = append(queue, d.from)
			if !d.from.usage.Direct || started[d.from.id()] {
				continue
			}
			started[d.from.id()] = true
			if x.isRequiredIn(at, d.from, func(e *Edge) bool { return !e.Indirect }) {
				ours = append(ours, d.from)
			} else {
				others = append(others, d.from)
			}
		}
	}
	starts := append(ours, others...)
	for _, start := range starts[:min(len(starts), maxChains)] {
		var chain []string
		for n := start; n != nil; n = next[n] {
			chain = append(chain, n.id())
		}
		chains = append(chains, chain)
	}
	return chains, len(starts)
}
