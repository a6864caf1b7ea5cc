package npm

import (
	"context"
	"fmt"

	"github.com/mcpres/mcpres/providers/deps"
)

// An entry is a package in a lock file of pnpm or yarn. Those say which version
// meets each requirement, but not which folder it is in.
type entry struct {
	deps.Package // under its real name, and without edges
	own          bool
	wants        []want
}

type want struct {
	deps.Edge
	to *entry
}

// maxEdges bounds what aliases can multiply.
const maxEdges = 500_000

var (
	errManyEdges    = fmt.Errorf("more than the limit of %d requirements", maxEdges)
	errManyPackages = fmt.Errorf("more than the limit of %d packages", maxObjects)
)

// link makes the graph. It has a package for each name by which an entry is
// required. The first entry is the project itself.
func link(ctx context.Context, entries []*entry) (*deps.Graph, error) {
	if len(entries) > maxObjects {
		return nil, errManyPackages
	}
	l := &linker{packages: map[usage]*deps.Package{}, used: map[*entry]bool{}}
	for _, e := range entries {
		if e.own {
			l.use(e, e.Name)
		}
	}
	if err := l.follow(ctx); err != nil {
		return nil, err
	}
	for _, e := range entries {
		if !l.used[e] {
			l.use(e, e.Name)
		}
	}
	if err := l.follow(ctx); err != nil {
		return nil, err
	}
	graph := &deps.Graph{Self: l.packages[l.order[0]]}
	for _, u := range l.order[1:] {
		graph.Packages = append(graph.Packages, l.packages[u])
	}
	setDirs(graph)
	return graph, nil
}

type usage struct {
	entry *entry
	name  string
}

type linker struct {
	packages map[usage]*deps.Package
	used     map[*entry]bool
	order    []usage
	followed int // how many of order have their edges
	edges    int
}

func (l *linker) use(e *entry, name string) *deps.Package {
	if e.own {
		name = e.Name
	}
	u := usage{e, name}
	if l.packages[u] == nil {
		pkg := e.Package
		pkg.Name = name
		setRealName(&pkg, e.Name)
		l.packages[u], l.used[e] = &pkg, true
		l.order = append(l.order, u)
	}
	return l.packages[u]
}

func (l *linker) follow(ctx context.Context) error {
	for ; l.followed < len(l.order); l.followed++ {
		u := l.order[l.followed]
		if l.edges += len(u.entry.wants); l.edges > maxEdges {
			return errManyEdges
		}
		edges := make([]deps.Edge, len(u.entry.wants))
		for i, w := range u.entry.wants {
			edges[i] = w.Edge
			if w.to != nil {
				edges[i].To = l.use(w.to, w.Name)
			}
		}
		l.packages[u].Requires = edges
	}
	return ctx.Err()
}

// setDirs gives each package the folder that it would have if none were shared,
// such as node_modules/a/node_modules/b. From that, [locate] finds the real one.
// It prefers a way through packages that every install has.
func setDirs(graph *deps.Graph) {
	reached := []*deps.Package{graph.Self}
	for _, pkg := range graph.Packages {
		if pkg.Workspace {
			reached = append(reached, pkg)
		}
	}
	for _, usable := range []func(deps.Edge) bool{
		func(e deps.Edge) bool { return !e.Optional && !e.Peer && !e.Dev },
		func(e deps.Edge) bool { return !e.Optional && !e.Peer },
		func(deps.Edge) bool { return true },
	} {
		for i := 0; i < len(reached); i++ {
			for _, edge := range reached[i].Requires {
				if edge.To != nil && edge.To.Dir == "" && usable(edge) {
					edge.To.Dir = nestedDir(reached[i].Dir, edge.Name)
					reached = append(reached, edge.To)
				}
			}
		}
	}
	for _, pkg := range graph.Packages {
		if pkg.Dir == "" {
			pkg.Dir = modulesDir + pkg.Name
		}
	}
}

func nestedDir(owner, name string) string {
	if owner == "." || isTooLong(owner) {
		return modulesDir + name
	}
	return owner + "/" + modulesDir + name
}
