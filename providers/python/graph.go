package python

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/mcpres/mcpres/providers/deps"
)

// A resolution is what a lock file or an environment holds.
type resolution struct {
	self  *dist   // nil if the project is nothing but a workspace's members
	dists []*dist // without self
	notes []string
}

// A dist is one version of a package, which Python calls a distribution.
type dist struct {
	deps.Package // without edges
	own          bool
	requires     []requirement
}

func (d *dist) add(list []requirement, k kind) {
	for _, r := range list {
		r.dev, r.extras = k.dev, append(r.extras, k.extras...)
		d.requires = append(d.requires, r)
	}
}

func (r *resolution) all() []*dist {
	if r.self == nil {
		return r.dists
	}
	return append([]*dist{r.self}, r.dists...)
}

// A requirement is compared with each locked version of its package.
const (
	maxComparisons = 100_000
	maxCompared    = 200 // bytes of a range and a version
)

// resolveByName leads each requirement to the versions of its package that it allows.
func (r *resolution) resolveByName(ctx context.Context) error {
	byName := map[string][]*dist{}
	for _, d := range r.all() {
		byName[d.Name] = append(byName[d.Name], d)
	}
	comparisons := 0
	for _, d := range r.all() {
		for i := range d.requires {
			req := &d.requires[i]
			if req.to = byName[req.name]; len(req.to) < 2 {
				continue
			}
			if comparisons += len(req.to); comparisons > maxComparisons {
				return fmt.Errorf("more than the limit of %d requirements, counted once for each version of their package", maxComparisons)
			}
			if err := ctx.Err(); err != nil {
				return err
			}
			allowed := slices.DeleteFunc(slices.Clone(req.to), func(to *dist) bool {
				return len(req.spec)+len(to.Version) <= maxCompared && !allows(req.spec, to.Version)
			})
			if len(allowed) > 0 {
				req.to = allowed
			}
		}
	}
	return nil
}

// putInstalledFirst orders the versions that a lock file has of one package, for
// different platforms. The first is what the plain name gives: the one in the
// environment, or else the newest.
func (r *resolution) putInstalledFirst(p *deps.Project) {
	var installed map[string]string
	versions := map[string]int{}
	for _, d := range r.dists {
		if versions[d.Name]++; versions[d.Name] > 1 && installed == nil {
			installed = installedVersions(p)
		}
	}
	releases := map[*dist][]int{}
	for _, d := range r.dists {
		if versions[d.Name] > 1 {
			releases[d] = padded(release(d.Version), 4)
		}
	}
	rank := func(d *dist) int {
		if installed[d.Name] == d.Version {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(r.dists, func(a, b *dist) int {
		if a.Name != b.Name {
			return cmp.Compare(a.Name, b.Name)
		}
		return cmp.Or(rank(a)-rank(b), slices.Compare(releases[b], releases[a]))
	})
}

// unlocked returns the first few names that the project always needs, and r lacks.
func (r *resolution) unlocked(self *dist) []string {
	if self == nil {
		return nil // The manifest is broken, which its resource reports.
	}
	have := map[string]bool{self.Name: true}
	for _, d := range r.dists {
		have[d.Name] = true
	}
	var names []string
	for _, req := range self.requires {
		if have[req.name] || req.conditional || req.dev || req.optional || req.extras != nil {
			continue
		}
		if len(names) == 10 {
			return append(names, "others")
		}
		names, have[req.name] = append(names, req.name), true
	}
	return names
}

// A need says how much the project needs something. Less is more.
type need int

const (
	always need = iota + 1
	forAnExtra
	forDevelopment
)

// A feature is an extra of a package, or with the extra "" the package itself.
type feature struct {
	*dist
	extra string
}

// needs follows the requirements from the project's own packages. Edges alone
// cannot tell that only the tests ask for an extra of a package that all use.
func (r *resolution) needs(ctx context.Context) (map[feature]need, error) {
	brings := map[feature][]*requirement{}
	roots := map[need][]*requirement{}
	for _, d := range r.all() {
		for i := range d.requires {
			req := &d.requires[i]
			for _, extra := range req.extras {
				brings[feature{d, extra}] = append(brings[feature{d, extra}], req)
			}
			switch {
			case !d.own && req.extras == nil:
				brings[feature{d, ""}] = append(brings[feature{d, ""}], req)
			case !d.own:
			case req.dev:
				roots[forDevelopment] = append(roots[forDevelopment], req)
			case req.optional || req.extras != nil:
				roots[forAnExtra] = append(roots[forAnExtra], req)
			default:
				roots[always] = append(roots[always], req)
			}
		}
	}

	needs := map[feature]need{}
	followed := map[*requirement]bool{}
	for level := always; level <= forDevelopment; level++ {
		for queue := roots[level]; len(queue) > 0 && ctx.Err() == nil; queue = queue[1:] {
			req := queue[0]
			if followed[req] {
				continue
			}
			followed[req] = true
			for _, to := range req.to {
				for _, extra := range append([]string{""}, req.asks...) {
					if f := (feature{to, extra}); needs[f] == 0 && (extra == "" || brings[f] != nil) {
						needs[f] = level
						queue = append(queue, brings[f]...)
					}
				}
				if ctx.Err() != nil {
					break
				}
			}
		}
	}
	return needs, ctx.Err()
}

func (r *resolution) graph(ctx context.Context) (*deps.Graph, error) {
	needs, err := r.needs(ctx)
	if err != nil {
		return nil, err
	}
	graph := &deps.Graph{}
	for _, d := range r.all() {
		if d == r.self {
			graph.Self = &d.Package
		} else {
			graph.Packages = append(graph.Packages, &d.Package)
		}
		if level := needs[feature{d, ""}]; !d.own && level != 0 {
			d.Dev, d.Optional = level == forDevelopment, level == forAnExtra
		}
		for _, req := range d.requires {
			isNeeded := func(most need) bool {
				return slices.ContainsFunc(req.extras, func(extra string) bool {
					return needs[feature{d, extra}] != 0 && needs[feature{d, extra}] <= most
				})
			}
			edge := deps.Edge{Name: req.name, Range: req.spec, Dev: req.dev}
			switch {
			case d.own:
				edge.Optional = !req.dev && (req.optional || req.extras != nil) && !isNeeded(always)
			case req.extras != nil && !isNeeded(forDevelopment), req.conditional && req.to == nil:
				continue // It is for an extra or a platform that the project does not use.
			}
			if req.to == nil {
				d.Requires = append(d.Requires, edge)
			}
			for _, to := range req.to {
				if edge.To = &to.Package; to != d {
					d.Requires = append(d.Requires, edge)
				}
			}
		}
	}
	return graph, nil
}
